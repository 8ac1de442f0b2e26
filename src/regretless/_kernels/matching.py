"""Internal regret matching: the pairwise regret update, fused with the flows that it changes."""

import math
from typing import NamedTuple

import numpy as np

from regretless._kernels.extremes import larger, smaller
from regretless._kernels.jit import scratch, vector_kernel
from regretless._kernels.stationary import UNKNOWN, balance
from regretless._types import Floats, Ints

MEAN, LARGEST, COUNT, SQUARES = range(4)
"""Places in ``spreads``. A round's spread is its greatest loss less its least; 0 is not counted."""

DAMPING = 0.3  # in mean spreads: weak regrets move the play gradually
NEGLIGIBLE = 1e-9
_TREND_ROUNDS = 40
_LENGTH, _VARIANCES, _ALLOWED = range(3)
BLOCK_TALLIES = 3
_BLOCKS_A_ROOT = 4.0  # with foresight, a block after t rounds has at most sqrt(t) / this
_GROWTH = 1.04
_RELATED = 1.5
_LEAD = 0.02  # in mean spreads, times t^(1/4)


class MatchState(NamedTuple):
    """What regret matching carries from round to round. The kernel changes the arrays in place.

    ``rates[i, j]`` is the sum of p[i] (loss[i] - loss[j]). ``trend`` is what each action would lose
    in ``foresight`` rounds like the last few. It and ``outflow`` are as in ``stationary``.
    """

    rates: Floats
    outflow: Floats
    p: Floats
    trend: Floats
    spreads: Floats
    foresight: float


@vector_kernel
def match_regrets(state: MatchState, losses: Floats, plays: Floats) -> None:
    """Play every row of ``losses``, with a new play in each round, and write the plays."""
    rates, outflow, p, trend, spreads, foresight = state
    block, rows = np.zeros(len(p) + BLOCK_TALLIES), np.empty(len(losses), np.int64)
    match_in_blocks(rates, outflow, p, trend, spreads, foresight, block, False, losses, plays, rows)


@vector_kernel
def match_in_blocks(
    rates: Floats,
    outflow: Floats,
    p: Floats,
    trend: Floats,
    spreads: Floats,
    foresight: float,
    block: Floats,
    hold: bool,
    losses: Floats,
    plays: Floats,
    rows: Ints,
) -> int:
    """Play ``plays[rows[t]]`` against ``losses[t]``, and return how many plays were written.

    The first six arguments are a ``MatchState``, which as a tuple would take longer to pass than a
    small round takes. With ``hold``, the play stays as it is for a block of rounds. ``block`` has
    each action's loss in the present one, and then ``BLOCK_TALLIES`` more numbers.
    """
    n, written, moved = len(p), 0, True
    state = MatchState(rates, outflow, p, trend, spreads, foresight)
    for t in range(len(losses)):
        if moved or not hold:
            for j in range(n):
                plays[written, j] = p[j]
            written, moved = written + 1, False
        rows[t] = written - 1
        loss = losses[t]
        least, most = _extremes(loss, n)
        if least == most:
            continue
        spreads[COUNT] += 1
        spreads[MEAN] += (most - least - spreads[MEAN]) / spreads[COUNT]
        spreads[SQUARES] += (most - least) ** 2
        spreads[LARGEST] = max(spreads[LARGEST], most - least)
        for j in range(n):
            block[j] += loss[j] - least
        block[n + _LENGTH] += 1
        if not hold:
            moved = True
        elif foresight > 0:
            moved = not _still_leads(p, block, spreads)
        else:
            moved = not _only_noise(p, loss, least, block, spreads)
        if moved:
            _learn(state, block)
    return written


@vector_kernel
def _extremes(values: Floats, n: int) -> tuple[float, float]:
    least = most = values[0]
    for j in range(n):
        least, most = smaller(least, values[j]), larger(most, values[j])
    return least, most


@vector_kernel
def _still_leads(p: Floats, block: Floats, spreads: Floats) -> bool:
    """Whether a block with foresight goes on: while no action has gained much on the play."""
    n, root = len(p), math.sqrt(spreads[COUNT])
    if (block[n + _LENGTH] + 1) * _BLOCKS_A_ROOT > root:
        return False
    lead = _mean(p, block) - _extremes(block, n)[0]
    return bool(lead <= _LEAD * math.sqrt(root) * spreads[MEAN])


