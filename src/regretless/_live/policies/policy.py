"""What a ``Tuner`` asks of the algorithm behind it.

A policy minimises loss. On a continuum it works on the unit cube, and on a ``Finite`` with the
indices themselves. The tuner deals with ids, signs, scales, validation and storage.

A policy is deterministic: the same calls leave the same state, to the last bit. ``play`` and
``recommend`` change nothing that a later call could show. It holds only arrays, numbers, plays and
plain containers, so that it can be saved. A store hands back a copy of an ask's play, so what a
policy plays must not depend on that object's identity.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from regretless._core.piecewise import Piecewise
from regretless._learners.base import Bound
from regretless._types import Floats


@dataclass(frozen=True, eq=False)
class Play:
    """A distribution: cell k has ``probabilities[k]``, spread evenly between its two corners.

    ``lows`` and ``highs`` have shape (cells, dimensions). Atoms have ``highs`` equal to ``lows``;
    a play is all atoms or all cells, and cells do not overlap. Nobody writes to these arrays
    afterwards. Plays on the same cells should share the same ``lows`` and ``highs`` objects.
    """

    lows: Floats
    highs: Floats
    probabilities: Floats


class Asked(NamedTuple):
    """One draw: the point, the index of its cell in ``play``, and that cell's probability."""

    point: tuple[float, ...]
    cell: int
    probability: float
    play: Play


class Revealed(NamedTuple):
    """The ``loss`` at every point from ``low`` to ``high``. They enclose the point asked."""

    low: float
    high: float
    loss: Piecewise


class Policy(Protocol):
    def play(self) -> Play:
        """The distribution of the next ask: the same object for as long as it does not change."""

    def learn(self, asked: Asked, loss: float, revealed: Revealed | None) -> None:
        """Take one outcome, which may come late and out of order. Any finite loss is valid."""

    def warm(self, points: Floats, losses: Floats) -> None:
        """Take an old log without propensities: (rounds, dimensions) points and their losses."""

    def recommend(self) -> Floats:
        """The best point so far, with shape (dimensions,)."""

    def bound(self) -> Bound | None:
        """What is proved of the outcomes learnt, given that each came before the next ask."""
