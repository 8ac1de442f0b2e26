"""Internal Exp3: low internal regret from the loss of the played action alone."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from regretless._core.batches import Batch, PiecewiseBatch, TableBatch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Finite, Interval, Space
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._decisions.open_asks import OpenAsks
from regretless._decisions.records import Decision
from regretless._decisions.seeds import random_key
from regretless._errors import InputError
from regretless._kernels import bandit
from regretless._learners.bandit_schedule import LEAST_EXPLORATION, BanditSchedule, Schedule, Steps
from regretless._learners.bandit_state import BanditState
from regretless._learners.base import Bound, Learner
from regretless._learners.cover import greedy_cover
from regretless._learners.discretization import coarse_eps
from regretless._learners.implicit_exploration import ImplicitState
from regretless._learners.loss_range import LossRange
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._types import Action, Floats
from regretless._validation import boolean, count, number, positive


class InternalExp3(Learner):
    """Low internal regret under bandit feedback, on n actions, cover points or cells.

    The loss of the source drawn, mapped to [0, 1] and divided by its probability, estimates the
    round's loss, and so the regret R[i, j] of each swap. The play is (1 - gamma) q + gamma / n,
    where q is stationary for the rates exp(eta R). In round t, by default, eta = ``learning_rate``
    is sqrt(2 ln n / (n t)) and gamma = ``exploration`` is min(1/2, n eta).

    - On a ``Finite`` the sources are the actions.
    - Given ``lipschitz`` = L they are a greedy cover of a space of radius R in d dimensions, with
      ``eps`` = ((3 R)^d / (L^2 horizon))^(1 / (d + 2)) by default (Theorem 8).
    - Otherwise, on an ``Interval``, they are ``cells`` equal cells, by default horizon^(1/3), and
      the action is uniform within the cell drawn (Theorem 9).

    With ``confidence``, exploration is implicit: gamma is 0, and a loss is divided by its
    probability plus eta / 2. ``bound`` then holds with that probability (Remark 4).

    ``update`` and ``replay`` draw an action and learn from the loss there alone, exactly as ``ask``
    and ``tell`` would.

    Args:
        space: The actions.
        horizon: The number of rounds, which sets the default cover or cells.
        seed: The same seed gives the same draws; without one, each learner's are its own.
        lipschitz: The losses' Lipschitz constant.
        eps: The cover's radius.
        loss_range: The lowest and highest value that may be told.
        maximize: Told values are gains. ``update`` and ``replay`` still take them negated.
        learning_rate: A number, or a function of t, which is 1 more than the outcomes learnt.
        exploration: The share of uniform play: a number, or a function of t.
        cells: How many equal cells: a number, or a function of t.
        confidence: The chance with which ``bound`` is to hold, such as 0.99.

    >>> from regretless import Interval
    >>> learner = InternalExp3(Interval(0, 1), horizon=125, seed=0)
    >>> for _ in range(125):
    ...     decision = learner.ask()
    ...     learner.tell(decision.id, 0.0 if 0.6 < decision.x < 0.8 else 1.0)
    >>> round(learner.recommend(), 2), learner.n_told
    (0.7, 125)

    Sharma, "No Internal Regret with Non-convex Loss Functions", 2024, Algorithm 3.
    """

    def __init__(
        self,
        space: Space,
        horizon: int,
        seed: int | None = None,
        *,
        lipschitz: float | None = None,
        eps: float | None = None,
        loss_range: tuple[float, float] = (0.0, 1.0),
        maximize: bool = False,
        learning_rate: Schedule | None = None,
        exploration: Schedule | None = None,
        cells: int | Callable[[int], int] | None = None,
        confidence: float | None = None,
    ) -> None:
        super().__init__(space)
        horizon = count(horizon, "horizon")
        self._key = random_key(seed)
        self._told_range = told = LossRange(loss_range)
        self._sign = -1.0 if boolean(maximize, "maximize") else 1.0
        self._range = LossRange((-told.high, 0.0 - told.low)) if maximize else told
        self._lipschitz = None if lipschitz is None else positive(lipschitz, "lipschitz")
        self._atoms = self._choose_atoms(horizon, eps)
        most = MAX_SWAP_ACTIONS
        if self._atoms is not None:
            if cells is not None:
                raise InputError("cells needs an Interval, and neither lipschitz nor eps")
            cells = len(self._atoms)
        elif isinstance(space, Interval):
            doubles = (space.hi - space.lo) / math.ulp(max(-space.lo, space.hi))
            most = min(most, max(1, int(doubles / 4)))  # no cell may be empty
            cells = max(2, math.ceil(horizon ** (1 / 3) - 1e-9)) if cells is None else cells
        assert cells is not None
        if confidence is not None:
            if not 0 < number(confidence, "confidence") < 1:
                raise InputError(f"confidence must lie between 0 and 1, not {confidence}")
            if exploration is not None or callable(cells):
                raise InputError("confidence takes no exploration, and needs fixed cells")
            exploration = LEAST_EXPLORATION
        self._schedule = BanditSchedule(cells, most, learning_rate, exploration)
        self._state = BanditState.start(self._schedule.steps(1, 1))
        if confidence is not None:
            self._state = ImplicitState(**vars(self._state), risk=1 - float(confidence))
        self._cells: Support | None = None
        self._asks: OpenAsks[tuple[Floats, int]] = OpenAsks()  # a play, and the source drawn

    def _choose_atoms(self, horizon: int, eps: float | None) -> Support | None:
        space = self._space
        if isinstance(space, Finite):
            if eps is not None or self._lipschitz is not None:
                raise InputError(f"lipschitz and eps need a continuum, not {space}")
            return Support.atoms(space._points())
        if eps is None and self._lipschitz is not None:
            eps = coarse_eps(space, horizon, self._lipschitz / self._range.width)
        if eps is not None:
            return Support.atoms(greedy_cover(space, positive(eps, "eps")))
        if not isinstance(space, Interval):
            raise InputError(f"InternalExp3 on {space} needs lipschitz or eps, to choose its cover")
        return None

    @property
    def _support(self) -> Support:
        if self._atoms is not None:
            return self._atoms
        if self._cells is None or len(self._cells) != len(self._state.p):
            assert isinstance(self._space, Interval)
            edges = np.linspace(self._space.lo, self._space.hi, len(self._state.p) + 1)
            self._cells = Support.cells(edges)
        return self._cells

    @property
    def n_told(self) -> int:
        """How many outcomes it has learnt from. Repeats and failed trials do not count."""
        return self._rounds

    def strategy(self) -> Strategy:
        return Strategy(self._space, self._support, self._state.p)

    def ask(self) -> Decision:
        """Draw an action. Many asks may be open; the seed and the id fix the random numbers."""
        p, support = self._state.p, self._support
        which, where = bandit.uniforms(self._key, self._asks.next_id, 1)[0]
        drawn = bandit.pick(p, which)
        low, high = support.lows[drawn], support.highs[drawn]
        propensity = p[drawn] if support.atomic else p[drawn] / (high[0] - low[0])
        action = self._space._action(_within(low, high, where))
        return Decision(self._asks.issue((p, drawn)), action, float(propensity))

    def tell(self, id: int, value: float) -> None:
        """Report an ask's outcome, at any time. It is weighted by that ask's own probability.

        Telling the same value again does nothing. Any error leaves the id as it was.
        """
        value = number(value, "value")
        asked = self._asks.claim(id, value)
        if asked is not None:
            self._told_range.check(value, value)
            loss = (self._sign * value - self._range.low) / self._range.width
            self._state.learn(*asked, loss, self._schedule.steps(self._rounds + 2, 1))
            self._state.proved &= int(id) == self._rounds == self._asks.next_id - 1
            self._asks.close(int(id), [id, value])
            self._rounds += 1

    def fail(self, id: int) -> None:
        """Close an ask that has no outcome, and learn nothing from it.

        An action that fails is not avoided. To have it avoided, tell the worst value instead.
        """
        if self._asks.claim(id, None) is not None:
            self._asks.close(int(id), [id, math.nan])

    def recommend(self) -> Action:
        """The action, or the centre of the cell, with the best importance-weighted mean so far."""
        return self._space._action(self._support.centres[self._state.best()])

    def bound(self) -> Bound | None:
        """ln(n (n - 1)) / eta + the sum over rounds of (n + 1) eta / 2 + gamma / n, in loss units.

        It bounds each swap's regret *in expectation* over the draws, even if losses adapt to past
        draws; a single run can pass it. The proof needs fixed sources, a rate that never rises,
        and each ask told before the next. Otherwise this is None.

        With ``confidence`` it adds lambda (1 / eta + 1 / 2) + sqrt(t lambda / 2), where lambda is
        ln((n^2 + 1) / (1 - confidence)). At any one round t it then bounds all swaps at once, with
        that probability.
        """
        unanswered = self._asks.next_id - self._rounds
        if not self._state.proved or unanswered > min(1, len(self._asks.open)):
            return None
        among = "actions" if isinstance(self._space, Finite) else "points of the cover"
        among = "cells, each played uniformly" if self._atoms is None else among
        value, holds = self._state.bound(), "in expectation, each one swap"
        if isinstance(self._state, ImplicitState):
            value += self._state.margin(self._rounds)
            holds = f"with probability {1 - self._state.risk:.10g}, every swap"
        value *= self._range.width if self._rounds else 0.0
        return Bound("internal", value, f"{holds} between two {among}")

    def _replay(self, losses: Batch) -> list[Block]:
        steps = self._schedule.steps(self._rounds + 2, len(losses))
        if not isinstance(losses, TableBatch | PiecewiseBatch):
            return self._call(losses, steps)
        least, most = losses._extremes(self._space)
        self._range.check(least.min(), most.max())
        blocks: list[Block] = []
        for start, stop in steps.runs(len(self._state.p)):
            support = self._support
            for t, strip in losses[start:stop]._strips(len(support)):
                draws = bandit.uniforms(self._key, self._asks.next_id, len(strip))
                if isinstance(strip, PiecewiseBatch):
                    xs = _within(support.lows.T, support.highs.T, draws[:, 1:])
                    table = bandit.values_at(*strip._arrays, xs)
                else:
                    table = strip._over(support)
                following = steps.part(start + t, start + t + len(strip))
                blocks.append(Stored(support, self._learn(table, draws, following)))
        return blocks

    def _call(self, losses: Batch, steps: Steps) -> list[Block]:
        """Play callables, calling each at the action drawn and nowhere else."""
        blocks: list[Block] = []
        for start, stop in steps.runs(len(self._state.p)):
            support, plays = self._support, []
            for t in range(start, stop):
                draws = bandit.uniforms(self._key, self._asks.next_id, 1)
                drawn = [bandit.pick(self._state.p, draws[0, 0])]
                point = _within(support.lows[drawn], support.highs[drawn], draws[0, 1])
                loss = losses[t : t + 1]._over(Support.atoms(point))[0, 0]
                self._range.check(loss, loss)
                table = np.full((1, len(support)), loss)
                plays.append(self._learn(table, draws, steps.part(t, t + 1)))
            blocks.append(Stored(support, np.concatenate(plays)))
        return blocks

    def _learn(self, table: Floats, draws: Floats, following: Steps) -> Floats:
        scaled = self._range.scaled(table)
        plays, drawn = self._state.play(scaled, draws, following)
        self._asks.record(self._sign * table[np.arange(len(table)), drawn])
        self._rounds += len(table)
        return plays


def _within(lows: Floats, highs: Floats, share: Floats | float) -> Floats:
    return np.minimum(lows + share * (highs - lows), highs)
