"""Equilibria of games with a continuum, from finite games on a changing set of actions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from regretless._errors import LimitError
from regretless._games.check.deviations import continuum_replies
from regretless._games.check.record import Checked, Record, middle
from regretless._games.clock import Clock, Found, Patience
from regretless._games.continuous.dominant import dominant_row
from regretless._games.continuous.mixing import mix
from regretless._games.continuous.restricted import RestrictedActions
from regretless._games.finite.race import race
from regretless._games.model.game import Game
from regretless._games.model.joint import around
from regretless._games.model.objectives import Objective
from regretless._games.model.payoffs import check_size, crossed
from regretless._games.optimize.selection import select

_MOST_SWEEPS = 300
# The first and the largest number of joint actions. An optimum is only as good as the actions on
# offer, so an objective starts with more; its linear programs cost more, so it stops sooner.
_CELLS = 17**2, 362**2
_CELLS_TO_SELECT = 41**2, 161**2
_WIDEST_OPTIMUM = 256  # joint actions; past this the next linear program can take minutes
_SPREAD, _SPREAD_STEPS = 10_000, 5  # a result on more joint actions counts as several steps
_FIRST_GAP = 1e-3
_WIDE = 32  # joint actions of equal weight
_GUARD_PENALTY = 4.0  # in ranges of the objective


class _OutOfReachError(Exception):
    """No table that fits could meet the request."""


def settle(record: Record) -> None:
    """Find any equilibrium."""
    _take_turns(record)
    try:
        few, most = _sizes(record.game, _CELLS)
    except LimitError:  # There are too many players for a table.
        if record.unmet:
            mix(record)
        return
    # Where play spreads over the whole space, as in an all-pay auction, an even grid does a little
    # better than refinement, and ranges far better. A list of joint actions is preferred to ranges
    # unless it is clearly out of reach.
    steps: list[Callable[[], object]]
    steps = [partial(_refine, record, most, most, Patience(1)), partial(mix, record)]
    try:
        if record.unmet:
            _refine(record, few, most, Patience(10), watch=True)
    except _OutOfReachError:
        steps = [steps[1], partial(_refine, record, few, most, Patience(10)), steps[0]]
    for step in steps:
        if record.unmet:
            step()


def optimise(record: Record, aim: Objective) -> bool:
    """Find the best equilibrium among the actions tried. True if the search reached its end.

    A grid can miss every equilibrium, or hold only poor ones. So any equilibrium is found first,
    and stands unless the search does better.
    """
    few, most = _sizes(record.game, _CELLS_TO_SELECT)
    settle(record)
    record.aim = aim
    return record.clock.left > 0 and _refine(record, few, most, Patience(10))


def _sizes(game: Game, cells: tuple[int, int]) -> tuple[int, int]:
    """Each player's first and largest number of actions."""
    players = len(game.spaces)
    few, most = (round(each ** (1 / max(2, players))) for each in cells)
    check_size([max(3, most)] * players, game._size_advice)
    return max(2, few), max(3, most)


def _take_turns(record: Record) -> None:
    """Let the players best-reply in turn for as long as that settles down.

    Where it does, as in most smooth markets, it gives a pure equilibrium to full precision and
    needs no table, however many players there are.
    """
    game, one, patience = record.game, np.ones(1), Patience(4)
    dominant = dominant_row(game, record.clock)
    row = middle(game) if dominant is None else dominant
    for _ in range(_MOST_SWEEPS):
        gain = 0.0
        for player, own in enumerate(game._split(row)):
            replies = continuum_replies(game, row, one, player)
            own[:], gain = replies.targets[0], max(gain, replies.correlated)
            if not record.clock.left:
                break
        record.offer(row, one)
        if patience.ran_out(gain) or not record.clock.left:
            return


def _refine(record: Record, first: int, most: int, patience: Patience, watch: bool = False) -> bool:
    """Solve on a few actions, add those that players would rather play, and repeat.

    True if the last finite game was solved to the end, and its solution meets the request. With
    ``watch`` it raises ``_OutOfReachError`` as soon as that is plain.
    """
    restricted, choosing = (
        [RestrictedActions(s, first, most) for s in record.game.spaces],
        record.aim is not None,
    )
    clock, target = record.clock, max(min(_FIRST_GAP, record.least / 16), record.request / 2)
    while True:
        found = _solve_restricted(record, restricted, target)
        picks = zip(restricted, found.joint.profiles.T, strict=True)
        result = record.offer(np.hstack([m.points[k] for m, k in picks]), found.joint.weights)
        if result.gap <= record.request:
            return found.status == "solved"
        if watch and _floor(result, most) > record.request:
            raise _OutOfReachError
        too_wide = choosing and len(result.weights) > _WIDEST_OPTIMUM
        steps = _SPREAD_STEPS if len(result.weights) > _SPREAD else 1
        if too_wide or patience.ran_out(result.gap, steps) or not clock.left:
            return False
        # Solving the finite game much better than it approximates the whole one is wasted.
        target = max(record.request / 2, min(target, result.gap / 8))
        marks = np.concatenate([own.points[:, 0] for own in restricted])
        for own, replies, played in zip(
            restricted, result.check._replies, found.joint.profiles.T, strict=True
        ):
            mass = np.bincount(played, found.joint.weights, len(own.points)).astype(float)
            own.revise(replies, mass, marks, coarse=record.coarse, guard=choosing)


def _floor(result: Checked, most: int) -> float:
    """Roughly the least gap with ``most`` actions each, if play is spread and ties are broken.

    Beating an atom by a hair gains in proportion to its mass. To be safe the estimate is halved,
    and is at most what the all-pay auction is known to reach.
    """
    played = np.unique(result.rows)
    replies = result.check._replies[int(result.check.gaps.argmax())]
    by_a_hair = np.isin(replies.targets[:-1, 0], np.setdiff1d(around(played), played))
    if result.weights @ result.weights > 1 / _WIDE:
        return 0.0
    gained = float(replies.gains[:-1] @ by_a_hair)
    return min(gained * min(len(replies.sources), most) / 2, 1 / 4) / most


def _solve_restricted(record: Record, restricted: list[RestrictedActions], target: float) -> Found:
    game, points = record.game, crossed([own.points for own in restricted])
    table = game._scaled(game._at(points))
    # Gaps against these few actions are not the game's, so they stay out of its history.
    clock = Clock(record.clock.left)
    if record.aim is None:
        found = race(table, target, clock)
    else:
        worth = record.aim.worth(points)
        for guards in crossed([own.guards[:, None].astype(float) for own in restricted]):
            worth -= _GUARD_PENALTY * guards[..., 0]
        found = select(table, worth, clock, coarse=record.coarse, gap=record.request / 2)
    record.clock.interrupted |= clock.interrupted
    return found
