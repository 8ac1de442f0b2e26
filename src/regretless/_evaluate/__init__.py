"""``audit`` and ``evaluate``: from a decision log, its regret and what another policy is worth."""
