"""Regret paths against their bounds, in words and in figures."""
