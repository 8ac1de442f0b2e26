"""The state of a live tuner, as text, as a page and as a table."""
