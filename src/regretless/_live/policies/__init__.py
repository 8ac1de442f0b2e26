"""The algorithms behind a ``Tuner``."""
