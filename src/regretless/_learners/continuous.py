"""Experts in continuous time, played on a grid of observed increments.

Expert i gains dG_i, the player earns dA = sum_i p_i dG_i, and regret is R_i = G_i - A. Harvey,
Liaw and Portella (JMLR 2024) take dG_i = <w_i(t), dB> with |w_i| = 1, in units of ``volatility``.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Finite
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.expert_weights import ERFI, HEDGE, play_rule, weigh
from regretless._kernels.special import confluent_root
from regretless._learners.base import Bound
from regretless._learners.quantile import quantile_constant
from regretless._limits import MAX_MAGNITUDE
from regretless._regret.comparators import quantile_rank
from regretless._types import Floats
from regretless._validation import boolean, numbers, positive

GRID_CAVEAT = "on a time grid it holds only up to an error that vanishes with the step"


@dataclass(frozen=True, eq=False)
class Series:
    """What a learner did on observed increments, counted from its start.

    ``weights[k]`` was held during step k. The others have one more row, for the time before the
    first step: ``gains`` (a column per expert), ``reward``, external ``regret`` and its ``bound``.
    """

    times: Floats
    weights: Floats
    gains: Floats
    reward: Floats
    regret: Floats
    bound: Floats


def running(start: ArrayLike, steps: Floats) -> Floats:
    """``start``, and its sum with each of ``steps`` in turn."""
    return np.concatenate([np.asarray(start)[None], steps]).cumsum(axis=0)


class ContinuousLearner(ABC):
    """Hold ``strategy()`` over a time step, then ``update`` with the experts' gains in it."""

    _rule: int
    _needs_independence = False

    def __init__(self, experts: int | Finite, volatility: float) -> None:
        self.space = experts if isinstance(experts, Finite) else Finite(experts)
        self._volatility = positive(volatility, "volatility")
        self._time = self._reward = 0.0
        self._regrets = np.zeros(self.space.n)  # in units of the volatility

    @property
    def time(self) -> float:
        """The sum of the time steps so far."""
        return self._time

    @property
    def reward(self) -> float:
        """What it has earned so far."""
        return self._reward

    @property
    def regrets(self) -> Floats:
        """Each expert's summed gain, less the reward."""
        return self._regrets * self._volatility

    def strategy(self) -> Strategy:
        """The weights to hold during the next step."""
        p = np.empty(self.space.n)
        weigh(self._rule, self._regrets, self._clock(np.array([self._time]))[0], p)
        return Strategy(self.space, Support.atoms(self.space._points()), p)

    def update(self, gains: ArrayLike, dt: float) -> None:
        """Learn each expert's gain over a step of length ``dt``, which may be 0."""
        self.replay(numbers(gains, "gains", ndim=1)[None], numbers(dt, "dt", ndim=0))

    def replay(self, gains: ArrayLike, dt: ArrayLike = 1.0) -> Series:
        """``update`` with each row of ``gains``, in compiled code. ``dt`` is one or one a row."""
        moves, steps = self._checked(gains, dt)
        times, weights = running(self._time, steps), np.empty(moves.shape)
        regrets = self._regrets.copy()
        play_rule(self._rule, self._clock(times), moves / self._volatility, regrets, weights)
        totals = running(self.regrets + self._reward, moves)
        reward = running(self._reward, np.vecdot(weights, moves))
        self._regrets, self._time, self._reward = regrets, float(times[-1]), float(reward[-1])
        regret = totals.max(axis=1) - reward
        return Series(times, weights, totals, reward, regret, self._bounds(times, None))

    def bound(self, eps: float | None = None) -> Bound:
        """The continuous-time bound on external regret so far, or on the ``eps``-quantile regret.

        ``against`` gives its conditions. The learner cannot check that the gains meet them.
        """
        expert = "every expert"
        if eps is not None:
            expert = f"the expert ranked {quantile_rank(eps, self.space.n):,}"
        value = self._bounds(np.array([self._time]), eps)[0]
        kind = "independent Brownian gains of" if self._needs_independence else "Brownian gains of"
        size = f"{'' if self._needs_independence else 'at most '}{self._volatility:g}"
        against = f"{expert}, for {kind} volatility {size}; {GRID_CAVEAT}"
        return Bound("external" if eps is None else "quantile", float(value), against)

    @abstractmethod
    def _clock(self, times: Floats) -> Floats:
        """What the weight rule takes as its time."""

    @abstractmethod
    def _bounds(self, times: Floats, eps: float | None) -> Floats:
        """The bound at each time. With no bound of its own for ``eps``, it is the external one."""

    def _checked(self, gains: ArrayLike, dt: ArrayLike) -> tuple[Floats, Floats]:
        moves, steps = numbers(gains, "gains", ndim=2), numbers(dt, "dt")
        if moves.shape[1] != self.space.n:
            raise InputError(f"expected gains for {self.space.n} experts, not {moves.shape[1]}")
        if steps.shape not in ((), (len(moves),)):
            raise InputError(f"dt must be one number or {len(moves)}, but has shape {steps.shape}")
        if (steps < 0).any():
            raise InputError(f"time cannot run backwards, but a dt is {steps.min():g}")
        if np.abs(moves).max(initial=0) > MAX_MAGNITUDE * self._volatility:
            raise InputError(f"a gain is more than {MAX_MAGNITUDE:g} times the volatility")
        return moves, np.broadcast_to(steps, len(moves))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self.space.n:,} experts at time {self._time:g}>"


