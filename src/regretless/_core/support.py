"""The sets of actions that a strategy spreads its mass over."""

from __future__ import annotations

from dataclasses import dataclass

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

    @property
    def widths(self) -> Floats:
        return self.highs[:, 0] - self.lows[:, 0]

    @property
    def centres(self) -> Floats:
        return 0.5 * (self.lows + self.highs)
