"""The library's weight rules as mixers, each on a scale taken from the rows already learned.

A row's *spread* is its greatest loss less its least.
"""

import math
from typing import NamedTuple

import numpy as np

from regretless._forecast.mixing.packing import Shape, matrix, vector
from regretless._forecast.mixing.rows import (
    CODE,
    LEARNER,
    SETTINGS,
    Feedback,
    Rows,
    feedback_in,
    rows_in,
    unsigned,
)
from regretless._forecast.mixing.scoring import combine, eased, slope, value
from regretless._forecast.mixing.screening import admit
from regretless._forecast.records import Record, record, record_at
from regretless._kernels.expert_weights import ERFI, HEDGE, QUANTILE, weigh
from regretless._kernels.jit import borrowing_kernel, kernel
from regretless._kernels.matching import MatchState, match_regrets
from regretless._kernels.sharing import ShareRounds, share_weights
from regretless._types import Floats, Ints

TIMED_HEDGE, SHARE, SWAP = range(4, 7)
"""Rules beyond those of ``expert_weights``."""

TALLY = record(unit=1, rows=1, largest=1, variance=1, elapsed=1, rate=1, cost=1)
"""Losses count in units of the first spread above 0."""

WIDEST = 1e100
"""A row of more units than this is shrunk to it, so that its square fits a double."""


class RuleState(NamedTuple):
    """``scores`` are regrets, log weights or weights, by the rule. The last four are swap's."""

    scores: Floats
    tallies: Floats
    rates: Floats
    outflow: Floats
    trend: Floats
    spreads: Floats


