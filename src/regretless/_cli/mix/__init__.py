"""``regretless mix``."""
