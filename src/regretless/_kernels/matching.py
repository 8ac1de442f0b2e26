"""Internal regret matching: the pairwise regret update, fused with the flows that it changes."""

from typing import NamedTuple

from regretless._kernels.jit import scratch, vector_kernel
from regretless._kernels.stationary import balance
from regretless._types import Floats

MEAN, LARGEST, COUNT, SQUARES = range(4)
"""Places in ``spreads``. A round's spread is its greatest loss less its least; 0 is not counted."""

DAMPING = 0.3  # in mean spreads: weak regrets move the play gradually
NEGLIGIBLE = 1e-9
_TREND_ROUNDS = 40


class MatchState(NamedTuple):
    """What regret matching carries from round to round. The kernel changes the arrays in place.

    ``rates[i, j]`` is the sum of p[i] (loss[i] - loss[j]), plus trend[i] - trend[j]. ``trend`` is
    what each action would lose in ``foresight`` rounds like the last few. ``outflow`` holds the row
    sums of the positive rates.
    """

    rates: Floats
    outflow: Floats
    p: Floats
    trend: Floats
    spreads: Floats
    foresight: float


@vector_kernel
def match_regrets(state: MatchState, losses: Floats, plays: Floats) -> None:
    """Play every row of ``losses``, and write the plays.

    Each next play has an imbalance of at most the mean spread, which the proof in
    docs/internals/swap.md allows and one or two sweeps reach.
    """
    rates, outflow, p, trend, spreads, foresight = state
    n = len(p)
    inflow, loss, shift = scratch(n), scratch(n), scratch(n)
    spare = scratch(n)
    for j in range(n):
        spare[j] = 0.0
    for t in range(len(losses)):
        least = most = losses[t, 0]
        for j in range(n):
            plays[t, j] = p[j]
            least = losses[t, j] if losses[t, j] < least else least
            most = losses[t, j] if losses[t, j] > most else most
        if least == most:
            continue
        spreads[COUNT] += 1
        spreads[MEAN] += (most - least - spreads[MEAN]) / spreads[COUNT]
        spreads[SQUARES] += (most - least) ** 2
        spreads[LARGEST] = max(spreads[LARGEST], most - least)
        ahead, pace = min(foresight, spreads[COUNT]), 1 / min(_TREND_ROUNDS, spreads[COUNT])
        for j in range(n):
            loss[j] = losses[t, j] - least
        for j in range(n):
            inflow[j] = 0.0
            shift[j] = pace * (ahead * loss[j] - trend[j])
            trend[j] += shift[j]
        # Two rows at a time share the loads; an odd one out is paired with a spare row.
        for i in range(0, n, 2):
            k = min(i + 1, n - 1)
            mass, other_mass = p[i], p[k] if k > i else 0.0
            if mass + other_mass > 0.0 or foresight > 0.0:
                row, other_row = rates[i], rates[k] if k > i else spare
                own, other_own = mass * loss[i] + shift[i], other_mass * loss[k] + shift[k]
                leaving = other_leaving = 0.0
                for j in range(n):
                    rate = row[j] + (own - (mass * loss[j] + shift[j]))
                    other = other_row[j] + (other_own - (other_mass * loss[j] + shift[j]))
                    row[j], other_row[j] = rate, other
                    rate, other = max(rate, 0.0), max(other, 0.0)
                    leaving += rate
                    other_leaving += other
                    inflow[j] += mass * rate + other_mass * other
                outflow[k] = other_leaving
                outflow[i] = leaving
        balance(rates, p, inflow, outflow, spreads[MEAN], DAMPING * spreads[MEAN], NEGLIGIBLE)
