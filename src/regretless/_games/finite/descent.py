"""Coordinate descent on the weights of joint actions, against the sum of squared positive regrets.

Arrays are laid out as in ``regret_matching``. ``regrets`` holds every player's square of pairwise
regrets under the weights ``joint``, flat and one after another.
"""

import numpy as np

from regretless._kernels.jit import kernel, vector_kernel
from regretless._types import Floats, Ints

_CAUTION = 0.25  # how much of its curvature a regret counts for while it is still below zero
_FRESH = 256
_STRIDE = 2_654_435_761  # a prime above any size, so that every cell comes up, well shuffled


@vector_kernel
def _shift(payoffs: Floats, sizes: Ints, regrets: Floats, cell: int, change: float) -> None:
    """Update the regrets for a ``change`` in one cell's weight."""
    start, stride = 0, payoffs.shape[1]
    for player in range(len(sizes)):
        n = sizes[player]
        stride //= n
        before, after = divmod(cell, stride)
        before, told = divmod(before, n)
        row, own = payoffs[player, (before * stride + after) * n :], regrets[start + told * n :]
        earned = row[told]
        for b in range(n):
            own[b] += change * (row[b] - earned)
        start += n * n


@vector_kernel
def _sweep(
    payoffs: Floats, sizes: Ints, regrets: Floats, joint: Floats, cells: Ints, total: float
) -> float:
    """Take a step along each of ``cells``, and return the new ``total`` of all the weights."""
    squares = 0.0
    for k in range(len(regrets)):
        squares += max(regrets[k], 0.0) ** 2
    level = squares / total  # the mean slope: the weights need not keep their sum
    for k in range(len(cells)):
        cell, slope, curvature = cells[k], -level, 1e-300
        start, stride = 0, payoffs.shape[1]
        for player in range(len(sizes)):
            n = sizes[player]
            stride //= n
            before, after = divmod(cell, stride)
            before, told = divmod(before, n)
            row, own = payoffs[player, (before * stride + after) * n :], regrets[start + told * n :]
            earned = row[told]
            for b in range(n):
                gain = row[b] - earned
                slope += max(own[b], 0.0) * gain
                curvature += gain * gain * (1.0 if own[b] > 0.0 else _CAUTION)
            start += n * n
        change = min(max(-slope / curvature, -joint[cell]), total)
        if change != 0.0 and total + change > 0.5 * total:
            joint[cell] += change
            total += change
            _shift(payoffs, sizes, regrets, cell, change)
    return total


@kernel
def shift(payoffs: Floats, sizes: Ints, regrets: Floats, cells: Ints, changes: Floats) -> None:
    for k in range(len(cells)):
        _shift(payoffs, sizes, regrets, cells[k], changes[k])


@kernel
def descend(
    payoffs: Floats, sizes: Ints, regrets: Floats, joint: Floats, cursor: int, visits: int
) -> int:
    """Visit the cells with weight, then as many others, and so on. Return where to go on from."""
    size = len(joint)
    cells, count, total = np.empty(size, np.int64), 0, 0.0
    for cell in range(size):
        if joint[cell] > 0.0:
            cells[count] = cell
            count += 1
            total += joint[cell]
    while visits > 0:
        total = _sweep(payoffs, sizes, regrets, joint, cells[:count], total)
        kept = 0
        for k in range(count):
            if joint[cells[k]] > 0.0:
                cells[kept] = cells[k]
                kept += 1
        count = kept
        for _ in range(min(size, kept + _FRESH)):
            cursor = (cursor + _STRIDE) % size
            if joint[cursor] == 0.0:
                cells[count] = cursor
                count += 1
        visits -= count + 1
    return cursor
