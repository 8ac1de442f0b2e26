"""Peers that more than one benchmark runs."""

import numpy as np
from harness import Row, seconds
from open_spiel.python.mfg.algorithms import bandit_regret

BATCH = "a compiled batch against OpenSpiel's loop"


def beside_open_spiel(name, work, rounds, actions, target=None, sample=False):
    """The rounds a second of ``work`` over those of OpenSpiel's internal-regret Hedge.

    The two take turns, so that a spell in which the machine is slow cannot favour either.
    """
    rng = np.random.default_rng(0)
    rewards = rng.random((max(20, 16_000 // actions), actions))

    def peer():
        learner = bandit_regret.Hedge(None, [None] * actions, eta=0.1, compute_internal_regret=True)
        for row in rewards:
            if sample:
                learner._p.cumsum().searchsorted(rng.random())
            learner._update_weights(row)

    times = np.min([(seconds(work, 1), seconds(peer, 1)) for _ in range(12)], axis=0)
    ours, theirs = np.array([rounds, len(rewards)]) / times
    return Row(name, ours / theirs, at_least=target, detail=f"{ours:,.0f} against {theirs:,.0f}")


def call_a_round(name, make, losses, actions, target=None):
    """Like for like: each side draws an action, then learns the round's losses."""

    def work():
        learner, rng = make(), np.random.default_rng(0)
        for loss in losses:
            learner.strategy().sample(rng)
            learner.update(loss)

    name = f"{name}: a call a round on both sides"
    return beside_open_spiel(name, work, len(losses), actions, target, sample=True)
