"""Internal regret matching: the pairwise regret update, fused with the flows that it changes."""

import numpy as np

from regretless._kernels.jit import vector_kernel
from regretless._kernels.stationary import balance
from regretless._types import Floats

_NEGLIGIBLE = 1e-9


@vector_kernel
def match_regrets(
    pair_regret: Floats,
    outflow: Floats,
    p: Floats,
    spread: float,
    losses: Floats,
    plays: Floats,
    tol: float,
    damp: float,
) -> float:
    """Play every row of ``losses``, write the plays, and return the new ``spread``.

    ``pair_regret[i, j]`` sums p[i] (loss[i] - loss[j]), and its positive part is the rate from i
    to j. ``outflow`` holds the row sums of those rates. ``spread`` is the largest difference yet
    between two losses of one round. Each next play has an imbalance of at most ``spread``, which
    the proof in docs/learners.md allows and one or two sweeps reach.
    """
    n = len(p)
    inflow = np.empty(n)
    for t in range(len(losses)):
        loss = losses[t]
        least = most = loss[0]
        for j in range(n):
            plays[t, j] = p[j]
            inflow[j] = 0.0
            least, most = min(least, loss[j]), max(most, loss[j])
        if least == most:
            continue
        spread = max(spread, most - least)
        for i in range(n):
            mass = p[i]
            if mass > 0.0:
                row, own, leaving = pair_regret[i], loss[i], 0.0
                for j in range(n):
                    regret = row[j] + mass * (own - loss[j])
                    row[j] = regret
                    rate = max(regret, 0.0)
                    leaving += rate
                    inflow[j] += mass * rate
                outflow[i] = leaving
        balance(pair_regret, p, inflow, outflow, tol * spread, damp * spread, _NEGLIGIBLE)
    return spread
