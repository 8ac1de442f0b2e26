"""What the default policy believes about each cell's mean loss, given the cells' tallies."""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from regretless._live.policies.thompson import gaussian, tallies
from regretless._types import Floats

DRAWS = 64  # pairs of posterior draws behind a distribution
NEEDLE_ODDS, NEEDLE_DEPTH = 16.0, 0.8  # for the whole space; in the model's unit
SIGNAL = 0.7  # the prior variance of the cells' means, as a share of the noise's over rarity


@cache
def _normals() -> Floats:
    # NumPy promises that this generator's stream never changes.
    return np.random.RandomState(0).standard_normal((16 * DRAWS, 128))


def first_settings(axes: int) -> Floats:
    return np.array([0.0, -1.0] + [math.log(gaussian.LENGTH * max(1, axes))] * axes)


class Belief(NamedTuple):
    """Mean losses are ``mean + factor @ normals``. Unrelated arms have one column of deviations."""

    mean: Floats
    factor: Floats

    def variance(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self.factor, self.factor))

    def wins(self, bounds: Floats, temper: float, hope: float, turn: int) -> Floats:
        """The share of draws in which each cell is best. Each ``turn`` has other draws."""
        first = turn * 61 % (15 * DRAWS)
        normals = _normals()[first : first + DRAWS]
        mean = self.mean - hope * np.sqrt(self.variance())
        return gaussian.win_shares(mean, temper * self.factor, bounds[0], bounds[1], normals)

    def regret(self, cell: int) -> float:
        """By how much the cell's mean loss is expected to pass the least one."""
        if self.factor.shape[1] > 1:
            errors = self.factor @ _normals()[:256, : len(self.mean)].T
        else:  # of many arms, only those that may well be best matter
            rivals = np.union1d(np.argsort(self.mean - 2 * self.factor[:, 0])[:127], [cell])
            errors = self.factor[rivals] * _normals()[:256, : len(rivals)].T
            return float(self.mean[cell] - _least(self.mean[rivals, None], errors))
        return float(self.mean[cell] - _least(self.mean[:, None], errors))


def _least(means: Floats, errors: Floats) -> float:
    return float(np.hstack([means + errors, means - errors]).min(axis=0).mean())


class Model:
    """A prior and a noise that suit ``tally``. Its means are ``(value - level) / unit``.

    ``centres`` has no columns for unrelated arms, which share only a normal prior. If ``unit`` is
    0, nothing is known.
    """

    def __init__(self, tally: Floats, centres: Floats, rarity: float, settings: Floats) -> None:
        repeats = tallies.scatter(tally)
        self._centres, self.settings = centres, settings
        self.level, between, within, self._behind = tallies.spread(tally, repeats, rarity)
        self.unit = math.sqrt(between + SIGNAL * within / rarity)
        if self.unit < 1e-100:
            self.unit = 0.0
            return
        self._wide = math.sqrt(between + within / 4) / self.unit
        self._within = within / self.unit**2
        self._total = self._within + between / self.unit**2
        self._own, self._borrowed = tallies.noise(repeats, centres, rarity)
        self._own /= self.unit**2
        self.noise = self._noise(settings)
        if not centres.shape[1]:
            means, errors, _ = self._means(tally)
            explained = float(np.average(means**2 - errors, weights=1 / (1 + errors) ** 2))
            self._prior = (max(explained, 0.0) + 1 / math.sqrt(len(means))) * math.exp(settings[0])

    def climb(self, tally: Floats, first: int, tries: int) -> None:
        """Move ``tries`` of the settings in turn, each by a step or none, to fit ``tally``."""
        if not self._centres.shape[1]:
            return
        seen = tally[:, 0] > tallies.EMPTY
        counts, (means, _, points) = tally[seen, 0], self._means(tally)
        own, borrowed = self._own[seen] / counts, self._borrowed[seen] / counts
        usual = math.log(gaussian.LENGTH * self._centres.shape[1])

        def score(settings: Floats) -> float:
            signal, noise, *lengths = settings.tolist()
            cost: float = signal**2 + ((noise + 1) / 4) ** 2
            for each in lengths:
                cost += ((each - usual) / gaussian.LENGTH_DOUBT) ** 2
            errors = own + self._pooled(noise) * borrowed
            return gaussian.likelihood(means, errors, points, settings) - cost / 2

        best = score(self.settings)
        for turn in range(first, first + tries):
            which = turn % len(self.settings)
            for step in (-1.0, 1.0):
                tried = self.settings.copy()
                tried[which] = max(tried[which] + step * (0.8 if which == 1 else 0.35), -16.0)
                if (found := score(tried)) > best + 1e-3:
                    best, self.settings = found, tried
                    break
        self.noise = self._noise(self.settings)

    def believe(self, tally: Floats) -> Belief:
        if self._centres.shape[1]:
            found = gaussian.posterior(*self._means(tally), self.settings, self._centres)
            return Belief(*found)
        counts = tally[:, 0].clip(0)
        variance = 1 / (1 / self._prior + counts / self.noise)
        sums = (tally[:, 1] - counts * self.level) / self.unit * (counts > tallies.EMPTY)
        return Belief(variance * sums / self.noise, np.sqrt(variance)[:, None])

    def likelihood(self, tally: Floats) -> float:
        """The log density of the tally's means, less the constant of each."""
        means, errors, points = self._means(tally)
        if self._centres.shape[1]:
            return gaussian.likelihood(means, errors, points, self.settings)
        weights = 1 / (errors + self._prior)  # the level is unknown here too
        shared = 1 / self._prior + weights.sum()
        misfit = weights @ means**2 - (weights @ means) ** 2 / shared
        return -0.5 * float(misfit - np.log(weights).sum() + math.log(self._prior * shared))

    def long_shots(self, tally: Floats, belief: Belief, floors: Floats, volumes: Floats) -> Floats:
        """The chance that each cell hides an optimum too narrow for the model, by its effort."""
        counts, wide = tally[:, 0].clip(1e-12), self._wide
        mark = belief.mean.min() - NEEDLE_DEPTH * wide
        means = (tally[:, 1] / counts - self.level) / self.unit
        gaps = (means - belief.mean) * (counts > tallies.EMPTY)
        odds, leads = NEEDLE_ODDS * volumes * (floors < mark), belief.mean - mark
        variances = self.noise / counts / wide**2, belief.variance() / wide**2
        chances = gaussian.long_shots(gaps / wide, *variances, leads / wide, odds)
        # The more outcomes a doubtful cell has, the more it takes to settle the doubt.
        return np.asarray(chances * np.minimum(0.5 + counts / 4, 5))

    def _noise(self, settings: Floats) -> Floats:
        return np.asarray(self._own + self._pooled(settings[1]) * self._borrowed)

    def _pooled(self, setting: float) -> float:
        """Until cells have repeats, only the fit of the curve can tell the noise."""
        imagined = 2 * self._total * math.exp(setting)
        return (self._behind * self._within + imagined) / (self._behind + 2)

    def _means(self, tally: Floats) -> tuple[Floats, Floats, Floats]:
        seen = tally[:, 0] > tallies.EMPTY
        rows = tally[seen]
        counts = rows[:, 0]
        errors = self.noise[seen] / counts
        return (rows[:, 1] / counts - self.level) / self.unit, errors, rows[:, 3:] / rows[:, :1]
