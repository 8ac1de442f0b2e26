"""The best checked result of one solve, kept so that stopping at any moment has an answer."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regretless._games.check.checker import Check, examine
from regretless._games.clock import Clock
from regretless._games.model.game import Game
from regretless._games.model.objectives import Objective
from regretless._games.model.ranges import corners
from regretless._types import Floats


class Checked(NamedTuple):
    """Joint actions, their weights, their check, and the gap that the request is about."""

    rows: Floats
    weights: Floats
    check: Check
    gap: float


@dataclass
class Record:
    """The lowest gap is best. Once ``aim`` is set, it decides among those within ``request``."""

    game: Game
    request: float
    coarse: bool
    clock: Clock
    aim: Objective | None = None
    _best: Checked | None = None
    _unchecked: tuple[Floats, Floats] | None = None

    @property
    def least(self) -> float:
        return self._best.gap if self._best else math.inf

    @property
    def met(self) -> bool:
        return self.least <= self.request

    def offer(self, rows: Floats, weights: Floats) -> Checked:
        """Check a distribution, and keep it if it is the best so far."""
        heaviest = np.argsort(-weights, kind="stable")
        self._unchecked = rows[heaviest], weights[heaviest]
        result = self._keep(*self._unchecked)
        self.clock.note(result.gap)
        return result

    def best(self) -> Checked:
        """The best result, after finishing a check that was cut short."""
        if self._unchecked:
            self._keep(*self._unchecked)
        return self._best or self._keep(middle(self.game), np.ones(1))

    def _keep(self, rows: Floats, weights: Floats) -> Checked:
        check = examine(self.game, rows, weights)
        result = Checked(rows, weights, check, check.coarse_gap if self.coarse else check.gap)
        if self._best is None or self._rank(result) <= self._rank(self._best):
            self._best = result
        self._unchecked = None
        return result

    def _rank(self, result: Checked) -> tuple[float, float]:
        if self.aim is None:
            return result.gap, 0.0
        value = self.aim.value(self.game._split(result.rows), result.weights)
        return max(result.gap, self.request), value if self.aim.minimize else -value


def middle(game: Game) -> Floats:
    """One row: the joint action in the middle of every space."""
    return np.hstack([s._project(np.mean(corners(s), axis=0)[None]) for s in game.spaces])
