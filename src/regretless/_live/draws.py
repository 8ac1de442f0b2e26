"""Drawing an ask from a policy's distribution, with its exact propensity."""

from __future__ import annotations

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regretless._decisions.records import Ask, Distribution, Limits, Point, Request
from regretless._decisions.seeds import random_key
from regretless._decisions.settings import TunerSettings
from regretless._kernels.bandit import uniforms

_BLOCK = 64  # ids whose random numbers are made at once


class Window(NamedTuple):
    """The limits of one ask: as points, and as the least and the greatest action."""

    limits: Limits
    low: Point
    high: Point


class Draws:
    """The seed and the id fix four random numbers: for the cell, and for each axis in it."""

    def __init__(self, settings: TunerSettings) -> None:
        self._scale = settings.scale
        self._spans = [(k, span) for k, (_, _, span) in enumerate(self._scale.axes)]
        self._key = random_key(settings.seed)
        self._block: tuple[int, list[list[float]]] = (-1, [])
        self._summed: tuple[Distribution, Window | None, Distribution, Sequence[float]] | None = (
            None
        )

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_summed": None}  # a memoryview cannot be copied

    def draw(
        self,
        id: int,
        distribution: Distribution,
        window: Window | None = None,
        request: Request | None = None,
    ) -> Ask:
        block, row = divmod(id, _BLOCK)
        if block != self._block[0]:
            numbers = uniforms(self._key, 2 * _BLOCK * block, 2 * _BLOCK)
            self._block = block, numbers.reshape(_BLOCK, 4).tolist()
        shares, summed, limits = self._block[1][row], self._summed, window and window.limits
        if summed is None or summed[0] is not distribution or summed[1] != window:
            cut = distribution.within(limits)
            sums = np.add.accumulate(cut.probabilities).data
            summed = self._summed = distribution, window, cut, sums
        _, _, cut, through = summed
        cell = bisect_right(through, shares[3] * through[-1])
        if cell == len(through):  # by rounding; take the last cell that has any mass
            cell = bisect_left(through, through[-1])
        scale, volume, stretch = self._scale, 1.0, 1.0
        point: Point = () if self._spans else (cut.lows.item(cell, 0),)
        action = point
        for k, span in self._spans:
            low = cut.lows.item(cell, k)
            width = cut.highs.item(cell, k) - low
            u = low + shares[k] * width
            x = scale.along(k, u)
            if window is not None:  # rounding must not take it outside
                x = min(max(x, window.low[k]), window.high[k])
            point += (u,)
            action += (x,)
            if width:  # an axis that the limits fix has no density
                volume *= width
                stretch *= x * span if scale.log_scale else span
        chance = cut.probabilities.item(cell)
        propensity = chance / (volume * stretch)
        return Ask(
            id, point, cell, chance, distribution, action, propensity, time.time(), limits, request
        )