def shapes(rule: int, n: int) -> tuple[Shape, ...]:
    """Those of the state and then of ``_Work``."""
    pairs = n if rule == SWAP else 0
    state = (n,), (TALLY.itemsize // 8,), (pairs, pairs), (pairs,), (pairs,), (4,)
    return *state, (n,), (n,), (1, n), (1, n)


def start(state: RuleState, rule: int, n: int) -> None:
    """Make zeros the state before any row."""
    state.scores[:] = {SWAP: 1 / n, SHARE: -math.log(n)}.get(rule, 0.0)


def welcome(state: RuleState, rule: int, first: int) -> None:
    """Fit in the experts from ``first`` on, with no regret against them."""
    if rule == SHARE:
        state.scores[:] -= np.logaddexp.reduce(state.scores)
    else:
        state.scores[first:] = 0.0


@borrowing_kernel
def _weigh_awake(rule: int, scores: Floats, tally: Record, now: float, p: Floats) -> None:
    """Weights from the ``scores`` of those awake."""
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
    clock = tally.variance
    if rule == QUANTILE:
        clock = tally.rows + 1
        for i in range(len(p)):
            scores[i] /= max(tally.largest, 1.0)
    elif rule != HEDGE and tally.elapsed > 0:
        clock *= min(now / tally.elapsed, 1e50)  # variance per unit of time, times the time
    weigh(HEDGE if rule == TIMED_HEDGE else rule, scores, 4 * clock if rule == ERFI else clock, p)


@kernel
def _share(log_p: Floats, tally: Record, losses: Floats, plays: Floats) -> None:
    """``FixedShare``'s anytime schedule for one switch, with the summed squared spreads for t."""
    n, t = len(log_p), tally.rows
    cost = 2 * math.log(n) + math.log(t + 1) + t * math.log1p(1 / t)
    rates = np.full(2, math.sqrt(cost / tally.variance))
    if t > 1:
        rates[0], rates[1] = tally.rate, min(rates[1], tally.rate)
    tally.rate = rates[1]
    rounds = ShareRounds(rates, np.full(1, 1 / (t + 1)), np.empty(1), False)
    share_weights(log_p, n, rounds, losses, plays)


class _Work(NamedTuple):
    """Room for a row: the scores of those awake, a number for each expert, and two tables' rows."""

    packed: Floats
    each: Floats
    losses: Floats
    plays: Floats


@borrowing_kernel
def follow(memory: Floats, block: Floats, forecasts: Floats, steps: Ints, unseen: bool) -> float:
    """As ``blending.blend``, under one rule."""
    rows, feedback = rows_in(block, forecasts), feedback_in(memory)
    if unseen and not admit(memory, feedback.kind, rows, steps[0]):
        return math.nan
    state = RuleState(
        vector(memory, LEARNER),
        vector(memory, LEARNER + 1),
        matrix(memory, LEARNER + 2),
        vector(memory, LEARNER + 3),
        vector(memory, LEARNER + 4),
        vector(memory, LEARNER + 5),
    )
    work = _Work(
        vector(memory, LEARNER + 6),
        vector(memory, LEARNER + 7),
        matrix(memory, LEARNER + 8),
        matrix(memory, LEARNER + 9),
    )
    rule, tally = int(vector(memory, SETTINGS)[CODE]), record_at(state.tallies, 0, TALLY)
    for step in steps:
        t = unsigned(step if step >= 0 else ~step)
        if step >= 0:
            _predict(rule, state.scores, tally, rows, t, work)
        elif not (rows.skipped[t] or math.isnan(rows.outcomes[t])):
            tally.elapsed = max(tally.elapsed, rows.times[t])
            spread = _scale_losses(tally, feedback, rows, t, work)
            if not math.isnan(spread):
                _learn(rule, state, tally, work, spread)
    return float(rows.predictions[0])


@borrowing_kernel
def _predict(rule: int, scores: Floats, tally: Record, rows: Rows, t: int, work: _Work) -> None:
    forecasts, awake, place = rows.forecasts, 0, 0
    for i in range(len(scores)):
        if not math.isnan(forecasts[t, i]):
            work.packed[unsigned(awake)] = scores[i]
            awake += 1
    _weigh_awake(rule, work.packed[:awake], tally, rows.times[t], work.each[:awake])
    for i in range(len(scores)):
        asleep = math.isnan(forecasts[t, i])
        rows.weights[t, i] = 0.0 if asleep else work.each[unsigned(place)]
        place += not asleep
    rows.predictions[t] = combine(rows.weights, forecasts, t)


@borrowing_kernel
def _scale_losses(tally: Record, feedback: Feedback, rows: Rows, t: int, work: _Work) -> float:
    """Write row t's ``losses`` less the mix's, and return their spread; NaN if all are equal."""
    kind, level, gradient, widest = feedback
    forecasts, played, outcome, own = (
        rows.forecasts,
        rows.predictions[t],
        rows.outcomes[t],
        work.each,
    )
    rise = slope(kind, level, played, outcome)
    mean, low, high = 0.0, math.inf, -math.inf
    for i in range(len(own)):
        cell = forecasts[t, i]
        if not math.isnan(cell):
            own[i] = loss = (
                rise * (cell - played) if gradient else value(kind, level, cell, outcome)
            )
            mean += rows.weights[t, i] * loss
            low, high = min(low, loss), max(high, loss)
    if not high > low:
        return math.nan
    if tally.unit == 0:
        tally.unit = min(high - low, widest)
    unit: float = max(tally.unit, (high - low) / WIDEST)
    unit /= eased(1.0, high - low, widest) if gradient else 1.0
    for i in range(len(own)):  # an expert asleep is taken to have lost what the mix did
        work.losses[0, i] = 0.0 if math.isnan(forecasts[t, i]) else (own[i] - mean) / unit
    return (high - low) / unit


@borrowing_kernel
def _learn(rule: int, state: RuleState, tally: Record, work: _Work, spread: float) -> None:
    scores, _, rates, outflow, trend, spreads = state
    rate = math.sqrt(math.log(len(scores)) / max(tally.variance, 1e-300))
    tally.cost += spread * min(1.0, rate * spread / 8)
    # The quantile rule cannot take a row wider than the scale that it played on.
    shrink = min(1.0, tally.largest / spread) if rule == QUANTILE else 1.0
    tally.rows += 1
    tally.variance += spread * spread / 4
    tally.largest = max(tally.largest, spread)
    if rule == SWAP:
        match_regrets(
            MatchState(rates, outflow, scores, trend, spreads, 0.0), work.losses, work.plays
        )
    elif rule == SHARE:
        _share(scores, tally, work.losses, work.plays)
    else:
        for i in range(len(scores)):
            scores[i] -= shrink * work.losses[0, i]
