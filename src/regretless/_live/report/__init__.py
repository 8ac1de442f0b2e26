"""A tuner's status in words and figures."""
