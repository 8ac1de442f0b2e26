"""The equilibrium of maximum entropy, through its dual.

At prices y >= 0 on the constraints, weigh each joint action by exp(-y @ its gains), and let Z be
the sum. Then ln Z is at least the entropy of every equilibrium, and the prices that minimise it
give the one of most entropy.
"""

from __future__ import annotations

import numpy as np

from regretless._errors import LimitError
from regretless._games.finite import Clock, Found
from regretless._games.incentives import Constraints, Incentives, joint_of, live_cells
from regretless._limits import MAX_PRICED_DEVIATIONS
from regretless._types import Floats

_FIRST_STAGE, _LONGEST_STAGE = 20, 500  # iterations between rescalings
_PATIENCE = 20  # stages without the error halving, before giving up
_DUST = 0.01  # of the gap asked for
_ROUNDING = 1e-15


class _Finished(Exception):
    """Leaves SciPy's minimiser."""


def max_entropy(table: Floats, gap: float, clock: Clock, *, coarse: bool = False) -> Found:
    """Find the correlated or coarse equilibrium that is most spread out.

    "solved" means that the gap is at most ``gap``, and that, before its negligible weights are
    dropped, the entropy in nats is within ``gap`` of a bound on that of every equilibrium.
    """
    from scipy import optimize

    players = [Incentives(table, player, coarse) for player in range(len(table))]
    best, least = np.full(table[0].size, 1 / table[0].size), np.inf
    goal = max(gap / 2, _ROUNDING)

    def dual(scaled: Floats) -> tuple[float, Floats]:
        nonlocal best, least
        prices = scales * scaled
        weights, bound = _gibbs(constraints.scores(allowed, prices))
        gains = constraints.gains(weights)
        reached = constraints.gap(gains)
        if (error := max(reached, abs(prices @ gains))) < least:
            best, least = weights, error
            clock.note(reached)
        if least <= goal or not clock.left:
            raise _Finished
        return bound, -scales * gains

    try:
        constraints = Constraints(players, live_cells(players, clock))
        if constraints.size > MAX_PRICED_DEVIATIONS:
            raise LimitError(
                f"maximum entropy needs a price for each of {constraints.size:,} pairs of actions, "
                f"and the limit is {MAX_PRICED_DEVIATIONS:,}; use fewer actions, or coarse=True"
            )
        allowed = np.where(constraints.live, 0, -np.inf)
        prices, stage, mark, waited = np.zeros(constraints.size), _FIRST_STAGE, np.inf, 0
        while waited < _PATIENCE:
            # Scaling by the curvature lets rare recommendations move as fast as common ones.
            weights, _ = _gibbs(constraints.scores(allowed, prices))
            floor = min(least, 1.0) * constraints.live / constraints.live.sum()
            scales = 1 / np.maximum(constraints.norms(weights + floor), 1e-7)
            found = optimize.minimize(
                dual,
                prices / scales,
                jac=True,
                method="L-BFGS-B",
                bounds=optimize.Bounds(0, np.inf),
                options={"maxiter": stage, "ftol": 0, "gtol": 0, "maxcor": 8},
            )
            prices, stage = scales * found.x, min(2 * stage, _LONGEST_STAGE)
            mark, waited = (least, 0) if least < mark / 2 else (mark, waited + 1)
    except _Finished:
        pass
    except KeyboardInterrupt:
        clock.interrupted = True
    kept = np.where(best > _DUST * min(gap, 1) / len(best), best, 0)
    return Found(joint_of(table.shape[1:], kept), "solved" if least <= goal else clock.why_stopped)


def _gibbs(scores: Floats) -> tuple[Floats, float]:
    """The distribution proportional to exp(scores), and the logarithm of that sum."""
    top = scores.max()
    weights = np.exp(scores - top)
    total = weights.sum()
    return weights / total, float(top + np.log(total))
