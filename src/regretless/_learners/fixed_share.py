"""Fixed share: low regret against a best action that changes now and then."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from regretless._core.batches import Batch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Finite, Interval, Space
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.sharing import ShareRounds, share_weights
from regretless._learners.base import Bound, Learner
from regretless._learners.loss_range import LossRange
from regretless._learners.uniform import even_support
from regretless._types import Floats, Ints
from regretless._validation import count, number, positive


class FixedShare(Learner):
    """Hedge that never gives up on an action. Low shifting regret.

    For losses mapped to [0, 1], a round sets v in proportion to p exp(-rate * loss), and then
    p = (1 - share) v + share / n. It is tuned to compete with every sequence of actions that has
    at most m = ``switches`` changes. With C(t) = (m + 1) ln n - m ln(share) - t ln(1 - share):

    - with a ``horizon`` T, share = min(1/2, m / (T - 1)) and rate = sqrt(8 C(T) / T);
    - without, share = m / (t + m) and rate = sqrt(4 C(t) / t) in round t. As the rate falls, v is
      raised to the ratio of the new rate to the old.

    Args:
        space: A ``Finite``, ``Interval``, ``Box`` or ``Ball``.
        horizon: How many rounds the rate is tuned for.
        switches: How many changes of action it competes with.
        share: A fixed share, in place of the default.
        learning_rate: A fixed rate, in place of the default.
        loss_range: The lowest and highest loss that can occur.
        cells: How many equal cells stand for an interval, or the most grid points in a box. A cell
            is charged its mean loss.

    >>> from regretless import Finite, replay
    >>> run = replay(FixedShare(Finite(2), switches=1), [[0, 1]] * 500 + [[1, 0]] * 500)
    >>> run.total_loss < 50, run.best_fixed.total_loss
    (True, 500.0)

    Herbster and Warmuth; on the continuum, Sharma, Balcan and Dick, 2020.
    """

    def __init__(
        self,
        space: Space,
        horizon: int | None = None,
        *,
        switches: int = 1,
        share: float | None = None,
        learning_rate: float | None = None,
        loss_range: tuple[float, float] = (0.0, 1.0),
        cells: int = 1024,
    ) -> None:
        super().__init__(space)
        self._range = LossRange(loss_range)
        self._support = even_support(space, count(cells, "cells", least=2))
        self._horizon = None if horizon is None else count(horizon, "horizon")
        self._switches = count(switches, "switches", least=0)
        self._share = None if share is None else number(share, "share")
        if self._share is not None and not 0 <= self._share < 1:
            raise InputError(f"share must be at least 0 and below 1, not {share}")
        if self._share == 0:
            self._switches = 0
        elif self._share is None and self._horizon is not None:
            self._share = min(0.5, self._switches / max(1, self._horizon - 1))
        self._rate = None if learning_rate is None else positive(learning_rate, "learning_rate")
        self._log_p = np.full(len(self._support), -math.log(len(self._support)))
        self._steady_cost = 0.0  # the part of the bound that grows in every round

    @property
    def switches(self) -> int:
        """How often the sequences that ``bound`` covers may change. It is 0 if ``share`` is."""
        return self._switches

    def _schedule(self, rounds: int) -> tuple[Floats, Floats]:
        """The rates and the shares of the next ``rounds`` rounds, and of the one after."""
        t, m = np.arange(self._rounds + 1.0, self._rounds + rounds + 2), self._switches
        shares = m / (t + m) if self._share is None else np.full(len(t), self._share)
        if self._rate is not None:
            return np.full(len(t), self._rate), shares
        factor, span = (4, t) if self._horizon is None else (8, float(self._horizon))
        cost = (m + 1) * math.log(max(2, len(self._log_p))) - span * np.log1p(-shares)
        if m:
            cost -= m * np.log(shares)
        return np.sqrt(factor * cost / span), shares

    def strategy(self) -> Strategy:
        return Strategy(self._space, self._support, np.exp(self._log_p))

    def bound(self) -> Bound:
        """(ln n + m ln(n / share)) / rate + the sum over rounds of rate/8 - ln(1 - share) / rate.

        That is times the width of the loss range, and is sqrt(T C(T) / 2) at a known horizon T.
        """
        (rate,), (share,) = self._schedule(0)
        log_n, m = math.log(len(self._log_p)), self._switches
        choices = log_n + (m * (log_n - math.log(share)) if m else 0.0)
        value = float(choices / rate + self._steady_cost) if self._rounds else 0.0
        among = "actions" if isinstance(self._space, Finite) else "points of the grid"
        if isinstance(self._space, Interval):
            among = "equal cells, each played uniformly,"
        against = f"every sequence of {among} whose switches number at most {m}"
        return Bound("shifting", value * self._range.width, against)

    def _replay(self, losses: Batch) -> list[Block]:
        rates, shares = self._schedule(len(losses))
        log_p, log_sums, means = self._log_p.copy(), np.empty(len(losses)), np.empty(len(losses))
        blocks: list[Block] = []
        for t, strip in losses._strips(len(log_p)):
            table = self._range.read(self._space, strip, self._support)
            plays = np.empty(table.shape)
            rounds = ShareRounds(rates[t:], shares[t:], log_sums[t:], known=False)
            share_weights(log_p, len(log_p), rounds, table, plays)
            means[t : t + len(strip)] = np.vecdot(plays, table)
            if isinstance(self._space, Finite):  # no larger than the losses themselves
                blocks.append(Stored(self._support, plays))
        before, self._log_p = self._log_p, log_p
        self._steady_cost += float((rates[:-1] / 8 - np.log1p(-shares[:-1]) / rates[1:]).sum())
        self._rounds += len(losses)
        means = self._range.unscaled(means)
        return blocks or [
            _Rerun(self._support, before, losses, self._range, rates, shares, log_sums, means)
        ]


@dataclass(eq=False)
class _Rerun(Block):
    """Plays on a continuum, too many to store: any source's follow from the rounds' normalisers."""

    sources: Support
    log_start: Floats
    losses: Batch
    loss_range: LossRange
    rates: Floats
    shares: Floats
    log_sums: Floats
    means: Floats

    def __post_init__(self) -> None:
        self.rounds, self.size = len(self.losses), len(self.sources)

    def support(self) -> Support:
        return self.sources

    def _run(self, log_p: Floats, sources: Support, t: int, losses: Batch) -> Floats:
        """The plays from round ``t`` on, where ``sources`` have ``log_p``, which moves on."""
        table = self.loss_range.scaled(losses._over(sources))
        plays = np.empty(table.shape)
        rounds = ShareRounds(self.rates[t:], self.shares[t:], self.log_sums[t:], known=True)
        share_weights(log_p, self.size, rounds, table, plays)
        return plays

    def masses(self, sources: Ints) -> Floats:
        return self._run(self.log_start[sources], self.sources[sources], 0, self.losses)

    def row(self, t: int) -> Floats:
        log_p = self.log_start.copy()
        for start, strip in self.losses[:t]._strips(self.size):
            self._run(log_p, self.sources, start, strip)
        return np.exp(log_p)

    def expected(self, losses: Batch) -> Floats:
        return self.means[: len(losses)]
