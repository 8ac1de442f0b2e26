"""``audit``: another system's regret, from its log."""
