"""Values of many piecewise-linear losses.

Round t owns ``starts[offsets[t]:offsets[t + 1]]``: the first double in each of its pieces after
the first, so that which side owns a breakpoint is already settled. The piece that ends at
``starts[k]`` is ``values[k + t] + slopes[k + t] * x``.
"""

import numpy as np

from regretless._kernels.doubles import double_before
from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints

_FEW_BREAKS = 6


@kernel
def averages(
    offsets: Ints,
    starts: Floats,
    values: Floats,
    slopes: Floats,
    lows: Floats,
    highs: Floats,
    atomic: bool,
) -> Floats:
    """Each round's mean loss on each [low, high); its value at low where the two are equal.

    Any order works, and ascending order is fastest.
    """
    means = np.empty((len(offsets) - 1, len(lows)))
    for t in range(len(means)):
        first, last = offsets[t], offsets[t + 1]
        k = first
        if atomic and last - first < _FEW_BREAKS:
            # Each piece overwrites those before it from its start on: no branch, so it vectorises.
            row = means[t]
            for k in range(first, last + 1):
                start = starts[k - 1] if k > first else -np.inf
                value, slope = values[k + t], slopes[k + t]
                for c in range(len(lows)):
                    row[c] = value + slope * lows[c] if lows[c] >= start else row[c]
            continue
        for c in range(len(lows)):
            low, high = lows[c], highs[c]
            while k < last and starts[k] <= low:
                k += 1
            while k > first and starts[k - 1] > low:
                k -= 1
            area, left = 0.0, low
            while k < last and starts[k] < high:
                right = starts[k]
                area += (right - left) * (values[k + t] + slopes[k + t] * (0.5 * (left + right)))
                left = right
                k += 1
            mean = values[k + t] + slopes[k + t] * (0.5 * (left + high))
            means[t, c] = mean if left == low else (area + (high - left) * mean) / (high - low)
    return means


@kernel
def extremes(
    offsets: Ints, starts: Floats, values: Floats, slopes: Floats, lo: float, hi: float
) -> tuple[Floats, Floats]:
    """Each round's least and greatest loss on [lo, hi]."""
    least, most = np.empty(len(offsets) - 1), np.empty(len(offsets) - 1)
    for t in range(len(least)):
        least[t], most[t] = np.inf, -np.inf
        left = lo
        for k in range(offsets[t], offsets[t + 1] + 1):
            right = hi if k == offsets[t + 1] else min(hi, double_before(starts[k]))
            if left <= right:
                at_left = values[k + t] + slopes[k + t] * left
                at_right = values[k + t] + slopes[k + t] * right
                least[t] = min(least[t], at_left, at_right)
                most[t] = max(most[t], at_left, at_right)
                left = starts[k] if k < offsets[t + 1] else left
    return least, most


@kernel
def taken(
    offsets: Ints, starts: Floats, values: Floats, slopes: Floats, rounds: Ints
) -> tuple[Ints, Floats, Floats, Floats]:
    """The same four arrays, for these rounds alone."""
    ends = np.zeros(len(rounds) + 1, np.int64)
    for r, t in enumerate(rounds):
        ends[r + 1] = ends[r] + offsets[t + 1] - offsets[t]
    size = ends[-1] + len(rounds)
    new_starts, new_values, new_slopes = np.empty(ends[-1]), np.empty(size), np.empty(size)
    for r, t in enumerate(rounds):
        shift = offsets[t] - ends[r]
        for k in range(ends[r], ends[r + 1] + 1):
            new_values[k + r], new_slopes[k + r] = values[k + shift + t], slopes[k + shift + t]
            if k < ends[r + 1]:
                new_starts[k] = starts[k + shift]
    return ends, new_starts, new_values, new_slopes


@kernel
def changes(
    offsets: Ints, starts: Floats, values: Floats, slopes: Floats, lo: float, hi: float
) -> tuple[Floats, Ints, Floats, Floats, Floats]:
    """The fields of ``sweep.Changes`` on [lo, hi], in the order of the rounds."""
    at, jumps, bends = np.empty(len(starts)), np.empty(len(starts)), np.empty(len(starts))
    rounds, first_slopes, e = np.empty(len(starts), np.int64), np.empty(len(offsets) - 1), 0
    for t in range(len(first_slopes)):
        first_slopes[t] = slopes[offsets[t] + t]
        for k in range(offsets[t], offsets[t + 1]):
            if starts[k] <= lo:
                first_slopes[t] = slopes[k + t + 1]
            elif starts[k] <= hi:
                at[e], rounds[e], bends[e] = starts[k], t, slopes[k + t + 1] - slopes[k + t]
                jumps[e] = values[k + t + 1] - values[k + t] + bends[e] * at[e]
                e += 1
    return at[:e], rounds[:e], jumps[:e], bends[:e], first_slopes


@kernel
def from_changes(
    at: Floats, rounds: Ints, jumps: Floats, bends: Floats, first_slopes: Floats, lo: float
) -> tuple[Ints, Floats, Floats, Floats]:
    """The losses that have these ascending changes, and are 0 at ``lo``."""
    offsets = np.zeros(len(first_slopes) + 1, np.int64)
    filled = np.empty(len(first_slopes), np.int64)
    for t in rounds:
        offsets[t + 1] += 1
    starts, size = np.empty(len(at)), len(at) + len(first_slopes)
    values, slopes = np.empty(size), np.empty(size)
    for t in range(len(first_slopes)):
        filled[t] = k = offsets[t]
        offsets[t + 1] += k
        values[k + t], slopes[k + t] = -first_slopes[t] * lo, first_slopes[t]
    for e in range(len(at)):
        t = rounds[e]
        k = filled[t]
        starts[k], filled[t] = at[e], k + 1
        values[k + t + 1] = values[k + t] + (jumps[e] - bends[e] * at[e])
        slopes[k + t + 1] = slopes[k + t] + bends[e]
    return offsets, starts, values, slopes
