"""How far outcomes stray from a model's mean, and so what each row weighs in a fit."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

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
        errors, counts, rarity = self._gains - found.mean, self._counts, self._rarity
        squares, total = counts * errors**2, float(counts.sum())
        pooled = (squares.sum() + 5 * rarity) / (total + 5) * (1 + 30 / total)
        noise = np.full(len(errors), pooled)
        if total > 100:
            sizes = found.mean if found.sizes is None else found.sizes
            levels = ((sizes - sizes.mean()) / (sizes.std() + 1e-9) * 2 + _LEVELS / 2).clip(
                0, _LEVELS
            )
            for groups in (found.places, levels.astype(np.int64)):
                noise *= self._ratios(groups, squares / noise)
            noise = np.maximum(noise, _QUIETEST * pooled)
        self._weights = counts / noise
        return Pull(self._weights * errors, self._weights)

    def misfit(self, mean: Floats) -> float:
        return float(self._weights @ (self._gains - mean) ** 2) / 2

    def errors(self, mean: Floats) -> Floats:
        return self._gains - mean

    def _ratios(self, groups: Ints, squares: Floats) -> Floats:
        usual, prior = squares.sum() / self._counts.sum() + 1e-12, _TRUST * self._rarity
        sums, counts = np.bincount(groups, squares) / usual, np.bincount(groups, self._counts)
        return np.asarray(((sums + prior) / (counts + prior))[groups])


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
        return float(self._weights @ (np.logaddexp(0, mean) - self._shares * mean))

    def errors(self, mean: Floats) -> Floats:
        usual = np.average(self._shares, weights=self._counts)
        return np.asarray((self._shares - expit(mean)) / (2 * usual * (1 - usual) + 1e-12))
