"""The quantiles of a mix. docs/internals/mixing.md has the method.

Each level is a blend of five *candidates*, weighted by their regrets under its pinball loss. The
rule runs after the point forecast's learner, through the same steps.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from regretless._forecast import quantiles as tracker
from regretless._forecast.mixing.rows import QuantileRows, Rows
from regretless._forecast.records import Record, record, record_at
from regretless._forecast.tracking import SCALE, absorb, clip
from regretless._kernels.jit import borrowing_kernel
from regretless._kernels.turns import in_turns
from regretless._types import Floats, Ints

_MLPOL, _SKILLED, _TYPICAL, _TRACKED, _ADJUSTED, _CANDIDATES = range(6)
_PRIORS = (0.1, 0.075, 0.075, 0.6, 0.15), (0.1, 0.4, 0.25, 0.05, 0.2)
"""For point forecasts, and for the experts' own quantiles."""

_KEEP = 0.999  # of a candidate's regret, in each row
_SKILL_KEEP = 0.97
_WORST = 10.0  # times the usual loss, which is the most that one row counts against an expert
_REACH = 5.0  # mean errors; a row whose forecasts lie further apart is shrunk to this
_FURTHEST = 30.0  # mean errors, or distances of the nearest forecast, from the point forecast
_GAIN = 0.35  # of the adjusted candidate's offset
_CORRECTION_GAIN = 0.007
_MOST_CORRECTION = 5.0  # mean errors
_DOUBT = 4.0  # added to a candidate's squared regrets, so that the first rows move it little
_TRAINING = 10.0  # outcomes, after which a candidate fitted to one level has half its prior

_HEAD = record(low=1, high=1, learned=1, errors=SCALE, losses=SCALE)
# fmt: off
_LEVEL = record(
    level=1, pace=1, middle=1, outer=1, offset=1, correction=1, peak=1,
    regrets=_CANDIDATES, squares=_CANDIDATES,
)
# fmt: on
"""``middle`` and ``outer`` weigh the levels into a median and a standard deviation."""

