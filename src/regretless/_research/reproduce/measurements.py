"""Running an experiment over horizons and seeds, and what it measured."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regretless._research.reproduce.design import Claim, Experiment, Kind, Series
from regretless._research.reproduce.fit import Fit, fit
from regretless._types import Floats

_QUICK_HORIZONS = 3


@dataclass(frozen=True, eq=False)
class Measurements:
    """``values`` holds a (seeds, horizons) table for each series."""

    experiment: Experiment
    horizons: tuple[int, ...]
    values: Mapping[Series, Floats]

    def mean(self, series: Series) -> Floats:
        return np.asarray(self.values[series].mean(axis=0))

    def players(self, kind: Kind) -> list[str]:
        return [player for each, player in self.values if each == kind]

    def fit(self, series: Series) -> Fit | None:
        return fit(self.horizons, self.values[series])

    def curve(self, claim: Claim) -> Floats:
        return np.array([claim.curve(horizon) for horizon in self.horizons])


def horizons_of(experiment: Experiment, quick: bool) -> tuple[int, ...]:
    return experiment.horizons[:_QUICK_HORIZONS] if quick else experiment.horizons


def conduct(
    experiment: Experiment,
    seeds: Sequence[int],
    *,
    quick: bool = False,
    progress: Callable[[str], None] | None = None,
) -> Measurements:
    """Run one fresh trial for each seed and horizon. ``progress`` hears of each."""
    horizons = horizons_of(experiment, quick)
    values: dict[Series, Floats] = {}
    for row, seed in enumerate(seeds):
        for column, horizon in enumerate(horizons):
            if progress:
                progress(experiment.name)
            for series, value in experiment.trial(horizon, seed).items():
                table = values.setdefault(series, np.full((len(seeds), len(horizons)), np.nan))
                table[row, column] = value
    return Measurements(experiment, horizons, values)
