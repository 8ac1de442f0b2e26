"""Internal Exp3 as a tuner's policy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from regretless._core.spaces import Space
from regretless._decisions.records import Ask, Distribution, Limits, Request
from regretless._errors import InputError
from regretless._learners.bandit_schedule import BanditSchedule
from regretless._learners.bandit_state import BanditState
from regretless._learners.base import Bound
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._live.policies.cells import described, equal_cells
from regretless._live.policies.protocol import Observation
from regretless._types import Floats

_BLOCK = 256  # rounds whose rates are worked out at once


@dataclass
class Exp3State:
    estimates: BanditState
    rounds: int = 0


class Exp3Policy:
    """``InternalExp3`` with its default rates, on actions or equal cells.

    It credits each outcome to the cell asked, as its proof assumes, and ignores what is revealed.
    """

    version, snapshot_every = 1, 128

    def __init__(self, space: Space, loss_range: tuple[float, float], cells: int | None) -> None:
        lows, highs = equal_cells(space, cells, MAX_SWAP_ACTIONS)
        self._least, self._width = loss_range[0], loss_range[1] - loss_range[0]
        self._schedule = BanditSchedule(len(lows), MAX_SWAP_ACTIONS, None, None)
        self.state = Exp3State(BanditState.start(self._schedule.steps(1, 1)))
        self._block = 0, self._schedule.steps(2, _BLOCK)
        self._last = Distribution(lows, highs, self.state.estimates.p)

    def distribution(
        self, limits: Limits | None = None, request: Request | None = None
    ) -> Distribution:
        if self._last.probabilities is not self.state.estimates.p:
            self._last = Distribution(self._last.lows, self._last.highs, self.state.estimates.p)
        return self._last

    def asked(self, ask: Ask) -> None:
        """Only outcomes count."""

    def failed(self, ask: Ask) -> None:
        """Only outcomes count."""

    def learn(self, ask: Ask, seen: Observation) -> None:
        block, row = divmod(self.state.rounds, _BLOCK)
        if block != self._block[0]:
            self._block = block, self._schedule.steps(block * _BLOCK + 2, _BLOCK)
        following = self._block[1].part(row, row + 1)
        scaled = (seen.loss - self._least) / self._width
        shares = ask.distribution.within(ask.limits).probabilities
        self.state.estimates.learn(shares, ask.cell, scaled, following)
        self.state.rounds += 1

    def correct(self, ask: Ask, old: Observation, new: Observation) -> None:
        """Credit the difference. The other cells' shares of that round are taken to be today's."""
        estimates = self.state.estimates
        shares = estimates.p.copy()
        shares[ask.cell] = ask.probability
        estimates.correct(shares, ask.cell, (new.loss - old.loss) / self._width)

    def warm(
        self,
        points: Floats,
        losses: Floats,
        requests: Sequence[Request] | None = None,
        units: Floats | None = None,
    ) -> None:
        raise InputError("internal-exp3 has no warm start: it needs each outcome's propensity")

    def recommend(self, request: Request | None = None) -> Floats:
        best = self.state.estimates.best()
        centre: Floats = (self._last.lows[best] + self._last.highs[best]) / 2
        return centre

    def bound(self) -> Bound:
        value = self.state.estimates.bound() * self._width if self.state.rounds else 0.0
        among = described(self._last.lows, self._last.highs)
        return Bound("internal", value, f"in expectation, each one swap between two of {among}")
