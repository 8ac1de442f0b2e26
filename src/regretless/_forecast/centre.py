"""The part of a forecast's next error that its known errors foretell.

Five guesses are blended under the absolute loss: zero, a slow and a fast mean of the errors, and
two robust Kalman regressions, one steady and one drifting. docs/internals/intervals.md has more.
"""

import numpy as np

from regretless._forecast.records import Record, record
from regretless._forecast.tracking import SCALE, absorb, blend, clip, follow, mlpol, reweigh
from regretless._kernels.jit import borrowing_kernel

_LAGS = 8
_TERMS = 16  # the lags, two means, a constant, the forecast's height and its change, the seasons
_SEASONS = 3
_FIRST_SEASON = _TERMS - _SEASONS
_LONGEST = 384  # rows in a season: a week of half hours and a year of days both fit
_RING = 512
_REVIEW = 32  # outcomes between two choices of the seasons
_GUESSES = 5
_PRIOR = 0.2
_DRIFTS = (2e-8, 4e-5)
_MEAN_RATES = (0.01, 0.1, 0.2)
_FURTHEST = 12.0  # mean sizes of an error
_KEEP = 0.9998

# fmt: off
CENTRE = record(
    rows=1, learned=1, known_row=1, known_point=1, mean_point=1,
    errors=SCALE, heights=SCALE, changes=SCALE, lags=_LAGS, means=3,
    noise=2, coefficients=(2, _TERMS), covariance=(2 * _TERMS, _TERMS), gain=_TERMS,
    shocks=2 * _RING, echoes=_LONGEST, power=1, seasons=_SEASONS, strengths=_SEASONS,
    rule=mlpol(_GUESSES),
)
CENTRE_NOTE = record(
    row=1, point=1, gap=1, unit=1, height=1, shift=1, terms=_TERMS, guesses=_GUESSES
)
# fmt: on


def start_centre(centre: Record) -> None:
    """Give a zeroed ``CENTRE`` its prior."""
    centre["noise"] = 1.0
    centre["known_row"] = -1.0
    centre["covariance"] = np.tile(_PRIOR * np.eye(_TERMS), (2, 1))


@borrowing_kernel
def _standard(scale: Record, value: float, limit: float) -> float:
    """The value in mean sizes of its kind, clipped."""
    return clip(value / scale.mean, limit) if scale.mean > 0 else 0.0


@borrowing_kernel
def foretell(centre: Record, point: float, note: Record) -> None:
    """Fill in the next row's ``CENTRE_NOTE``. Its ``shift`` is the error to expect."""
    row, terms, guesses = int(centre.rows), note.terms, note.guesses
    centre.rows += 1
    centre.shocks[row % _RING] = centre.shocks[row % _RING + _RING] = 0.0
    note.row, note.gap = row, row - centre.known_row
    note.point, note.unit = point, centre.errors.mean
    if np.isnan(point):
        return
    if centre.heights.count == 0:
        centre.mean_point = point
    height = absorb(centre.heights, point - centre.mean_point)
    centre.mean_point += max(0.005, 1 / centre.heights.count) * height
    note.height = _standard(centre.heights, 0.8 * height, 3.0)
    change = absorb(centre.changes, point - centre.known_point) if centre.learned else 0.0

    per_unit = 1 / note.unit if note.unit > 0 else 0.0
    for i in range(_LAGS):
        terms[i] = clip(centre.lags[i] * per_unit, _FURTHEST)
    terms[_LAGS] = clip(centre.means[0] * per_unit, _FURTHEST)
    terms[_LAGS + 1] = clip(centre.means[1] * per_unit, _FURTHEST)
    terms[_LAGS + 2], terms[_LAGS + 3] = 1.0, note.height
    terms[_LAGS + 4] = _standard(centre.changes, change, 5.0)
    for i in range(_SEASONS):
        shock = centre.shocks[row % _RING + _RING - int(centre.seasons[i])]
        terms[_FIRST_SEASON + i] = centre.strengths[i] * shock

    guesses[0], guesses[1], guesses[2] = 0.0, centre.means[0], centre.means[2]
    for m in range(2):
        fitted = 0.0
        for i in range(_TERMS):
            fitted += centre.coefficients[m, i] * terms[i]
        guesses[3 + m] = note.unit * clip(fitted, _FURTHEST)
    note.shift = blend(centre.rule, guesses)


