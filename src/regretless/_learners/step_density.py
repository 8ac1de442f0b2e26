"""Exponential weights on an interval under step losses: the interval tree and its strategies."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from regretless._core.batches import Loss, PiecewiseBatch
from regretless._core.piecewise import Piecewise
from regretless._core.spaces import Interval
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._kernels import interval_tree as tree
from regretless._kernels.exponential import softmax
from regretless._types import Floats


class Past(NamedTuple):
    """The summed loss at one moment, as its (place, jump) rows. Later rounds leave it as it is."""

    space: Interval
    jumps: Floats

    def cells(self, other_edges: Floats) -> tuple[Support, Floats]:
        """Cells cut at the jumps and at ``other_edges``, and each one's sum, from 0 at left."""
        at, sizes = self.jumps.T
        edges = np.unique(np.concatenate([[self.space.lo, self.space.hi], at, other_edges]))
        at_edges = np.bincount(np.searchsorted(edges, at), sizes, minlength=len(edges) - 1)
        return Support.cells(edges), at_edges.cumsum(dtype=np.float64)


class StepDensity:
    """The density proportional to exp(-rate * the sum of the step losses so far)."""

    def __init__(self, space: Interval, rate: float) -> None:
        self.space, self.rate = space, rate
        self.nodes = np.zeros((2, 8))
        self.nodes[0, [tree.ROOT, tree.USED, tree.LOG_MASS]] = 1, 2, -np.inf
        self.nodes[1, [tree.START, tree.END]] = space.lo, space.hi
        self.nodes[1, [tree.LOG_WIDTH, tree.LOG_MASS]] = math.log(space.hi - space.lo)
        self._log, self._logged = np.empty((0, 2)), 0

    @property
    def pieces(self) -> int:
        return int(self.nodes[0, tree.USED]) - 1

    def past(self) -> Past:
        return Past(self.space, self._log[: self._logged])

    def play(self, losses: PiecewiseBatch, scale: float, rates: Floats) -> tuple[Floats, Floats]:
        """As ``interval_tree.play_steps``, for the losses divided by ``scale``."""
        at, rounds, jumps, *_ = losses._changes(self.space)
        self.nodes = _with_room(self.nodes, self.pieces + 1 + len(at))
        self._log = _with_room(self._log, self._logged + len(at))
        expected, log_sums, logged = tree.play_steps(
            self.nodes, rates, rounds, at, jumps / scale, self.space.hi, self._log[self._logged :]
        )
        self._logged, self.rate = self._logged + logged, rates.item(-1)
        return expected, log_sums


def _with_room(array: Floats, rows: int) -> Floats:
    if rows <= len(array):
        return array
    grown = np.zeros((2 * rows, array.shape[1]))
    grown[: len(array)] = array
    return grown


class StepStrategy(Strategy):
    """The density at one moment, made in O(1).

    It asks the tree for as long as the tree has not moved on, and lists its own cells after that.
    """

    def __init__(self, density: StepDensity) -> None:
        self._space = density.space
        self._density, self._past, self._rate = density, density.past(), density.rate
        self._listed: tuple[Support, Floats] | None = None

    def _current(self) -> bool:
        density = self._density
        return density._logged == len(self._past.jumps) and density.rate == self._rate

    def _explicit(self) -> tuple[Support, Floats]:
        if self._listed is None:
            support, totals = self._past.cells(np.empty(0))
            masses = np.empty(len(totals))
            softmax(np.log(support.widths), totals, self._rate, masses)
            self._listed = support, masses
        return self._listed

    def _descend(self, x: float, share: float) -> tuple[float, float]:
        return tree.descend(self._density.nodes, self._rate, x, share)

    def _cdf(self, xs: Floats) -> Floats:
        if not self._current():
            return super()._cdf(xs)
        return np.array([self._descend(x, math.inf)[1] for x in xs.tolist()])

    def _quantile(self, share: float) -> Floats:
        if not self._current():
            return np.asarray(self._quantiles(np.array([share]))[0])
        return np.array(self._descend(math.inf, share)[:1])

    def _quantiles(self, shares: Floats) -> Floats:
        if not self._current():
            return super()._quantiles(shares)
        return np.array([self._descend(math.inf, share)[0] for share in shares.tolist()])[:, None]

    def expect(self, loss: Loss) -> float:
        if not isinstance(loss, Piecewise) or loss.slopes.any():
            return super().expect(loss)
        return float(np.diff(self.cdf(loss.breaks), prepend=0, append=1) @ loss.values)
