"""The policy of ``mode="swap"``: a proved bound on swap regret, from outcomes alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regretless._core.spaces import Space
from regretless._decisions.records import Ask, Distribution, Limits, Request
from regretless._errors import InputError
from regretless._learners.base import Bound
from regretless._learners.loss_range import LossRange
from regretless._limits import MAX_REDUCTION_ACTIONS
from regretless._live.policies.cells import described, equal_cells
from regretless._live.policies.protocol import Observation
from regretless._live.policies.swap_bandit_step import advance
from regretless._types import Floats
from regretless._validation import frozen


@dataclass
class SwapState:
    """``advance`` describes ``totals``, ``gaps`` and ``rows``."""

    distribution: Distribution
    totals: Floats
    gaps: Floats
    rows: Floats
    tallies: Floats  # for each cell, its outcomes' count and sum
    rounds: int = 0


class SwapBandit:
    """Blum and Mansour's reduction with implicit exploration, on n actions or n equal cells.

    Losses are mapped from ``loss_range`` to [0, 1]. In round t the cell a, drawn with probability
    p[a], has the estimate e = loss / (p[a] + gamma), where gamma = sqrt(ln n / t) / 2. Row i is an
    AdaHedge learner that is charged p[i] e for a, and the next p is stationary for the rows.
    ``cells`` is the number along each axis; by default 16, 4 or 3, in one to three dimensions.

    **The promise.** After any number T of rounds, fixed beforehand but unknown to the policy,

        E[swap regret] <= n + 2 n sqrt(T) (sqrt(ln n) + sqrt(1 + ln n)),

    times the width of ``loss_range``. The maximum over swap rules is *inside* the expectation, and
    a round's losses may depend on all earlier draws. A single run can pass the bound. On a
    continuum a rule sends each cell to a uniform draw from a cell, not to a point. Each ask must be
    told before the next. docs/internals/swap-mode.md has the proof.

    Revealed losses and old logs do not enter the play: the proof covers neither. An outcome
    is credited to the cell asked, whatever action was really used.

    >>> from regretless import Finite
    >>> policy = SwapBandit(Finite(2), (0, 1))
    >>> policy.learn(Ask(0, (0.0,), 0, 0.5, policy.distribution()), Observation((0.0,), 1.0))
    >>> policy.distribution().probabilities.round(2).tolist(), round(policy.bound().value, 1)
    ([0.41, 0.59], 10.5)

    Blum and Mansour, "From External to Internal Regret", 2007.
    """

    version, snapshot_every = 1, 128

    def __init__(
        self, space: Space, loss_range: tuple[float, float], cells: int | None = None
    ) -> None:
        ends = LossRange(loss_range)
        self._low, self._high = ends.low, ends.high
        lows, highs = equal_cells(space, cells, MAX_REDUCTION_ACTIONS)
        n = len(lows)
        even = Distribution(lows, highs, frozen(np.full(n, 1 / n)))
        rows = np.full((n, n), 1 / n)
        self.state = SwapState(even, np.zeros((n, n)), np.ones(n), rows, np.zeros((2, n)))

    def distribution(
        self, limits: Limits | None = None, request: Request | None = None
    ) -> Distribution:
        return self.state.distribution

    def asked(self, ask: Ask) -> None:
        """Only outcomes count."""

    def failed(self, ask: Ask) -> None:
        """Only outcomes count."""

    def learn(self, ask: Ask, seen: Observation) -> None:
        state, scaled = self.state, self._scaled(seen.loss)
        state.rounds += 1
        shares = ask.distribution.within(ask.limits).probabilities
        self._advance(shares, ask.cell, self._estimate(ask, scaled))
        state.tallies[0, ask.cell] += 1
        state.tallies[1, ask.cell] += scaled

    def correct(self, ask: Ask, old: Observation, new: Observation) -> None:
        """Charge the difference, in today's shares and at today's gamma."""
        state, change = self.state, self._scaled(new.loss) - self._scaled(old.loss)
        shares = state.distribution.probabilities
        state.totals[:, ask.cell] += shares * self._estimate(ask, change)
        self._advance(shares, ask.cell, 0.0)
        state.tallies[1, ask.cell] += change

    def _scaled(self, loss: float) -> float:
        if not self._low <= loss <= self._high:
            LossRange((self._low, self._high)).check(loss, loss)
        return min(1.0, max(0.0, (loss - self._low) / (self._high - self._low)))

    def _estimate(self, ask: Ask, scaled: float) -> float:
        exploration = 0.5 * math.sqrt(math.log(len(self.state.gaps)) / self.state.rounds)
        return scaled / (ask.probability + exploration)

    def _advance(self, shares: Floats, cell: int, estimate: float) -> None:
        state, last = self.state, self.state.distribution
        following = advance(state.totals, state.gaps, state.rows, shares, cell, estimate)
        state.distribution = Distribution(last.lows, last.highs, frozen(following))

    def warm(
        self,
        points: Floats,
        losses: Floats,
        requests: Sequence[Request] | None = None,
        units: Floats | None = None,
    ) -> None:
        raise InputError('mode="swap" takes no warm start: its proof needs its own propensities')

    def recommend(self, request: Request | None = None) -> Floats:
        """The centre of the cell whose mean loss is least once a standard error is added."""
        counts, sums = self.state.tallies
        seen = np.maximum(counts, 1)
        cautious = np.where(counts > 0, sums / seen + 0.5 / np.sqrt(seen), np.inf)
        best = int(cautious.argmin()) if self.state.rounds else len(counts) // 2
        centre: Floats = 0.5 * (self.distribution().lows[best] + self.distribution().highs[best])
        return centre

    def bound(self) -> Bound:
        n, rounds = len(self.state.gaps), self.state.rounds
        roots = math.sqrt(math.log(n)) + math.sqrt(1 + math.log(n))
        value = n + 2 * n * math.sqrt(rounds) * roots if rounds and n > 1 else 0.0
        among = described(self.distribution().lows, self.distribution().highs)
        against = f"in expectation, the best swap rule in hindsight among {among}"
        return Bound("swap", value * (self._high - self._low), against)
