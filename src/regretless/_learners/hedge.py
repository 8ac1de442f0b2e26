"""Hedge: exponential weights, on a finite set and on the continuum."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from regretless._core.batches import Batch, Loss, PiecewiseBatch, one_row
from regretless._core.piecewise import Piecewise
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Finite, Interval, Space
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._kernels.exponential import exponential_weights, softmax
from regretless._kernels.jit import kernel
from regretless._learners.base import Bound, Learner
from regretless._learners.loss_range import LossRange
from regretless._learners.step_density import Past, StepDensity, StepStrategy
from regretless._learners.uniform import even_support
from regretless._types import Floats, Ints
from regretless._validation import count, positive

_EPOCH_GROWTH = 1.25  # a new rate costs a pass over the tree, so on an interval it changes in steps


class Hedge(Learner):
    """Plays each action in proportion to exp(-rate * its summed loss). Low external regret.

    For losses mapped to [0, 1] the rate is sqrt(8 ln n / horizon), or without a horizon
    sqrt(4 ln n / t) in round t, unless ``learning_rate`` fixes it. On a continuum n is ``cells``.

    On an ``Interval``, step losses give the exact density, through an interval tree that costs
    O(K log KT) a round for K pieces. From the first sloped or callable loss on, the pieces stay as
    they are, cut at ``cells`` equal cells too, and each is charged its mean loss. In a ``Box`` it
    plays a grid of up to ``cells`` points.

    Args:
        space: A ``Finite``, ``Interval``, ``Box`` or ``Ball``.
        horizon: How many rounds the rate is tuned for.
        loss_range: The lowest and highest loss that can occur.
        learning_rate: A fixed rate, in place of the default.
        cells: How many equal cells stand for an interval, or the most grid points in a box.

    >>> from regretless import Finite, replay
    >>> learner = Hedge(Finite(2), horizon=100)
    >>> replay(learner, [[0, 1]] * 100).regret.external <= learner.bound().value
    True
    """

    def __init__(
        self,
        space: Space,
        horizon: int | None = None,
        *,
        loss_range: tuple[float, float] = (0.0, 1.0),
        learning_rate: float | None = None,
        cells: int = 1024,
    ) -> None:
        super().__init__(space)
        self._range = LossRange(loss_range)
        self._support = even_support(space, count(cells, "cells", least=2))
        self._log_n = math.log(len(self._support))
        self._fixed_rate = None
        if horizon is not None:
            self._fixed_rate = math.sqrt(8 * self._log_n / count(horizon, "horizon"))
        if learning_rate is not None:
            self._fixed_rate = positive(learning_rate, "learning_rate")
        self._rate_sum = self._last_rate = 0.0
        self._totals = np.zeros(len(self._support))
        self._steps = StepDensity(space, self._rates(0)[0]) if isinstance(space, Interval) else None

    def _rates(self, rounds: int) -> Floats:
        """The rates of the next ``rounds`` rounds, and of the one after."""
        stepped = isinstance(self._space, Interval)
        return _rates(self._rounds + 1, rounds + 1, self._fixed_rate or 0.0, self._log_n, stepped)

    def strategy(self) -> Strategy:
        if self._steps:
            return StepStrategy(self._steps)
        p = np.empty(len(self._totals))
        softmax(_log_sizes(self._support), self._totals, self._rates(0)[0], p)
        return Strategy(self._space, self._support, p)

    def update(self, loss: Loss) -> None:
        """As ``_replay``, without the record of the play."""
        if isinstance(self._space, Finite):
            self._totals += self._range.read_table(one_row(self._space, loss))[0]
            self._count(self._rates(0))
        elif self._steps and isinstance(loss, Piecewise) and not np.count_nonzero(loss.slopes):
            losses, rates = PiecewiseBatch._of([loss]), self._rates(1)
            self._range.check_pieces(self._space, losses)
            self._steps.play(losses, self._range.width, rates)
            self._count(rates[:-1])
        else:
            super().update(loss)

    def bound(self) -> Bound:
        """ln n / (last rate) + (sum of the rates) / 8, times the width of the loss range.

        That is sqrt(T ln n / 2) at a known horizon T. Without one it is at most sqrt(t ln n), and
        on an interval 1.06 times that.
        """
        value = self._log_n / self._last_rate + self._rate_sum / 8 if self._last_rate else 0.0
        against = "every action" if isinstance(self._space, Finite) else "every point of the grid"
        if isinstance(self._space, Interval):
            against = "uniform play on any one of the equal cells"
        return Bound("external", value * self._range.width, against)

    def _replay(self, losses: Batch) -> list[Block]:
        blocks: list[Block] = []
        if self._steps and isinstance(losses, PiecewiseBatch):
            self._range.check_pieces(self._space, losses)
            flat = int(np.append(losses._sloped(), True).argmax())
            if flat:
                blocks.append(self._play_steps(self._steps, losses[:flat]))
            losses = losses[flat:]
        if len(losses):
            blocks.append(self._play_cells(losses))
        return blocks

    def _count(self, rates: Floats) -> None:
        self._rounds += len(rates)
        self._rate_sum += sum(rates.tolist())
        self._last_rate = rates.item(-1)

    def _play_steps(self, steps: StepDensity, losses: PiecewiseBatch) -> Block:
        rates, before, width = self._rates(len(losses)), steps.past(), self._range.width
        expected, log_sums = steps.play(losses, width, rates)
        rates, baseline = rates[:-1], losses._baseline(self._space)
        self._count(rates)
        lifts = self._range.scaled(baseline)
        log_sums -= rates * (lifts.cumsum() - lifts)
        start = partial(_cells_since, before, steps.past())
        expected = expected * width + baseline
        return _Recomputed(
            len(losses), steps.pieces, start, losses, self._range, rates, log_sums, expected
        )

    def _play_cells(self, losses: Batch) -> Block:
        support, before = self._support, self._totals
        if self._steps:
            support, before = self._steps.past().cells(support.lows[:, 0])
        rates, totals, log_prior = self._rates(len(losses))[:-1], before.copy(), _log_sizes(support)
        log_sums, means = np.empty(len(losses)), np.empty(len(losses))
        kept = []
        for start, strip in losses._strips(len(support)):
            rounds = slice(start, start + len(strip))
            table = self._range.read(self._space, strip, support)
            plays = np.empty(table.shape)
            log_sums[rounds] = exponential_weights(log_prior, totals, rates[rounds], table, plays)
            means[rounds] = np.vecdot(plays, table)
            if isinstance(self._space, Finite):  # no larger than the losses themselves
                kept.append(plays)
        self._support, self._totals, self._steps = support, totals, None
        self._count(rates)
        if kept:
            return Stored(support, np.concatenate(kept))
        expected = self._range.unscaled(means)
        return _Recomputed(
            len(losses),
            len(support),
            lambda: (support, before),
            losses,
            self._range,
            rates,
            log_sums,
            expected,
        )


@kernel
def _rates(first: int, count: int, fixed: float, log_n: float, stepped: bool) -> Floats:
    rates = np.empty(count)
    for k in range(count):
        t = float(first + k)
        if stepped and not fixed:
            t = _EPOCH_GROWTH ** np.ceil(math.log(t) / math.log(_EPOCH_GROWTH))
        rates[k] = fixed if fixed else math.sqrt(4 * log_n / t)
    return rates


def _log_sizes(support: Support) -> Floats:
    return np.zeros(len(support)) if support.atomic else np.log(support.widths)


def _cells_since(before: Past, after: Past) -> tuple[Support, Floats]:
    return before.cells(after.jumps[len(before.jumps) :, 0])


@dataclass(eq=False)
class _Recomputed(Block):
    """Plays on a continuum, too many to store: any source's follow from the rounds' normalisers.

    ``start`` gives the support, and each source's summed loss before the first round.
    """

    rounds: int
    size: int
    start: Callable[[], tuple[Support, Floats]]
    losses: Batch
    loss_range: LossRange
    rates: Floats
    log_sums: Floats
    means: Floats

    @cached_property
    def _start(self) -> tuple[Support, Floats]:
        return self.start()

    def support(self) -> Support:
        return self._start[0]

    def masses(self, sources: Ints) -> Floats:
        support, before = self.support()[sources], self._start[1][sources]
        table = self.loss_range.scaled(self.losses._over(support))
        totals = np.vstack([before, table[:-1]]).cumsum(axis=0)
        exponents = _log_sizes(support) - self.rates[:, None] * totals - self.log_sums[:, None]
        return np.asarray(np.exp(exponents))

    def row(self, t: int) -> Floats:
        support, totals = self._start
        for _, strip in self.losses[:t]._strips(len(support)):
            totals = totals + self.loss_range.scaled(strip._over(support)).sum(axis=0)
        return np.asarray(np.exp(_log_sizes(support) - self.rates[t] * totals - self.log_sums[t]))

    def expected(self, losses: Batch) -> Floats:
        return self.means[: len(losses)]
