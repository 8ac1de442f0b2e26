"""Outcomes summed by cell, the cells' shapes, and the test for a change.

A point's *key* interleaves the bits of its coordinates, so that a cell made by halving the cube
along each axis in turn is a run of keys. Cell k runs from ``starts[k]`` up to ``starts[k + 1]``.
An unrelated arm is its own key. A row of ``log`` is a loss, its surprise and its point; a row of
``tally`` is a cell's count, mean, sum of squared deviations and mean point.
"""

import math

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints

BITS = 12  # of each coordinate


@kernel
def keys_of(points: Floats) -> Ints:
    keys = np.zeros(len(points), np.int64)
    for i in range(len(points)):
        for bit in range(BITS - 1, -1, -1):
            for axis in range(points.shape[1]):
                step = min(int(points[i, axis] * 2**BITS), 2**BITS - 1)
                keys[i] = 2 * keys[i] + (step >> bit & 1)
    return keys


@kernel
def corners(keys: Ints, dimensions: int, beyond: int) -> Floats:
    """The low corner of each key's smallest cell, or with ``beyond`` = 1 the high one."""
    points = np.empty((len(keys), dimensions))
    for i in range(len(keys)):
        for axis in range(dimensions):
            step = 0
            for bit in range(BITS - 1, -1, -1):
                step = 2 * step + (keys[i] >> (bit * dimensions + dimensions - 1 - axis) & 1)
            points[i, axis] = (step + beyond) / 2**BITS
    return points


@kernel
def locate(starts: Ints, keys: Ints) -> Ints:
    cells = np.empty(len(keys), np.int64)
    for i in range(len(keys)):
        low, size = 0, len(starts) - 1
        while size > 1:
            half = size // 2
            low += half * (starts[low + half] <= keys[i])
            size -= half
        cells[i] = low
    return cells


@kernel
def add(tally: Floats, cells: Ints, log: Floats) -> None:
    for i in range(len(cells)):
        k = cells[i]
        tally[k, 0] += 1
        share, gap = 1 / tally[k, 0], log[i, 0] - tally[k, 1]
        tally[k, 1] += share * gap
        tally[k, 2] += (1 - share) * gap * gap
        for axis in range(tally.shape[1] - 3):
            tally[k, 3 + axis] += share * (log[i, 2 + axis] - tally[k, 3 + axis])


@kernel
def pool(tally: Floats, k: int, other: Floats, j: int, weight: float) -> None:
    """Add ``weight`` times row j of ``other`` to row k of ``tally``."""
    count = weight * other[j, 0]
    if count > 0:
        share, gap = count / (tally[k, 0] + count), other[j, 1] - tally[k, 1]
        tally[k, 2] += weight * other[j, 2] + tally[k, 0] * share * gap * gap
        tally[k, 0] += count
        tally[k, 1] += share * gap
        for column in range(3, tally.shape[1]):
            tally[k, column] += share * (other[j, column] - tally[k, column])


@kernel
def carry(tally: Floats, starts: Ints, old: Floats, old_starts: Ints, weight: float) -> None:
    """Add a tally made on other cells. The halves of a cell each take half of its outcomes."""
    k = j = 0
    while k < len(tally):
        overlap = min(starts[k + 1], old_starts[j + 1]) - max(starts[k], old_starts[j])
        pool(tally, k, old, j, weight * overlap / (old_starts[j + 1] - old_starts[j]))
        end, old_end = starts[k + 1], old_starts[j + 1]
        k += end <= old_end
        j += old_end <= end


@kernel
def reshape(starts: Ints, shares: Floats, widest: int, most: int) -> Ints:
    """Halve the cells that often win; past ``most`` cells, rejoin halves that hardly ever do."""
    n = len(shares)
    split, joined = np.zeros(n, np.bool_), np.zeros(n + 1, np.bool_)
    size = n
    while True:
        top, pair, least = -1, -1, np.inf
        for k in range(n):
            width = starts[k + 1] - starts[k]
            if split[k] or joined[k] or joined[k + 1]:
                continue
            if width > 1 and shares[k] > 0.1 and (top < 0 or shares[k] > shares[top]):
                top = k
            if width < widest and starts[k] % (2 * width) == 0:
                cost = shares[k] + shares[k + 1] + 1e-3 * width / widest
                if starts[k + 2] - starts[k + 1] == width and cost < least:
                    pair, least = k, cost
        if top < 0 or (size == most and least > 0.05):
            break
        split[top] = True
        if size == most:
            joined[pair + 1] = True
        else:
            size += 1
    new = np.empty(size + 1, np.int64)
    size = 0
    for k in range(n + 1):
        if not joined[k]:
            new[size] = starts[k]
            size += 1
        if k < n and split[k]:
            new[size] = (starts[k] + starts[k + 1]) // 2
            size += 1
    return new


@kernel
def surprise(forecast: Floats, cells: Ints, log: Floats) -> None:
    """Write each outcome's standardised error into ``log``, and move its cell's forecast.

    A row of ``forecast`` is a count, a mean, an outcome's variance and the mean's own.
    """
    for i in range(len(cells)):
        k = cells[i]
        count, gap = forecast[k, 0], log[i, 0] - forecast[k, 1]
        variance = forecast[k, 2] * (1 + 1 / count) + forecast[k, 3] / count**2
        log[i, 1] = gap / math.sqrt(variance) if variance > 0 else np.sign(gap)
        forecast[k, 0] += 1
        forecast[k, 1] += gap / (count + 1)


@kernel
def changed_since(log: Floats, threshold: float) -> int:
    """The length of the last stretch whose surprises lean most one way, if past ``threshold``.

    The sum is measured against the surprises' own size, so no one outlier can pass.
    """
    total = squares = 0.0
    length = 0
    for n in range(1, len(log) + 1):
        error = log[len(log) - n, 1]
        total += error
        squares += error * error
        if total * total > threshold * max(squares, n):
            threshold, length = total * total / max(squares, n), n
    return length
