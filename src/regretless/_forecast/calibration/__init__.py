"""``calibrate``: probabilities that stay honest as a classifier drifts."""
