"""Internal Exp3 as a tuner's policy."""

from __future__ import annotations

import numpy as np

from regretless._errors import InputError
from regretless._learners.bandit_schedule import BanditSchedule
from regretless._learners.bandit_state import BanditState
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._live.policy import Asked, Play, Revealed
from regretless._types import Floats
from regretless._validation import within_limit

_SIDES = 16, 4, 3  # by default, in one, two and three dimensions


class Exp3Policy:
    """``InternalExp3`` with its default rates, on the given cells or atoms.

    It learns from the point asked alone, as its proof assumes, and so ignores what is revealed.
    """

    def __init__(self, lows: Floats, highs: Floats, least: float, most: float) -> None:
        self._least, self._width = least, most - least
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


def equal_cells(dimensions: int, side: int | None) -> tuple[Floats, Floats]:
    """The corners of equal cells of the unit cube, ``side`` along each axis."""
    side = side or _SIDES[dimensions - 1]
    within_limit(side**dimensions, MAX_SWAP_ACTIONS, "cells")
    corners = np.indices((side,) * dimensions).reshape(dimensions, -1).T.copy()
    return corners / side, (corners + 1) / side
