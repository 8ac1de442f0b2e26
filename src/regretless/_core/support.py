"""The sets of actions that a strategy spreads its mass over."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from regretless._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Support:
    """Disjoint *sources*, a row each: all single actions (atoms), or all cells of an interval.

    Mass on a cell is spread evenly from its low to its high end. Cells are in ascending order.
    """

    lows: Floats
    highs: Floats
    atomic: bool

    @classmethod
    def atoms(cls, points: Floats) -> Support:
        return cls(points, points, atomic=True)

    @classmethod
    def cells(cls, edges: Floats) -> Support:
        return cls(edges[:-1, None], edges[1:, None], atomic=False)

    def __len__(self) -> int:
        return len(self.lows)

    def __getitem__(self, rows: slice | Ints) -> Support:
        return Support(self.lows[rows], self.highs[rows], self.atomic)

    @cached_property
    def consecutive(self) -> bool:
        """Whether each atom of a ``Finite`` is the action after the one before."""
        return bool((self.lows[1:] - self.lows[:-1] == 1).all())

    @cached_property
    def line(self) -> tuple[Floats, Floats, bool]:
        """On an interval: the low and the high ends, and whether they are atoms."""
        return self.lows.flatten(), self.highs.flatten(), self.atomic

    @property
    def widths(self) -> Floats:
        return self.highs[:, 0] - self.lows[:, 0]

    @property
    def centres(self) -> Floats:
        return 0.5 * (self.lows + self.highs)
