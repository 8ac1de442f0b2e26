"""What ``tune`` found, as words (``summary``), ``charts`` and a whole ``report``."""
