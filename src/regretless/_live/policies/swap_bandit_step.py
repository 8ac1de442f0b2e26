"""One round of Blum and Mansour's bandit reduction, with an AdaHedge learner in each row."""

import math

import numpy as np

from regretless._kernels.jit import kernel
from regretless._kernels.stationary import eliminate
from regretless._types import Floats

_LEAST_EXPONENT = -69.0  # weights stay above 1e-30, so the chain is irreducible


@kernel
def advance(
    totals: Floats, gaps: Floats, rows: Floats, shares: Floats, drawn: int, estimate: float
) -> Floats:
    """Charge row i ``shares[i] * estimate`` for the cell drawn, and return the next play.

    ``totals`` holds each row's summed charges, ``gaps`` 1 plus its summed mixability gaps, and
    ``rows`` its distribution. All three change in place.
    """
    n = len(gaps)
    log_n = math.log(max(n, 2))
    rates = np.empty((n, n))
    for i in range(n):
        charge, rate, weight = shares[i] * estimate, log_n / gaps[i], rows[i, drawn]
        kept = weight * math.exp(-rate * charge)
        least = totals[i, drawn] + charge
        for j in range(n):
            if j != drawn:
                kept += rows[i, j]
                least = min(least, totals[i, j])
        gaps[i] += max(0.0, weight * charge + math.log(kept) / rate)
        totals[i, drawn] += charge
        rate, mass = log_n / gaps[i], 0.0
        for j in range(n):
            rows[i, j] = math.exp(max(rate * (least - totals[i, j]), _LEAST_EXPONENT))
            mass += rows[i, j]
        for j in range(n):
            rows[i, j] /= mass
            rates[i, j] = rows[i, j]
        rates[i, i] = 0.0
    play = np.empty(n)
    eliminate(rates, None, play)
    return play
