"""The quantile tracker: from point forecasts and their errors to quantiles of the next outcome.

``intervals`` and the quantiles of ``mix`` both use it. docs/internals/intervals.md has the method.

A **state** is one flat array of doubles, from ``start``; it can be copied and saved as it is. A
**note** is a flat array of ``note_size`` doubles, in which ``forecast`` leaves what ``learn`` needs
of that row. Keep it while the row is open. Outcomes may come late, in any order, or never: the
tracker sees for itself how late they are. Both layouts are private.

``forecast`` and ``learn`` are compiled, allocate nothing, and may be called from other kernels.
``track`` runs a whole table through the same two, and gives the same bits.

>>> state = start([0.1, 0.5, 0.9])
>>> note, quantiles = np.zeros(note_size(3)), np.empty(3)
>>> for outcome in np.random.default_rng(0).normal(103, 1, 2000):
...     centre = forecast(state, 100.0, note, quantiles)
...     learn(state, note, outcome)
>>> quantiles.round()
array([102., 103., 104.])

Quantiles never cross. Until an outcome is known they all equal the point forecast. A point forecast
of NaN gets quantiles of NaN, and an outcome of NaN teaches nothing. Nothing else is checked here:
numbers must be at most ``MAX_MAGNITUDE`` in size.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from regretless._errors import InputError
from regretless._forecast.centre import CENTRE, CENTRE_NOTE, foretell, observe, start_centre
from regretless._forecast.records import Record, record, record_at
from regretless._forecast.tracking import (
    SCALE,
    WINDOW,
    absorb,
    blend,
    clip,
    follow,
    mlpol,
    remember,
    reweigh,
    window_quantile,
)
from regretless._kernels.jit import borrowing_kernel
from regretless._kernels.turns import in_turns
from regretless._types import Floats, Ints

# The experts of a level: seven scales of the corrected error, each without and with the forecast's
# height; one that takes long steps; two on the uncorrected error; and the window's quantile.
_SCALES = 7
_HASTY, _PLAIN, _PLAIN_TILTED, _WINDOW, _EXPERTS = range(2 * _SCALES, 2 * _SCALES + 5)
_RATES = (0.3, 0.1, 0.03, 0.005)
_SIDE_RATES = (0.3, 0.05)
_KEEP = 0.9998
_GAIN = 0.007
_MOST_INWARD = 0.75
_MOST_OUTWARD = 200.0  # so that the band stays finite

# fmt: off
_SHARED = record(
    low=1, high=1, settling=1, usual_gap=1, lateness=1, judged=1, long_mean=1, sizes=4,
    sides=(2, 2), misses=SCALE, points=SCALE, centre=CENTRE, window=WINDOW,
)
_LEVEL = record(
    level=1, pace=1, theta=1,
    offsets=_EXPERTS, tilts=_EXPERTS, bends=_EXPERTS, rule=mlpol(_EXPERTS),
)
_SHARED_NOTE = record(learned=1, scale=1, centre=CENTRE_NOTE)
_LEVEL_NOTE = record(blended=1, given=1, advice=_EXPERTS)
# fmt: on
_HEAD, _NOTE_HEAD = _SHARED.itemsize // 8, _SHARED_NOTE.itemsize // 8
_EACH, _NOTE_EACH = _LEVEL.itemsize // 8, _LEVEL_NOTE.itemsize // 8


def start(
    levels: Sequence[float] | Floats,
    low: float = -math.inf,
    high: float = math.inf,
    settling: int = 0,
) -> Floats:
    """A new state, for ``levels`` that ascend within (0, 1) and outcomes in [low, high].

    Over the first ``settling`` outcomes, misses are corrected harder. A short series then keeps
    nearer to its levels, and has a little more pinball loss. Late outcomes shorten that time, as
    they make a hard correction overshoot.
    """
    levels = np.asarray(levels, dtype=np.float64)
    if not (np.diff(levels, prepend=0, append=1) > 0).all():
        raise InputError(f"levels must ascend and lie between 0 and 1, not {levels.tolist()}")
    state = np.zeros(_HEAD + len(levels) * _EACH)
    shared, each = state[:_HEAD].view(_SHARED)[0], state[_HEAD:].view(_LEVEL)
    shared["low"], shared["high"], shared["settling"] = low, high, settling
    start_centre(shared["centre"])
    each["level"], each["pace"] = levels, 1 / np.sqrt(np.maximum(levels * (1 - levels), 1e-4))
    for offsets, level in zip(each["offsets"], levels.tolist(), strict=True):
        offsets[:] = 1.25 * NormalDist().inv_cdf(level)  # in mean sizes of a normal error
    return state


def note_size(levels: int) -> int:
    """How many doubles a note takes, for this many levels."""
    return _NOTE_HEAD + levels * _NOTE_EACH


@borrowing_kernel
def _level(state: Floats, j: int) -> Record:
    return record_at(state, _HEAD + j * _EACH, _LEVEL)


@borrowing_kernel
def _level_note(note: Floats, j: int) -> Record:
    return record_at(note, _NOTE_HEAD + j * _NOTE_EACH, _LEVEL_NOTE)


@borrowing_kernel
def _held_gap(shared: Record, row: Record) -> float:
    """How many rows this one lies past the latest outcome, up to twice the usual number."""
    return min(row.gap, 2 * shared.usual_gap) if shared.usual_gap > 0 else row.gap  # type: ignore[no-any-return]


@borrowing_kernel
def _advise(shared: Record, level: Record, row: Record, relative: float, advice: Floats) -> None:
    """Each expert's quantile of the error."""
    slow, height, upper = shared.misses.mean, row.height, int(level.level >= 0.5)
    bend = abs(height) - 0.8 if height != 0 else 0.0
    for k in range(_EXPERTS):
        advice[k] = level.offsets[k] + level.tilts[k] * height + level.bends[k] * bend
    for i in range(_SCALES):
        if i < 4:
            scale = 0.85 * shared.sizes[i] + 0.15 * slow
        elif i < 6:
            scale = 0.5 * shared.sides[upper, i - 4] + 0.5 * slow
        else:
            scale = slow * relative
        advice[2 * i] = row.shift + scale * advice[2 * i]
        advice[2 * i + 1] = row.shift + scale * advice[2 * i + 1]
    advice[_HASTY] = row.shift + slow * advice[_HASTY]
    advice[_PLAIN] *= row.unit
    advice[_PLAIN_TILTED] *= shared.long_mean
    usual = window_quantile(shared.window, level.level)
    advice[_WINDOW] = clip(usual, 30 * shared.centre.errors.typical)


