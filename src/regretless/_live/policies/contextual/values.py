"""Each cell's mean outcome in each posterior draw, for one context: a loop for each shape.

``heads`` has a column for each draw; ``curves`` and ``out`` have a row. A loop that reads a table
cannot be vectorised, so the places to read are worked out in a loop of their own.
"""

from __future__ import annotations

import math

import numpy as np

from regretless._kernels.jit import borrowing_kernel
from regretless._types import Floats

CELLS = 96
SHIFT, PROFILES, ARMS, DEMAND = range(4)

_STEPS, _MOST_ODDS = 32, 24  # a table of the logistic function is quicker than exp
LOGISTIC = 1 / (1 + np.exp(_MOST_ODDS - np.arange(2 * _MOST_ODDS * _STEPS + 2)[None] / _STEPS))


@borrowing_kernel
def warp(move: float, bend: float) -> tuple[float, float]:
    """The action u is read on the curve at ``0.5 + rate * (u - 0.5) - offset``."""
    power = min(max(-bend * move, -2.0), 2.0)
    rate = math.exp(power)
    return rate, move if abs(power) < 1e-6 else (1 - rate) / bend


@borrowing_kernel
def fill(
    kind: int, heads: Floats, curves: Floats, table: Floats, places: np.ndarray, out: Floats
) -> None:
    """``places`` is room for ``CELLS`` unsigned 32-bit numbers."""
    end = 3 * CELLS
    for s in range(len(curves)):
        m = heads[0, s]
        if kind == SHIFT:
            rate, offset = warp(min(max(m, -1.0), 1.0), curves[s, end + 3])
            scale = math.exp(min(max(heads[1, s] + curves[s, end + 1] * m, -4.0), 3.0))
            base = curves[s, end] + curves[s, end + 2] * m + heads[2, s]
            first = (1.5 - rate / 2 - offset) * CELLS + rate / 2
            for k in range(CELLS):
                at = first + rate * k
                at = at if at > 0 else 0.0
                places[k] = np.int32(at if at < end - 1 else end - 1.0)
            for k in range(CELLS):
                out[s, k] = base + scale * curves[s, places[k]]
        elif kind == DEMAND:
            scale = math.exp(min(max(heads[1, s], -2.0), 2.0))
            interest = 1 / (1 + math.exp(min(-curves[s, CELLS] - heads[2, s], 30.0)))
            for k in range(CELLS):
                at = (scale * (m + curves[s, k]) + _MOST_ODDS) * _STEPS
                at = at if at > 0 else 0.0
                at = at if at < 2 * _MOST_ODDS * _STEPS else 2.0 * _MOST_ODDS * _STEPS
                places[k], out[s, k] = np.int32(at), at - np.int32(at)
            for k in range(CELLS):
                low, high = table[0, places[k]], table[0, places[k] + np.uint32(1)]
                out[s, k] = interest * (low + out[s, k] * (high - low))
        elif kind == PROFILES:
            a, b, c = heads[1, s], heads[2, s], heads[3, s]
            d, e, f = heads[4, s], heads[5, s], heads[6, s]
            for k in range(CELLS):
                slow = a * table[1, k] + b * table[2, k] + c * table[3, k]
                fast = d * table[4, k] + e * table[5, k] + f * table[6, k]
                out[s, k] = curves[s, k] + m + slow + fast
        else:
            for k in range(out.shape[1]):
                out[s, k] = curves[s, k] + m + heads[1 + k, s]
