"""Outcomes summed by cell, their noise, and the search for a change.

A row of a tally is a cell's count of outcomes, their sum, their sum of squares, and the sum of
their points. Outcomes are ``Weighed.values``.
"""

import math

import numpy as np

from regretless._kernels.jit import kernel
from regretless._live.policies.evidence import EXPOSURE, ID, POINT, WAIT, WEIGHT
from regretless._types import Floats, Ints

TRUST = 4.0  # a cell's noise starts with this many outcomes' worth of its neighbours', times rarity
NEAR = 0.1  # the distance over which cells are neighbours
BUSY = 16.0  # outcomes, times rarity: the busiest cells must not speak for all the others
EMPTY = 1e-6  # a count below this is none


@kernel
def add(tally: Floats, cells: Ints, rows: Floats, values: Floats, counts: Floats) -> None:
    for i in range(len(cells)):
        k, weight = cells[i], rows[i, WEIGHT]
        count = weight * rows[i, EXPOSURE] * counts[i]
        if count:
            tally[k, 0] += count
            tally[k, 1] += weight * values[i]
            tally[k, 2] += weight * values[i] ** 2
            for axis in range(tally.shape[1] - 3):
                tally[k, 3 + axis] += count * rows[i, POINT + axis]


@kernel
def move(tally: Floats, scale: float, shift: float) -> None:
    """Turn each outcome y into ``scale * y + shift``."""
    for k in range(len(tally)):
        count, total = tally[k, 0], scale * tally[k, 1]
        tally[k, 1] = total + count * shift
        tally[k, 2] = scale**2 * tally[k, 2] + shift * (2 * total + count * shift)


@kernel
def scatter(tally: Floats) -> Floats:
    """For each cell, the number of repeats and their squared deviations."""
    found = np.zeros((len(tally), 2))
    for k in range(len(tally)):
        if tally[k, 0] > 1:
            found[k, 0] = tally[k, 0] - 1
            found[k, 1] = max(tally[k, 2] - tally[k, 1] ** 2 / tally[k, 0], 0.0)
    return found


@kernel
def rarity(values: Floats, counts: Floats) -> float:
    """How many outcomes say as much about their spread as one normal outcome: kurtosis over 3."""
    count = total = squares = fourths = 0.0
    for i in range(len(values)):
        count += counts[i]
        total += counts[i] * values[i]
    for i in range(len(values) if count else 0):
        square = (values[i] - total / count) ** 2
        squares += counts[i] * square
        fourths += counts[i] * square**2
    return max(1.0, count * fourths / squares / squares / 3) if fourths else 1.0


@kernel
def spread(tally: Floats, repeats: Floats, rarity: float) -> tuple[float, float, float, float]:
    """The level, the variances between and within cells, and the outcomes behind the last.

    The variance between cells is what remains of it once twice the noise is taken off.
    """
    weights = level = between = chance = within = behind = 0.0
    for k in range(len(tally)):
        if tally[k, 0] > EMPTY:
            weights += tally[k, 0] / (tally[k, 0] + rarity)
            level += tally[k, 1] / (tally[k, 0] + rarity)
        if repeats[k, 0] > 0:
            behind += min(repeats[k, 0] / rarity, BUSY)
            within += min(1 / rarity, BUSY / repeats[k, 0]) * repeats[k, 1]
    if not weights:
        return 0.0, 0.0, 0.0, 0.0
    level, within = level / weights, within / behind if behind else 0.0
    for k in range(len(tally)):
        if tally[k, 0] > EMPTY:
            weight = tally[k, 0] / (tally[k, 0] + rarity) / weights
            between += weight * (tally[k, 1] / tally[k, 0] - level) ** 2
            chance += weight * within / tally[k, 0]
    return level, max(between - 2 * chance, 0.0), within, behind


@kernel
def noise(repeats: Floats, centres: Floats, rarity: float) -> Floats:
    """A cell's noise is ``found[0] + found[1] * pooled``: its own, its neighbours', the pool's.

    ``centres`` has no columns if the cells are unrelated.
    """
    found, prior = np.empty((2, len(repeats))), TRUST * rarity
    for k in range(len(repeats)):
        count, squares = prior, 0.0
        for j in range(len(repeats) if centres.shape[1] else 0):
            if j != k and repeats[j, 0] > 0:
                distance = 0.0
                for axis in range(centres.shape[1]):
                    distance += ((centres[k, axis] - centres[j, axis]) / NEAR) ** 2
                weight = min(1.0, BUSY * rarity / repeats[j, 0]) / (1 + distance) ** 2
                count += weight * repeats[j, 0]
                squares += weight * repeats[j, 1]
        found[0, k] = (repeats[k, 1] + prior * squares / count) / (repeats[k, 0] + prior)
        found[1, k] = prior * prior / count / (repeats[k, 0] + prior)
    return found


def change(
    size: int, cells: Ints, rows: Floats, values: Floats, counts: Floats, rarity: float
) -> float:
    """The id from which outcomes differ most from earlier ones in the same cells, or else NaN.

    Only outcomes of one cell are compared, so a change of play is never taken for one of the world.
    To pass, a sum is also held against its own terms, so that no few outcomes can. An old log is
    not split.
    """
    tally = np.zeros((size, 3))
    add(tally, cells, rows, values, counts)
    return _change(tally, scatter(tally), cells, rows, values, counts, rarity)


@kernel
def _change(
    tally: Floats,
    repeats: Floats,
    cells: Ints,
    rows: Floats,
    values: Floats,
    counts: Floats,
    rarity: float,
) -> float:
    size, count, squares = len(tally), 0.0, 0.0
    for k in range(size):
        count += repeats[k, 0]
        squares += repeats[k, 1]
    if not squares:
        return np.nan
    prior, weights = TRUST * rarity, np.empty(size)
    for k in range(size):
        weights[k] = math.sqrt((repeats[k, 0] + prior) / (repeats[k, 1] + prior * squares / count))
    later = np.zeros((size, 3))  # a cell's count, squared errors and part in ``own``
    bar, start, passed = 3 + 2 * math.log(rows[-1, ID] + 2 + len(rows)), np.nan, False
    total = variance = own = most = 0.0
    for i in range(len(cells) - 1, 0, -1):
        k = cells[i]
        if counts[i] and tally[k, 0] > 1:
            each = counts[i] / tally[k, 0]
            error = weights[k] * (values[i] - each * tally[k, 1])
            total += error
            variance += counts[i] * (1 - 2 * later[k, 0] - each)
            later[k, 0] += each
            later[k, 1] += error**2
            earlier = max(weights[k] ** 2 * repeats[k, 1] - later[k, 1], 0.0)
            part = later[k, 1] * (1 - later[k, 0]) ** 2 + earlier * later[k, 0] ** 2
            own, later[k, 2] = own + part - later[k, 2], part
            if not rows[i, WAIT] < 0:
                passed |= total**2 > bar * max(variance, own, 1.0)
                if total**2 > most * max(variance, 1.0):
                    most, start = total**2 / max(variance, 1.0), rows[i, ID]
    return start if passed else np.nan
