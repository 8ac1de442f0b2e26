"""An interior-point method: the fast way to an optimum that uses much of a small table.

It maximises ``values @ x`` over distributions x with ``A x + s = 0`` and s >= 0, by Mehrotra's
predictor and corrector and Gondzio's further correctors. The prices of x >= 0 are z, and those of
the constraints are y. A constraint touches only the cells of its source, so the matrix of Newton's
equations is a sum of small dense blocks. It has a row for each cell, and factoring it is the cost.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf
from scipy.sparse import csr_array

from regretless._games.optimize import dominance
from regretless._games.optimize.incentives import Incentives, Step
from regretless._types import Bools, Floats, Ints

_MOST_STEPS, _CORRECTORS = 80, 3
_INSIDE = 0.995  # of the way to the boundary
_LEAST_SCALE = 1e-4
_SETTLED, _ROUNDING = 1e-5, 1e-15  # duality gaps


def interior(players: list[Incentives], live: Bools, values: Floats, work: float) -> Iterator[Step]:
    """Follow the central path until rounding ends it. ``work`` is the cost of one step."""
    system, worth = _System(players, live), values[live]
    cells, size = len(worth), len(worth) + system.matrix.shape[0]
    point = _Point(np.full(size, 1 / cells), np.ones(size), 0.0)
    for _ in range(_MOST_STEPS):
        if point.primal @ point.dual < _ROUNDING or not system.factor(point):
            return
        point = _advance(system, point, worth)
        x, z, y = point.primal[:cells], point.dual[:cells], point.dual[cells:]
        # Near the end, a cell whose price outweighs it is on its way to zero.
        used = (x * cells > z) | (x == x.max()) | (point.primal @ point.dual > _SETTLED)
        weights = np.zeros(len(values))
        weights[live] = x * used
        yield Step(work, weights, float((worth - system.transposed @ y).max()))


class _Point(NamedTuple):
    """``primal`` is x and then s, ``dual`` is z and then y, and ``level`` prices the sum of x."""

    primal: Floats
    dual: Floats
    level: float


def _advance(system: _System, point: _Point, worth: Floats) -> _Point:
    primal, dual, level = point
    products = primal * dual

    def reach(move: _Point) -> Floats:
        return 1 / np.maximum(1, [(-move.primal / primal).max(), (-move.dual / dual).max()])

    def after(move: _Point, lengths: Floats) -> Floats:
        return np.asarray((primal + lengths[0] * move.primal) * (dual + lengths[1] * move.dual))

    move = system.direction(point, worth, -products)
    centre = products.mean() * (after(move, reach(move)).mean() / products.mean()) ** 3
    change = centre - products - move.primal * move.dual
    move = system.direction(point, worth, change)
    for _ in range(_CORRECTORS):
        hoped = after(move, (reach(move) + 0.3).clip(max=1))
        change = change + (hoped.clip(centre / 10, 10 * centre) - hoped).clip(min=-10 * centre)
        longer = system.direction(point, worth, change)
        if reach(longer).sum() < reach(move).sum() + 0.02:
            break
        move = longer
    ahead, priced = _INSIDE * reach(move)
    return _Point(
        primal + ahead * move.primal, dual + priced * move.dual, level + priced * move.level
    )


class _System:
    """Newton's equations, reduced to the cells."""

    def __init__(self, players: list[Incentives], live: Bools) -> None:
        place, rows = live.cumsum() - 1, 0
        self._blocks: list[tuple[slice, Ints, Floats]] = []
        for player in players:
            for source, cells in enumerate(player.cells):
                faced = player.payoffs[:, live[cells]]
                gains = faced - faced[source]
                gains[np.abs(gains) <= dominance.ROUNDING] = 0  # or scaling would make it count
                gains = gains[gains.max(axis=1, initial=0) > 0]
                gains /= np.abs(gains).max(axis=1, keepdims=True, initial=_LEAST_SCALE)
                span = slice(rows, rows := rows + len(gains))
                self._blocks.append((span, place[cells[live[cells]]], gains))
        entries = np.concatenate([gains.ravel() for _, _, gains in self._blocks])
        columns = np.concatenate([np.tile(cells, len(gains)) for _, cells, gains in self._blocks])
        widths = np.concatenate([np.full(len(each), len(at)) for _, at, each in self._blocks])
        self._cells = int(live.sum())
        self.matrix = csr_array((entries, columns, np.r_[0, widths.cumsum()]), (rows, self._cells))
        self.transposed = self.matrix.T
        self._square = np.empty((self._cells, self._cells))

    def factor(self, point: _Point) -> bool:
        """Prepare for ``direction``. False if rounding has spoilt the matrix."""
        n, square, ratios = self._cells, self._square, point.dual / point.primal
        for ridge in 1e-14, 1e-11:
            square[:] = 0
            for span, cells, gains in self._blocks:
                square[cells[:, None], cells] += gains.T * ratios[n:][span] @ gains
            square.flat[:: n + 1] = square.diagonal() * (1 + ridge) + ratios[:n]
            self._root, failed = dpotrf(square.T, lower=True, overwrite_a=True, clean=False)
            if not failed:
                self._for_ones = self._solve(np.ones(n))
                return True
        return False

    def direction(self, point: _Point, worth: Floats, change: Floats) -> _Point:
        """The move to feasibility that adds ``change`` to each product of a primal and its dual."""
        n = self._cells
        x, s, z, y = point.primal[:n], point.primal[n:], point.dual[:n], point.dual[n:]
        excess = self.matrix @ x + s
        priced = self.transposed @ (y + (change[n:] + y * excess) / s)
        dx = self._solve(worth - point.level + z + change[:n] / x - priced)
        level = (dx.sum() + x.sum() - 1) / self._for_ones.sum()
        dx -= level * self._for_ones
        primal = np.concatenate([dx, -excess - self.matrix @ dx])
        return _Point(primal, (change - point.dual * primal) / point.primal, level)

    def _solve(self, side: Floats) -> Floats:
        half = dtrsv(self._root, side, lower=True)
        return np.asarray(dtrsv(self._root, half, lower=True, trans=1))
