"""Bets on the gain of each swap, from importance-weighted outcomes."""

import math

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints

_MEMORY = 200  # outcomes in an action's running mean, so that it follows drift
_HEAVIEST = 1e30  # a lighter weight only loosens a bound, and this one cannot overflow


@kernel
def bet(
    actions: Ints,
    gains: Floats,
    chances: Floats,
    plays: Floats,
    folds: Ints,
    stakes: Floats,
    n: int,
) -> tuple[Floats, Floats]:
    """Return log wealth by (source, target, stake), and the sum of X by (fold, source, target).

    X = (1[target drawn] p[source] / p[target] - 1[source drawn]) (gain - baseline), and wealth is
    the product of 1 + stake X. Gains lie in [0, 1] and stakes in (0, 1/2]. The baseline is the
    target's past mean; in a bet it is cut so that no round can lose more than half the wealth.
    The last source is "any action". It is the only one if ``plays`` has no columns, and then the
    bets' baseline is 0.
    """
    known = plays.shape[1]
    logs = np.zeros((known + 1, n, len(stakes)))
    wealth = np.ones((known + 1, n, len(stakes)))
    sums = np.zeros((2, known + 1, n))
    means, seen = np.full(n, 0.5), np.zeros(n)
    for t in range(len(actions)):
        drawn, gain = actions[t], gains[t]
        # Three runs of pairs have X other than 0: (any, i), (i, drawn) and (drawn, i).
        for run in range(3 if known else 1):
            for i in range(n):
                if run and i == drawn:
                    continue
                source = known if run == 0 else i if run == 1 else drawn
                target = drawn if run == 1 else i
                mass = 1.0 if run == 0 else plays[t, source]
                if mass == 0.0:
                    continue
                weight = min(mass / chances[t], _HEAVIEST) if target == drawn else 0.0
                if run != 1:
                    weight -= 1.0
                mean = means[target]
                sums[folds[t], source, target] += weight * (gain - mean)
                room = 0.5 * plays[t, target] / mass if known else 0.0
                extreme = False
                for k in range(len(stakes)):
                    staked = stakes[k] * gain - min(stakes[k] * mean, room)
                    value = wealth[source, target, k] * (1.0 + weight * staked)
                    wealth[source, target, k] = value
                    extreme |= (value < 1e-200) | (value > 1e200)
                if extreme:
                    for k in range(len(stakes)):
                        logs[source, target, k] += math.log(wealth[source, target, k])
                        wealth[source, target, k] = 1.0
        seen[drawn] = min(seen[drawn] + 1, _MEMORY)
        means[drawn] += (gain - means[drawn]) / seen[drawn]
    return logs + np.log(wealth), sums