_NOTE = record(least=1, most=1, blended=1, given=1, advice=_CANDIDATES)
_FIRST, _EACH, _NOTE_EACH = (each.itemsize // 8 for each in (_HEAD, _LEVEL, _NOTE))


class QuantileRule(NamedTuple):
    """``sums`` has a column an expert.

    Its lines are MLpol's regrets and their squares for each level in turn, and then the expert's
    recent loss and the median's in the same rows.
    """

    levels: Floats
    tallies: Floats
    sums: Floats
    tracked: Floats

    @classmethod
    def start(cls, levels: Floats, experts: int, low: float, high: float) -> "QuantileRule":
        tallies = np.zeros(_FIRST + len(levels) * _EACH)
        tallies[:2], each = (low, high), tallies[_FIRST:].view(_LEVEL)
        each["level"], each["pace"] = levels, 1 / np.sqrt(np.maximum(levels * (1 - levels), 1e-4))
        each["middle"] = [np.interp(0.5, levels, line) for line in np.eye(len(levels))]
        if span := NormalDist().inv_cdf(levels[-1]) - NormalDist().inv_cdf(levels[0]):
            each["outer"][[0, -1]] = -1 / span, 1 / span
        sums = np.zeros((2 * len(levels) + 2, experts))
        return cls(levels, tallies, sums, tracker.start(levels, low, high))

    def widened(self, experts: int) -> "QuantileRule":
        """A copy with more experts, who have slept until now."""
        sums = np.zeros((len(self.sums), experts))
        sums[:, : self.sums.shape[1]] = self.sums
        return QuantileRule(self.levels, self.tallies.copy(), sums, self.tracked.copy())

    def blank(self, cells: Floats, ring: int) -> QuantileRows:
        """Room for these rows, of which ``ring`` may be open at once."""
        size = len(self.levels) * _NOTE_EACH + tracker.note_size(len(self.levels))
        return QuantileRows(cells, np.zeros((ring, size)), np.zeros((len(cells), len(self.levels))))

    def run(self, rows: Rows, shown: Floats, own: QuantileRows, steps: Ints) -> None:
        """Take the steps, once ``rows`` has its predictions. ``shown`` passed the screen."""
        work = np.zeros((3, shown.shape[1]))
        for _, part in in_turns(steps, (500 + 50 * shown.shape[1]) * (len(self.levels) + 2)):
            _run(*self[1:], shown, rows.predictions, rows.outcomes, *own, part, work)


class _Row(NamedTuple):
    """The row in hand: the experts' points and, if ``own``, quantiles; the mix's point; a note."""

    points: Floats
    cells: Floats
    own: bool
    point: float
    note: Floats
    levels: int


@borrowing_kernel
def _run(
    tallies: Floats,
    sums: Floats,
    tracked: Floats,
    shown: Floats,
    predictions: Floats,
    outcomes: Floats,
    cells: Floats,
    notes: Floats,
    quantiles: Floats,
    steps: Ints,
    work: Floats,
) -> None:
    levels = quantiles.shape[1]
    for step in steps:
        t = step if step >= 0 else ~step
        note = notes[t % len(notes)]
        row = _Row(shown[t], cells[t], cells.shape[2] > 0, predictions[t], note, levels)
        rest = note[levels * _NOTE_EACH :]
        if step >= 0:
            centre = tracker.forecast(tracked, row.point, rest, quantiles[t])
            _advise(tallies, sums, row, quantiles[t], centre, work)
            _blend(tallies, row, quantiles[t])
        elif not math.isnan(outcomes[t]):
            tracker.learn(tracked, rest, outcomes[t])
            _learn(tallies, sums, row, outcomes[t], work[0])
            if row.own:
                _rate_skill(tallies, sums, row, outcomes[t])


@borrowing_kernel
def _level(tallies: Floats, j: int) -> Record:
    return record_at(tallies, _FIRST + j * _EACH, _LEVEL)


@borrowing_kernel
def _note(row: _Row, j: int) -> Record:
    return record_at(row.note, j * _NOTE_EACH, _NOTE)


@borrowing_kernel
def _cell(row: _Row, i: int, j: int) -> float:
    """Expert i's forecast for level j; NaN if it sleeps."""
    point: float = row.points[i]
    return row.cells[i, j] if row.own and not math.isnan(point) else point


@borrowing_kernel
def _tamed(row: _Row, i: int, j: int) -> float:
    cell, note = _cell(row, i, j), _note(row, j)
    return float(note.least if cell < note.least else note.most if cell > note.most else cell)


@borrowing_kernel
def _note_limits(row: _Row, j: int, scale: float) -> None:
    """The screen sees only the experts' medians, so a wild quantile is drawn in here."""
    nearest, note = math.inf, _note(row, j)
    for i in range(len(row.points) * (row.own and scale > 0)):
        gap = abs(_cell(row, i, j) - row.point)
        nearest = gap if gap < nearest else nearest
    reach = _FURTHEST * max(scale, nearest)
    note.least, note.most = row.point - reach, row.point + reach


@borrowing_kernel
def _sort(values: Floats, beside: Floats, length: int) -> None:
    """Shell's sort, which needs no memory and is quick on a few values. ``beside`` moves along."""
    gap = length
    while gap > 1:
        gap = max(gap // 3, 1) | 1
        for i in range(gap, length):
            value, other, place = values[i], beside[i], i
            while place >= gap and values[place - gap] > value:
                values[place], beside[place] = values[place - gap], beside[place - gap]
                place -= gap
            values[place], beside[place] = value, other


@borrowing_kernel
def _weighted_median(ordered: Floats, weights: Floats, length: int, total: float) -> float:
    """Each value stands at the middle of its weight, with straight lines between."""
    rest, i = (total - weights[0]) / 2, 0
    while i < length - 1:
        step = (weights[i] + weights[i + 1]) / 2
        if rest < step:
            return float(ordered[i] + rest / step * (ordered[i + 1] - ordered[i]))
        rest, i = rest - step, i + 1
    return float(ordered[i])


@borrowing_kernel
def _quantile(ordered: Floats, length: int, level: float) -> float:
    place = min(max(level * (length + 1) - 1, 0.0), length - 1)
    below: float = ordered[int(place)]
    return below + (place - int(place)) * float(ordered[min(int(place) + 1, length - 1)] - below)


@borrowing_kernel
def _advise(
    tallies: Floats, sums: Floats, row: _Row, tracked: Floats, centre: float, work: Floats
) -> None:
    """Note each level's candidates. ``centre`` is the point forecast, less its expected error."""
    ordered, skills, beside, n = work[0], work[1], work[2], len(row.points)
    for i in range(n * row.own):
        ratio = (sums[-1, i] + 1) / (sums[-2, i] + 1)
        skills[i] = (ratio * ratio) * (ratio * ratio)
    scale, middle, spread = record_at(tallies, 0, _HEAD).errors.mean, 0.0, 0.0
    for j in range(row.levels):
        _note_limits(row, j, scale)
        level, advice, awake = _level(tallies, j), _note(row, j).advice, 0
        total = weighted = skill = 0.0
        for i in range(n):
            cell = _tamed(row, i, j)
            if not math.isnan(cell):
                weight = max(sums[2 * j, i], 0.0) / (sums[2 * j + 1, i] + level.peak + 1e-12)
                total, weighted = total + weight, weighted + weight * cell
                if row.own or j == 0:
                    ordered[awake], beside[awake], skill = cell, skills[i], skill + skills[i]
                awake += 1
        for k in range(_CANDIDATES):
            advice[k] = tracked[j]
        if awake:
            if row.own or j == 0:
                _sort(ordered, beside, awake)
            advice[_TYPICAL] = _quantile(ordered, awake, 0.5 if row.own else level.level)
            advice[_MLPOL] = weighted / total if total > 0 else advice[_TYPICAL]
            advice[_SKILLED] = advice[_TYPICAL]
            if row.own:
                advice[_SKILLED] = _weighted_median(ordered, beside, awake, skill)
        middle += level.middle * advice[_SKILLED]
        spread += level.outer * advice[_SKILLED]
    if not row.own:
        middle = _quantile(ordered, awake, 0.5)
        spread = (_quantile(ordered, awake, 0.95) - _quantile(ordered, awake, 0.05)) / 3.3
    if spread <= 1e-12 * abs(middle):
        spread = scale
    for j in range(row.levels):
        advice = _note(row, j).advice
        advice[_ADJUSTED] = centre + advice[_SKILLED] - middle + _level(tallies, j).offset * spread


@borrowing_kernel
def _blend(tallies: Floats, row: _Row, quantiles: Floats) -> None:
    head, priors = record_at(tallies, 0, _HEAD), _PRIORS[int(row.own)]
    trained = head.learned / (head.learned + _TRAINING) if row.own else 1.0
    for j in range(row.levels):
        level, note = _level(tallies, j), _note(row, j)
        base, total, moved = note.advice[_TYPICAL], 0.0, 0.0
        for k in range(_CANDIDATES):  # as they forget, the exponent stays within 45 of 0
            weight = priors[k] * math.exp(level.regrets[k] / math.sqrt(level.squares[k] + _DOUBT))
            weight *= 1.0 if _SKILLED <= k <= _TYPICAL else trained
            total, moved = total + weight, moved + weight * (note.advice[k] - base)
        note.blended = base + moved / total
        corrected = note.blended + level.correction * head.errors.mean
        quantiles[j] = min(max(corrected, head.low), head.high)
    _sort(quantiles, quantiles, row.levels)  # which can only lower the summed pinball loss
    for j in range(row.levels):
        _note(row, j).given = quantiles[j]


@borrowing_kernel
def _slope(level: float, forecast: float, outcome: float) -> float:
    return 1 - level if outcome < forecast else -level if outcome > forecast else 0.0


@borrowing_kernel
def _learn(tallies: Floats, sums: Floats, row: _Row, outcome: float, gaps: Floats) -> None:
    """Regrets count in mean errors. How far a row is shrunk does not depend on its level's hit."""
    head = record_at(tallies, 0, _HEAD)
    absorb(head.errors, outcome - row.point)
    head.learned += 1
    least, step = _REACH * head.errors.mean + 1e-200, max(1 / math.sqrt(head.learned + 10), 0.03)
    for j in range(row.levels):
        level, note, reach = _level(tallies, j), _note(row, j), least
        for i in range(len(gaps)):
            gap = note.advice[_MLPOL] - _tamed(row, i, j)
            gaps[i] = gap = 0.0 if math.isnan(gap) else gap
            reach = max(reach, abs(gap))
        rise, peak = _slope(level.level, note.advice[_MLPOL], outcome) * _REACH / reach, level.peak
        for i in range(len(gaps)):
            regret = rise * gaps[i]
            regret = regret if abs(regret) > 1e-9 else 0.0  # MLpol would follow rounding error
            sums[2 * j, i] += regret
            sums[2 * j + 1, i] += regret * regret
            peak = max(peak, regret * regret)
        level.peak, reach = peak, least
        for k in range(_CANDIDATES):
            reach = max(reach, abs(note.blended - note.advice[k]))
        rise = level.pace * _slope(level.level, note.blended, outcome) * _REACH / reach
        for k in range(_CANDIDATES):
            regret = rise * (note.blended - note.advice[k])
            level.regrets[k] = _KEEP * level.regrets[k] + regret
            level.squares[k] = _KEEP * level.squares[k] + regret * regret
        rise = level.pace * _slope(level.level, note.advice[_ADJUSTED], outcome)
        level.offset -= _GAIN * step * rise
        rise = level.pace * _slope(level.level, note.given, outcome)
        level.correction = clip(level.correction - _CORRECTION_GAIN * rise, _MOST_CORRECTION)


@borrowing_kernel
def _pinball(level: float, forecast: float, outcome: float) -> float:
    return _slope(level, forecast, outcome) * (forecast - outcome)


@borrowing_kernel
def _rate_skill(tallies: Floats, sums: Floats, row: _Row, outcome: float) -> None:
    """Add each expert's loss over all its levels, and the median's over the same levels."""
    losses, whole = record_at(tallies, 0, _HEAD).losses, 0.0
    for j in range(row.levels):
        whole += _pinball(_level(tallies, j).level, _note(row, j).advice[_TYPICAL], outcome)
    absorb(losses, whole)
    unit = (whole + losses.mean) / 2 + 1e-200
    for i in range(len(row.points)):
        if math.isnan(row.points[i]):
            continue
        own = median = 0.0
        for j in range(row.levels):
            if not math.isnan(row.cells[i, j]):
                level = _level(tallies, j).level
                own += _pinball(level, row.cells[i, j], outcome)
                median += _pinball(level, _note(row, j).advice[_TYPICAL], outcome)
        sums[-2, i] = _SKILL_KEEP * sums[-2, i] + min(own / unit, _WORST)
        sums[-1, i] = _SKILL_KEEP * sums[-1, i] + median / unit
