"""Tuning live, from the outcome of each chosen action alone."""