@borrowing_kernel
def _uncross(values: Floats) -> None:
    """Project onto ascending sequences, by pooling adjacent violators."""
    for last in range(1, len(values)):
        first, mean = last, values[last]
        while first > 0 and values[first - 1] > mean:
            first -= 1
            mean += (values[first] - mean) / (last - first + 1)
        for j in range(first, last + 1):
            values[j] = mean


@borrowing_kernel
def forecast(state: Floats, point: float, note: Floats, quantiles: Floats) -> float:
    """Open the next row: fill in its ``quantiles`` and ``note``, and return the corrected point."""
    shared, head = record_at(state, 0, _SHARED), record_at(note, 0, _SHARED_NOTE)
    levels = (len(state) - _HEAD) // _EACH
    row = head.centre
    foretell(shared.centre, point, row)
    if np.isnan(point):
        for j in range(levels):
            quantiles[j] = np.nan
        return point
    head.learned, head.scale = shared.centre.learned, shared.misses.mean
    absorb(shared.points, point)
    relative = min(abs(point) / shared.points.mean, 30.0) if shared.points.mean > 0 else 1.0
    # Further past the last outcome than usual, the latest errors say less.
    fresh = min(shared.usual_gap / row.gap, 1.0) if shared.usual_gap > 0 else 1.0
    # Early on, the outcomes known are few beside the rows that are open, and say less too.
    doubt = min(_held_gap(shared, row) / (head.learned + 1), 1.0)
    for j in range(levels):
        level, own = _level(state, j), _level_note(note, j)
        _advise(shared, level, row, relative, own.advice)
        own.blended = blend(level.rule, own.advice)
        reach = max(abs(own.blended - row.shift), 0.5 * head.scale)
        error = fresh * own.blended + (1 - fresh) * own.advice[_WINDOW]
        error += doubt * (own.blended - row.shift)
        quantiles[j] = point + (error + reach * math.sinh(clip(level.theta, _MOST_OUTWARD)))
    _uncross(quantiles)
    for j in range(levels):
        quantiles[j] = _level_note(note, j).given = min(max(quantiles[j], shared.low), shared.high)
    return min(max(point + fresh * row.shift, shared.low), shared.high)  # type: ignore[no-any-return]


