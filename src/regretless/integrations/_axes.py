"""Optuna's distributions as axes of a tuner's space."""

import math
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)


class Number:
    """A numeric parameter on [0, 1]. Each value of a grid owns half a step on either side."""

    def __init__(self, distribution: BaseDistribution) -> None:
        if not isinstance(distribution, FloatDistribution | IntDistribution):
            raise TypeError(f"expected a float, int or categorical parameter, not {distribution}")
        self._of = distribution
        margin = (distribution.step or 0) / 2
        self._start = self._warp(distribution.low - margin)
        self._span = self._warp(distribution.high + margin) - self._start

    def _warp(self, value: float) -> float:
        return math.log(value) if self._of.log else value

    def value(self, place: float) -> float:
        low, high, step = self._of.low, self._of.high, self._of.step
        value = self._start + float(place) * self._span
        value = math.exp(value) if self._of.log else value
        if step:
            value = low + round((value - low) / step) * step
        return min(max(value, low), high)

    def place(self, value: Any) -> float | None:
        """None for a value off this axis, as an earlier trial with another range may have."""
        if not isinstance(value, int | float) or not self._of.low <= value <= self._of.high:
            return None
        return min(max((self._warp(value) - self._start) / (self._span or 1.0), 0.0), 1.0)


class Category:
    """A categorical parameter on the indices of its choices."""

    def __init__(self, distribution: CategoricalDistribution) -> None:
        self._of = distribution

    def value(self, place: float) -> Any:
        return self._of.choices[int(place)]

    def place(self, value: Any) -> float | None:
        try:
            return self._of.to_internal_repr(value)
        except ValueError:
            return None
