"""``intervals``: a band around any forecast, which keeps its coverage."""
