"""Dawson's function and the confluent function M0, scaled so that they never overflow.

D(z) = exp(-z^2) * (integral of exp(s^2) from 0 to z), so erfi(z) = 2 exp(z^2) D(z) / sqrt(pi).
M0(u) = 1F1(-1/2, 1/2, u), and M0(z^2) = exp(z^2) D'(z). SciPy's versions cannot be cached by Numba.
"""

import math

import numpy as np

from regretless._kernels.exponential import exp
from regretless._kernels.jit import kernel, vector_kernel
from regretless._types import Floats

_NODES_PER_UNIT = 16
_FAR = 8.0  # from here on the asymptotic series is exact to rounding
_NEAR = 0.25  # up to here 1 - M0 comes from its own series, since the difference would cancel
_TERMS = 11
_NEAR_SERIES = tuple(1 / ((2 * k - 1) * math.factorial(k)) for k in range(9, 0, -1))


def _taylor_table() -> Floats:
    """D's Taylor coefficients at each node, by stepping D' = 1 - 2 z D, which damps errors."""
    rows, value = [], 0.0
    for node in range(int(_FAR * _NODES_PER_UNIT) + 1):
        z = node / _NODES_PER_UNIT
        terms = [value, 1 - 2 * z * value]
        for k in range(1, 2 * _TERMS):
            terms.append(-2 * (z * terms[k] + terms[k - 1]) / (k + 1))
        rows.append(terms[:_TERMS])
        value = math.fsum(term / _NODES_PER_UNIT**k for k, term in enumerate(terms))
    return np.array(rows)


_TAYLOR = _taylor_table()


@vector_kernel
def dawson(z: float) -> tuple[float, float]:
    """D(z) and D'(z), for z >= 0."""
    if z >= _FAR:
        step, tail = 0.5 / (z * z), 0.0
        for k in range(18, 0, -1):
            tail = (2 * k - 1) * step * (1 + tail)
        return (1 + tail) / (2 * z), -tail
    node = int(z * _NODES_PER_UNIT + 0.5)
    offset = z - node / _NODES_PER_UNIT
    value, slope = 0.0, 0.0
    for k in range(_TERMS):
        slope = slope * offset + value
        value = value * offset + _TAYLOR[node, _TERMS - 1 - k]
    return value, slope


@kernel
def scaled_erfi(z: float, top: float) -> float:
    """erfi(z) times exp(-top^2) sqrt(pi) / 2, for 0 <= z <= top."""
    return exp((z - top) * (z + top)) * dawson(z)[0]


@kernel
def scaled_fall(z: float, top: float, floor: float) -> float:
    """(1 - M0(z^2)) exp(-top^2), or 0 for z <= 0. ``floor`` is exp(-top^2)."""
    if z <= 0:
        return 0.0
    if z > _NEAR:
        return floor - exp((z - top) * (z + top)) * dawson(z)[1]
    fall = 0.0
    for coefficient in _NEAR_SERIES:
        fall = (fall + coefficient) * (z * z)
    return fall * floor


@kernel
def confluent_root(depth: float) -> float:
    """lambda(depth): the positive root of M0(lambda^2 / 2) = -depth, for 0 <= depth <= 1e200."""
    low, high = 0.0, 25.0
    for _ in range(64):
        z = (low + high) / 2
        if -math.exp(z * z) * dawson(z)[1] < depth:
            low = z
        else:
            high = z
    return high * math.sqrt(2.0)
