"""Spaces, losses, strategies and the record of what was played."""
