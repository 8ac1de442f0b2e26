"""Theorem 10 of Sharma (AAAI 2024): average joint play nears a correlated equilibrium."""

from __future__ import annotations

import math

import numpy as np

from regretless._games.check.checker import examine
from regretless._games.clock import Clock
from regretless._games.learning.self_play import play_learners
from regretless._games.model.builtin import logit
from regretless._research.reproduce.design import (
    SWAP,
    UNIFORM,
    Claim,
    Experiment,
    Kind,
    Readings,
    Standing,
    doublings,
)

_PRICES = 11
_LEARNERS = {"DEPoM": "DEPoM", UNIFORM: "Uniform", SWAP: "Swap"}
_DEPOM_GAP, _SWAP_GAP = "T x gap, DEPoM", "T x gap, Swap"


def _theorem_10(horizon: int, seed: int) -> Readings:
    game = logit(costs=np.random.default_rng(seed).uniform(0.8, 1.2, 2).tolist(), points=_PRICES)
    readings: Readings = {}
    for player, learner in _LEARNERS.items():
        played = play_learners(game, learner, Clock(), rounds=horizon)
        assert played.regrets is not None
        readings[Kind.INTERNAL, player] = max(each.internal for each in played.regrets)
        readings[Kind.EXTERNAL, player] = max(each.external for each in played.regrets)
        readings[Kind.SWAP, player] = max(each.swap for each in played.regrets)
        if player != UNIFORM:
            found = examine(game, played.rows, played.weights)
            gains = np.array([each.gain for each in found.deviations]) / game.ranges
            name = _SWAP_GAP if player == SWAP else _DEPOM_GAP
            readings[Kind.INTERNAL, name] = horizon * float(gains.max())
            readings[Kind.SWAP, name] = horizon * found.gap
    return readings


def _one_swap(horizon: int) -> float:
    return 2 * math.sqrt(horizon * math.log(_PRICES))


EXPERIMENTS = [
    Experiment(
        name="theorem-10",
        title="Average joint play nears a correlated equilibrium",
        method=f"Two sellers with logit demand, {_PRICES} prices and costs drawn from 0.8 to 1.2 "
        "each run the same learner, with full feedback. A reading is the larger of the two "
        "sellers', in payoff ranges. The meter reads regret from the rounds. The checker sees only "
        "the average joint play, and its gap is drawn times T, so where the marks coincide the gap "
        "is regret / T. Internal regret matches the best single swap, which is all that the "
        "theorem bounds. The whole gap allows a swap for each of the N prices at once: it matches "
        "swap regret, for which the theorem gives only N times its bound.",
        learner="DEPoM",
        subject=_DEPOM_GAP,
        horizons=doublings(32, 512),
        trial=_theorem_10,
        claims=(
            Claim(Kind.INTERNAL, Standing.PROVED, "2 sqrt(T ln N)", _one_swap),
            Claim(Kind.SWAP, Standing.UNPROVED, "2 sqrt(T ln N)", _one_swap),
        ),
    )
]
