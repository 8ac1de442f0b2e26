"""A Gaussian process on a few dozen cells. No BLAS, so threads change neither speed nor result.

``settings`` holds logarithms: of the signal's variance, of the noise's, and of each axis's length.
``means`` are the cells' mean outcomes at ``points``, and ``errors`` the variances of those means.
"""

import math

import numpy as np

from regretless._kernels.jit import borrowing_kernel, kernel, vector_kernel
from regretless._types import Floats

LENGTH, LENGTH_DOUBT = 0.22, 0.8  # the prior of a length, for each dimension, and of its logarithm
FREE_VARIANCE = 16.0  # of the mean of a cell that is free of its neighbours
JITTER = 1e-9  # share of the signal's variance that keeps a factorisation stable


@vector_kernel
def _dot(a: Floats, i: int, b: Floats, j: int | np.int64, n: int) -> float:
    total = 0.0
    for k in range(n):
        total += a[i, np.uint64(k)] * b[j, np.uint64(k)]
    return total


@kernel
def _covariance(a: Floats, b: Floats, settings: Floats, lower: np.bool_) -> Floats:
    """Matern 3/2, plus a constant for the unknown level; if ``lower``, that triangle only."""
    out = np.zeros((len(a), len(b)))
    signal = math.exp(settings[0])
    rates = np.empty(a.shape[1])
    for axis in range(len(rates)):
        rates[axis] = 3 * math.exp(-2 * settings[2 + axis])
    for i in range(len(a)):
        for j in range(i + 1 if lower else len(b)):
            square = 0.0
            for axis in range(len(rates)):
                square += rates[axis] * (a[i, axis] - b[j, axis]) ** 2
            distance = math.sqrt(square)
            out[i, j] = signal * (1 + (1 + distance) * math.exp(-distance))
    return out


@borrowing_kernel
def _factor(matrix: Floats, floor: float) -> None:
    """Add ``floor`` to the diagonal, and overwrite the lower triangle with its Cholesky factor."""
    for j in range(len(matrix)):
        pivot = math.sqrt(max(matrix[j, j] - _dot(matrix, j, matrix, j, j), 0.0) + floor)
        matrix[j, j] = pivot
        for i in range(j + 1, len(matrix)):
            matrix[i, j] = (matrix[i, j] - _dot(matrix, i, matrix, j, j)) / pivot


@borrowing_kernel
def _whiten(factor: Floats, rows: Floats) -> None:
    """Overwrite each row r with the solution of ``factor @ x = r``."""
    for j in range(len(factor)):
        for i in range(len(rows)):
            rows[i, j] = (rows[i, j] - _dot(rows, i, factor, j, j)) / factor[j, j]


@kernel
def _condition(
    means: Floats, errors: Floats, points: Floats, settings: Floats
) -> tuple[float, Floats, Floats]:
    """The likelihood, the Cholesky factor of the means' covariance, and the means whitened."""
    factor = _covariance(points, points, settings, np.bool_(True))
    white = np.empty((1, len(means)))
    for i in range(len(means)):
        factor[i, i] += errors[i]
        white[0, i] = means[i]
    _factor(factor, JITTER * math.exp(settings[0]))
    _whiten(factor, white)
    score = 0.0
    for i in range(len(means)):
        score -= 0.5 * white[0, i] ** 2 + math.log(factor[i, i])
    return score, factor, white


def likelihood(means: Floats, errors: Floats, points: Floats, settings: Floats) -> float:
    """The log density of the means, less the constant of each."""
    return _condition(means, errors, points, settings)[0]


def posterior(
    means: Floats, errors: Floats, points: Floats, settings: Floats, centres: Floats
) -> tuple[Floats, Floats]:
    """The mean at ``centres``, and the Cholesky factor of the covariance there."""
    _, factor, white = _condition(means, errors, points, settings)
    return _predict(factor, white, points, settings, centres)


@kernel
def _predict(
    factor: Floats, white: Floats, points: Floats, settings: Floats, centres: Floats
) -> tuple[Floats, Floats]:
    cross = _covariance(centres, points, settings, np.bool_(False))
    _whiten(factor, cross)
    spread = _covariance(centres, centres, settings, np.bool_(True))
    mean = np.empty(len(centres))
    for i in range(len(centres)):
        mean[i] = _dot(cross, i, white, np.int64(0), len(points))
        for j in range(i + 1):
            spread[i, j] -= _dot(cross, i, cross, j, len(points))
    _factor(spread, 10 * JITTER * math.exp(settings[0]))
    return mean, spread


@kernel
def win_shares(
    mean: Floats, factor: Floats, floors: Floats, ceilings: Floats, normals: Floats
) -> Floats:
    """How often each cell is least in draws ``mean +- factor @ normal``, held within its bounds.

    A ``factor`` of one column holds the deviations of unrelated cells. A row of ``normals`` makes
    two draws, and is reused from a later start when there are more cells than it has entries.
    """
    draws, width = normals.shape
    shares = np.zeros(len(mean))
    errors, least = np.empty(2 * draws), np.full(2 * draws, np.inf)
    winner = np.zeros(2 * draws, np.int64)
    for i in range(len(mean)):
        centre, floor, ceiling = mean[i], floors[i], ceilings[i]
        if not floor < np.inf:
            continue
        start, column = i // width % draws, i % width
        for draw in range(draws):
            if factor.shape[1] == 1:
                row = draw + start
                error = factor[i, 0] * normals[row - draws if row >= draws else row, column]
            else:
                error = _dot(factor, i, normals, draw, i + 1)
            errors[2 * draw], errors[2 * draw + 1] = -error, error
        for k in range(len(errors)):  # with no branch, so that it vectorises
            value = centre + errors[k]
            held = floor if floor > value else value
            value = (ceiling if ceiling < held else held) + 1e-6 * value
            lower = value < least[k] - 1e-12
            least[k], winner[k] = value if lower else least[k], i if lower else winner[k]
    for i in winner:
        shares[i] += 0.5 / draws
    return shares


@kernel
def long_shots(gaps: Floats, errors: Floats, doubts: Floats, leads: Floats, odds: Floats) -> Floats:
    """The chance that a cell hides a narrow dip, well below the best, that smoothing missed.

    Its own mean lies ``gaps`` from the model's; the two have the variances ``errors`` and
    ``doubts``. With prior ``odds`` it is free of its neighbours, and must then fall by ``leads``.
    """
    chances = np.zeros(len(gaps))
    for i in range(len(gaps)):
        error = min(max(errors[i], 1e-12), 1e12)
        tied, free = error + doubts[i], error + FREE_VARIANCE
        evidence = min(0.5 * gaps[i] ** 2 * (1 / tied - 1 / free), 30.0)
        ratio = odds[i] * math.sqrt(tied / free) * math.exp(evidence)
        trust = FREE_VARIANCE / free
        beaten = 0.5 * math.erfc((leads[i] + trust * gaps[i]) / math.sqrt(2 * trust * error))
        chances[i] = ratio / (1 + ratio) * beaten
    return chances
