"""The policy of ``mode="swap"``: a proved bound on swap regret, from outcomes alone."""

from __future__ import annotations

import math

import numpy as np

from regretless._core.spaces import Space
from regretless._errors import InputError
from regretless._learners.base import Bound
from regretless._learners.loss_range import LossRange
from regretless._limits import MAX_REDUCTION_ACTIONS
from regretless._live.policies.cells import described, equal_cells
from regretless._live.policies.policy import Asked, Play, Revealed
from regretless._live.policies.swap_bandit_step import advance
from regretless._types import Floats
from regretless._validation import frozen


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
    told before the next. docs/swap-mode.md has the proof.

    Revealed losses and old logs do not enter the play: the proof covers neither.

    >>> from regretless import Finite
    >>> policy = SwapBandit(Finite(2), (0, 1))
    >>> policy.learn(Asked((0.0,), 0, 0.5, policy.play()), 1.0, None)
    >>> policy.play().probabilities.round(2).tolist(), round(policy.bound().value, 1)
    ([0.41, 0.59], 10.5)

    Blum and Mansour, "From External to Internal Regret", 2007.
    """

    def __init__(
        self, space: Space, loss_range: tuple[float, float], cells: int | None = None
    ) -> None:
        ends = LossRange(loss_range)
        self._low, self._high = ends.low, ends.high
        lows, highs = equal_cells(space, cells, MAX_REDUCTION_ACTIONS)
        n = len(lows)
        self._play = Play(lows, highs, frozen(np.full(n, 1 / n)))
        self._totals = np.zeros((n, n))
        self._gaps = np.ones(n)
        self._rows = np.full((n, n), 1 / n)
        self._tallies = np.zeros((2, n))  # for each cell, its outcomes' count and sum
        self._rounds = 0

    def play(self) -> Play:
        return self._play

    def learn(self, asked: Asked, loss: float, revealed: Revealed | None) -> None:
        if not self._low <= loss <= self._high:
            LossRange((self._low, self._high)).check(loss, loss)
        scaled = min(1.0, max(0.0, (loss - self._low) / (self._high - self._low)))
        play, shares = self._play, asked.play.probabilities
        self._rounds += 1
        exploration = 0.5 * math.sqrt(math.log(len(shares)) / self._rounds)
        estimate = scaled / (asked.probability + exploration)
        following = advance(self._totals, self._gaps, self._rows, shares, asked.cell, estimate)
        self._play = Play(play.lows, play.highs, frozen(following))
        self._tallies[0, asked.cell] += 1
        self._tallies[1, asked.cell] += scaled

    def warm(self, points: Floats, losses: Floats) -> None:
        raise InputError('mode="swap" takes no warm start: its proof needs its own propensities')

    def recommend(self) -> Floats:
        """The centre of the cell whose mean loss is least once a standard error is added."""
        counts, sums = self._tallies
        seen = np.maximum(counts, 1)
        cautious = np.where(counts > 0, sums / seen + 0.5 / np.sqrt(seen), np.inf)
        best = int(cautious.argmin()) if self._rounds else len(counts) // 2
        centre: Floats = 0.5 * (self._play.lows[best] + self._play.highs[best])
        return centre

    def bound(self) -> Bound:
        n, rounds = len(self._gaps), self._rounds
        roots = math.sqrt(math.log(n)) + math.sqrt(1 + math.log(n))
        value = n + 2 * n * math.sqrt(rounds) * roots if rounds and n > 1 else 0.0
        among = described(self._play.lows, self._play.highs)
        against = f"in expectation, the best swap rule in hindsight among {among}"
        return Bound("swap", value * (self._high - self._low), against)
