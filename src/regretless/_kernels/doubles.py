"""Work on the last bit of doubles, for which NumPy and ``math`` take ten times as long."""

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints


@kernel
def double_before(x: float) -> float:
    """``nextafter(x, -inf)``, for any x above -inf."""
    bits = np.float64(x).view(np.int64)
    return float(np.int64(bits - 1 if x > 0 else bits + 1).view(np.float64)) if x else -5e-324


@kernel
def touching(knots: Floats) -> Ints:
    """The places in ascending ``knots`` that have no double between them and the next."""
    places, count = np.empty(len(knots), np.int64), 0
    for c in range(len(knots) - 1):
        places[count] = c
        count += double_before(knots[c + 1]) == knots[c]
    return places[:count]


@kernel
def careful_add(total: float, lost: float, value: float) -> tuple[float, float]:
    """Add to a sum that is kept as its rounded ``total`` and what rounding has ``lost``."""
    both = total + value
    taken = both - total
    return both, lost + ((total - (both - taken)) + (value - taken))


@kernel
def careful_sum(values: Floats) -> float:
    """The sum as if it were kept to twice a double's precision, and rounded once."""
    total = lost = 0.0
    for value in values:
        total, lost = careful_add(total, lost, value)
    return total + lost
