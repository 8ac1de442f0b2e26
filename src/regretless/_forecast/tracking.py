"""Parts that the quantile tracker is built from: a robust scale, a sorted window, and MLpol."""

import numpy as np

from regretless._forecast.records import Record, record
from regretless._kernels.jit import borrowing_kernel
from regretless._types import Floats

SCALE = record(mean=1, count=1, typical=1, nonzero=1, large=1, small=1, peak=1)
"""The recent mean size of some numbers; ``typical`` leaves out zeros. ``large`` and ``small`` are
the lengths of the current runs that are out of line, and ``peak`` is the largest of the small."""

WINDOW_LENGTH = 512
WINDOW = record(count=1, ring=WINDOW_LENGTH, ordered=WINDOW_LENGTH)

_RATE = 0.02
_LARGE = 6.0  # typical sizes
_SMALL = 1 / 30
_SMALL_RUN = 6
_NOTHING = 1e-190  # the largest input divided by a scale must fit a double


@borrowing_kernel
def clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@borrowing_kernel
def absorb(scale: Record, value: float) -> float:
    """Update a ``SCALE``, and return the value, clipped if it is far out of line.

    A lone outlier moves the scale by a tenth. A run of large values doubles the limit at each row,
    and a run of tiny ones resets the scale, so a lasting change of any size takes a few rows.
    """
    size = abs(value)
    if size > _NOTHING:
        limit = _LARGE * scale.typical * (1 + scale.large) if scale.nonzero > 0 else size
        scale.large = 2 * scale.large + 1 if size > limit else 0.0
        size = min(size, limit)
        if size < _SMALL * scale.typical:
            scale.small, scale.peak = scale.small + 1, max(scale.peak, size)
        else:
            scale.small = scale.peak = 0.0
        if scale.small >= _SMALL_RUN:
            scale.typical = scale.mean = scale.peak
            scale.count = scale.nonzero = scale.small
            scale.small = scale.peak = 0.0
        scale.nonzero += 1
        scale.typical += max(_RATE, 1 / scale.nonzero) * (size - scale.typical)
    else:
        size = 0.0
    scale.count += 1
    scale.mean += max(_RATE, 1 / scale.count) * (size - scale.mean)
    scale.mean = max(scale.mean, 1e-6 * scale.typical)
    return size if value > 0 else -size


@borrowing_kernel
def follow(mean: float, value: float, rate: float, scale: Record) -> float:
    """An exponentially weighted mean of what ``absorb`` returned, which a reset also reaches."""
    mean += max(rate, 1 / scale.count) * (value - mean)
    return clip(mean, _LARGE * scale.typical) if abs(mean) > _NOTHING else 0.0


@borrowing_kernel
def _rank(ordered: Floats, length: int, value: float) -> int:
    """How many of the first ``length`` are below the value."""
    low = 0
    while length > 0:
        half = length // 2
        low += (length - half) * (ordered[np.uint64(low + half)] < value)
        length = half
    return low


@borrowing_kernel
def remember(window: Record, value: float) -> None:
    """Put a value into a ``WINDOW``, in place of the oldest if it is full."""
    ordered, count = window.ordered, int(window.count)
    length, slot = min(count, WINDOW_LENGTH), count % WINDOW_LENGTH
    hole = length if count < WINDOW_LENGTH else _rank(ordered, length, window.ring[slot])
    place = _rank(ordered, length, value)
    for i in range(hole, place - 1):
        ordered[np.uint64(i)] = ordered[np.uint64(i + 1)]
    for i in range(hole - place):
        ordered[np.uint64(hole - i)] = ordered[np.uint64(hole - i - 1)]
    ordered[place - (place > hole)] = window.ring[slot] = value
    window.count += 1


@borrowing_kernel
def window_quantile(window: Record, level: float) -> float:
    """The quantile of a ``WINDOW``, at rank level (n + 1) as in conformal prediction."""
    last = max(min(int(window.count), WINDOW_LENGTH) - 1, 0)
    place = min(max(level * (last + 2) - 1, 0.0), last)
    below = window.ordered[int(place)]
    return below + (place - int(place)) * (window.ordered[min(int(place) + 1, last)] - below)  # type: ignore[no-any-return]


def mlpol(experts: int) -> np.dtype[np.void]:
    """The layout that ``blend`` and ``reweigh`` work on. Zeros stand for equal weights."""
    return record(widest=1, total=1, regrets=experts, squares=experts, weights=experts)


@borrowing_kernel
def blend(rule: Record, advice: Floats) -> float:
    """The weighted mean of the advice."""
    total, weights = 0.0, rule.weights
    for k in range(len(advice)):
        total += advice[k] * (weights[k] if rule.total > 0 else 1.0)
    return total / (rule.total if rule.total > 0 else len(advice))


@borrowing_kernel
def reweigh(rule: Record, advice: Floats, blended: float, slope: float, keep: float) -> None:
    """MLpol's step, for a loss with this ``slope`` at the blend. It keeps a share of the past."""
    regrets, squares, weights = rule.regrets, rule.squares, rule.weights
    widest, total = rule.widest * keep + 1e-12, 0.0
    for k in range(len(advice)):
        regret = clip(slope * (blended - advice[k]), 5.0)
        regrets[k] = regrets[k] * keep + regret
        squares[k] = squares[k] * keep + regret * regret
        widest = max(widest, regret * regret)
    for k in range(len(advice)):
        weights[k] = max(regrets[k], 0.0) / (squares[k] + widest)
    for k in range(len(advice)):
        total += weights[k]
    rule.widest, rule.total = widest, total