@borrowing_kernel
def _regress(centre: Record, m: int, note: Record, target: float) -> float:
    """One Kalman step of regression m, with Huber's weight. Return its error."""
    terms, gain, covariance = note.terms, centre.gain, centre.covariance
    error, spread, noise, top = target, 0.0, centre.noise[m], m * _TERMS
    for j in range(_TERMS):
        total = 0.0
        for i in range(_TERMS):
            total += covariance[top + i, j] * terms[i]
        gain[j] = total
    for i in range(_TERMS):
        error -= centre.coefficients[m, i] * terms[i]
        spread += gain[i] * terms[i]
    root = 1 / np.sqrt(max(spread, 0.0) + 2 * noise * max(noise, abs(error) / 3))
    noise += max(0.02, 1 / (centre.learned + 1)) * (min(abs(error), 10 * noise) - noise)
    centre.noise[m] = max(noise, 1e-3)
    for i in range(_TERMS):
        gain[i] *= root
        centre.coefficients[m, i] += gain[i] * (error * root)
    for i in range(_TERMS):
        each = gain[i]
        for j in range(_TERMS):
            covariance[top + i, j] -= each * gain[j]
    for i in range(_TERMS):
        covariance[top + i, i] += _DRIFTS[m] * (covariance[top + i, i] < _PRIOR)
    return error


@borrowing_kernel
def _listen(centre: Record, note: Record, shock: float) -> None:
    """Add to the autocovariance of what the regression misses without its seasons."""
    slot, echoes, shocks = int(note.row) % _RING, centre.echoes, centre.shocks
    if centre.rows - note.row < _RING - _LONGEST:
        oldest = np.uint64(slot + _RING - _LONGEST)
        for k in range(_LONGEST):  # a lag of _LONGEST - k
            echoes[k] += shock * shocks[oldest + np.uint64(k)]
        shocks[slot] = shocks[slot + _RING] = shock
        centre.power += shock * shock
    if int(centre.learned) % _REVIEW or centre.power <= 0:
        return
    # The strongest lags that are known in time, if they stand out from chance.
    chance, ceiling = 3.5 / np.sqrt(min(centre.learned, 6000.0)), np.inf
    for i in range(_SEASONS):
        best, strongest = 0, 0.0
        for k in range(min(_LONGEST - 1, _LONGEST + 1 - int(note.gap))):
            if strongest < abs(echoes[k]) < ceiling:
                best, strongest = k, abs(echoes[k])
        ceiling, centre.seasons[i] = strongest, _LONGEST - best
        centre.strengths[i] = np.sign(echoes[best]) * (strongest > chance * centre.power)
    for k in range(_LONGEST):
        echoes[k] = 0.99 * echoes[k] + 1e-30
    centre.power = 0.99 * centre.power + 1e-9


@borrowing_kernel
def observe(centre: Record, note: Record, error: float) -> None:
    """Learn the error of the row that ``foretell`` made this note for."""
    centre.learned += 1
    kept = absorb(centre.errors, error)
    if note.unit > 0:
        slope = 0.5 * np.sign(note.shift - error) / note.unit
        reweigh(centre.rule, note.guesses, note.shift, slope, _KEEP)
        target, shock = clip(kept / note.unit, 2 * _FURTHEST), 0.0
        for m in range(1, -1, -1):
            shock = _regress(centre, m, note, target)
        for i in range(_FIRST_SEASON, _TERMS):
            shock += centre.coefficients[0, i] * note.terms[i]
        _listen(centre, note, clip(shock, 4 * centre.noise[0]))
    for i in range(3):
        centre.means[i] = follow(centre.means[i], kept, _MEAN_RATES[i], centre.errors)
    if note.row > centre.known_row:
        centre.known_row, centre.known_point = note.row, note.point
        for i in range(_LAGS - 1, 0, -1):
            centre.lags[i] = centre.lags[i - 1]
        centre.lags[0] = kept
