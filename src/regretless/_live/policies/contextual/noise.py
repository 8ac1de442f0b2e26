"""How far outcomes stray from a model's mean, and so what each row weighs in a fit."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from regretless._kernels.jit import kernel
from regretless._live.policies.contextual.shapes import Slopes
from regretless._types import Floats, Ints

_TRUST = 10.0  # rows, times the rarity, that a group's noise borrows from all the others
_QUIETEST = 0.1  # a group's noise, beside the mean
_LEVELS = 8


class Pull(NamedTuple):
    """The slope and the curvature of each row's log likelihood, by the model's mean."""

    slopes: Floats
    weights: Floats


class Noise(Protocol):
    def pull(self, found: Slopes) -> Pull:
        """It also fixes the noise that ``misfit`` uses."""

    def misfit(self, mean: Floats) -> float:
        """The negative log likelihood, but for a constant."""

    def errors(self, mean: Floats) -> Floats:
        """What each outcome exceeds the model by, in units of what actions may differ by."""


class Scatter:
    """Normal noise, whose size varies with the place on the curve and with the mean."""

    def __init__(self, gains: Floats, counts: Floats, rarity: float) -> None:
        self._gains, self._counts, self._rarity = gains, counts, rarity

    def pull(self, found: Slopes) -> Pull:
        errors, sizes = self._gains - found.mean, found.mean if found.sizes is None else found.sizes
        self._weights = _weights(errors, self._counts, found.places, sizes, self._rarity)
        return Pull(self._weights * errors, self._weights)

    def misfit(self, mean: Floats) -> float:
        return float(self._weights @ (self._gains - mean) ** 2) / 2

    def errors(self, mean: Floats) -> Floats:
        return self._gains - mean


@kernel
def _weights(errors: Floats, counts: Floats, places: Ints, sizes: Floats, rarity: float) -> Floats:
    """Each row's count over its noise: the pooled one, times a ratio for its place and its size."""
    n, noise, groups = len(errors), np.empty(len(errors)), np.empty(len(errors), np.int64)
    total = squares = mean = spread = 0.0
    most = _LEVELS
    for i in range(n):
        total += counts[i]
        squares += counts[i] * errors[i] * errors[i]
        mean += sizes[i]
        most = places[i] if places[i] > most else most
    pooled, mean = (squares + 5 * rarity) / (total + 5) * (1 + 30 / total), mean / n
    for i in range(n):
        noise[i], groups[i] = pooled, places[i]
        spread += (sizes[i] - mean) * (sizes[i] - mean)
    rate, prior = 2 / (math.sqrt(spread / n) + 1e-9), _TRUST * rarity
    sums, seen = np.empty(most + 1), np.empty(most + 1)
    for _ in range(2 if total > 100 else 0):
        usual = 1e-12
        for k in range(most + 1):
            sums[k] = seen[k] = 0.0
        for i in range(n):
            sums[groups[i]] += counts[i] * errors[i] * errors[i] / noise[i]
            seen[groups[i]] += counts[i]
        for k in range(most + 1):
            usual += sums[k] / total
        for k in range(most + 1):
            sums[k] = (sums[k] / usual + prior) / (seen[k] + prior)
        for i in range(n):
            noise[i] *= sums[groups[i]]
            level = (sizes[i] - mean) * rate + _LEVELS / 2
            groups[i] = 0 if not level > 0 else int(level) if level < _LEVELS else _LEVELS
    for i in range(n):
        noise[i] = counts[i] / (noise[i] if noise[i] > _QUIETEST * pooled else _QUIETEST * pooled)
    return noise


class Even(Scatter):
    """Normal noise of a known variance."""

    def __init__(self, gains: Floats, variance: float) -> None:
        self._gains, self._weights = gains, np.full(len(gains), 1 / variance)

    def pull(self, found: Slopes) -> Pull:
        return Pull(self._weights * self.errors(found.mean), self._weights)


class Sales:
    """Each row sold a share of the largest sale, and the model gives the log odds of its mean.

    Where those shares are not all 0 or 1, their scatter is measured.
    """

    def __init__(self, shares: Floats, counts: Floats) -> None:
        self._shares, self._counts = shares, counts
        self._whole = bool(((shares == 0) | (shares == 1)).all())

    def pull(self, found: Slopes) -> Pull:
        chances, counts = expit(found.mean), self._counts
        errors, variances = self._shares - chances, np.maximum(chances * (1 - chances), 1e-5)
        scatter = 1.0 if self._whole else (counts @ errors**2 + 0.5) / (counts @ variances + 0.5)
        self._weights = counts / scatter
        return Pull(self._weights * errors, self._weights * variances)

    def misfit(self, mean: Floats) -> float:
        """``Demand`` keeps its odds far from overflow."""
        return float(self._weights @ (np.log1p(np.exp(mean)) - self._shares * mean))

    def errors(self, mean: Floats) -> Floats:
        usual = np.average(self._shares, weights=self._counts)
        return np.asarray((self._shares - expit(mean)) / (2 * usual * (1 - usual) + 1e-12))
