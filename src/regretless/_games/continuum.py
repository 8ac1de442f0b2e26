"""Equilibria of games with a continuum, from finite games on a changing set of actions."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from regretless._games.deviations import continuum_replies
from regretless._games.finite import Clock, Found
from regretless._games.menu import Menu
from regretless._games.payoffs import check_size, crossed
from regretless._games.record import Record, middle
from regretless._games.selection import select
from regretless._games.self_play import self_play
from regretless._types import Floats

Objective = Callable[[list[Floats]], Floats]
"""What to maximise, at each player's points, scaled to [0, 1]."""

_MOST_SWEEPS = 300
_ROUNDING = 1e-15
_FIRST_CELLS = 17**2
_FIRST_CELLS_TO_SELECT = 41**2  # the optimum is only as good as the actions that are on offer
_MOST_CELLS = 1 << 17
_FIRST_GAP = 1e-3
_GUARD_PENALTY = 4.0  # in ranges of the objective


class Patience:
    """Runs out when ``steps`` steps in a row fail to cut the lowest gap by a tenth."""

    def __init__(self, steps: int) -> None:
        self._steps, self._idle, self._mark = steps, 0, math.inf

    def ran_out(self, gap: float) -> bool:
        self._idle += 1
        if gap < 0.9 * self._mark:
            self._mark, self._idle = gap, 0
        return self._idle >= self._steps or self._mark <= _ROUNDING


def take_turns(record: Record) -> None:
    """Let the players best-reply in turn for as long as that settles down.

    Where it does, as in most smooth markets, it gives a pure equilibrium to full precision and
    needs no table, however many players there are.
    """
    game, one, patience = record.game, np.ones(1), Patience(4)
    row = middle(game)
    for _ in range(_MOST_SWEEPS):
        gain = 0.0
        for player, own in enumerate(game._split(row)):
            replies = continuum_replies(game, row, one, player)
            own[:], gain = replies.targets[0], max(gain, replies.correlated)
        record.offer(row, one)
        if patience.ran_out(gain) or not record.clock.left:
            return


def refine(record: Record, objective: Objective | None) -> bool:
    """Solve on a few actions, add those that players would rather play, and repeat.

    True if the last finite game was solved to the end.
    """
    game, clock = record.game, record.clock
    first = _FIRST_CELLS_TO_SELECT if objective else _FIRST_CELLS
    sides = [round(cells ** (1 / max(2, len(game.spaces)))) for cells in (first, _MOST_CELLS)]
    most = max(3, sides[1])
    check_size([most] * len(game.spaces))
    menus = [Menu(space, max(2, sides[0]), most) for space in game.spaces]
    patience, target = Patience(8), max(_FIRST_GAP, record.request / 2)
    while True:
        found = _solve_restricted(record, menus, objective, target)
        picks = zip(menus, found.joint.profiles.T, strict=True)
        result = record.offer(np.hstack([m.points[k] for m, k in picks]), found.joint.weights)
        if record.met or patience.ran_out(result.gap) or not clock.left:
            return found.status == "solved"
        # Solving the finite game much better than it approximates the whole one is wasted.
        target = max(record.request / 2, min(target, result.gap / 4))
        marks = np.concatenate([menu.points[:, 0] for menu in menus])
        for menu, replies, played in zip(
            menus, result.check._replies, found.joint.profiles.T, strict=True
        ):
            mass = np.bincount(played, found.joint.weights, len(menu.points))
            menu.revise(replies, mass, marks, coarse=record.coarse, guard=objective is not None)


def _solve_restricted(
    record: Record, menus: list[Menu], objective: Objective | None, target: float
) -> Found:
    game, points = record.game, crossed([menu.points for menu in menus])
    table = game._scaled(game._at(points))
    # Gaps against these few actions are not the game's, so they stay out of its history.
    clock = Clock(record.clock.left)
    if objective is None:
        found = self_play(table, target, clock)
    else:
        worth = objective(points)
        for guards in crossed([menu.guards[:, None] * _GUARD_PENALTY for menu in menus]):
            worth -= guards[..., 0]
        found = select(table, worth, clock, coarse=record.coarse, gap=record.request / 2)
    record.clock.interrupted |= clock.interrupted
    return found
