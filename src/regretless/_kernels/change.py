"""A scan for one change in the means of several columns."""

import numpy as np

from regretless._kernels.jit import vector_kernel
from regretless._types import Floats


@vector_kernel
def strongest_change(table: Floats, weights: Floats, threshold: float) -> int:
    """The row at which a step fits some column best, by weighted least squares; 0 for none.

    A step must pass ``threshold`` standard errors. Each side's variance is at least its own sum of
    squares, so k odd rows, however odd, reach only the root of k.
    """
    rows, columns = table.shape
    means, squares = np.zeros(columns), np.zeros(columns)
    total = total_square = 0.0
    for t in range(rows):
        total += weights[t]
        total_square += weights[t] ** 2
        for c in range(columns):
            means[c] += weights[t] / total * (table[t, c] - means[c])
    for t in range(rows):
        for c in range(columns):
            squares[c] += (weights[t] * (table[t, c] - means[c])) ** 2
    sums, early_squares = np.zeros(columns), np.zeros(columns)
    early = early_square = 0.0
    strongest, found = 0.0, 0
    for t in range(rows - 1):
        early += weights[t] / total
        early_square += weights[t] ** 2 / total_square
        for c in range(columns):
            error = weights[t] * (table[t, c] - means[c])
            sums[c] += error
            early_squares[c] += error**2
            before = max(early_squares[c], early_square * squares[c])
            after = max(squares[c] - early_squares[c], (1 - early_square) * squares[c])
            variance = (1 - early) ** 2 * before + early**2 * after
            if sums[c] ** 2 > threshold**2 * variance > 0:
                explained = sums[c] ** 2 / (early * (1 - early) * squares[c])
                if explained > strongest:
                    strongest, found = explained, t + 1
    return found
