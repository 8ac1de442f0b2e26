"""A first-order method for the linear program: the fast way to an optimum on many joint actions.

It seeks a saddle point of ``weights @ values - prices @ gains(weights)`` by primal-dual hybrid
gradient steps, reflected, averaged with an anchor as in Halpern's iteration, and restarted. A step
is two products with each player's payoffs, however large the support.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator

import numpy as np

from regretless._games.optimize.incentives import Constraints, Step
from regretless._types import Floats

_LOOK_EVERY = 20  # steps between tests for a restart
_REPORT_EVERY = 100
_LEAST_NORM = 1e-6  # Norms are rounded to about 1e-8 an entry.
_SAFETY = 0.95  # Power iteration finds the constraints' norm from below.


def saddle(constraints: Constraints, values: Floats, work: float) -> Iterator[Step]:
    """Approach the optimum for ever. ``work`` is the cost of one step."""
    live = constraints.live
    offered = np.where(live, values, -np.inf)
    norms = constraints.norms(live.astype(np.float64))
    scales = (norms > 0) / np.maximum(norms, _LEAST_NORM * np.sqrt(live.sum()))
    stride = _SAFETY / (yield from _norm(constraints, scales, work))
    balance = float(live.sum())  # how much farther the prices have to go than the weights
    weights, prices, level = live / balance, np.zeros(constraints.size), 0.0
    anchor_weights, anchor_prices = weights, prices
    done = age = 0
    first = last = np.inf
    while True:
        scores = constraints.scores(offered, scales * prices)
        next_weights, level = _project(weights + stride / balance * scores, level)
        reflected = 2 * next_weights - weights
        next_prices = np.maximum(
            prices + stride * balance * scales * constraints.gains(reflected), 0
        )
        done += 1
        yield Step(work) if done % _REPORT_EVERY else Step(work, next_weights, scores.max())

        if age % _LOOK_EVERY == 0:
            moved = np.hypot(balance * _apart(next_weights, weights), _apart(next_prices, prices))
            if not age:
                first = moved
            elif moved < 0.2 * first or last < moved < 0.8 * first or age > 0.36 * done:
                primal = _apart(next_weights, anchor_weights)
                dual = _apart(next_prices, anchor_prices)
                if min(primal, dual) > 1e-14:
                    balance = np.sqrt(balance * dual / primal)
                weights, prices = anchor_weights, anchor_prices = next_weights, next_prices
                age = 0
                continue
            last = moved
        age += 1
        pull = 1 / (age + 1)
        weights = (1 - pull) * reflected + pull * anchor_weights
        prices = (1 - pull) * (2 * next_prices - prices) + pull * anchor_prices


def _apart(one: Floats, other: Floats) -> float:
    return float(np.linalg.norm(one - other))


def _norm(constraints: Constraints, scales: Floats, work: float) -> Generator[Step, None, float]:
    """The scaled constraints' largest singular value, taken to be at least 1."""
    live, zeros = constraints.live, np.zeros(len(constraints.live))
    vector, square = np.random.default_rng(0).normal(size=len(live)) * live, 1.0
    for _ in range(40):
        vector = constraints.scores(zeros, scales**2 * constraints.gains(vector / square)) * live
        square = max(float(np.linalg.norm(vector)), 1.0)
        yield Step(work)
    return float(np.sqrt(square))


def _project(point: Floats, level: float) -> tuple[Floats, float]:
    """The nearest distribution, and the level at which it cuts the point, by Newton's method."""
    above = point[point > level]
    level = (above.sum() - 1) / len(above) if len(above) else point.max() - 1
    # That step lands at or below the answer. From there the level only rises.
    above, count = point[point > level], 0
    while len(above) != count:
        count = len(above)
        level = (above.sum() - 1) / count
        above = above[above > level]
    return np.maximum(point - level, 0), level
