"""From external regret to swap and internal regret: Blum-Mansour and Stoltz-Lugosi."""

from __future__ import annotations

import math
from abc import abstractmethod

import numpy as np

from regretless._core.batches import Batch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Finite, Space
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._kernels.stationary import eliminate
from regretless._learners.base import Bound, Learner
from regretless._learners.copies import Base, Copies, finite
from regretless._learners.loss_range import LossRange
from regretless._limits import MAX_REDUCTION_ACTIONS
from regretless._types import Floats
from regretless._validation import within_limit


class _Reduction(Learner):
    """Base learners set the rates of a chain, and the play is its stationary distribution."""

    _regret: str

    def __init__(
        self,
        space: Space,
        base: Base | None = None,
        *,
        loss_range: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        super().__init__(space)
        actions = finite(space, type(self).__name__)
        within_limit(actions.n, MAX_REDUCTION_ACTIONS, "actions", "Swap takes more.")
        self._range = LossRange(loss_range)
        self._support = Support.atoms(actions._points())
        self._bases = self._make_bases(base, actions.n)
        self._p = self._stationary(self._bases)

    @abstractmethod
    def _make_bases(self, base: Base | None, n: int) -> Copies: ...

    @abstractmethod
    def _rates(self, probabilities: Floats) -> Floats:
        """The (n, n) rates that the bases' strategies stand for."""

    @abstractmethod
    def _charges(self, p: Floats, loss: Floats) -> Floats:
        """The losses of the bases, a row each, when ``p`` was played."""

    def _stationary(self, bases: Copies) -> Floats:
        rates, p = self._rates(bases.probabilities()), np.empty(len(self._support))
        np.fill_diagonal(rates, 0.0)
        eliminate(rates, p)
        return p

    def strategy(self) -> Strategy:
        return Strategy(self._space, self._support, self._p)

    def bound(self) -> Bound | None:
        """The sum of the bases' bounds on external regret, times the width of the loss range."""
        value = self._bases.bound() * self._range.width
        return None if math.isnan(value) else Bound(self._regret, value, "every action")

    def _replay(self, losses: Batch) -> list[Block]:
        table = self._range.read(self._space, losses, self._support)
        plays = np.empty(table.shape)
        bases, p = self._bases.copy(), self._p  # one base may fail after others have moved
        for t, loss in enumerate(table):
            plays[t] = p
            bases.update(self._charges(p, loss).clip(0, 1))  # clips only rounding error
            p = self._stationary(bases)
        self._bases, self._p = bases, p
        self._rounds += len(table)
        return [Stored(self._support, plays)]


class BlumMansour(_Reduction):
    """Low swap regret from n learners with low external regret, on ``Finite(n)``.

    Learner i proposes row i of a stochastic matrix Q. The play p solves p = p Q, and learner i is
    charged p[i] * loss. Swap regret is at most the sum of the learners' external regrets: with the
    default ``Hedge``, n sqrt(t ln n).

    Args:
        space: A ``Finite``.
        base: Makes each inner learner from a ``Finite``. It is given losses mapped to [0, 1].
        loss_range: The lowest and highest loss that can occur.

    >>> from regretless import Finite, Hedge, replay
    >>> learner = BlumMansour(Finite(3), lambda space: Hedge(space, horizon=60))
    >>> replay(learner, [[0, 1, 1], [1, 0, 1]] * 30).regret.swap <= learner.bound().value
    True

    Blum and Mansour, "From External to Internal Regret", 2007.
    """

    _regret = "swap"

    def _make_bases(self, base: Base | None, n: int) -> Copies:
        return Copies.of(base, Finite(n), rows=n)

    def _rates(self, probabilities: Floats) -> Floats:
        return probabilities

    def _charges(self, p: Floats, loss: Floats) -> Floats:
        return p[:, None] * loss


class StoltzLugosi(_Reduction):
    """Low internal regret from one learner with low external regret, on ``Finite(n)``.

    Its n (n - 1) experts are the swaps: p^ij is the play p with the mass of i moved to j. With
    weights q on them, p solves p = sum q_ij p^ij, and each is charged the loss of p^ij. Internal
    regret equals the learner's external regret: with the default ``Hedge``, at most
    sqrt(2 t ln n). Low internal regret alone need not mean learning; see ``Uniform``.

    Args:
        space: A ``Finite``.
        base: Makes each inner learner from a ``Finite``. It is given losses mapped to [0, 1].
        loss_range: The lowest and highest loss that can occur.

    >>> from regretless import Finite, replay
    >>> learner = StoltzLugosi(Finite(3))
    >>> replay(learner, [[0, 1, 1], [1, 0, 1]] * 30).regret.internal <= learner.bound().value
    True

    Stoltz and Lugosi, "Internal Regret in On-Line Portfolio Selection", 2005.
    """

    _regret = "internal"

    def _make_bases(self, base: Base | None, n: int) -> Copies:
        # A single action has no swap, so it gets the one that changes nothing.
        self._swaps = ~np.eye(n, dtype=bool) if n > 1 else np.ones((1, 1), dtype=bool)
        return Copies.of(base, Finite(int(self._swaps.sum())), rows=1)

    def _rates(self, probabilities: Floats) -> Floats:
        rates = np.zeros(self._swaps.shape)
        rates[self._swaps] = probabilities[0]
        return rates

    def _charges(self, p: Floats, loss: Floats) -> Floats:
        swapped = p @ loss - p[:, None] * (loss[:, None] - loss)
        return np.asarray(swapped[self._swaps][None])
