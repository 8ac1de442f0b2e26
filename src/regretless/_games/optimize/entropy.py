"""The equilibrium of maximum entropy, through its dual.

At prices y >= 0 on the constraints, weigh each joint action by exp(-y @ its gains), and let Z be
the sum. Then ln Z is at least the entropy of every equilibrium, and the prices that minimise it
give the one of most entropy.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np

from regretless._errors import LimitError
from regretless._games.clock import Clock, Found
from regretless._games.optimize.incentives import Constraints, Incentives, joint_of, live_cells
from regretless._limits import MAX_PRICED_DEVIATIONS
from regretless._types import Floats

_LEAST_PATIENCE = 5_000  # steps without the error halving, before giving up
_DUST = 0.01  # of the gap asked for
_ROUNDING = 1e-15


def max_entropy(table: Floats, gap: float, clock: Clock, *, coarse: bool = False) -> Found:
    """Find the correlated or coarse equilibrium that is most spread out.

    "solved" means that the gap is at most ``gap``, and that, before negligible weights are dropped,
    no equilibrium has ``gap`` nats more entropy.
    """
    best, least = np.full(table[0].size, 1 / table[0].size), np.inf
    goal = max((1 - 5 * _DUST) * gap, _ROUNDING)
    mark, marked = np.inf, 0
    try:
        players = [Incentives(table, player, coarse) for player in range(len(table))]
        constraints = Constraints(players, live_cells(players, clock))
        if constraints.size > MAX_PRICED_DEVIATIONS:
            raise LimitError(
                f"maximum entropy needs a price for each of {constraints.size:,} pairs of actions, "
                f"and the limit is {MAX_PRICED_DEVIATIONS:,}; use fewer actions, or coarse=True"
            )
        for done, (weights, reached, error) in enumerate(_descend(constraints)):
            if error < least:
                best, least = weights, error
                clock.note(reached)
            if least < mark / 2:
                mark, marked = least, done
            if least <= goal or not clock.left or done > _LEAST_PATIENCE + 5 * marked:
                break
    except KeyboardInterrupt:
        clock.interrupted = True
    kept = np.where(best > _DUST * min(gap, 1) / len(best), best, 0)
    return Found(joint_of(table.shape[1:], kept), "solved" if least <= goal else clock.why_stopped)


def _descend(constraints: Constraints) -> Iterator[tuple[Floats, float, float]]:
    """Accelerated projected gradient steps on ln Z, with backtracking and restarts.

    Yields the weights, their gap, and the larger of that and ln Z less their entropy.
    """
    allowed = np.where(constraints.live, 0, -np.inf)
    uniform = constraints.live / constraints.live.sum()
    prices = ahead = np.zeros(constraints.size)
    stride, run, rescale_at = 1.0, 0, 0
    for done in count():
        weights, bound = _gibbs(constraints.scores(allowed, ahead))
        gains = constraints.gains(weights)
        reached = constraints.gap(gains)
        # Momentum can take a price below zero, where ln Z is no bound.
        valid = np.maximum(ahead, 0)
        ceiling = _gibbs(constraints.scores(allowed, valid))[1] if ahead.min() < 0 else bound
        error = max(reached, ceiling - bound - float(ahead @ gains))
        yield weights, reached, error

        if done == rescale_at:
            # Scaling by the curvature lets rare recommendations move as fast as common ones.
            curvature = np.maximum(constraints.norms(weights + min(error, 1) * uniform), 1e-7) ** 2
            rescale_at += 10 + done // 4
        stride = min(1.1 * stride, 1e6)
        while True:
            moved = np.maximum(ahead + stride * gains / curvature, 0)
            step = moved - ahead
            promised = bound - gains @ step + (curvature * step) @ step / (2 * stride)
            if _gibbs(constraints.scores(allowed, moved))[1] <= promised + 1e-14 or stride < 1e-12:
                break
            stride /= 2
        run = 0 if (curvature * step) @ (moved - prices) < 0 else run + 1
        prices, ahead = moved, moved + run / (run + 3) * (moved - prices)


def _gibbs(scores: Floats) -> tuple[Floats, float]:
    """The distribution proportional to exp(scores), and the logarithm of that sum."""
    top = scores.max()
    weights = np.exp(scores - top)
    total = weights.sum()
    return weights / total, float(top + np.log(total))
