"""Peers that more than one benchmark runs."""

import numpy as np
from harness import Row, seconds
from open_spiel.python.mfg.algorithms import bandit_regret


def beside_open_spiel(name, work, rounds, actions, target):
    """The rounds a second of ``work`` over those of OpenSpiel's internal-regret Hedge.

    The two take turns, so that a spell in which the machine is slow cannot favour either.
    """
    rewards = np.random.default_rng(0).random((max(20, 16_000 // actions), actions))

    def peer():
        learner = bandit_regret.Hedge(None, [None] * actions, eta=0.1, compute_internal_regret=True)
        for row in rewards:
            learner._update_weights(row)

    times = np.min([(seconds(work, 1), seconds(peer, 1)) for _ in range(12)], axis=0)
    ours, theirs = np.array([rounds, len(rewards)]) / times
    return Row(name, ours / theirs, at_least=target, detail=f"{ours:,.0f} against {theirs:,.0f}")