@vector_kernel
def _only_noise(p: Floats, loss: Floats, least: float, block: Floats, spreads: Floats) -> bool:
    """Whether a block without foresight goes on: while the rounds of earlier ones were unrelated.

    Then the variance of their sum is the sum of their variances. After a change, or against an
    opponent who reads the play, it is more.
    """
    n, largest = len(p), spreads[LARGEST]
    length, allowed = block[n + _LENGTH], max(1.0, block[n + _ALLOWED])
    if allowed >= 2:
        block[n + _VARIANCES] += _variance(p, loss, least, spreads[MEAN])
        low, high = _extremes(block, n)
        # The proof needs this of one more round, whatever its losses are.
        reach = math.sqrt(_mean(p, p) / (length + 1)) * (high - low + largest)
        if length + 1 <= allowed and reach < largest:
            return True
        related = _variance(p, block, 0.0, spreads[MEAN]) > _RELATED * block[n + _VARIANCES]
        if length == 1 or related:
            allowed = 1.0
    block[n + _ALLOWED] = min(_GROWTH * allowed, (math.sqrt(spreads[COUNT]) - 4) / 3)
    return False


@vector_kernel
def _mean(p: Floats, values: Floats) -> float:
    total = 0.0
    for j in range(len(p)):
        total += p[j] * values[j]
    return total


@vector_kernel
def _variance(p: Floats, values: Floats, offset: float, scale: float) -> float:
    mean = squares = 0.0
    for j in range(len(p)):
        value = (values[j] - offset) * (1 / scale)
        mean += p[j] * value
        squares += p[j] * value * value
    return squares - mean * mean


@vector_kernel
def _learn(state: MatchState, block: Floats) -> None:
    """Add a block to the rates, empty it, and move the play.

    The new play has an imbalance of at most the mean spread, which the proof in
    docs/internals/swap.md allows and one or two sweeps reach.
    """
    rates, outflow, p, trend, spreads, foresight = state
    n = len(p)
    apart = (n + 71) // 8 * 8
    room = scratch(3 * apart)
    inflow, loss, spare = room[:n], room[apart : apart + n], room[2 * apart : 2 * apart + n]
    ahead = min(foresight, spreads[COUNT]) / block[n + _LENGTH]
    pace = 1 - (1 - 1 / min(_TREND_ROUNDS, spreads[COUNT])) ** block[n + _LENGTH]
    for j in range(n):
        loss[j], inflow[j], spare[j] = block[j], 0.0, 0.0
    for j in range(n + _ALLOWED):
        block[j] = 0.0
    for j in range(n):
        trend[j] += pace * (ahead * loss[j] - trend[j])
    # Two rows at a time share the loads; an odd one out is paired with a spare row.
    waiting = -1
    for k in range(n + 1):
        if k < n and p[k] == 0.0:
            outflow[k] = UNKNOWN if foresight else outflow[k]
            continue
        if waiting < 0:
            waiting = k
            continue
        i, waiting = waiting, -1
        mass, row = p[i], rates[i]
        other_mass, other_row, last = (p[k], rates[k], k) if k < n else (0.0, spare, i)
        own, other_own = mass * loss[i], other_mass * loss[last]
        lift, other_lift = trend[i], trend[last]
        leaving = other_leaving = 0.0
        for j in range(n):
            rate = row[j] + (own - mass * loss[j])
            other = other_row[j] + (other_own - other_mass * loss[j])
            row[j], other_row[j] = rate, other
            rate, other = max(rate + lift - trend[j], 0.0), max(other + other_lift - trend[j], 0.0)
            leaving += rate
            other_leaving += other
            inflow[j] += mass * rate + other_mass * other
        outflow[last] = other_leaving
        outflow[i] = leaving
    balance(rates, trend, p, inflow, outflow, spreads[MEAN], DAMPING * spreads[MEAN], NEGLIGIBLE)
