"""``simulate``: experts in continuous time."""
