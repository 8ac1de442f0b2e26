"""What makes ``Swap``'s bound on a continuum true. docs/internals/swap-proof.md has the proof.

The guard follows regret matching's swap regret against a coarse grid. While that is above what the
fallback guarantees, the fallback plays. The grid is halved at the end of each *epoch*.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regretless._core.spaces import Continuum, dimensions, grid
from regretless._core.support import Support
from regretless._learners.fallback import Fallback, fallback_regret
from regretless._learners.sketch import TIE, LossSketch, distinct_rows, first_grid
from regretless._types import Floats, Ints

_FIRST_ROUND = 64  # before it, no regret can pass the bound
_FEWEST_CELLS = 16


class Epoch(NamedTuple):
    """Its rounds, those that the fallback played, and the points that regret matching had."""

    rounds: int
    fallback_rounds: int
    sources: int


class _Grid(NamedTuple):
    """Every ``stride``-th point, and the last, of the sketch's grid of ``fine`` cells a side."""

    fine: int
    stride: int
    points: int
    last_round: int


def _grid_of(space: Continuum, epoch: int) -> _Grid:
    d, (side, finer) = dimensions(space), first_grid(space)
    cells, fine = 2 ** (math.ceil(math.log2(_FEWEST_CELLS) / d) + epoch), (side - 1) * finer
    while fine < cells:
        fine *= 2
    stride = fine // cells
    last_round = ((2 if d == 1 else 4) * cells) ** (d + 2)
    return _Grid(fine, stride, (math.ceil(fine / stride) + 1) ** d, last_round)


class Guard:
    """It acts at ``Swap``'s reviews: ``count`` before the points change, and ``decide`` after."""

    def __init__(self, space: Continuum) -> None:
        self._space = space
        self.in_charge = False
        """Whether the fallback plays until the next review."""
        self._fallback: Fallback | None = None
        self._past: list[Epoch] = []
        self._start = self._sources = self._added = 0  # the first two are this epoch's
        # A row per grid point and a column per source: the regret in the rounds that count, and the
        # sketch's at the last review. Sources and epochs that have ended are summed in _retired.
        self._gains, self._seen, self._retired = np.empty((0, 0)), np.empty((0, 0)), 0.0

    @cached_property
    def _grid(self) -> _Grid:
        return _grid_of(self._space, len(self._past))

    @cached_property
    def support(self) -> Support:
        """The points of this epoch's grid."""
        fine, stride, *_ = self._grid
        d, along = dimensions(self._space), np.append(np.arange(0, fine, stride), fine)
        points = grid(self._space, fine + 1).reshape(*[fine + 1] * d, d)
        points = points[np.ix_(*[along] * d)].reshape(-1, d)
        return Support.atoms(points[distinct_rows(points)])

    @property
    def fallback(self) -> Fallback:
        if self._fallback is None:
            self._fallback = Fallback(len(self.support))
        return self._fallback

    def _regrets(self, sketch: LossSketch) -> Floats:
        own = sketch.table[sketch.sources, np.arange(len(sketch.sources))]
        return np.asarray(own - sketch.table.take(sketch.find(self.support.lows), axis=0))

    def may_add(self, rounds: int) -> bool:
        """Whether more points may join the play. Each one costs the bound a logarithm."""
        return not self._start or self._added < fallback_regret(self._grid.points, rounds)

    def count(self, sketch: LossSketch) -> None:
        """Take in the rounds since the last review, unless the fallback played them."""
        if self._start:
            seen, self._seen = self._seen, self._regrets(sketch)
            if not self.in_charge:
                self._gains += self._seen - seen

    def replace_sources(self, kept: Ints, order: Ints) -> None:
        """Follow ``LossSketch.replace_sources``."""
        if self._start:
            self._retired += _swap_regret(np.delete(self._gains, kept, axis=1))
            fresh = np.zeros((len(self._gains), len(order) - len(kept)))
            self._gains = np.hstack([self._gains[:, kept], fresh])[:, order]
            self._seen = np.hstack([self._seen[:, kept], fresh])[:, order]
            self._sources += fresh.shape[1]
            self._added += fresh.shape[1]

    def decide(self, sketch: LossSketch, rounds: int) -> float:
        """Choose who plays next, and return the most rounds that may pass until the next review."""
        if not self._start and rounds < _FIRST_ROUND:
            return _FIRST_ROUND - rounds
        if not self._start or rounds >= self._grid.last_round:
            self._begin_epoch(sketch, rounds)
        # In spreads, so that neither this choice nor its proof depends on the units.
        regret = (self._retired + _swap_regret(self._gains)) / (sketch.spread() or 1.0)
        allowed = fallback_regret(self._grid.points, rounds)
        self.in_charge = regret > allowed
        left = self._grid.last_round - rounds
        return left if self.in_charge else min(left, 2 * allowed - regret * (1 + TIE))

    def _begin_epoch(self, sketch: LossSketch, rounds: int) -> None:
        if self._start:
            self._past.append(self._epoch(rounds))
        # Saved state from before there was a guard may begin in any epoch.
        while _grid_of(self._space, len(self._past)).last_round <= rounds:
            self._past.append(Epoch(0, 0, 0))
        for name in ("_grid", "support"):
            vars(self).pop(name, None)
        if self._grid.fine > _grid_of(self._space, 0).fine:
            sketch.add_to_grid(self.support.lows)
        self._retired += _swap_regret(self._gains)
        self._seen = self._regrets(sketch)
        self._gains = np.zeros(self._seen.shape)
        self._start, self._sources, self._fallback = rounds, len(sketch.sources), None

    def _epoch(self, rounds: int) -> Epoch:
        played = self._fallback.rounds if self._fallback else 0
        return Epoch(rounds - self._start if self._start else 0, played, self._sources)

    def epochs(self, rounds: int) -> list[Epoch]:
        return [*self._past, self._epoch(rounds)]

    def bound(
        self, rounds: int, spread: float, jumps: float, lipschitz: float, risk: float
    ) -> float:
        """On swap regret. ``jumps`` is their expected number a round in a unit of length."""
        low, high = self._space._corners()
        diagonal, epochs = math.hypot(*(high - low)), self.epochs(rounds)
        unguarded = rounds - sum(epoch.rounds for epoch in epochs)
        value = spread * (unguarded + 2 * fallback_regret(self._grid.points, rounds))
        for k, (played, by_fallback, sources) in enumerate(epochs):
            fine, stride, points, _ = _grid_of(self._space, k)
            reach = diagonal * stride / fine / 2  # from any action to the grid
            value += spread * fallback_regret(points, by_fallback) + played * lipschitz * reach
            if jumps and played:
                sources += points if by_fallback else 0
                maps = sources * math.log(2 * points) + math.log(sources * (sources + 1))
                chance = maps + math.log((k + 1) * (k + 2) / risk)
                value += spread * ((math.e - 1) * played * jumps * reach + chance)
        return min(value, spread * rounds)


def _swap_regret(gains: Floats) -> float:
    return float(gains.max(axis=0, initial=0).sum())
