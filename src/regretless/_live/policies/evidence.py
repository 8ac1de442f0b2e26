"""A policy's recent asks, in the order asked, and how much each of them says.

Two things stand between an outcome and a model, whichever model it is: ``delays`` says how far an
ask counts yet, and a cap limits what one wild outcome can do.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regretless._decisions.records import Point
from regretless._live.policies import delays
from regretless._types import Floats

# A row's columns. WAIT is as in ``delays``: NaN while the ask is open, and negative in an old log.
# LOSS is NaN in an open ask and a failed one. WEIGHT is negative in a row that takes back an
# outcome. EXPOSURE and OFFSET bring an outcome of an earlier period to a later one's level.
ID, LOSS, WAIT, WEIGHT, EXPOSURE, OFFSET, POINT = range(7)
RECENT = 4096  # rows kept, besides those that may still be waiting
_EXTREMES = 8  # outcomes remembered at each end


class Weighed(NamedTuple):
    """Each row's outcome is ``centre + reach * value``, capped so that values lie in [-1, 1].

    ``counts`` says how much of an outcome each row is. If there is a ``blank``, it is the centre.
    ``wait`` is the longest that an outcome has taken, in asks.
    """

    centre: float
    reach: float
    blank: bool
    values: Floats
    counts: Floats
    wait: int


@dataclass
class Evidence:
    """``rows`` is sorted by id. A row of an old log lies between two ids.

    Rows before the id ``first`` have been released. Open asks before ``assumed[0]`` then counted as
    the loss ``assumed[1]``. ``asked`` and ``told`` hold what is not in ``rows`` yet.
    """

    rows: Floats
    asks: int
    front: float
    first: float
    extremes: Floats = field(default_factory=lambda: np.empty(0))  # of the released losses
    assumed: tuple[float, float] = (-1.0, 0.0)
    asked: list[float] = field(default_factory=list)  # points
    told: list[float] = field(default_factory=list)  # an id, a loss, the asks so far and a point

    @classmethod
    def empty(cls, width: int, first_id: int = 0) -> Evidence:
        rows = np.empty((0, POINT + width))
        return cls(rows, asks=first_id, front=first_id - 1.0, first=first_id - 0.5)

    def add_log(self, points: Floats, losses: Floats) -> None:
        self.update()
        rows = self._rows(self.asks - 0.5, points)
        rows[:, LOSS], rows[:, WAIT] = losses, -1.0
        self.rows = np.concatenate([self.rows, rows])

    def correct(self, id: int, old: tuple[float, Point], new: tuple[float, Point]) -> None:
        """Replace a loss and its point. Once the row is released, it is taken back by another."""
        if id >= self.first:
            self.told += (id, new[0], self.asks, *new[1])
            return
        self.update()
        rows = self._rows(id, np.array([old[1], new[1]]))
        rows[:, LOSS], rows[:, WAIT] = (old[0], new[0]), self.front - id
        rows[:, WEIGHT] = self._faded(rows) * [-1, 1]
        self._insert(rows)

    def update(self) -> None:
        """Move ``asked`` and ``told`` into a new array of rows."""
        width = self.rows.shape[1] - POINT
        points = np.array(self.asked, np.float64).reshape(-1, width)
        told = np.array(self.told, np.float64).reshape(-1, 3 + width)
        self.asked, self.told = [], []
        fresh = self._rows(np.arange(self.asks - len(points), self.asks), points)
        self.rows = np.concatenate([self.rows, fresh])
        self.front = delays.enter(self.rows, told, self.first, self.front, POINT)
        if len(told) and told[:, 0].min() < self.first:
            self._add_late(told[(told[:, 0] < self.first) & ~np.isnan(told[:, 1])])

    def weigh(self) -> Weighed:
        rows = self.rows
        losses = np.sort(np.where(rows[:, WEIGHT] < 0, np.nan, rows[:, LOSS]))
        losses = losses[: losses.searchsorted(np.nan)]
        blank, counts, wait = delays.counts(rows, losses, self.front)
        if not len(losses) + len(self.extremes):
            return Weighed(0.0, 0.0, False, np.zeros(len(rows)), counts, 0)
        known = losses if len(losses) else self.extremes
        centre = float(known[len(known) // 2]) if math.isnan(blank) else blank
        others = len(losses) - losses.searchsorted(centre, "right") + losses.searchsorted(centre)
        largest = np.abs(np.concatenate([_ends(losses), self.extremes]) - centre)
        largest = np.sort(largest[largest > 0])
        # A size is believed once it has been seen a few times, and so the cap grows with the data.
        times = min(1 + math.ceil(math.log10(others + len(self.extremes) or 1)), len(largest))
        reach = 2 * float(largest[-times]) if times else 0.0
        values = delays.capped(rows[:, LOSS].copy(), rows[:, OFFSET].copy(), centre, reach)
        return Weighed(centre, reach, not math.isnan(blank), values, counts, int(wait))

    def unanswered(self, weighed: Weighed) -> int:
        """How many open asks count as blanks more than not."""
        return int((weighed.counts[np.isnan(self.rows[:, WAIT])] > 0.5).sum())

    def surplus(self, weighed: Weighed) -> int:
        """How many of the oldest rows need not be kept."""
        waiting = weighed.wait + self.asks - 1 - int(self.front)
        return max(0, len(self.rows) - RECENT - min(waiting, delays.LONGEST_WAIT))

    def release(self, count: int, weighed: Weighed) -> None:
        gone, self.rows = self.rows[:count], self.rows[count:]
        self.first = max(self.first, math.floor(gone[-1, ID]) + 0.5)
        if weighed.counts[:count][np.isnan(gone[:, WAIT])].any():
            self.assumed = self.first, weighed.centre
        losses = gone[~np.isnan(gone[:, LOSS]) & (gone[:, WEIGHT] >= 0), LOSS]
        kept = np.sort(np.concatenate([losses, self.extremes]))
        for loss in gone[gone[:, WEIGHT] < 0, LOSS]:  # only now, so that it went at its old cap
            kept = np.delete(kept, np.flatnonzero(kept == loss)[:1])
        self.extremes = _ends(kept)

    def _rows(self, ids: ArrayLike, points: Floats) -> Floats:
        rows = np.empty((len(points), self.rows.shape[1]))
        rows[:, :POINT] = 0, np.nan, np.nan, 1, 1, 0
        rows[:, ID], rows[:, POINT:] = ids, points
        return rows

    def _add_late(self, told: Floats) -> None:
        rows = self._rows(told[:, 0], told[:, 3:])
        rows[:, LOSS], rows[:, WAIT] = told[:, 1], told[:, 2]
        counted = rows[:, ID] < self.assumed[0]
        rows[counted, WEIGHT] = self._faded(rows[counted])
        undone = rows[counted]
        undone[:, LOSS], undone[:, WEIGHT] = self.assumed[1], -undone[:, WEIGHT]
        self._insert(np.concatenate([undone, rows]))

    def _faded(self, rows: Floats) -> Floats:
        """About what a released row still weighs, as weights end in proportion to their age."""
        return np.minimum(1.0, (rows[:, ID] + RECENT) / max(1, self.asks))

    def _insert(self, rows: Floats) -> None:
        rows = np.concatenate([self.rows, rows])
        self.rows = rows[np.argsort(rows[:, ID], kind="stable")]


def _ends(ordered: Floats) -> Floats:
    if len(ordered) <= 2 * _EXTREMES:
        return ordered
    return np.concatenate([ordered[:_EXTREMES], ordered[-_EXTREMES:]])
