"""DEPoM: a cover, a potential, and the shared step."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from regretless._core.batches import Batch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Finite, Space, dimensions
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.potential import minimise_potential
from regretless._learners.base import Bound, Learner
from regretless._learners.cover import enclosing_radius, greedy_cover
from regretless._learners.discretization import Smoothness, cover_bound
from regretless._learners.loss_range import LossRange
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._validation import count, positive, within_limit


class DEPoM(Learner):
    """The Discretized Exponential Potential Minimizer. Low internal regret on Lipschitz losses.

    On the N points of a greedy eps-cover it keeps R[i, j] += p[i] (l[i] - l[j]), and plays the
    stationary distribution of the rates exp(eta R[i, j]) from i to j. For losses mapped to [0, 1],
    Lipschitz constant L, horizon T and a d-dimensional space of radius r, the defaults are eps = 1
    / (L T) and eta = sqrt(4 d ln(3 r / eps) / T). On a ``Finite`` there is no cover, and eta =
    sqrt(4 ln N / T).

    The ``"polynomial"`` potential has rates max(R, 0)^(q - 1), where q is 2 ln N rounded and at
    least 2. It needs no learning rate.

    On a fine cover uniform play has low internal regret too, so read the swap regret as well.

    Args:
        space: A ``Finite``, ``Interval``, ``Box`` or ``Ball``.
        horizon: How many rounds the rate is tuned for.
        lipschitz: L, in the units of the losses as given.
        eps: The cover's radius, in place of the default.
        learning_rate: A fixed rate, in place of the default.
        potential: "exponential" or "polynomial".
        loss_range: The lowest and highest loss that can occur.

    >>> from regretless import Interval, replay
    >>> learner = DEPoM(Interval(0, 1), horizon=50, lipschitz=1)
    >>> replay(learner, [lambda x: abs(x - 0.3)] * 50).regret.internal <= learner.bound().value
    True

    Sharma, "No Internal Regret with Non-convex Loss Functions", AAAI 2024: Algorithm 1, Theorem 4.
    """

    def __init__(
        self,
        space: Space,
        horizon: int,
        *,
        lipschitz: float | None = None,
        eps: float | None = None,
        learning_rate: float | None = None,
        potential: Literal["exponential", "polynomial"] = "exponential",
        loss_range: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        super().__init__(space)
        horizon = count(horizon, "horizon")
        self._range = LossRange(loss_range)
        self._lipschitz = None if lipschitz is None else positive(lipschitz, "lipschitz")
        if potential not in ("exponential", "polynomial"):
            raise InputError(f"potential must be 'exponential' or 'polynomial', not {potential!r}")
        if learning_rate is not None:
            learning_rate = positive(learning_rate, "learning_rate")
            if potential == "polynomial":
                raise InputError("the polynomial potential takes no learning_rate")

        if isinstance(space, Finite):
            if lipschitz is not None or eps is not None:
                raise InputError("lipschitz and eps are for a continuum; a Finite needs no cover")
            within_limit(space.n, MAX_SWAP_ACTIONS, "actions")
            self._eps, points, log_size = 0.0, space._points(), math.log(space.n)
        else:
            if eps is not None:
                self._eps = positive(eps, "eps")
            elif self._lipschitz is not None:
                self._eps = self._range.width / (self._lipschitz * horizon)
            else:
                raise InputError("on a continuum DEPoM needs lipschitz or eps, to size its cover")
            points = greedy_cover(space, self._eps)
            log_size = dimensions(space) * math.log(max(3 * enclosing_radius(space) / self._eps, 1))

        n = len(points)
        self._support = Support.atoms(points)
        self._learning_rate = learning_rate or math.sqrt(4 * log_size / horizon)
        self._power = max(2, round(2 * math.log(n))) - 1 if potential == "polynomial" else 0
        self._pair_regret, self._p = np.zeros((n, n)), np.full(n, 1 / n)

    def strategy(self) -> Strategy:
        return Strategy(self._space, self._support, self._p.copy())

    def bound(
        self,
        *,
        jumps: int | None = None,
        density: float | None = None,
        lipschitz: float | None = None,
    ) -> Bound:
        """After t rounds, 2 ln N / eta + eta t / 2 times the width of the loss range, plus t L eps.

        On a ``Finite`` that is 2 sqrt(T ln N) at the horizon. The polynomial potential has
        sqrt((q - 1) t) (N - 1)^(1 / q) in place of the first two terms. Both hold past the horizon.

        Jumps add 3.44 t K kappa eps + ln N times that width, in expectation (Remark 3). So with eps
        near 1 / sqrt(T) the rate stays sqrt(T), up to logarithms, in any dimension.

        Args:
            jumps: K, the most points or planes at which one loss jumps.
            density: kappa, the greatest density of a jump's place, whatever came before.
            lipschitz: L, the steepest slope between jumps. By default the learner's own, or 0.
        """
        n, t, rate = len(self._p), self._rounds, self._learning_rate
        if n == 1:
            value = 0.0
        elif self._power:
            value = math.sqrt(self._power * t) * (n - 1) ** (1 / (self._power + 1))
        else:
            value = 2 * math.log(n) / rate + rate * t / 2
        return cover_bound(
            "internal",
            value * self._range.width,
            self._space,
            Smoothness.of(jumps, density, lipschitz, self._lipschitz),
            rounds=t,
            eps=self._eps,
            log_choices=math.log(n),
            width=self._range.width,
        )

    def _replay(self, losses: Batch) -> list[Block]:
        plays = np.empty((len(losses), len(self._p)))
        state = self._pair_regret, self._p, self._learning_rate, self._power
        for start, strip in losses._strips(len(self._p)):
            table = self._range.read(self._space, strip, self._support)
            minimise_potential(*state, table, plays[start : start + len(strip)])
            self._rounds += len(strip)
        return [Stored(self._support, plays)]
