"""Exponential weights over every rule that moves the mass of a ball to one action."""

from __future__ import annotations

import math

import numpy as np

from regretless._core.batches import Batch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Finite, Interval
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.exponential import exp
from regretless._kernels.jit import vector_kernel
from regretless._kernels.potential import add_drift, exponential_stationary
from regretless._learners.base import Bound, Learner
from regretless._learners.discretization import Smoothness, cover_bound
from regretless._learners.loss_range import LossRange
from regretless._limits import MAX_COVER
from regretless._types import Floats
from regretless._validation import count, within_limit


@vector_kernel
def _log_rates(pair_regret: Floats, rate: float, logs: Floats) -> None:
    """ln of the sum, over the runs of points that hold i, of exp(rate * their regret towards j).

    A run is i, some points below it and some above, so the sum is a product of two running sums.
    Neither can overflow, since no run's regret passes the learner's bound.
    """
    n = len(pair_regret)
    own, running = np.empty((n, n)), np.empty(n)
    for j in range(n):
        running[j] = 1.0
    for i in range(n):
        for j in range(n):
            own[i, j] = exp(rate * pair_regret[i, j])
            logs[i, j] = running[j]
            running[j] = 1.0 + running[j] * own[i, j]
    for j in range(n):
        running[j] = 1.0
    for i in range(n - 1, -1, -1):
        for j in range(n):
            logs[i, j] = rate * pair_regret[i, j] + math.log(logs[i, j] * running[j])
            running[j] = 1.0 + running[j] * own[i, j]


def log_rules(points: int) -> float:
    """ln of the number of rules: a run of points, and a target."""
    return math.log(points * points * (points + 1) / 2)


class BallHedge(Learner):
    """Low ``ball_regret`` at every radius at once, and so low internal and external regret.

    It plays the centres of N equal cells of an ``Interval``. A rule moves the mass of a run of
    neighbouring points to one point, and there are M = N^2 (N + 1) / 2 rules. Each has the weight
    exp(eta * its regret), where eta = sqrt(4 ln M / t) for losses mapped to [0, 1], and the play is
    the distribution that the weighted rules leave as it is. A round takes N^2 steps.

    With the default N = sqrt(horizon) it has the rate that Sharma's Theorem 6 claims, for the mass
    moved. On a ``Finite`` the points are the actions, in order.

    Args:
        space: An ``Interval`` or a ``Finite``.
        horizon: The number of rounds, which sets the default ``cells``.
        cells: N, in place of the default.
        loss_range: The lowest and highest loss that can occur.

    >>> import regretless as rl
    >>> losses = rl.adversaries.hidden_threshold(400)
    >>> learner = BallHedge(losses.space, 400)
    >>> rl.replay(learner, losses).ball_regret(0.25).value < learner.bound(jumps=1, density=1).value
    True
    """

    def __init__(
        self,
        space: Interval | Finite,
        horizon: int,
        *,
        cells: int | None = None,
        loss_range: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        super().__init__(space)
        root = math.isqrt(count(horizon, "horizon") - 1) + 1
        self._range = LossRange(loss_range)
        if isinstance(space, Interval):
            cells = root if cells is None else count(cells, "cells")
            within_limit(cells, MAX_COVER, "cells", "Give fewer as cells.")
            edges = np.linspace(space.lo, space.hi, cells + 1)
            points = np.unique(Support.cells(edges).centres)[:, None]
        elif not isinstance(space, Finite):
            raise InputError(f"BallHedge needs an Interval or a Finite, not {space}")
        elif cells is not None:
            raise InputError(f"cells needs an Interval, not {space}")
        else:
            within_limit(space.n, MAX_COVER, "actions")
            points = space._points()
        n = len(points)
        self._support = Support.atoms(points)
        self._pair_regret, self._p = np.zeros((n, n)), np.full(n, 1 / n)
        self._settle()

    def strategy(self) -> Strategy:
        return Strategy(self._space, self._support, self._p.copy())

    def bound(
        self,
        *,
        jumps: int | None = None,
        density: float | None = None,
        lipschitz: float | None = None,
    ) -> Bound:
        """sqrt(t ln M) times the width of the loss range, with the centres as targets.

        Given what the losses are like, it adds the cost of targets between the centres. A
        ``Finite`` has no balls, so there it is given as a bound on internal regret.

        Args:
            jumps: The most jumps in one loss.
            density: The greatest density of a jump's place, whatever came before.
            lipschitz: The steepest slope between jumps. With ``jumps`` it is 0 unless given.
        """
        n, width = len(self._p), self._range.width
        length = self._space.hi - self._space.lo if isinstance(self._space, Interval) else 0.0
        return cover_bound(
            "ball" if length else "internal",
            width * math.sqrt(self._rounds * log_rules(n)),
            self._space,
            Smoothness.of(jumps, density, lipschitz, None),
            rounds=self._rounds,
            eps=length / (2 * n),
            log_choices=math.log(n),
            width=width,
        )

    def _settle(self) -> None:
        n = len(self._p)
        logs = np.empty((n, n))
        _log_rates(self._pair_regret, math.sqrt(4 * log_rules(n) / (self._rounds + 1)), logs)
        exponential_stationary(logs, 1.0, np.zeros(n), self._p)

    def _replay(self, losses: Batch) -> list[Block]:
        table = self._range.read(self._space, losses, self._support)
        plays = np.empty(table.shape)
        for t, loss in enumerate(table):
            plays[t] = self._p
            add_drift(self._pair_regret, self._p, loss)
            self._rounds += 1
            self._settle()
        return [Stored(self._support, plays)]
