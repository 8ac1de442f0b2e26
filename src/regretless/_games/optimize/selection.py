"""The equilibrium that maximises a linear objective.

The full program, with a row for every pair of a player's actions, is never built. Joint actions
that no equilibrium plays are struck out. Then methods take turns: row and column generation with
HiGHS, and, if that does not finish soon, an interior-point method on a small table or a first-order
method on a large one. None is trusted. Any prices give a bound on the optimum, and the checker
gives a distribution's gap.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regretless._games.clock import Clock, Found
from regretless._games.finite.race import race
from regretless._games.model.joint import Joint
from regretless._games.optimize.incentives import (
    Constraints,
    Incentives,
    Step,
    gap_of,
    joint_of,
    live_cells,
)
from regretless._games.optimize.saddle import saddle
from regretless._limits import MAX_PRICED_DEVIATIONS
from regretless._types import Bools, Floats, Ints

# A gap buys value, so the optimum's is held far below the usual request.
_EXACT_GAP, _ROUNDING = 1e-8, 1e-15
_OPTIMAL = 2e-7  # from the bound, as a share of the objective's range
_DUST = 1e-14
_BRIEF_START, _HEAD_START, _LEAST_PATIENCE = 2e7, 1e9, 2e10  # work, as a Step counts it
_INTERIOR_SHARE = 10  # It ends in some twenty steps, whatever the game.
_INTERIOR_CELLS, _INTERIOR_ENTRIES = 5_200, 5_000_000  # 0.2 GB, and a second for a step
_FALLBACK_SECONDS = 1.0
_LEAST_SHARE = 0.05  # Less is not worth spoiling an equilibrium for.


class _Trial(NamedTuple):
    weights: Floats
    gap: float
    value: float


def select(
    table: Floats, objective: Floats, clock: Clock, *, coarse: bool = False, gap: float = 1e-4
) -> Found:
    """Find the correlated or coarse equilibrium with the largest expected ``objective``.

    "solved" means that the gap is at most ``gap``, that no one constraint is violated by more than
    1e-8, and that no equilibrium is better by 1e-6 of the objective's range. Otherwise the result
    is the best distribution seen that meets ``gap``, or failing that the nearest to an equilibrium.
    """
    spread = np.ptp(objective)
    if spread <= _ROUNDING * np.abs(objective).max():  # Every equilibrium is as good as any other.
        return race(table, gap, clock)
    values = ((objective - objective.min()) / spread).ravel()

    def judged(weights: Floats) -> _Trial:
        weights = np.where(weights > _DUST, weights, 0)
        weights /= weights.sum()
        reached = gap_of(table, joint_of(objective.shape, weights), coarse)
        return _Trial(weights, reached, float(weights @ values))

    def rank(trial: _Trial) -> tuple[float, float]:
        return max(trial.gap, gap), -trial.value

    top = np.arange(len(values)) == values.argmax()
    best = nearest = judged(top.astype(np.float64))
    bound, least, mark, spent, marked = 1.0, np.inf, np.inf, 0.0, 0.0
    try:
        if best.gap > gap:
            fallback = _any_equilibrium(table, gap, clock)
            best = min(best, judged(_by_cell(objective.shape, fallback)), key=rank)
        clock.note(best.gap)
        for step in _race(table, values, np.flatnonzero(top), coarse, clock):
            spent += step.work
            if step.weights is not None:
                trial, bound = judged(step.weights), min(bound, step.bound)
                allowed = max(gap if step.feasible else min(gap, _EXACT_GAP), _ROUNDING)
                error = max(abs(bound - trial.value) / _OPTIMAL, trial.gap / allowed)
                if error <= 1 or rank(trial) < rank(best):
                    best = trial
                    clock.note(best.gap)
                if error <= 1:
                    return Found(joint_of(objective.shape, best.weights), "solved")
                if error < least:
                    nearest, least = trial, error
                if error < mark / 2:
                    mark, marked = error, spent
            if not clock.left or spent > _LEAST_PATIENCE + 5 * marked:
                break
    except KeyboardInterrupt:
        clock.interrupted = True
    if best.gap < gap < nearest.gap:
        # The gap is convex, so this much of the unfinished optimum still meets the request.
        share = 0.99 * (gap - best.gap) / (nearest.gap - best.gap)
        if share > _LEAST_SHARE:
            best = min(best, judged(share * nearest.weights + (1 - share) * best.weights), key=rank)
    return Found(joint_of(objective.shape, best.weights), clock.why_stopped)


def _by_cell(shape: tuple[int, ...], joint: Joint) -> Floats:
    """A weight for every cell."""
    cells = np.ravel_multi_index(tuple(joint.profiles.T), shape)
    return np.bincount(cells, joint.weights, int(np.prod(shape))).astype(np.float64)


def _any_equilibrium(table: Floats, gap: float, clock: Clock) -> Joint:
    """Something to return if the search is cut short. It never steers the search."""
    brief = Clock(min(clock.left / 2, _FALLBACK_SECONDS))
    joint = race(table, gap, brief).joint
    clock.interrupted |= brief.interrupted
    return joint


def _race(table: Floats, values: Floats, start: Ints, coarse: bool, clock: Clock) -> Iterator[Step]:
    """The steps of all the methods. The one that has used least of its share of work goes next."""
    from regretless._games.optimize.generation import generate  # HiGHS is slow to import.

    players = [Incentives(table, player, coarse) for player in range(len(table))]
    live = live_cells(players, clock)
    if not clock.left or not live.any():
        return
    spent, shares = {generate(players, live, values, start, clock): 0.0}, {}
    if work := _interior_work(players, live):
        method = _interior(players, live, values, work)
        spent[method], shares[method] = max(work, _BRIEF_START), _INTERIOR_SHARE
    constraints = Constraints(players, live)
    if constraints.size <= MAX_PRICED_DEVIATIONS:
        products = sum(1 if coarse else player.actions for player in players) / 8
        each = 1e5 + values.size * (10 * len(players) + products) + 10 * constraints.size
        spent[saddle(constraints, values, each)] = _HEAD_START + 4 * work
    while spent:
        method = min(spent, key=spent.__getitem__)
        if (step := next(method, None)) is None:
            del spent[method]
        else:
            spent[method] += step.work / shares.get(method, 1)
            yield step


def _interior_work(players: list[Incentives], live: Bools) -> float:
    """The cost of an interior-point step, or 0 if that method does not suit the program."""
    cells = int(live.sum())
    entries = cells * sum(player.actions for player in players)
    # A coarse program has few constraints, so its vertices use few cells.
    if players[0].coarse or cells > _INTERIOR_CELLS or entries > _INTERIOR_ENTRIES:
        return 0.0
    return 3e6 + cells**3 / 150 + 4 * cells**2 + 30 * entries


def _interior(
    players: list[Incentives], live: Bools, values: Floats, work: float
) -> Iterator[Step]:
    from regretless._games.optimize.interior import interior  # SciPy is slow to import.

    yield from interior(players, live, values, work)
