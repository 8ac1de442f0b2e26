"""Compiled loops. Arrays in, arrays out; callers validate and allocate."""
