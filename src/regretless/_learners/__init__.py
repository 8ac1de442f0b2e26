"""One algorithm a file, on one small protocol."""
