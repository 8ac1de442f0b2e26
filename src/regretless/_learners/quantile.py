"""Anytime learners from the confluent hypergeometric potential, in discrete time.

M0(x) = 1F1(-1/2, 1/2, x), and lambda(a) is the positive root of M0(lambda^2 / 2) = -a.
"""

from __future__ import annotations

import math

import numpy as np

from regretless._core.batches import Batch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Finite, Interval, Space
from regretless._core.strategy import Strategy
from regretless._kernels.expert_weights import GAMMA, QUANTILE, TWO_EXPERTS, play_rule, weigh
from regretless._kernels.special import confluent_root
from regretless._learners.base import Bound, Learner
from regretless._learners.loss_range import LossRange
from regretless._learners.uniform import even_support
from regretless._regret.comparators import quantile_rank
from regretless._validation import count

_EXPERTS: dict[type, str] = {Finite: "action", Interval: "equal cell"}


def quantile_constant(experts: int, eps: float | None) -> float:
    """lambda((1 - eps) / eps). No eps, like any up to 1 / n, means the best expert."""
    if eps is None or quantile_rank(eps, experts) == 1:
        return confluent_root(experts - 1.0)
    return confluent_root(1 / float(eps) - 1)


class _PotentialLearner(Learner):
    """Keeps the regret against each expert, and plays a weight rule on it."""

    def __init__(self, space: Space, rule: int, ends: tuple[float, float], cells: int) -> None:
        super().__init__(space)
        self._rule = rule
        self._range = LossRange(ends)
        self._support = even_support(space, cells)
        self._regrets = np.zeros(len(self._support))

    def strategy(self) -> Strategy:
        p = np.empty(len(self._regrets))
        weigh(self._rule, self._regrets, self._rounds + 1.0, p)
        return Strategy(self._space, self._support, p)

    def _replay(self, losses: Batch) -> list[Block]:
        regrets, plays = self._regrets.copy(), np.empty((len(losses), len(self._regrets)))
        times = np.arange(self._rounds + 1, self._rounds + 1 + len(losses), dtype=np.float64)
        for start, strip in losses._strips(len(regrets)):
            rounds = slice(start, start + len(strip))
            gains = np.negative(self._range.read(self._space, strip, self._support), order="C")
            play_rule(self._rule, times[rounds], gains, regrets, plays[rounds])
        self._regrets = regrets
        self._rounds += len(losses)
        return [Stored(self._support, plays)]


class QuantileHedge(_PotentialLearner):
    """Low regret against the best eps share of the actions, for every eps and round at once.

    With losses mapped to [0, 1] and regret R against an action, round t plays it in proportion to
    phi(t, R - 1) - phi(t, R + 1), where phi(t, x) = sqrt(t) M0([x]+^2 / 2t) and M0(x) is 1F1(-1/2,
    1/2, x). There is no rate. Harvey, Liaw and Portella, JMLR 2024.

    Args:
        space: A ``Finite``, ``Interval``, ``Box`` or ``Ball``.
        loss_range: The lowest and highest loss that can occur.
        cells: How many equal cells stand for an interval, or the most grid points in a box.

    >>> from regretless import Finite, replay
    >>> learner = QuantileHedge(Finite(10))
    >>> run = replay(learner, [[0] + [1] * 9] * 100)
    >>> run.regret.external <= learner.bound().value, round(learner.bound(0.5).value, 2)
    (True, 17.24)
    """

    def __init__(
        self, space: Space, *, loss_range: tuple[float, float] = (0.0, 1.0), cells: int = 256
    ) -> None:
        super().__init__(space, QUANTILE, loss_range, count(cells, "cells", least=2))

    def bound(self, eps: float | None = None) -> Bound:
        """lambda((1 - eps) / eps) sqrt(t) times the width of the loss range.

        That holds against the ceil(eps n)-th best of n actions; without ``eps``, against the best.
        lambda(a) is the positive root of M0(lambda^2 / 2) = -a.
        """
        constant = quantile_constant(len(self._regrets), eps)
        value = constant * math.sqrt(self._rounds) * self._range.width
        expert = _EXPERTS.get(type(self._space), "point of the grid")
        if eps is None:
            return Bound("external", value, f"every {expert}")
        return Bound("quantile", value, f"the {expert} at quantile {eps:g} from the best")


class TwoExperts(_PotentialLearner):
    """The least anytime regret that two actions allow: gamma sqrt(t) / 2, gamma = 1.30693.

    With losses mapped to [0, 1] and a gap g between the summed losses, round t gives the trailing
    action (F(t, g + 1) - F(t, g - 1)) / 2. F(t, g) is g / 2 + kappa sqrt(t) M0(g^2 / 2t) up to
    g = gamma sqrt(t), and constant beyond; kappa = 1 / (sqrt(2 pi) erfi(gamma / sqrt 2)).

    F is concave, so over a step of the gap in [-1, 1] it lies above the chord whose slope is
    played. Fractional losses therefore cost no more than whole ones.

    Args:
        loss_range: The lowest and highest loss that can occur.

    >>> from regretless import replay
    >>> learner = TwoExperts()
    >>> replay(learner, [[0.3, 0.9], [1, 0.2]] * 50).regret.external <= learner.bound().value
    True
    """

    def __init__(self, *, loss_range: tuple[float, float] = (0.0, 1.0)) -> None:
        super().__init__(Finite(2), TWO_EXPERTS, loss_range, cells=2)

    def bound(self) -> Bound:
        """gamma sqrt(t) / 2, times the width of the loss range."""
        value = GAMMA * math.sqrt(self._rounds) / 2 * self._range.width
        return Bound("external", value, "both actions")
