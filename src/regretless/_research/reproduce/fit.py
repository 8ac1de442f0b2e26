"""The exponent of growth, with an interval over seeds."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from regretless._types import Floats

_FEWEST_HORIZONS = 3
_COVERAGE = 0.95


@dataclass(frozen=True)
class Fit:
    """Mean regret grows as T^``exponent`` over ``horizons``, within ``low`` to ``high``."""

    exponent: float
    low: float
    high: float
    horizons: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.exponent:z.2f} [{self.low:z.2f}, {self.high:z.2f}]"


def slope(horizons: ArrayLike, values: ArrayLike) -> Floats:
    """The least-squares slope of log value on log horizon, for each row of ``values``."""
    logs = np.log(horizons)
    centred = logs - logs.mean()
    return np.asarray(np.log(values) @ centred / (centred @ centred))


def standard_errors(seeds: int) -> float:
    """The half-width of a 95% interval, in standard errors, by Student's t."""
    from scipy.special import stdtrit

    return float(stdtrit(seeds - 1, (1 + _COVERAGE) / 2))


def fit(horizons: tuple[int, ...], values: Floats) -> Fit | None:
    """Fit the mean of a (seeds, horizons) table. The interval is the jackknife's, over seeds.

    Seeds are averaged before logarithms are taken, so a run with negative regret counts in full.
    A horizon is left out if its mean is not positive, or would not be without some one seed. With
    fewer than three horizons left there is no fit.

    >>> print(fit((1, 4, 16), np.array([[1.0, 2, 4], [3, 6, 12]])))
    0.50 [0.50, 0.50]
    """
    seeds = len(values)
    without_one = (values.sum(axis=0) - values) / (seeds - 1)
    usable = (without_one > 0).all(axis=0)
    if usable.sum() < _FEWEST_HORIZONS:
        return None
    kept = tuple(horizon for horizon, use in zip(horizons, usable, strict=True) if use)
    exponent = float(slope(kept, values.mean(axis=0)[usable]))
    error = math.sqrt((seeds - 1) * slope(kept, without_one[:, usable]).var())
    reach = standard_errors(seeds) * error
    return Fit(exponent, exponent - reach, exponent + reach, kept)
