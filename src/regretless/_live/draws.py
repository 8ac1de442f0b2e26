"""Drawing an ask from a policy's distribution, with its exact propensity."""

from __future__ import annotations

import time
from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from regretless._decisions.records import Ask, Distribution, Limits, Point, Request, whole
from regretless._decisions.seeds import random_key
from regretless._decisions.settings import TunerSettings

_BLOCK = 64  # ids whose random numbers are made at once
_GOLDEN = 0x9E3779B97F4A7C15
_STEPS = np.arange(1, 4 * _BLOCK + 1, dtype=np.uint64).reshape(_BLOCK, 4) * np.uint64(_GOLDEN)


class Window(NamedTuple):
    """The limits of one ask: as points, and as the least and the greatest action."""

    limits: Limits
    low: Point
    high: Point


class _Cells:
    """A distribution within a window, as memoryviews, which give a number sooner than arrays."""

    def __init__(self, distribution: Distribution, window: Window | None) -> None:
        self.distribution, self.window = distribution, window
        self.limits = window and window.limits
        cut = distribution.within(self.limits)
        self.lows, self.highs, self.chances = cut.lows.data, cut.highs.data, cut.probabilities.data
        self.through = np.add.accumulate(cut.probabilities).data


class Draws:
    """The seed and the id fix four random numbers: for the cell, and for each axis in it."""

    def __init__(self, settings: TunerSettings) -> None:
        self._scale = settings.scale
        self._spans = [(k, span) for k, (_, _, span) in enumerate(self._scale.axes)]
        self._key = random_key(settings.seed)
        self._block: tuple[int, list[list[float]]] = (-1, [])
        self._cells: _Cells | None = None

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_cells": None}  # a memoryview cannot be copied

    def draw(
        self,
        id: int,
        distribution: Distribution,
        window: Window | None = None,
        request: Request | None = None,
    ) -> Ask:
        block, row = divmod(id, _BLOCK)
        if block != self._block[0]:
            self._block = block, _uniforms(self._key, block)
        shares, cells = self._block[1][row], self._cells
        if cells is None or cells.distribution is not distribution or cells.window != window:
            cells = self._cells = _Cells(distribution, window)
        through = cells.through
        cell = bisect_right(through, shares[3] * through[-1])
        if cell == len(through):  # by rounding; take the last cell that has any mass
            cell = bisect_left(through, through[-1])
        scale, volume, stretch = self._scale, 1.0, 1.0
        point: Point = () if self._spans else (cells.lows[cell, 0],)
        action = point
        for k, span in self._spans:
            low = cells.lows[cell, k]
            width = cells.highs[cell, k] - low
            u = low + shares[k] * width
            x = scale.along(k, u)
            if window is not None:  # rounding must not take it outside
                x = min(max(x, window.low[k]), window.high[k])
            point += (u,)
            action += (x,)
            if width:  # an axis that the limits fix has no density
                volume *= width
                stretch *= x * span if scale.log_scale else span
        chance = cells.chances[cell]
        drawn = id, point, cell, chance, distribution, action, chance / (volume * stretch)
        return whole(Ask, (*drawn, time.time(), cells.limits, request, 0))


def _uniforms(key: int, block: int) -> list[list[float]]:
    """SplitMix64, as in the learners' kernel. An ask must be able to do without Numba."""
    z = _STEPS + np.uint64((key + 4 * _BLOCK * block * _GOLDEN) % 2**64)
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB
    return list((((z ^ (z >> 31)) >> 11) * 2.0**-53).tolist())
