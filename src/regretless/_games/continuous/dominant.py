"""Weakly dominant actions on intervals, such as truthful bids in a second-price auction.

Such an action is a best reply to every belief. So it is found as the best reply to rivals who are
spread over the interval, and then ever more closely around that reply. This only proposes where
play starts; the checker judges the result.
"""

from __future__ import annotations

import math

import numpy as np

from regretless._core.spaces import Interval, dimensions
from regretless._games.check.deviations import continuum_replies
from regretless._games.clock import Clock
from regretless._games.model.game import Game
from regretless._types import Floats

_CELLS = 32
_WINDOW, _DRIFT = 2.0, 1.5  # in cells: the next belief's radius, and how far the reply may move
_ZOOMS, _DIGITS = 14, 11


def dominant_row(game: Game, clock: Clock) -> Floats | None:
    """One row of actions if every player seems to have a dominant one."""
    actions = []
    for player, space in enumerate(game.spaces):
        action = _dominant(game, player, space, clock) if isinstance(space, Interval) else None
        if action is None:
            return None
        actions.append(action)
    return np.array([actions])


def _dominant(game: Game, player: int, space: Interval, clock: Clock) -> float | None:
    action, radius = (space.lo + space.hi) / 2, (space.hi - space.lo) / 2
    weights, allowed = np.full(_CELLS + 1, 1 / (_CELLS + 1)), math.inf
    for _ in range(_ZOOMS):
        belief = action + radius * np.linspace(-1, 1, _CELLS + 1)[:, None]
        rows = np.hstack([s._project(belief.repeat(dimensions(s), axis=1)) for s in game.spaces])
        game._split(rows)[player][:] = action
        reply = float(continuum_replies(game, rows, weights, player).targets[0, 0])
        if abs(reply - action) > allowed or not clock.left:
            return None
        cell = 2 * radius / _CELLS
        action, radius, allowed = reply, _WINDOW * cell, _DRIFT * cell
    rounded = round(action, _DIGITS - math.floor(math.log10(space.hi - space.lo)))
    return min(max(rounded, space.lo), space.hi)
