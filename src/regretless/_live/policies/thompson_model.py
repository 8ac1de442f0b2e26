"""What the default policy believes about each cell's mean loss, given the cells' tallies."""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from regretless._live.policies import gaussian
from regretless._types import Floats

DRAWS = 64  # pairs of posterior draws behind a play
NEEDLE_ODDS, NEEDLE_DEPTH = 16.0, 0.8  # for the whole space; in the outcomes' spread


@cache
def _normals() -> Floats:
    # NumPy promises that this generator's stream never changes.
    return np.random.RandomState(0).standard_normal((16 * DRAWS, 128))


class Belief(NamedTuple):
    """Mean losses are ``level + unit * (mean + factor @ normals)``.

    For unrelated arms ``factor`` is one column of deviations. ``noise`` is the variance of one
    outcome in each cell, in units of ``unit``.
    """

    level: float
    unit: float
    mean: Floats
    factor: Floats
    noise: Floats

    def variance(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self.factor, self.factor))

    def wins(self, bounds: Floats, temper: float, turn: int) -> Floats:
        """The share of draws in which each cell is best. Each ``turn`` has other draws."""
        first = turn * 61 % (15 * DRAWS)
        normals = _normals()[first : first + DRAWS]
        return gaussian.win_shares(self.mean, temper * self.factor, bounds[0], bounds[1], normals)

    def long_shots(self, tally: Floats, bounds: Floats, volumes: Floats) -> Floats:
        """The chance that each cell hides an optimum too narrow for the model."""
        counts, mark = tally[:, 0], self.mean.min() - NEEDLE_DEPTH
        gaps = ((tally[:, 1] - self.level) / self.unit - self.mean) * (counts > 0)
        errors, odds = self.noise / (counts + 1e-12), NEEDLE_ODDS * volumes * (bounds[0] < mark)
        return gaussian.long_shots(gaps, errors, self.variance(), self.mean - mark, odds)

    def forecast(self, recent: Floats) -> Floats:
        """Each cell's next outcome: its recent mean, with the model as one more outcome."""
        forecast = np.empty((len(recent), 4))
        forecast[:, 0] = counts = recent[:, 0] + 1
        forecast[:, 1] = (self.level + self.unit * self.mean + recent[:, 0] * recent[:, 1]) / counts
        forecast[:, 2] = self.unit**2 * self.noise
        forecast[:, 3] = self.unit**2 * self.variance()
        return forecast


def first_settings(dimensions: int) -> Floats:
    return np.array([0.0, -2.0] + [math.log(0.15 * dimensions)] * dimensions)


def believe(
    tally: Floats, centres: Floats | None, settings: Floats, first: int = 0, tries: int = 0
) -> Belief | None:
    """The posterior, or None while all outcomes are equal. ``tries`` of the settings may move."""
    seen = tally[:, 0] > 0
    rows = tally[seen]
    if not len(rows):
        return None
    level, unit, pooled = gaussian.standardise(rows)
    if unit == 0:
        return None
    if centres is None:
        return _unrelated(tally, level, unit, pooled)
    points = rows[:, 3:].copy()
    if tries:
        gaussian.climb(rows, points, settings, first, tries)
    mean, factor = gaussian.posterior(rows, points, settings, centres)
    return Belief(level, unit, mean, factor, _noise(tally, unit, math.exp(settings[1])))


def _noise(tally: Floats, unit: float, pooled: float) -> Floats:
    prior = gaussian.NOISE_PRIOR
    return (tally[:, 2] / unit**2 + prior * pooled) / (np.maximum(tally[:, 0] - 1, 0) + prior)


def _unrelated(tally: Floats, level: float, unit: float, pooled: float) -> Belief:
    """Arms share only a normal prior, whose variance is what noise leaves unexplained."""
    counts, means = tally[:, 0], (tally[:, 1] - level) / unit
    seen = counts > 0
    arms = int(seen.sum())
    # One imagined repeat keeps the noise above zero until real ones show that there is none.
    repeats = float(np.clip(counts - 1, 0, 16).sum())
    noise = _noise(tally, unit, (pooled * repeats + 0.5) / (repeats + 1))
    explained = float(np.mean(means[seen] ** 2 - noise[seen] / counts[seen]))
    prior = max(explained, 0.0) + 1 / math.sqrt(arms)
    variance = 1 / (1 / prior + counts / noise)
    return Belief(level, unit, variance * counts / noise * means, np.sqrt(variance)[:, None], noise)
