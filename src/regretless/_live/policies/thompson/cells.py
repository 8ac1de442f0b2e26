"""Cells of the unit cube that are halved where play is dense, and rejoined where it is not.

A point's *key* interleaves the bits of its coordinates, so that a cell made by halving the cube
along each axis in turn is a run of keys. Cell k runs from ``starts[k]`` up to ``starts[k + 1]``.
"""

import numpy as np

from regretless._kernels.jit import borrowing_kernel, kernel
from regretless._types import Floats, Ints

BITS = 12  # of each coordinate


def first_starts(axes: int) -> Ints:
    cells = 32 if axes == 1 else 64
    starts: Ints = np.arange(cells + 1) * (2 ** (BITS * axes) // cells)
    return starts


@borrowing_kernel
def _key(points: Floats, i: int) -> int:
    if points.shape[1] == 1:
        return int(min(int(points[i, 0] * 2**BITS), 2**BITS - 1))
    key = 0
    for axis in range(points.shape[1]):
        step = min(int(points[i, axis] * 2**BITS), 2**BITS - 1)
        for bit in range(BITS):
            key |= (step >> bit & 1) << ((bit + 1) * points.shape[1] - 1 - axis)
    return key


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
def locate(starts: Ints, points: Floats) -> Ints:
    cells = np.empty(len(points), np.int64)
    for i in range(len(points)):
        key, low, size = _key(points, i), 0, len(starts) - 1
        while size > 1:
            half = size // 2
            low += half * (starts[low + half] <= key)
            size -= half
        cells[i] = low
    return cells


@kernel
def carry(old: Floats, old_starts: Ints, starts: Ints) -> Floats:
    """Sums by cell, on other cells. The halves of a cell each take half."""
    sums = np.zeros((len(starts) - 1, old.shape[1]))
    k = j = 0
    while k < len(sums):
        end, old_end = starts[k + 1], old_starts[j + 1]
        share = (min(end, old_end) - max(starts[k], old_starts[j])) / (old_end - old_starts[j])
        for column in range(old.shape[1]):
            sums[k, column] += share * old[j, column]
        k += end <= old_end
        j += old_end <= end
    return sums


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
