"""The best checked result of one solve, kept so that stopping at any moment has an answer."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from regretless._errors import LimitError
from regretless._games.check.checker import Check, examine, examine_mixes
from regretless._games.clock import Clock
from regretless._games.model.bayesian import BayesianGame
from regretless._games.model.behaviour import Behaviour
from regretless._games.model.forms import lottery
from regretless._games.model.game import Game
from regretless._games.model.objectives import Objective
from regretless._games.model.ranges import corners
from regretless._types import Floats

_LISTED = 362**2  # joint actions that stand for mixes


class Checked(NamedTuple):
    """Joint actions, their weights, their check, and the gap that the request is about.

    If there are ``strategies``, the check is of them, and the joint actions only approximate them.
    """

    rows: Floats
    weights: Floats
    check: Check
    gap: float
    strategies: Sequence[Behaviour] | None = None


@dataclass
class Record:
    """The lowest gap is best. Once ``aim`` is set, it decides among those within ``request``."""

    game: Game
    request: float
    coarse: bool
    clock: Clock
    aim: Objective | None = None
    _best: Checked | None = None
    _unchecked: Callable[[], Checked] | None = None

    @property
    def least(self) -> float:
        return self._best.gap if self._best else math.inf

    @property
    def met(self) -> bool:
        return self.least <= self.request

    @property
    def unmet(self) -> bool:
        """Whether there is both cause and time to search on."""
        return not self.met and self.clock.left > 0

    def offer(self, rows: Floats, weights: Floats) -> Checked:
        """Check a distribution, and keep it if it is the best so far."""
        return self._offer(partial(self._joint, *_heaviest_first(rows, weights)))

    def offer_mixes(self, form: BayesianGame, strategies: Sequence[Behaviour]) -> Checked:
        """The same for independent strategies in the game's Bayesian form."""

        def checked() -> Checked:
            check = examine_mixes(self.game, form, strategies)
            listed = _heaviest_first(*lottery(strategies, _LISTED)[:2])
            return Checked(*listed, check, check.gap, strategies)

        return self._offer(checked)

    def best(self) -> Checked:
        """The best result, after finishing a check that was cut short."""
        if self._unchecked:
            self._keep(self._unchecked)
        return self._best or self._keep(partial(self._joint, middle(self.game), np.ones(1)))

    def _offer(self, checked: Callable[[], Checked]) -> Checked:
        result = self._keep(checked)
        self.clock.note(result.gap)
        return result

    def _joint(self, rows: Floats, weights: Floats) -> Checked:
        check = examine(self.game, rows, weights)
        return Checked(rows, weights, check, check.coarse_gap if self.coarse else check.gap)

    def _keep(self, checked: Callable[[], Checked]) -> Checked:
        self._unchecked = checked
        try:
            result = checked()
        except LimitError:
            self._unchecked = None
            raise
        if self._best is None or self._rank(result) <= self._rank(self._best):
            self._best = result
        self._unchecked = None
        return result

    def _rank(self, result: Checked) -> tuple[float, float]:
        if self.aim is None:
            return result.gap, 0.0
        value = self.aim.value(self.game._split(result.rows), result.weights)
        return max(result.gap, self.request), value if self.aim.minimize else -value


def _heaviest_first(rows: Floats, weights: Floats) -> tuple[Floats, Floats]:
    order = np.argsort(-weights, kind="stable")
    return rows[order], weights[order]


def middle(game: Game) -> Floats:
    """One row: the joint action in the middle of every space."""
    return np.hstack([s._project(np.mean(corners(s), axis=0)[None]) for s in game.spaces])
