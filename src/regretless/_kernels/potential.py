"""The step that potential-based learners share: pairwise regrets, rates, stationary distribution.

Each row of rates is divided by its largest, whose logarithm is kept in ``log_scales``. That chain's
stationary distribution, the *flow*, is the one wanted times the scales. Its diagonal is 1, which
changes no solution and keeps an iteration from circling.
"""

import math

import numpy as np

from regretless._kernels.exponential import _double_with_bits, exp, softmax
from regretless._kernels.extremes import larger, smaller
from regretless._kernels.jit import kernel, vector_kernel
from regretless._kernels.stationary import eliminate
from regretless._types import Floats

_SETTLED = 1e-12  # a sweep's largest relative change, once the flow has converged
_FORGOTTEN = 1e-6  # what is left of the probe, once the chain has mixed
_SMALLEST = 1e-260  # beside a number this large, whatever underflows is negligible
_TRIAL_SWEEPS = 6
_LOG_TWO = math.log(2)
_GOLDEN = (math.sqrt(5) - 1) / 2


# NumPy's own min, max and sum would each add up to seconds of compiling.
@vector_kernel
def _largest(row: Floats) -> float:
    most = row[0]
    for j in range(len(row)):
        most = larger(most, row[j])
    return float(most)


@vector_kernel
def _least(row: Floats) -> float:
    least = row[0]
    for j in range(len(row)):
        least = smaller(least, row[j])
    return float(least)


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
    sweeps, mixed = 48 + n // 6, False  # about the cost of an elimination
    for sweep in range(sweeps):
        for j in range(n):
            inflow[j] = 0.0
        least, most = 1.0, 0.0
        for i in range(n):
            row, mass, total = rates[i], flow[i], 0.0
            for j in range(n):
                inflow[j] += mass * row[j]
            if mixed:
                continue
            # In one loop with the store above, this sum's order would depend on addresses.
            for j in range(n):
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
        mixed = mixed or most - least <= _FORGOTTEN
        if settled and mixed:
            return True
        if not mixed and sweep >= _TRIAL_SWEEPS and most - least > _SETTLED ** (sweep / sweeps):
            break  # at this pace it will not settle in time
    return False


@kernel
def _least_reach(rates: Floats, flow: Floats) -> float:
    """The least chance, over the states, of the likeliest path to the one with most ``flow``."""
    n, hub, least = len(rates), 0, 1.0
    chances, totals, done = np.zeros(n), np.zeros(n), np.zeros(n)
    for i in range(n):
        hub = i if flow[i] > flow[hub] else hub
        for j in range(n):
            totals[i] += rates[i, j]
    chances[hub] = 1.0
    for _ in range(n):  # Dijkstra's search, back from the hub
        nearest, least = hub, 0.0
        for i in range(n):
            if not done[i] and chances[i] > least:
                nearest, least = i, chances[i]
        done[nearest] = True
        for i in range(n):
            chances[i] = max(chances[i], least * rates[i, nearest] / totals[i])
    return least


@kernel
def _apart(log: float) -> tuple[float, float]:
    """e^log as digits from 1 to 2, and a whole power of two."""
    twos = np.floor(log / _LOG_TWO)
    return exp((log / _LOG_TWO - twos) * _LOG_TWO), twos


@vector_kernel
def _power_of_two(exponent: float) -> float:
    """2^exponent for a whole exponent up to 0, and negligible but not 0 far below."""
    bounded = exponent if exponent > -200.0 else -200.0
    power: float = _double_with_bits((np.int64(np.int32(bounded)) + 1023) << 52)
    return power


@vector_kernel
def _eliminate_logs(logs: Floats, log_p: Floats) -> None:
    """``eliminate`` for positive rates given by their logarithms, which it uses up.

    A rate is held as ``digits * 2 ** logs``, so nothing underflows and the inner loop vectorises.
    """
    n = len(log_p)
    digits, shares, own = np.empty((n, n)), np.empty(n), np.empty(n)
    no_totals = np.zeros(n)
    for i in range(n):
        for j in range(n):
            digits[i, j], logs[i, j] = _apart(logs[i, j])
    for k in range(n - 1, 0, -1):
        pivot_digits, pivot_twos = digits[k], logs[k]
        for j in range(k):
            own[j] = math.log(pivot_digits[j]) + pivot_twos[j] * _LOG_TWO
        leaving = softmax(own[:k], no_totals, 0.0, shares[:k])
        for j in range(k):
            pivot_digits[j], pivot_twos[j] = _apart(own[j] - leaving)
        for i in range(k):
            row_digits, row_twos = digits[i], logs[i]
            entering = math.log(row_digits[k]) + row_twos[k] * _LOG_TWO
            through_digits, through_twos = _apart(entering)
            row_twos[k] = entering - leaving  # a plain logarithm again, for the way back
            for j in range(k):
                twos = through_twos + pivot_twos[j]
                top = twos if twos > row_twos[j] else row_twos[j]
                added = through_digits * pivot_digits[j] * _power_of_two(twos - top)
                row_digits[j] = row_digits[j] * _power_of_two(row_twos[j] - top) + added
                row_twos[j] = top
    log_p[0] = 0.0
    for k in range(1, n):
        for i in range(k):
            own[i] = log_p[i] + logs[i, k]
        log_p[k] = softmax(own[:k], no_totals, 0.0, shares[:k])


@kernel
def _solve(rates: Floats, log_scales: Floats, sizes: Floats, p: Floats, true_zeros: bool) -> bool:
    """Move ``p`` to stationarity. False if that depends on rates that have underflowed.

    Each probability is made accurate beside its entry of ``sizes``, which sum to 1.
    """
    n = len(p)
    weights, flow = np.empty(n), np.empty(n)
    slowest, total = _least(log_scales), 0.0
    for i in range(n):
        weights[i] = exp(slowest - log_scales[i])
        flow[i] = (p[i] + _SMALLEST) / max(weights[i], _SMALLEST)
        total += flow[i]
    for i in range(n):
        flow[i] /= total
    if not _iterate(rates, weights, sizes, flow):
        underflowed = False
        for i in range(n):
            underflowed |= not true_zeros and _least(rates[i]) < _SMALLEST
            rates[i, i] = 0.0
        eliminate(rates, None, flow)
        if underflowed:
            # The lost rates, each below 1e-300, move the flow by at most their sum times the mean
            # wait for a state of our choice. That wait is at most n / reach steps.
            reach, floor = _least_reach(rates, flow), 0.0
            for i in range(n):
                floor += flow[i] * weights[i]
            if reach * floor * _least(sizes) < _SMALLEST:
                return False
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
        row[i] = row[i - 1]
        top = _largest(row)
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
    largest = 0.0
    for i in range(n):
        largest = larger(largest, _largest(pair_regret[i]))
    if largest <= 0.0:
        return
    rates, log_scales, shares = np.ones((n, n)), np.empty(n), np.empty(n)
    for i in range(n):
        row, regrets = rates[i], pair_regret[i]
        top = _largest(regrets)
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
