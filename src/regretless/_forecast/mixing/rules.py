"""The library's weight rules as mixers, each on a scale taken from the rows already learned.

A row's *spread* is its greatest loss less its least.
"""

import math

import numpy as np

from regretless._forecast.mixing.mixing_rows import Lesson, Rows
from regretless._forecast.mixing.scoring import combine, eased, slope, value
from regretless._kernels.expert_weights import ERFI, HEDGE, QUANTILE, weigh
from regretless._kernels.jit import kernel, scratch
from regretless._kernels.matching import MatchState, match_regrets
from regretless._kernels.sharing import share_weights
from regretless._types import Floats, Ints

TIMED_HEDGE, SHARE, SWAP = range(4, 7)
"""Rules beyond those of ``expert_weights``."""

UNIT, ROWS, LARGEST, VARIANCE, ELAPSED, RATE, COST, TALLIES = range(8)
"""Places in ``tallies``. Losses count in units of the first spread above 0."""

WIDEST = 1e100
"""A row of more units than this is shrunk to it, so that its square fits a double."""


@kernel
def _weigh_awake(rule: int, scores: Floats, tallies: Floats, now: float, p: Floats) -> None:
    """Weights from the ``scores`` of those awake: regrets, log weights or weights, by the rule."""
    if rule in (SHARE, SWAP):
        top, total = -math.inf, 0.0
        for i in range(len(p)):
            top = max(top, scores[i])
        for i in range(len(p)):
            p[i] = math.exp(scores[i] - top) if rule == SHARE else scores[i]
            total += p[i]
        for i in range(len(p)):
            p[i] = p[i] / total if total > 0 else 1 / len(p)
        return
    clock = tallies[VARIANCE]
    if rule == QUANTILE:
        clock = tallies[ROWS] + 1
        for i in range(len(p)):
            scores[i] /= max(tallies[LARGEST], 1.0)
    elif rule != HEDGE and tallies[ELAPSED] > 0:
        clock *= min(now / tallies[ELAPSED], 1e50)  # variance per unit of time, times the time
    weigh(HEDGE if rule == TIMED_HEDGE else rule, scores, 4 * clock if rule == ERFI else clock, p)


@kernel
def _share(log_p: Floats, tallies: Floats, losses: Floats, plays: Floats) -> None:
    """``FixedShare``'s anytime schedule for one switch, with the summed squared spreads for t."""
    n, t = len(log_p), tallies[ROWS]
    cost = 2 * math.log(n) + math.log(t + 1) + t * math.log1p(1 / t)
    rates = np.full(2, math.sqrt(cost / tallies[VARIANCE]))
    if t > 1:
        rates[0], rates[1] = tallies[RATE], min(rates[1], tallies[RATE])
    tallies[RATE] = rates[1]
    share_weights(log_p, n, rates, np.full(1, 1 / (t + 1)), losses, np.empty(1), False, plays)


@kernel
def follow(
    rule: int,
    state: tuple[Floats, ...],
    lesson: Lesson,
    rows: Rows,
    steps: Ints,
) -> None:
    """Run the steps under one rule."""
    scores, tallies, rates, outflow, trend, spreads = state
    kind, level, gradient, widest = lesson
    forecasts, outcomes, times = rows.forecasts, rows.outcomes, rows.times
    skipped, weights, predictions = rows.skipped, rows.weights, rows.predictions
    n = forecasts.shape[1]
    packed, p = scratch(n), scratch(n)
    losses, plays = scratch(n).reshape(1, n), scratch(n).reshape(1, n)
    for step in steps:
        if step >= 0:
            t, awake = step, 0
            for i in range(n):
                if not math.isnan(forecasts[t, i]):
                    packed[awake] = scores[i]
                    awake += 1
            _weigh_awake(rule, packed[:awake], tallies, times[t], p[:awake])
            for i in range(n - 1, -1, -1):
                weights[t, i] = 0.0
                if not math.isnan(forecasts[t, i]):
                    awake -= 1
                    weights[t, i] = p[awake]
            predictions[t] = combine(weights, forecasts, t)
            continue

        t = ~step
        if skipped[t] or math.isnan(outcomes[t]):
            continue
        tilt = slope(kind, level, predictions[t], outcomes[t])
        mean, low, high = 0.0, math.inf, -math.inf
        for i in range(n):
            if not math.isnan(forecasts[t, i]):
                own = tilt * (forecasts[t, i] - predictions[t])
                p[i] = own if gradient else value(kind, level, forecasts[t, i], outcomes[t])
                mean += weights[t, i] * p[i]
                low, high = min(low, p[i]), max(high, p[i])
        tallies[ELAPSED] = max(tallies[ELAPSED], times[t])
        if not high > low:
            continue
        if tallies[UNIT] == 0:
            tallies[UNIT] = min(high - low, widest)
        unit = max(tallies[UNIT], (high - low) / WIDEST)
        unit /= eased(1.0, high - low, widest) if gradient else 1.0
        spread = (high - low) / unit
        for i in range(n):  # an expert asleep is taken to have lost what the mix did
            losses[0, i] = 0.0 if math.isnan(forecasts[t, i]) else (p[i] - mean) / unit
        rate = math.sqrt(math.log(n) / max(tallies[VARIANCE], 1e-300))
        tallies[COST] += spread * min(1.0, rate * spread / 8)
        # The quantile rule cannot take a row wider than the scale that it played on.
        shrink = min(1.0, tallies[LARGEST] / spread) if rule == QUANTILE else 1.0
        tallies[ROWS] += 1
        tallies[VARIANCE] += spread * spread / 4
        tallies[LARGEST] = max(tallies[LARGEST], spread)
        if rule == SWAP:
            match_regrets(MatchState(rates, outflow, scores, trend, spreads, 0.0), losses, plays)
        elif rule == SHARE:
            _share(scores, tallies, losses, plays)
        else:
            for i in range(n):
                scores[i] -= shrink * losses[0, i]
