"""``reproduce``: each theorem measured. Each source has a file that lists its experiments."""
