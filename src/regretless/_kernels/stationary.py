"""Stationary distributions of finite chains given by their rates.

``rates[i, j]`` is the rate from i to j. A negative entry counts as 0, so that a matrix of regrets
can be used as it is, and the diagonal must not be positive. ``p`` is stationary when, at every j,

    inflow[j] = sum_i p[i] rates[i, j]    equals    p[j] outflow[j] = p[j] sum_k rates[j, k].

The *imbalance* is the sum over j of the absolute differences. It is all that a regret proof needs
to be small: a round adds at most imbalance * (spread of the losses) / 2 to the potential's drift.

A *trend*, unless it is None, adds trend[i] - trend[j] to ``rates[i, j]``. It is kept apart, so that
when it changes the rows with no mass need no work.
"""

import numpy as np

from regretless._kernels.extremes import larger
from regretless._kernels.jit import kernel, vector_kernel
from regretless._types import Floats

UNKNOWN = -1.0
"""In place of the outflow of a state with no mass. It is found if any mass arrives."""

_PLAIN_SWEEPS = 6
_SMALL_CHANGE = 0.25  # a state that would move less, and is within its share of tolerance, stays
_SHORT_STEP = 0.75  # full steps can circle for ever on a periodic chain; shorter ones cannot


@kernel
def eliminate(rates: Floats, trend: Floats | None, p: Floats) -> None:
    """Write a stationary distribution into ``p`` by Grassmann-Taksar-Heyman elimination, O(n^3).

    Nothing is subtracted, so each probability has a small relative error however badly the rates
    are scaled. On a reducible chain the result lies on one closed class.
    """
    n = len(p)
    work = np.empty((n, n))
    for i in range(n):
        for j in range(n):
            work[i, j] = _rate(rates, trend, i, j)
    first = 0
    for k in range(n - 1, 0, -1):
        leaving = 0.0
        for j in range(k):
            leaving += work[k, j]
        if leaving == 0.0:
            first = k  # no lower state can be reached from k, so they get no mass
            break
        work[k, k] = leaving
        for j in range(k):
            work[k, j] /= leaving
        for i in range(k):
            through = work[i, k]
            if through > 0.0:
                for j in range(k):
                    work[i, j] += through * work[k, j]
    for k in range(n):
        p[k] = 0.0
    p[first] = 1.0
    for k in range(first + 1, n):
        entering = 0.0
        for i in range(first, k):
            entering += p[i] * work[i, k]
        # Keep the total at 1 as we go: a ratio of two rates may not fit a double.
        both = entering + work[k, k]
        for i in range(first, k):
            p[i] *= work[k, k] / both
        p[k] = entering / both


@vector_kernel
def _rate(rates: Floats, trend: Floats | None, i: int, j: int) -> float:
    source, target = np.uint64(i), np.uint64(j)  # no check for wrapping round
    if trend is None:
        return larger(rates[source, target], 0.0)
    return larger(rates[source, target] + (trend[source] - trend[target]), 0.0)


@vector_kernel
def flows(rates: Floats, trend: Floats | None, p: Floats, inflow: Floats, outflow: Floats) -> None:
    """Fill ``inflow`` and ``outflow`` for the distribution ``p``."""
    n = len(p)
    for j in range(n):
        inflow[j] = 0.0
    for i in range(n):
        mass, leaving = p[i], 0.0
        for j in range(n):
            rate = _rate(rates, trend, i, j)
            leaving += rate
            inflow[j] += mass * rate
        outflow[i] = leaving


@vector_kernel
def _add_rows(
    inflow: Floats,
    rates: Floats,
    trend: Floats | None,
    rows: tuple[int, ...],
    factors: tuple[float, ...],
) -> None:
    a, b, c, d = rates[rows[0]], rates[rows[1]], rates[rows[2]], rates[rows[3]]
    at_a = at_b = at_c = at_d = at_j = 0.0
    if trend is not None:
        at_a, at_b, at_c, at_d = trend[rows[0]], trend[rows[1]], trend[rows[2]], trend[rows[3]]
    for j in range(len(inflow)):
        if trend is not None:
            at_j = trend[j]
        first = factors[0] * max(a[j] + at_a - at_j, 0.0) + factors[1] * max(
            b[j] + at_b - at_j, 0.0
        )
        rest = factors[2] * max(c[j] + at_c - at_j, 0.0) + factors[3] * max(d[j] + at_d - at_j, 0.0)
        inflow[j] += first + rest


@vector_kernel
def balance(
    rates: Floats,
    trend: Floats | None,
    p: Floats,
    inflow: Floats,
    outflow: Floats,
    tolerance: float,
    damping: float,
    negligible: float,
) -> None:
    """Move ``p`` until its imbalance is at most ``tolerance``. ``inflow`` is used up.

    Gauss-Seidel from the given ``p``, whose flows must be given too. ``damping`` is a rate, above
    0, from each state to itself: it changes no solution, and makes absorbing states ordinary.
    Masses below ``negligible`` become 0. A chain that mixes too slowly goes to ``eliminate``.
    """
    n = len(p)
    for sweep in range(_PLAIN_SWEEPS + 40 + n // 4):
        step = 1.0 if sweep < _PLAIN_SWEEPS else _SHORT_STEP
        # Changes reach the inflow four rows at a time, which saves most of its loads and stores.
        a = b = c = held = 0
        by_a = by_b = by_c = 0.0
        for i in range(n):
            excess = inflow[i] - p[i] * outflow[i]
            if held:
                excess += by_a * _rate(rates, trend, a, i) + by_b * _rate(rates, trend, b, i)
                excess += by_c * _rate(rates, trend, c, i)
            if p[i] == 0.0 and excess <= min(negligible * damping, tolerance / n):
                continue
            if outflow[i] == UNKNOWN:
                leaving = 0.0
                for j in range(n):
                    leaving += _rate(rates, trend, i, j)
                outflow[i] = leaving
            change = step * excess / (outflow[i] + damping)
            if p[i] + change < negligible:
                change = -p[i]
            if abs(change) <= _SMALL_CHANGE * p[i] and abs(excess) <= tolerance / n:
                continue
            p[i] += change
            held += 1
            if held < 4:
                a, b, c, by_a, by_b, by_c = i, a, b, change, by_a, by_b
            else:
                _add_rows(inflow, rates, trend, (i, a, b, c), (change, by_a, by_b, by_c))
                held, by_a, by_b, by_c = 0, 0.0, 0.0, 0.0
        if held:
            _add_rows(inflow, rates, trend, (a, a, b, c), (0.0, by_a, by_b, by_c))
        total = imbalance = 0.0
        for i in range(n):
            total += p[i]
            imbalance += abs(inflow[i] - p[i] * outflow[i])
        if not 1e-3 < total < 1e3:
            if not 0.0 < total < 1e300:
                break
            # So large a move leaves mostly rounding error in the running inflow.
            for i in range(n):
                p[i] /= total
            flows(rates, trend, p, inflow, outflow)
            continue
        for i in range(n):
            p[i] /= total
            inflow[i] /= total
        if imbalance <= tolerance * total:
            return
    eliminate(rates, trend, p)
