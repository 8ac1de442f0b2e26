"""The events in a tuner's life. A store keeps them in the order in which they happened.

An *action* is in the user's units. A *point* is the same action as a policy sees it: in the unit
cube, or an index on a ``Finite``. Both are tuples with a number for each axis.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regretless._types import Action, Floats

Point = tuple[float, ...]
Limits = tuple[Point, Point]
"""The low and the high corner of a box of points. They may be equal along any axis."""
Context = tuple[float | str | None, ...]
"""The value of each of a tuner's features, in their order. None is a missing one."""

whole = tuple.__new__
"""``whole(Ask, fields)`` is ``Ask(*fields)`` in half the time, but every field must be given."""


@dataclass(frozen=True, init=False)
class Decision:
    """Use ``x``, then report its outcome under ``id``.

    ``propensity`` is the probability of ``x`` where single actions are drawn, and the density at
    ``x``, per unit of the action, where they are drawn from cells of an interval. If a stock or a
    budget cannot cover any action, ``x`` is None and ``id`` is negative, and no report is needed.
    """

    id: int
    x: Action
    propensity: float

    def __init__(self, id: int, x: Action, propensity: float) -> None:
        fields = vars(self)  # three times as quick as a frozen dataclass's own
        fields["id"], fields["x"], fields["propensity"] = id, x, propensity


@dataclass(frozen=True, eq=False)
class Distribution:
    """Cell k has ``probabilities[k]``, spread evenly over the points between its two corners.

    ``lows`` and ``highs`` have shape (cells, dimensions). Atoms have ``highs`` equal to ``lows``;
    a distribution is all atoms or all cells, and cells do not overlap. Nobody writes to these
    arrays afterwards. Distributions on the same cells should share their ``lows`` and ``highs``.
    """

    lows: Floats
    highs: Floats
    probabilities: Floats

    def within(self, limits: Limits | None) -> Distribution:
        """This distribution, given that the point lies within ``limits``.

        Cells keep their indices: each is cut to the limits, and those outside get probability 0.
        If the limits hold no mass at all, the draw is even within them.

        >>> edges = np.array([[0], [0.5], [1]])
        >>> halves = Distribution(edges[:-1], edges[1:], np.array([0.8, 0.2]))
        >>> halves.within(((0.375,), (1.0,))).probabilities.tolist()
        [0.5, 0.5]
        """
        if limits is None:
            return self
        low, high = np.array(limits)
        lows, highs = self.lows.clip(low, high), self.highs.clip(low, high)
        widths = self.highs - self.lows
        if not widths.any():
            shares = sizes = (lows == self.lows).all(axis=1).astype(np.float64)
        else:
            # A point on the border of two cells belongs to the upper one.
            holds = (self.lows <= low) & ((low < self.highs) | (self.highs == 1))
            parts = np.where(
                low < high, (highs - lows) / np.where(low < high, high - low, 1), holds
            )
            shares, sizes = (parts / widths).prod(axis=1), parts.prod(axis=1)
        masses = self.probabilities * shares
        if not masses.any():
            masses = sizes
        return Distribution(lows, highs, masses / masses.sum())


FORGOTTEN = Distribution(np.empty((0, 1)), np.empty((0, 1)), np.empty(0))
"""Stands in for the distribution of a settled ask, which a tuner in memory does not keep."""


class Request(NamedTuple):
    """What is known when an ask is made.

    ``value`` is what winning is worth to a bidder. ``rate`` is the budget or the stock that is left
    for each ask that is left, or None if there is no pacing.
    """

    context: Context = ()
    value: float | None = None
    rate: float | None = None


class Ask(NamedTuple):
    """One draw from ``distribution.within(limits)``, at ``time`` in seconds since 1970.

    ``probability`` is that of the ``cell`` drawn, given the limits. ``propensity`` is that of the
    action, as in ``Decision``. Before it, a budget had ``skipped`` this many asks.
    """

    id: int
    point: Point
    cell: int
    probability: float
    distribution: Distribution
    action: Point = ()
    propensity: float = 1.0
    time: float = 0.0
    limits: Limits | None = None
    request: Request | None = None
    skipped: int = 0


class Line(NamedTuple):
    """For actions from ``low`` to ``high``, the outcome follows a line through the one told."""

    low: float
    high: float
    slope: float


class Outcome(NamedTuple):
    """What came of the ask ``id``. A later outcome of the same ask replaces this one.

    ``kind`` is ``"tell"``; ``"fail"``, with no ``value``; ``"expire"``, for the value assumed at a
    deadline; or ``"correct"``. ``used`` is the action really used, if it was not the one asked.
    ``units`` are those that a ``Pricer`` sold, or 1 if a ``Bidder`` won and 0 if it lost.
    """

    id: int
    kind: str
    value: float | None
    used: Point | None = None
    line: Line | None = None
    units: float | None = None


class OldLog(NamedTuple):
    """Rows from before the tuner, oldest first: (rows, dimensions) points and their outcomes.

    A tuner whose asks have a request, or whose outcomes have units, has those for each row too.
    """

    points: Floats
    values: Floats
    requests: Sequence[Request] | None = None
    units: Floats | None = None


class BudgetEvent(NamedTuple):
    """What befalls a budget or a stock, other than asks and their outcomes.

    ``kind`` is ``"skip"``, for an ask that it could not cover; ``"top-up"``, which adds ``value``
    to it and ``asks`` to its horizon; or ``"renew"``, for a new period that ends at ``value``.
    """

    kind: str
    value: float = 0.0
    asks: int = 0


class Pruned(NamedTuple):
    """So many settled ``asks`` were taken out of a store. What they taught is in a snapshot."""

    asks: int


class Receipt(NamedTuple):
    """What a call with a key did: the ``digest`` of its arguments, and the ``ids`` it returned."""

    digest: bytes
    ids: list[int]


Event = Ask | Outcome | OldLog | BudgetEvent | Pruned
