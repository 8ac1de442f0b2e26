"""The external-regret learners that a reduction runs inside itself."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Self

import numpy as np

from regretless._core.batches import TableBatch
from regretless._core.spaces import Finite
from regretless._errors import InputError
from regretless._learners.base import Learner
from regretless._learners.hedge import Hedge
from regretless._types import Floats

Base = Callable[[Finite], Learner]
"""Makes a new learner for a finite set, which is then given losses in [0, 1]."""


def fresh(base: Base, space: Finite) -> Learner:
    """Call ``base``, and check what it made."""
    if not callable(base):
        raise TypeError(f"base must make a learner from a space, as Hedge does, not be {base!r}")
    learner = base(space)
    if not isinstance(learner, Learner):
        raise TypeError(f"base must return a learner, not {learner!r}")
    if learner.space != space or learner.rounds:
        raise InputError(f"base must return a new learner on {space}, not {learner!r}")
    return copy.deepcopy(learner)  # it may hand out the same object every time


def external_bound(learner: Learner) -> float:
    """What a learner proves of its external regret; NaN, which spreads through sums, if nothing."""
    bound = learner.bound()
    covers = bound is not None and bound.regret in ("external", "swap", "shifting")
    return bound.value if bound is not None and covers else np.nan


class Copies:
    """Independent learners on one finite set, a row each."""

    def __init__(self, learners: list[Learner]) -> None:
        self._learners = learners

    @staticmethod
    def of(base: Base | None, space: Finite, rows: int) -> Copies:
        if base is None or base is Hedge:
            return _Hedges(Hedge(space), np.zeros((rows, space.n)))
        return Copies([fresh(base, space) for _ in range(rows)])

    @staticmethod
    def sharing(base: Base | None, space: Finite, rows: int) -> Copies:
        """The same, where each round's loss is shared out among the rows."""
        if base is not None and base is not Hedge:
            return Copies.of(base, space, rows)
        clock = Hedge(space)
        clock._log_n *= rows
        return _SharingHedges(clock, np.zeros((rows, space.n)))

    def copy(self) -> Self:
        return copy.deepcopy(self)

    def probabilities(self) -> Floats:
        return np.array([learner.strategy().probabilities for learner in self._learners])

    def update(self, losses: Floats) -> None:
        for learner, loss in zip(self._learners, losses, strict=True):
            learner._replay(TableBatch(loss[None]))

    def bound(self) -> float:
        """The sum of their bounds on external regret, or NaN."""
        return sum(map(external_bound, self._learners))


class _Hedges(Copies):
    """Hedges differ only in their summed losses, so one of them keeps the time for all."""

    def __init__(self, clock: Hedge, totals: Floats) -> None:
        self._clock, self._totals = clock, totals

    def copy(self) -> Self:
        return type(self)(copy.copy(self._clock), self._totals.copy())

    def probabilities(self) -> Floats:
        behind = self._totals - self._totals.min(axis=1, keepdims=True)
        weights = np.exp(-self._clock._rates(0)[0] * behind)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def update(self, losses: Floats) -> None:
        self._totals += losses
        self._clock._count(self._clock._rates(0))

    def bound(self) -> float:
        return len(self._totals) * external_bound(self._clock)


class _SharingHedges(_Hedges):
    """Together they are one Hedge on the n^rows ways to give each row an action.

    So they take its rate, which is sqrt(rows) times a single row's, and have its bound.
    """

    def bound(self) -> float:
        return external_bound(self._clock)
