"""Internal Exp3 as a tuner's policy."""

from __future__ import annotations

from regretless._core.spaces import Space
from regretless._errors import InputError
from regretless._learners.bandit_schedule import BanditSchedule
from regretless._learners.bandit_state import BanditState
from regretless._learners.base import Bound
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._live.policies.cells import described, equal_cells
from regretless._live.policies.policy import Asked, Play, Revealed
from regretless._types import Floats


class Exp3Policy:
    """``InternalExp3`` with its default rates, on actions or equal cells.

    It learns from the point asked alone, as its proof assumes, and so ignores what is revealed.
    """

    def __init__(self, space: Space, loss_range: tuple[float, float], cells: int | None) -> None:
        lows, highs = equal_cells(space, cells, MAX_SWAP_ACTIONS)
        self._least, self._width = loss_range[0], loss_range[1] - loss_range[0]
        self._schedule = BanditSchedule(len(lows), MAX_SWAP_ACTIONS, None, None)
        self._state = BanditState.start(self._schedule.steps(1, 1))
        self._play = Play(lows, highs, self._state.p)
        self._rounds = 0

    def play(self) -> Play:
        return self._play

    def learn(self, asked: Asked, loss: float, revealed: Revealed | None) -> None:
        following = self._schedule.steps(self._rounds + 2, 1)
        scaled = (loss - self._least) / self._width
        self._state.learn(asked.play.probabilities, asked.cell, scaled, following)
        self._play = Play(self._play.lows, self._play.highs, self._state.p)
        self._rounds += 1

    def warm(self, points: Floats, losses: Floats) -> None:
        raise InputError("internal-exp3 has no warm start: it needs each outcome's propensity")

    def recommend(self) -> Floats:
        best = self._state.best()
        centre: Floats = (self._play.lows[best] + self._play.highs[best]) / 2
        return centre

    def bound(self) -> Bound:
        value = self._state.bound() * self._width if self._rounds else 0.0
        among = described(self._play.lows, self._play.highs)
        return Bound("internal", value, f"in expectation, each one swap between two of {among}")
