"""``regretless tune``: its ``commands``, the ``logs`` that they read, and the ``job`` they run."""
