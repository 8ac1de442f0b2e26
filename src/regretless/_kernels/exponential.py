"""Exponential weights, with an exponential that the compiler can vectorise."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from regretless._kernels.jit import vector_kernel
from regretless._types import Floats

UNDERFLOW = -700.0
_TAYLOR = tuple(1 / math.factorial(k) for k in range(14))


def _type_double_with_bits(_context: Any, _bits: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float64))

    return types.float64(types.int64), generate


_double_with_bits = intrinsic(_type_double_with_bits)


@vector_kernel
def exp(x: float) -> float:
    """e^x for x up to 700, to a relative 1e-13; exactly 0 below ``UNDERFLOW``."""
    bounded = x if x > UNDERFLOW else UNDERFLOW
    twos = np.floor(bounded * (1 / math.log(2)) + 0.5)
    r = bounded - twos * math.log(2)
    c = _TAYLOR
    high = c[7] + r * (c[8] + r * (c[9] + r * (c[10] + r * (c[11] + r * (c[12] + r * c[13])))))
    series = 1 + r * (1 + r * (c[2] + r * (c[3] + r * (c[4] + r * (c[5] + r * (c[6] + r * high))))))
    power: float = _double_with_bits((np.int64(np.int32(twos)) + 1023) << 52)
    return series * power if x > UNDERFLOW else 0.0


@vector_kernel
def softmax(log_prior: Floats, totals: Floats, rate: float, p: Floats) -> float:
    """Set ``p`` in proportion to exp(log_prior - rate * totals); return the log of their sum."""
    top = log_prior[0] - rate * totals[0]
    for i in range(len(p)):
        p[i] = log_prior[i] - rate * totals[i]
        top = p[i] if p[i] > top else top
    total = 0.0
    for i in range(len(p)):
        p[i] = exp(p[i] - top)
        total += p[i]
    for i in range(len(p)):
        p[i] /= total
    return float(top + math.log(total))


@vector_kernel
def exponential_weights(
    log_prior: Floats, totals: Floats, rates: Floats, losses: Floats, plays: Floats
) -> Floats:
    """Play every row of ``losses`` and add it to ``totals``; return each round's log normaliser."""
    log_sums = np.empty(len(losses))
    for t in range(len(losses)):
        log_sums[t] = softmax(log_prior, totals, rates[t], plays[t])
        for i in range(len(totals)):
            totals[i] += losses[t, i]
    return log_sums
