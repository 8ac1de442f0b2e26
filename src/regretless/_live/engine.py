"""A policy in the user's terms: it draws actions, and turns outcomes into losses."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regretless._errors import InputError
from regretless._kernels.bandit import uniforms
from regretless._learners.asks import Decision, random_key
from regretless._live.policies.policy import Asked, Play, Policy
from regretless._live.settings import Settings
from regretless._types import Action, Floats

_BLOCK = 64  # ids whose random numbers are made at once


class Line(NamedTuple):
    """From ``low`` to ``high``, the outcome follows a line through the one told."""

    low: float
    high: float
    slope: float


class Engine:
    """All that it has learnt is in ``policy`` and the four counts. The rest are caches."""

    def __init__(
        self, settings: Settings, policy: Policy, counts: Sequence[int] = (0, 0, 0, 0)
    ) -> None:
        self.policy = policy
        self.told, self.failed, self.warmed, self.late = counts
        self._scale = settings.scale
        self._axes = range(max(1, len(self._scale.axes)))
        self._sign = -1.0 if settings.maximize else 1.0
        self._range = settings.value_range
        self._key = random_key(settings.seed)
        self._block: tuple[int, list[list[float]]] = (-1, [])
        self._summed: tuple[Play | None, Sequence[float]] = (None, ())

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_summed": (None, ())}  # a memoryview cannot be copied

    @property
    def counts(self) -> tuple[int, int, int, int]:
        """Outcomes told, failed trials, rows of old logs, and outcomes told after a newer ask."""
        return self.told, self.failed, self.warmed, self.late

    def draw(self, id: int) -> tuple[Asked, Decision]:
        """The seed and the id fix four random numbers: for the cell, and for each axis in it."""
        block, row = divmod(id, _BLOCK)
        if block != self._block[0]:
            draws = uniforms(self._key, 2 * _BLOCK * block, 2 * _BLOCK)
            self._block = block, draws.reshape(_BLOCK, 4).tolist()
        shares, play = self._block[1][row], self.policy.play()
        if play is not self._summed[0]:
            self._summed = play, np.add.accumulate(play.probabilities).data
        sums = self._summed[1]
        cell = bisect_right(sums, shares[3] * sums[-1])
        if cell == len(sums):  # by rounding; take the last cell that has any mass
            cell = bisect_left(sums, sums[-1])
        point: tuple[float, ...] = ()
        volume = 1.0
        for k in self._axes:
            low = play.lows.item(cell, k)
            width = play.highs.item(cell, k) - low
            point += (low + shares[k] * width,)
            volume *= width
        probability = play.probabilities.item(cell)
        x, stretch = self._scale.action(point)
        propensity = probability / (volume * stretch) if volume else probability
        return Asked(point, cell, probability, play), Decision(id, x, propensity)

    def learn(self, asked: Asked, value: float | None, line: Line | None, late: bool) -> None:
        """A ``value`` of None is a failed trial. Bad input is refused before the policy sees it."""
        if value is None:
            self.failed += 1
            return
        if self._range is not None:
            self._check(value)
        loss, revealed = self._sign * value, None
        if line is not None:
            slope = self._sign * line.slope
            revealed = self._scale.reveal(asked.point[0], loss, line.low, line.high, slope)
        self.policy.learn(asked, loss, revealed)
        self.told += 1
        self.late += late

    def warm(self, points: Floats, values: Floats) -> None:
        self._check(float(values.min()))
        self._check(float(values.max()))
        self.policy.warm(points, self._sign * values)
        self.warmed += len(values)

    def recommend(self) -> Action:
        return self._scale.action(tuple(self.policy.recommend().tolist()))[0]

    def _check(self, value: float) -> None:
        if self._range is not None and not self._range[0] <= value <= self._range[1]:
            raise InputError(f"the value {value!r} is outside value_range {self._range}")
