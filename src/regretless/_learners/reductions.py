"""From external regret to swap, internal and transductive regret."""

from __future__ import annotations

import math
from abc import abstractmethod

import numpy as np

from regretless._core.batches import Batch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Continuum, Finite, Space
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.stationary import eliminate
from regretless._learners.base import Bound, Learner
from regretless._learners.copies import Base, Copies
from regretless._learners.cover import greedy_cover
from regretless._learners.discretization import Smoothness, coarse_eps, cover_bound
from regretless._learners.loss_range import LossRange
from regretless._limits import MAX_CONDITIONAL_ACTIONS, MAX_REDUCTION_ACTIONS
from regretless._types import Floats
from regretless._validation import count, positive, within_limit


class _Reduction(Learner):
    """Base learners set the rates of a chain, and the play is its stationary distribution."""

    _regret: str
    _most = MAX_REDUCTION_ACTIONS
    _eps = 0.0
    """The radius of the cover that stands for a continuum."""
    _before: Floats | None = None
    """The last round's play."""

    def __init__(
        self,
        space: Space,
        base: Base | None = None,
        *,
        horizon: int | None = None,
        lipschitz: float | None = None,
        eps: float | None = None,
        loss_range: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        super().__init__(space)
        self._range = LossRange(loss_range)
        horizon = None if horizon is None else count(horizon, "horizon")
        if isinstance(space, Finite):
            if lipschitz is not None or eps is not None:
                raise InputError("lipschitz and eps are for a continuum; a Finite needs no cover")
            within_limit(space.n, self._most, "actions", "Swap takes more.")
            points = space._points()
        else:
            points = self._cover(space, horizon, lipschitz, eps)
        self._support = Support.atoms(points)
        self._bases = self._make_bases(base, len(points))
        self._p = self._stationary(self._bases, None)

    def _cover(
        self, space: Continuum, horizon: int | None, lipschitz: float | None, eps: float | None
    ) -> Floats:
        self._lipschitz = None if lipschitz is None else positive(lipschitz, "lipschitz")
        if eps is not None:
            self._eps = positive(eps, "eps")
        elif horizon is not None and self._lipschitz is not None:
            slope = self._lipschitz / self._range.width
            self._eps = coarse_eps(space, horizon, slope)
        else:
            raise InputError(
                f"{type(self).__name__} needs a Finite space, or for a cover of {space} either eps "
                "or both horizon and lipschitz"
            )
        points = greedy_cover(space, self._eps)
        within_limit(len(points), self._most, "points in the cover", "Give a larger eps.")
        return points

    @abstractmethod
    def _make_bases(self, base: Base | None, n: int) -> Copies: ...

    @abstractmethod
    def _rates(self, probabilities: Floats, before: Floats | None) -> Floats:
        """The (n, n) rates that the bases' strategies stand for, after the play ``before``."""

    @abstractmethod
    def _charges(self, p: Floats, before: Floats | None, loss: Floats) -> Floats:
        """The losses of the bases, a row each, when ``p`` was played."""

    def _stationary(self, bases: Copies, before: Floats | None) -> Floats:
        rates, p = self._rates(bases.probabilities(), before), np.empty(len(self._support))
        np.fill_diagonal(rates, 0.0)
        eliminate(rates, None, p)
        return p

    def strategy(self) -> Strategy:
        return Strategy(self._space, self._support, self._p)

    def bound(
        self,
        *,
        jumps: int | None = None,
        density: float | None = None,
        lipschitz: float | None = None,
    ) -> Bound | None:
        """The sum of the bases' bounds on external regret, times the width of the loss range.

        On a continuum it adds the cost of targets off the cover, if it knows enough of the losses.

        Args:
            jumps: The most points or planes at which one loss jumps.
            density: The greatest density of a jump's place, whatever came before.
            lipschitz: The steepest slope between jumps. By default the learner's own, or 0.
        """
        losses = Smoothness.of(jumps, density, lipschitz, self._lipschitz)
        if math.isnan(value := self._bases.bound() * self._range.width):
            return None
        return cover_bound(
            self._regret,
            value,
            self._space,
            losses,
            rounds=self._rounds,
            eps=self._eps,
            log_choices=self._targets() * math.log(len(self._p)),
            width=self._range.width,
        )

    @abstractmethod
    def _targets(self) -> int:
        """How many targets one rule chooses."""

    def _replay(self, losses: Batch) -> list[Block]:
        table = self._range.read(self._space, losses, self._support)
        plays = np.empty(table.shape)
        bases, p = self._bases.copy(), self._p  # one base may fail after others have moved
        before = self._before
        for t, loss in enumerate(table):
            plays[t] = p
            bases.update(self._charges(p, before, loss).clip(0, 1))  # clips only rounding error
            before, p = p, self._stationary(bases, p)
        self._bases, self._p, self._before = bases, p, before
        self._rounds += len(table)
        return [Stored(self._support, plays)]


class BlumMansour(_Reduction):
    """Low swap regret from n learners with low external regret, on n actions or cover points.

    Learner i proposes row i of a stochastic matrix Q. The play p solves p = p Q, and learner i is
    charged p[i] * loss. Swap regret is at most the sum of the learners' external regrets: with the
    default ``Hedge``, n sqrt(t ln n) on a ``Finite``.

    On a continuum it plays a greedy eps-cover, as in Sharma's Remark 1. The default rate is then
    sqrt(n) times higher, and the bound is sqrt(n t ln n) + t L eps. For a space of radius R in d
    dimensions, eps = ((3 R)^d / (L^2 T))^(1 / (d + 2)) makes that T^((d + 1) / (d + 2)), up to a
    logarithm.

    Args:
        space: A ``Finite``, ``Interval``, ``Box`` or ``Ball``.
        base: Makes each inner learner from a ``Finite``. It is given losses mapped to [0, 1].
        horizon: T, which sizes the cover.
        lipschitz: L, in the units of the losses as given.
        eps: The cover's radius, in place of the default.
        loss_range: The lowest and highest loss that can occur.

    >>> from regretless import Finite, Hedge, replay
    >>> learner = BlumMansour(Finite(3), lambda space: Hedge(space, horizon=60))
    >>> replay(learner, [[0, 1, 1], [1, 0, 1]] * 30).regret.swap <= learner.bound().value
    True

    Blum and Mansour, "From External to Internal Regret", 2007.
    """

    _regret = "swap"

    def _make_bases(self, base: Base | None, n: int) -> Copies:
        make = Copies.of if isinstance(self._space, Finite) else Copies.sharing
        return make(base, Finite(n), rows=n)

    def _targets(self) -> int:
        return len(self._p)

    def _rates(self, probabilities: Floats, before: Floats | None) -> Floats:
        return probabilities

    def _charges(self, p: Floats, before: Floats | None, loss: Floats) -> Floats:
        return p[:, None] * loss


class ConditionalSwap(_Reduction):
    """Low ``transductive_regret``: it competes with swaps that depend on the previous action.

    There is a learner for each previous action h, or none, and each action i. With p' the last
    play, row i of a stochastic matrix Q is the average over h, by p', of what they propose. The
    play p solves p = p Q, and learner (h, i) is charged p'[h] * p[i] * loss. The regret is at most
    the sum of theirs: with the default ``Hedge``, sqrt(n (n + 1) t ln n). A round takes n^3 steps.

    On a continuum it plays a greedy cover, as ``BlumMansour`` does.

    Args:
        space: A ``Finite``, ``Interval``, ``Box`` or ``Ball``.
        base: Makes each inner learner from a ``Finite``. It is given losses mapped to [0, 1].
        horizon: The number of rounds, which with ``lipschitz`` sizes the cover.
        lipschitz: The losses' Lipschitz constant.
        eps: The cover's radius, in place of the default.
        loss_range: The lowest and highest loss that can occur.

    >>> from regretless import Finite, replay, transductive_regret
    >>> learner = ConditionalSwap(Finite(2))
    >>> run = replay(learner, [[0, 1], [1, 0], [1, 0]] * 100)
    >>> transductive_regret(run).value <= learner.bound().value
    True
    """

    _regret = "transductive"
    _most = MAX_CONDITIONAL_ACTIONS

    def _make_bases(self, base: Base | None, n: int) -> Copies:
        return Copies.sharing(base, Finite(n), rows=(n + 1) * n)

    def _targets(self) -> int:
        return (len(self._p) + 1) * len(self._p)

    def _contexts(self, before: Floats | None) -> Floats:
        """The chance of each previous action, and then of there being none."""
        if before is None:
            return np.append(np.zeros(len(self._support)), 1.0)
        return np.append(before, 0.0)

    def _rates(self, probabilities: Floats, before: Floats | None) -> Floats:
        n = len(self._support)
        return (self._contexts(before) @ probabilities.reshape(n + 1, n * n)).reshape(n, n)

    def _charges(self, p: Floats, before: Floats | None, loss: Floats) -> Floats:
        return np.outer(np.outer(self._contexts(before), p), loss)


class StoltzLugosi(_Reduction):
    """Low internal regret from one learner with low external regret, on ``Finite(n)``.

    Its n (n - 1) experts are the swaps: p^ij is the play p with the mass of i moved to j. With
    weights q on them, p solves p = sum q_ij p^ij, and each is charged the loss of p^ij. Internal
    regret equals the learner's external regret: with the default ``Hedge``, at most
    sqrt(2 t ln n). Low internal regret alone need not mean learning; see ``Uniform``.

    Args:
        space: A ``Finite``, or a continuum, on which it plays a cover as ``BlumMansour`` does.
        base: Makes each inner learner from a ``Finite``. It is given losses mapped to [0, 1].
        horizon: The number of rounds, which with ``lipschitz`` sizes the cover.
        lipschitz: The losses' Lipschitz constant.
        eps: The cover's radius, in place of the default.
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

    def _targets(self) -> int:
        return 1

    def _rates(self, probabilities: Floats, before: Floats | None) -> Floats:
        rates = np.zeros(self._swaps.shape)
        rates[self._swaps] = probabilities[0]
        return rates

    def _charges(self, p: Floats, before: Floats | None, loss: Floats) -> Floats:
        swapped = p @ loss - p[:, None] * (loss[:, None] - loss)
        return np.asarray(swapped[self._swaps][None])