@borrowing_kernel
def _correct(level: Record, given: float, outcome: float, gain: float) -> None:
    """Move ``theta`` by the gradient of the pinball loss at the quantile that was given."""
    up, down = gain * level.level, gain * (level.level - 1)
    # On a tie every step between the two is a gradient; take the one that undoes most of theta.
    tie = min(max(-level.theta, down), up)
    theta = level.theta + (up if outcome > given else down if outcome < given else tie)
    if level.level != 0.5:
        theta = max(theta, -_MOST_INWARD) if level.level > 0.5 else min(theta, _MOST_INWARD)
    level.theta = theta


@borrowing_kernel
def learn(state: Floats, note: Floats, outcome: float) -> None:
    """Learn the outcome of the row that ``forecast`` made this note for. Do it once at most."""
    shared, head = record_at(state, 0, _SHARED), record_at(note, 0, _SHARED_NOTE)
    levels = (len(state) - _HEAD) // _EACH
    row, centre = head.centre, shared.centre
    error = outcome - row.point
    if np.isnan(error):
        return
    if head.scale > 0:
        lateness = 1 + centre.learned - head.learned
        shared.judged += 1
        shared.lateness += (lateness - shared.lateness) / shared.judged
        damping, usual = 1 / np.sqrt(lateness), 1 / np.sqrt(shared.lateness)
        steady = max(0.3 / np.sqrt(centre.learned + 10), 0.005)
        # Every miss counts alike in theta, however late: else the later rows could miss more.
        gain = _GAIN * usual * np.sqrt(max(shared.settling * usual / (centre.learned + 50), 1.0))
        bend = abs(row.height) - 0.8 if row.height != 0 else 0.0
        for j in range(levels):
            level, own = _level(state, j), _level_note(note, j)
            advice, pace = own.advice, level.pace * damping
            slope = ((error < own.blended) - level.level) / head.scale
            reweigh(level.rule, advice, own.blended, slope, _KEEP)
            for k in range(_EXPERTS):
                step = pace * (level.level - (error <= advice[k]))
                step *= 0.1 if k == _HASTY else steady
                level.offsets[k] += step
                step *= 0.5 * (k == _PLAIN_TILTED or (k < _HASTY and k % 2 == 1))
                level.tilts[k] += step * row.height
                level.bends[k] += step * bend
            _correct(level, own.given, outcome, gain * level.pace)
        rate = max(0.02, 1 / centre.learned) if shared.usual_gap > 0 else 1.0
        shared.usual_gap += rate * (_held_gap(shared, row) - shared.usual_gap)

    observe(centre, row, error)
    remember(shared.window, error)
    size = min(abs(error), 6 * centre.errors.typical)
    shared.long_mean = follow(shared.long_mean, size, 0.005, centre.errors)
    miss = absorb(shared.misses, error - row.shift)
    for i in range(4):
        shared.sizes[i] = follow(shared.sizes[i], abs(miss), _RATES[i], shared.misses)
        upper, rate = i // 2, _SIDE_RATES[i % 2]
        side = 2 * max(miss if upper else -miss, 0.0)
        shared.sides[upper, i % 2] = follow(shared.sides[upper, i % 2], side, rate, shared.misses)


@borrowing_kernel
def _run(
    state: Floats,
    points: Floats,
    outcomes: Floats,
    steps: Ints,
    notes: Floats,
    quantiles: Floats,
    centres: Floats,
) -> None:
    for step in steps:
        if step >= 0:
            centres[step] = forecast(state, points[step], notes[step % len(notes)], quantiles[step])
        else:
            learn(state, notes[~step % len(notes)], outcomes[~step])


def track(state: Floats, points: Floats, outcomes: Floats, steps: Ints) -> tuple[Floats, Floats]:
    """Run a table, and return its quantiles, with a column a level, and its corrected points.

    A step t >= 0 forecasts row t, and a step ~t learns it, as in ``mixing/rows.py``, whose
    ``schedule`` makes the steps for a delay and for shared times. Rows are forecast in order, and
    may be learned in any order or not at all. The state moves on.
    """
    levels = len(state[_HEAD:].view(_LEVEL))
    ring = int(np.max((np.maximum.accumulate(steps) - ~steps)[steps < 0], initial=0)) + 1
    notes = np.zeros((ring, note_size(levels)))
    quantiles, centres = np.empty((len(points), levels)), np.empty(len(points))
    points, outcomes = (np.require(each, np.float64, ["C", "W"]) for each in (points, outcomes))
    for _, turn in in_turns(steps, 500 * (levels + 2)):
        _run(state, points, outcomes, turn, notes, quantiles, centres)
    return quantiles, centres