class ContinuousHedge(ContinuousLearner):
    """Multiplicative weights in continuous time: p_i in proportion to exp(eta G_i).

    eta is sqrt(2 ln n / horizon), for regret sqrt(2 horizon ln n); or without a horizon sqrt(ln n /
    t), for 2 sqrt(t ln n) at every t. Harvey, Liaw and Portella, JMLR 2024.

    Args:
        experts: How many experts, or a ``Finite``.
        horizon: The last time, if it is known.
        volatility: A gain's standard deviation over one unit of time. Gains count in units of it.

    >>> learner = ContinuousHedge(2, volatility=0.02)
    >>> learner.update([0.01, -0.01], dt=1.0)
    >>> learner.strategy().probabilities.round(3)
    array([0.697, 0.303])
    """

    _rule = HEDGE

    def __init__(
        self, experts: int | Finite, horizon: float | None = None, *, volatility: float = 1.0
    ) -> None:
        super().__init__(experts, volatility)
        self._horizon = None if horizon is None else positive(horizon, "horizon")

    def _clock(self, times: Floats) -> Floats:
        return times if self._horizon is None else np.full(len(times), self._horizon / 2)

    def _bounds(self, times: Floats, eps: float | None) -> Floats:
        unit = self._volatility * math.sqrt(math.log(self.space.n))
        if self._horizon is None:
            return 2 * unit * np.sqrt(times)
        # ln n / eta + eta t / 2, which holds before and after the horizon too.
        return unit * (self._horizon + times) / math.sqrt(2 * self._horizon)


class ContinuousQuantile(ContinuousLearner):
    """The quantile potential in continuous time: p_i in proportion to erfi([R_i]+ / 2 sqrt(2t)).

    Regret against the ceil(eps n)-th best expert is at most 2 lambda((1 - eps) / eps) sqrt(t), for
    every eps and t; lambda is as in ``QuantileHedge``. With ``independent`` the argument of erfi
    doubles, and external regret is at most lambda(3n - 1) sqrt(t) if the experts are independent.
    Harvey, Liaw and Portella, JMLR 2024.

    Args:
        experts: How many experts, or a ``Finite``.
        independent: Use the potential for independent experts.
        volatility: A gain's standard deviation over one unit of time. Gains count in units of it.

    >>> learner = ContinuousQuantile(3)
    >>> learner.replay([[0.5, 0.0, -0.2], [0.1, 0.3, 0.0]], dt=[0.25, 0.75]).reward.round(2)
    array([0. , 0.1, 0.2])
    >>> round(learner.bound(0.5).value, 3)
    3.447
    """

    _rule = ERFI

    def __init__(
        self, experts: int | Finite, independent: bool = False, *, volatility: float = 1.0
    ) -> None:
        super().__init__(experts, volatility)
        self._needs_independence = boolean(independent, "independent")

    def _clock(self, times: Floats) -> Floats:
        return times if self._needs_independence else 4 * times

    def _bounds(self, times: Floats, eps: float | None) -> Floats:
        if self._needs_independence:
            constant = confluent_root(3.0 * self.space.n - 1)
        else:
            constant = 2 * quantile_constant(self.space.n, eps)
        return constant * self._volatility * np.sqrt(times)
