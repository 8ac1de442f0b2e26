"""The ``audit`` command."""
