"""Type aliases shared by every layer."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Action = int | float | Floats
"""An index on a ``Finite``, a number on an ``Interval``, a vector in a ``Box``."""

Progress = Callable[[int], None]
"""Called now and then with the number of rounds done since its last call."""
