"""The step that potential-based learners share: pairwise regrets, rates, stationary distribution.

Each row of rates is divided by its largest, whose logarithm is kept in ``log_scales``. That chain's
stationary distribution, the *flow*, is the one wanted times the scales. Its diagonal is 1, which
changes no solution and keeps an iteration from circling.
"""

import math

import numpy as np

from regretless._kernels.exponential import exp, softmax
from regretless._kernels.jit import kernel, vector_kernel
from regretless._kernels.stationary import eliminate
from regretless._types import Floats

_SETTLED = 1e-12  # a sweep's largest relative change, once the flow has converged
_FORGOTTEN = 1e-6  # what is left of the probe, once the chain has mixed
_SMALLEST = 1e-260  # beside a number this large, whatever underflows is negligible
_GOLDEN = (math.sqrt(5) - 1) / 2


@vector_kernel
def _iterate(rates: Floats, weights: Floats, sizes: Floats, flow: Floats) -> bool:
    """Sweep ``flow`` towards stationarity, and say whether ``flow * weights`` is then accurate.

    A nearly reducible chain is almost balanced far from its solution. So a probe, a different
    number at each state, is averaged along the chain as well: it evens out only if the chain mixes.
    """
    n = len(flow)
    totals, inflow, probe, averaged = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        row, total = rates[i], 0.0
        for j in range(n):
            total += row[j]
        totals[i], probe[i] = total, (i * i * _GOLDEN) % 1.0
    for _ in range(40 + n // 8):
        for j in range(n):
            inflow[j] = 0.0
        least, most = 1.0, 0.0
        for i in range(n):
            row, mass, total = rates[i], flow[i], 0.0
            for j in range(n):
                inflow[j] += mass * row[j]
                total += row[j] * probe[j]
            averaged[i] = total / totals[i]
            least, most = min(least, averaged[i]), max(most, averaged[i])
        floor = 0.0  # a flow well below this has no mass to speak of, even at the slowest state
        for i in range(n):
            floor += flow[i] * weights[i]
        settled = floor > _SMALLEST
        for i in range(n):
            new = inflow[i] / totals[i]
            settled &= abs(new - flow[i]) <= _SETTLED * (new + floor * sizes[i])
            flow[i], probe[i] = new, averaged[i]
        if settled and most - least <= _FORGOTTEN:
            return True
    return False


@kernel
def _log_add(a: float, b: float) -> float:
    gap = abs(a - b)
    return max(a, b) + math.log1p(math.exp(-gap)) if gap < 37.0 else max(a, b)


@kernel
def _eliminate_logs(work: Floats, log_p: Floats) -> None:
    """``eliminate`` on the logarithms of positive rates, which it uses up. Nothing underflows."""
    n = len(log_p)
    for k in range(n - 1, 0, -1):
        leaving = -np.inf
        for j in range(k):
            leaving = _log_add(leaving, work[k, j])
        for i in range(k):
            work[i, k] -= leaving
            for j in range(k):
                work[i, j] = _log_add(work[i, j], work[i, k] + work[k, j])
    log_p[0] = 0.0
    for k in range(1, n):
        log_p[k] = -np.inf
        for i in range(k):
            log_p[k] = _log_add(log_p[k], log_p[i] + work[i, k])


@kernel
def _solve(rates: Floats, log_scales: Floats, sizes: Floats, p: Floats, true_zeros: bool) -> bool:
    """Move ``p`` to stationarity. False if that depends on rates that have underflowed.

    Each probability is made accurate beside its entry of ``sizes``, which sum to 1.
    """
    n = len(p)
    weights, flow = np.empty(n), np.empty(n)
    slowest, total = log_scales.min(), 0.0
    for i in range(n):
        weights[i] = exp(slowest - log_scales[i])
        flow[i] = (p[i] + _SMALLEST) / max(weights[i], _SMALLEST)
        total += flow[i]
    for i in range(n):
        flow[i] /= total
    if not _iterate(rates, weights, sizes, flow):
        if not true_zeros and rates.min() < _SMALLEST:
            return False
        for i in range(n):
            rates[i, i] = 0.0
        eliminate(rates, flow)
    for i in range(n):
        flow[i] = math.log(flow[i]) if flow[i] > 0.0 else -1e300
    softmax(flow, log_scales, 1.0, p)
    return True


@vector_kernel
def exponential_stationary(
    pair_regret: Floats, learning_rate: float, log_prior: Floats, p: Floats
) -> None:
    """Set ``p`` stationary for the rates exp(log_prior[j] + learning_rate * pair_regret[i, j]).

    The rate is from i to j. ``p`` must hold a distribution, and the last round's saves time.
    """
    n = len(p)
    if n == 1:
        return
    rates, log_scales = np.empty((n, n)), np.empty(n)
    for i in range(n):
        row, regrets = rates[i], pair_regret[i]
        for j in range(n):
            row[j] = log_prior[j] + learning_rate * regrets[j]
        top = row[i] = row[i - 1]
        for j in range(n):
            top = row[j] if row[j] > top else top
        for j in range(n):
            row[j] = exp(row[j] - top)
        row[i], log_scales[i] = 1.0, top
    sizes = np.empty(n)
    softmax(log_prior, log_scales, 0.0, sizes)
    if not _solve(rates, log_scales, sizes, p, False):
        for i in range(n):
            for j in range(n):
                rates[i, j] = log_prior[j] + learning_rate * pair_regret[i, j] - log_scales[i]
        log_flow = np.empty(n)
        _eliminate_logs(rates, log_flow)
        softmax(log_flow, log_scales, 1.0, p)


@vector_kernel
def polynomial_stationary(pair_regret: Floats, power: int, p: Floats) -> None:
    """Set ``p`` stationary for the rates max(pair_regret[i, j], 0) ** power.

    With no positive regret ``p`` stays. With several closed classes it goes to one of them.
    """
    n = len(p)
    largest = pair_regret.max()
    if largest <= 0.0:
        return
    rates, log_scales, shares = np.ones((n, n)), np.empty(n), np.empty(n)
    for i in range(n):
        row, regrets, top = rates[i], pair_regret[i], 0.0
        for j in range(n):
            top = regrets[j] if regrets[j] > top else top
        top = top if top > 0.0 else largest
        for j in range(n):
            shares[j] = max(regrets[j], 0.0) / top
        for _ in range(power):
            for j in range(n):
                row[j] *= shares[j]
        row[i], log_scales[i] = 1.0, power * math.log(top)
    _solve(rates, log_scales, np.full(n, 1 / n), p, True)


@vector_kernel
def add_drift(pair_regret: Floats, weights: Floats, loss: Floats) -> None:
    """Add weights[i] * (loss[i] - loss[j]) to every ``pair_regret[i, j]``."""
    for i in range(len(loss)):
        row, weight, own = pair_regret[i], weights[i], loss[i]
        for j in range(len(loss)):
            row[j] += weight * (own - loss[j])


@kernel
def minimise_potential(
    pair_regret: Floats, p: Floats, learning_rate: float, power: int, losses: Floats, plays: Floats
) -> None:
    """Play every row of ``losses``. The rates are polynomial, or exponential if ``power`` is 0."""
    no_prior = np.zeros(len(p))
    for t in range(len(losses)):
        for i in range(len(p)):
            plays[t, i] = p[i]
        add_drift(pair_regret, p, losses[t])
        if power:
            polynomial_stationary(pair_regret, power, p)
        else:
            exponential_stationary(pair_regret, learning_rate, no_prior, p)
