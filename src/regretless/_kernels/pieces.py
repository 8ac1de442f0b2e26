"""Values of many piecewise-linear losses.

Round t owns ``starts[offsets[t]:offsets[t + 1]]``: the first double in each of its pieces after
the first, so that which side owns a breakpoint is already settled. The piece that ends at
``starts[k]`` is ``values[k + t] + slopes[k + t] * x``.
"""

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints


@kernel
def averages(
    offsets: Ints, starts: Floats, values: Floats, slopes: Floats, lows: Floats, highs: Floats
) -> Floats:
    """Each round's mean loss on each [low, high); its value at low where the two are equal.

    Any order works, and ascending order is fastest.
    """
    means = np.empty((len(offsets) - 1, len(lows)))
    for t in range(len(means)):
        first, last = offsets[t], offsets[t + 1]
        k = first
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
            right = hi if k == offsets[t + 1] else min(hi, np.nextafter(starts[k], -np.inf))
            if left <= right:
                at_left = values[k + t] + slopes[k + t] * left
                at_right = values[k + t] + slopes[k + t] * right
                least[t] = min(least[t], at_left, at_right)
                most[t] = max(most[t], at_left, at_right)
                left = np.nextafter(right, np.inf)
    return least, most
