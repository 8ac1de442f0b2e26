"""Jobs that measure the two sources."""
