"""The part of an equilibrium's linear program that HiGHS holds.

It maximises ``values @ weights - penalty * excess``, where the weights of its cells sum to 1 and no
constraint that it holds has a gain above the excess. So it is feasible whichever cells it has, and
the penalty bounds its prices.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple

import highspy
import numpy as np
from numpy.typing import NDArray

from regretless._games.clock import Clock
from regretless._games.optimize.incentives import Incentives, Step
from regretless._types import Bools, Floats, Ints

Indices = NDArray[np.int32]

_OPTIONS: dict[str, bool | int | float | str] = {
    "output_flag": False,
    "solver": "simplex",  # It continues from its last basis.
    "parallel": "off",  # One thread; "threads" fails if the process has used another number.
    "presolve": "off",
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-8,
    "small_matrix_value": 1e-12,  # The least allowed; HiGHS drops smaller entries.
}
_STRETCH, _LEAST_PIVOTS = 200_000_000, 100  # in one call to HiGHS
DUAL, PRIMAL = 1, 4  # HiGHS's numbers for its two simplex methods


class Vertex(NamedTuple):
    """An optimum. Idle cells and rows are those that could go without changing it."""

    weights: Floats
    excess: float
    prices: Floats
    idle_cells: Bools
    idle_rows: Bools


class Program:
    """Column 0 is the excess and row 0 the sum; ``cells`` and ``rows`` list the others."""

    def __init__(self, players: list[Incentives], values: Floats, penalty: float) -> None:
        self.players, self.values = players, values
        self.cells: Ints = np.empty(0, np.int64)
        self.rows: Ints = np.empty((0, 3), np.int64)  # player, source, target
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        for name, value in _OPTIONS.items():
            self._highs.setOptionValue(name, value)
        self._highs.addVar(0, np.inf)
        self._highs.addRow(1, 1, 0, np.empty(0, np.int32), np.empty(0))
        self.penalise(penalty)

    def penalise(self, penalty: float) -> None:
        self.penalty = penalty
        self._highs.changeColCost(0, penalty)

    def add_cells(self, cells: Ints) -> None:
        n = len(cells)
        gains, row, column = self._block(self.rows, cells)
        starts, places, entries = _packed(n, 1.0, column, row, gains)
        costs, low, high = -self.values[cells], np.zeros(n), np.full(n, np.inf)
        self._highs.addCols(n, costs, low, high, len(entries), starts, places, entries)
        self.cells = np.concatenate([self.cells, cells])

    def add_rows(self, rows: Ints) -> None:
        n = len(rows)
        gains, row, column = self._block(rows, self.cells)
        starts, places, entries = _packed(n, -1.0, row, column, gains)
        low, high = np.full(n, -np.inf), np.zeros(n)
        self._highs.addRows(n, low, high, len(entries), starts, places, entries)
        self.rows = np.concatenate([self.rows, rows])

    def drop(self, cells: Bools, rows: Bools) -> None:
        self._highs.deleteCols(int(cells.sum()), np.flatnonzero(cells).astype(np.int32) + 1)
        self._highs.deleteRows(int(rows.sum()), np.flatnonzero(rows).astype(np.int32) + 1)
        self.cells, self.rows = self.cells[~cells], self.rows[~rows]

    def solve(self, strategy: int, clock: Clock) -> Generator[Step, None, Vertex | None]:
        """Pivot in short stretches, as Python sees Ctrl-C only between them. None is a failure."""
        highs, restarted = self._highs, False
        basis = min(len(self.rows), len(self.cells))
        pivot = 5_000 + highs.getNumNz() + basis**2 // 4
        allowed = 100 * (len(self.rows) + len(self.cells)) + 10_000  # more is cycling
        highs.setOptionValue("simplex_strategy", strategy)
        highs.setOptionValue("simplex_iteration_limit", max(_LEAST_PIVOTS, _STRETCH // pivot))
        while allowed > 0:
            # HiGHS's clock runs on from one call to the next.
            highs.setOptionValue("time_limit", highs.getRunTime() + clock.left)
            highs.run()
            pivots = max(highs.getInfo().simplex_iteration_count, 0) + 10
            allowed -= pivots
            yield Step(pivots * pivot)
            status = highs.getModelStatus()
            if status == highspy.HighsModelStatus.kOptimal:
                return self._vertex()
            if status != highspy.HighsModelStatus.kIterationLimit:
                if restarted:
                    break
                highs.clearSolver()  # A fresh basis cures most numerical trouble.
                restarted = True
        return None

    def _vertex(self) -> Vertex:
        found = self._highs.getSolution()
        return Vertex(
            weights=np.maximum(found.col_value[1:], 0),
            excess=max(found.col_value[0], 0),
            prices=np.maximum(np.negative(found.row_dual[1:]), 0),
            idle_cells=np.greater(found.col_dual[1:], 1e-7),
            idle_rows=np.less(found.row_value[1:], -1e-8),
        )

    def _block(self, rows: Ints, cells: Ints) -> tuple[Floats, Ints, Ints]:
        """The nonzero gains of these constraints in these cells, with their rows and columns."""
        parts = []
        for index, player in enumerate(self.players):
            own = np.flatnonzero(rows[:, 0] == index)
            sources = player.sources(cells)
            order = np.argsort(sources, kind="stable")
            first, last = np.searchsorted(sources[order], rows[own, 1] + [[0], [1]])
            counts = last - first
            row = np.repeat(own, counts)
            column = order[np.arange(len(row)) + np.repeat(last - counts.cumsum(), counts)]
            parts.append((player.entries(cells[column], rows[row, 2]), row, column))
        gains, row, column = map(np.concatenate, zip(*parts, strict=True))
        kept = gains != 0
        return gains[kept], row[kept], column[kept]


def _packed(
    count: int, lead: float, line: Ints, place: Ints, entries: Floats
) -> tuple[Indices, Indices, Floats]:
    """Rows or columns in HiGHS's compressed form, each with ``lead`` before its first place."""
    line = np.concatenate([np.arange(count), line])
    order = np.argsort(line, kind="stable")
    starts = np.flatnonzero(order < count).astype(np.int32)
    places = np.concatenate([np.zeros(count), place + 1]).astype(np.int32)
    return starts, places[order], np.concatenate([np.full(count, lead), entries])[order]
