"""``IntervalTracker``: ``intervals`` one row at a time."""

import math
from typing import NamedTuple

import numpy as np

from regretless._errors import InputError
from regretless._forecast import quantiles
from regretless._forecast.intervals.shape import Shape
from regretless._forecast.stream import Stream, scalar
from regretless._types import Floats


class Band(NamedTuple):
    """One row's ends, and the corrected forecast, which lies between them."""

    low: float
    centre: float
    high: float


class IntervalTracker(Stream):
    """``predict`` a row, and ``update`` when its outcome comes. The numbers are ``intervals``'s.

    Any number of rows may be open, and their outcomes may come in any order.

    Args:
        level: The share of outcomes that the band should hold.
        side: "both"; or "upper" or "lower", for a band with only that end.
        below: The share of outcomes that may fall below the band. By default, half the misses.
        low: What no outcome can be below, such as 0.
        high: What no outcome can be above.

    >>> tracker = IntervalTracker(0.8)
    >>> for outcome in np.random.default_rng(0).uniform(100, 110, 3000):
    ...     band = tracker.predict(100)
    ...     tracker.update(outcome)
    >>> [round(each) for each in tracker.peek(100)]
    [101, 105, 109]
    """

    def __init__(
        self,
        level: float = 0.9,
        *,
        side: str = "both",
        below: float | None = None,
        low: float | None = None,
        high: float | None = None,
    ) -> None:
        self._shape = Shape.of(level, side, below, low, high)
        self._ends = np.zeros(len(self._shape.levels))
        super().__init__(self._shape.start(), quantiles.note_size(len(self._ends)))

    def predict(self, forecast: float | None) -> Band:
        """Open a row, and return its band. That has no width until an outcome is known.

        Args:
            forecast: Any point forecast. A missing one gets a band of NaN, and teaches nothing.
        """
        return self._band(self._state, scalar(forecast, "forecast"), self._begin())

    def peek(self, forecast: float | None) -> Band:
        """What ``predict`` would return. No row is opened, and nothing changes.

        Args:
            forecast: Any point forecast.
        """
        return self._band(self._state.copy(), scalar(forecast, "forecast"), self._blank.copy())

    def update(self, outcome: float | None, row: int | None = None) -> None:
        """Close a row, and learn from it.

        Args:
            outcome: What happened. None or NaN says that it will never be known.
            row: The row's number. By default, the oldest that is open.
        """
        value = self._read(outcome)
        quantiles.learn(self._state, self._close(row), value)

    def _read(self, outcome: float | None) -> float:
        value, shape = scalar(outcome, "outcome"), self._shape
        if value < shape.floor or value > shape.ceiling:
            raise InputError(f"{shape.rule}, not {value!r}")
        return value

    def _band(self, state: Floats, point: float, note: Floats) -> Band:
        centre = quantiles.forecast(state, point, note, self._ends)
        if math.isnan(point):
            return Band(point, point, point)
        shape, ends = self._shape, self._ends.tolist()
        low = ends[0] if shape.below else shape.floor
        high = ends[-1] if shape.above else shape.ceiling
        centre = low if centre < low else high if centre > high else centre
        return tuple.__new__(Band, (low, centre, high))  # in half the time of Band()
