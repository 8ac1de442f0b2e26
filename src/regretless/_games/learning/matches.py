"""One round among learners, for each kind of feedback, and the joint play that it adds up to."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from regretless._core.batches import Loss
from regretless._core.spaces import Region, Space, dimensions
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._games.model.game import Game
from regretless._games.model.joint import distinct
from regretless._learners.base import Learner
from regretless._learners.internal_exp3 import InternalExp3
from regretless._types import Floats
from regretless._validation import numbers

MOST_PROFILES = 20_000  # in the average of drawn play on a continuum
_MOST_KEPT = 20_000_000  # numbers in a transcript
_OVERHEAD = 100  # the room that a round's objects take, in numbers


class Transcript:
    """Each round's strategy and loss for every player. It is emptied for good once too large."""

    def __init__(self) -> None:
        self.rounds: list[list[tuple[Strategy, Loss]]] = []
        self._size = 0

    def add(self, strategies: Sequence[Strategy], losses: Sequence[Loss]) -> None:
        self._size += sum(2 * len(each._explicit()[1]) + _OVERHEAD for each in strategies)
        if self._size > _MOST_KEPT:
            self.rounds.clear()
        else:
            self.rounds.append(list(zip(strategies, losses, strict=True)))


class Match(ABC):
    def __init__(self, game: Game, learners: Sequence[Any], rng: np.random.Generator) -> None:
        for learner, space in zip(learners, game.spaces, strict=True):
            self._admit(learner)
            if getattr(learner, "space", space) != space:
                raise InputError(f"a player on {space} was given a learner on {learner.space}")
        self._game, self._learners, self._rng = game, learners, rng
        self.transcript = Transcript()
        self.rounds = 0

    def _admit(self, learner: Any) -> None:
        if not isinstance(learner, Learner):
            advice = ". Set feedback to 'bandit' for this one" if hasattr(learner, "ask") else ""
            raise InputError(
                "full feedback needs a Learner, such as Swap(space), "
                f"not a {type(learner).__name__}{advice}"
            )

    def _teach(self, strategies: Sequence[Strategy], losses: Sequence[Loss]) -> None:
        for learner, loss in zip(self._learners, losses, strict=True):
            learner.update(loss)
        self.transcript.add(strategies, losses)

    @abstractmethod
    def step(self) -> None:
        """Play one round."""

    @abstractmethod
    def average(self) -> tuple[Floats, Floats]:
        """Distinct joint actions, their coordinates side by side, and their weights."""


class Expected(Match):
    """A finite game with full feedback. Nothing is drawn."""

    def __init__(self, game: Game, learners: Sequence[Any], rng: np.random.Generator) -> None:
        super().__init__(game, learners, rng)
        self._joint = np.zeros(game._table.shape[1:])

    def step(self) -> None:
        strategies = [learner.strategy() for learner in self._learners]
        mixes = [each.probabilities for each in strategies]
        losses = []
        for player, payoffs in enumerate(self._game._table):
            for mix in mixes[:player]:
                payoffs = mix @ payoffs.reshape(len(mix), -1)
            for mix in mixes[:player:-1]:
                payoffs = payoffs.reshape(-1, len(mix)) @ mix
            losses.append(1 - payoffs)
        self._teach(strategies, losses)
        self._joint += reduce(np.multiply.outer, mixes)
        self.rounds += 1

    def average(self) -> tuple[Floats, Floats]:
        weights = self._joint[self._joint > 0]
        return np.argwhere(self._joint > 0).astype(np.float64), weights / weights.sum()


class Drawn(Match):
    """Each player draws an action, then sees what every action would have lost against the rest.

    In the average, a draw from a density stands at the centre of its cell. Left where it fell, each
    would be a recommendation of its own, and give away the rivals' actions.
    """

    def __init__(self, game: Game, learners: Sequence[Any], rng: np.random.Generator) -> None:
        super().__init__(game, learners, rng)
        self._rows = np.empty((16, sum(map(dimensions, game.spaces))))

    def step(self) -> None:
        strategies = [learner.strategy() for learner in self._learners]
        points = [each._quantiles(self._rng.random(1)) for each in strategies]
        self._teach(strategies, self._losses(points))
        self._record(strategies, points)

    def _losses(self, points: Sequence[Floats]) -> list[Loss]:
        return [partial(_loss, self._game, points, player) for player in range(len(points))]

    def _record(self, strategies: Sequence[Strategy], points: Sequence[Floats]) -> None:
        if self.rounds == len(self._rows):
            self._rows = np.concatenate([self._rows, self._rows])
        self._rows[self.rounds] = np.concatenate(list(map(_source, strategies, points)))
        self.rounds += 1

    def average(self) -> tuple[Floats, Floats]:
        rows, places = distinct(self._rows[: self.rounds])
        counts = np.bincount(places)
        if len(rows) > MOST_PROFILES and not self._game.finite:
            # Evenly spaced draws from the sorted rows keep each share of play close to what it was.
            marks = (np.arange(MOST_PROFILES) + 0.5) * self.rounds / MOST_PROFILES
            kept, counts = np.unique(np.searchsorted(counts.cumsum(), marks), return_counts=True)
            rows = rows[kept]
        return rows, counts / counts.sum()


class Bandit(Drawn):
    """Each player learns only the outcome of the action taken."""

    def _admit(self, learner: Any) -> None:
        if not (hasattr(learner, "ask") and hasattr(learner, "tell")):
            raise InputError(
                "bandit feedback needs a learner with ask and tell, such as InternalExp3; "
                f"{type(learner).__name__} has none"
            )

    def step(self) -> None:
        game, learners = self._game, self._learners
        decisions = [learner.ask() for learner in learners]
        points = [_point(space, d.x) for space, d in zip(game.spaces, decisions, strict=True)]
        strategies = list(map(_strategy, learners, game.spaces, points))
        payoffs = game._scaled(game._at(points))[:, 0].clip(0, 1).tolist()
        for learner, decision, payoff in zip(learners, decisions, payoffs, strict=True):
            learner.tell(decision.id, payoff if _maximises(learner) else 1 - payoff)
        self.transcript.add(strategies, self._losses(points))
        self._record(strategies, points)


def _loss(game: Game, points: Sequence[Floats], player: int, actions: Floats) -> Floats:
    own = actions if isinstance(game.spaces[player], Region) else actions[:, None]
    payoffs = game._at([*points[:player], own.astype(np.float64), *points[player + 1 :]])
    # A range that was found by search can be a little too small.
    return np.asarray(1 - game._scaled(payoffs)[player].clip(0, 1))


def _source(strategy: Strategy, point: Floats) -> Floats:
    support = strategy._explicit()[0]
    if support.atomic:
        return np.asarray(point[0])
    cell = np.searchsorted(support.lows[:, 0], point[0, 0], "right") - 1
    return np.asarray((support.lows[cell] + support.highs[cell]) / 2)


def _point(space: Space, action: Any) -> Floats:
    point = numbers(action, "the action asked for").reshape(1, -1)
    if point.size != dimensions(space) or (space._project(point) != point).any():
        raise InputError(f"a learner asked for {action!r}, which is not in {space}")
    return point


def _strategy(learner: Any, space: Space, point: Floats) -> Strategy:
    """What the action was drawn from, or failing that the action itself."""
    if isinstance(learner, Learner):
        return learner.strategy()
    return Strategy(space, Support.atoms(point), np.ones(1))


def _maximises(learner: Any) -> bool:
    if isinstance(learner, InternalExp3):
        return learner._sign < 0
    return bool(getattr(learner, "maximize", False))
