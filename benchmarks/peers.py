"""Peers that more than one benchmark runs."""

import numpy as np
from harness import seconds
from open_spiel.python.mfg.algorithms import bandit_regret


def open_spiel_rate(n):
    """Rounds a second of OpenSpiel's internal-regret Hedge, on uniform random rewards."""
    rewards = np.random.default_rng(0).random((max(40, 100_000 // n // 3), n))

    def play():
        learner = bandit_regret.Hedge(None, [None] * n, eta=0.1, compute_internal_regret=True)
        for row in rewards:
            learner._update_weights(row)

    return len(rewards) / seconds(play)
