"""The equilibrium that maximises a linear objective.

The full program, with a row for every pair of a player's actions, is never built. Joint actions
that no equilibrium plays are struck out. Then two methods take turns with equal work: row and
column generation with HiGHS, and, if that does not finish soon, a first-order method. Neither is
trusted. Any prices give a bound on the optimum, and the checker gives a distribution's gap.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from regretless._games.finite import Clock, Found, Joint
from regretless._games.incentives import (
    Constraints,
    Incentives,
    Step,
    gap_of,
    joint_of,
    live_cells,
)
from regretless._games.saddle import saddle
from regretless._games.self_play import self_play
from regretless._limits import MAX_PRICED_DEVIATIONS
from regretless._types import Floats, Ints

# A gap buys value, so the optimum's is held far below the usual request.
_EXACT_GAP, _ROUNDING = 1e-8, 1e-15
_OPTIMAL = 2e-7  # from the bound, as a share of the objective's range
_DUST = 1e-14
_HEAD_START, _LEAST_PATIENCE = 3e8, 2e10  # work, as a Step counts it
_FALLBACK_SECONDS = 1.0


def select(
    table: Floats,
    objective: Floats,
    clock: Clock,
    *,
    coarse: bool = False,
    gap: float = 1e-4,
    start: Joint | None = None,
) -> Found:
    """Find the correlated or coarse equilibrium with the largest expected ``objective``.

    "solved" means that the gap is at most ``gap`` and 1e-8, and that no equilibrium is better by
    1e-6 of the objective's range. Otherwise the result is the best distribution seen that meets
    ``gap``, or failing that the nearest to an equilibrium. The joint actions of ``start`` are tried
    first.
    """
    shape, spread = objective.shape, np.ptp(objective)
    if spread <= _ROUNDING * np.abs(objective).max():  # Every equilibrium is as good as any other.
        return self_play(table, gap, clock, start)
    values = (objective - objective.min()) / spread
    best = start or joint_of(shape, (np.arange(values.size) == values.argmax()).astype(np.float64))

    def rank(joint: Joint) -> tuple[float, float, float]:
        """Lower is better: the gap where it misses the request, minus the value, and the gap."""
        reached = gap_of(table, joint, coarse)
        return max(reached, gap), -float(values[tuple(joint.profiles.T)] @ joint.weights), reached

    try:
        standing = rank(best)
        cells = np.ravel_multi_index(tuple(best.profiles[np.argsort(-best.weights)].T), shape)
        bound, mark, spent, marked = 1.0, np.inf, 0.0, 0.0
        if standing[0] > gap:
            fallback = _any_equilibrium(table, gap, clock, start)
            best, standing = min((best, standing), (fallback, rank(fallback)), key=lambda x: x[1])
        clock.note(standing[2])
        for step in _race(table, values.ravel(), cells, coarse, clock):
            spent += step.work
            if step.weights is not None:
                joint = joint_of(shape, np.where(step.weights > _DUST, step.weights, 0))
                _, loss, reached = ranked = rank(joint)
                bound = min(bound, step.bound)
                exact = max(min(gap, _EXACT_GAP), _ROUNDING)
                error = max(abs(bound + loss) / _OPTIMAL, reached / exact)
                if error <= 1 or ranked < standing:
                    best, standing = joint, ranked
                    clock.note(reached)
                if error <= 1:
                    return Found(best, "solved")
                if error < mark / 2:
                    mark, marked = error, spent
            if not clock.left or spent > _LEAST_PATIENCE + 5 * marked:
                break
    except KeyboardInterrupt:
        clock.interrupted = True
    return Found(best, clock.why_stopped)


def _any_equilibrium(table: Floats, gap: float, clock: Clock, start: Joint | None) -> Joint:
    """Something to return if the search is cut short. It never steers the search."""
    brief = Clock(min(clock.left / 2, _FALLBACK_SECONDS))
    joint = self_play(table, gap, brief, start).joint
    clock.interrupted |= brief.interrupted
    return joint


def _race(table: Floats, values: Floats, start: Ints, coarse: bool, clock: Clock) -> Iterator[Step]:
    """The steps of both methods. The one that has worked less goes next."""
    from regretless._games.generation import generate  # HiGHS and SciPy are slow to import.

    players = [Incentives(table, player, coarse) for player in range(len(table))]
    live = live_cells(players, clock)
    if not clock.left or not live.any():
        return
    spent = {generate(players, live, values, start, clock): 0.0}
    constraints = Constraints(players, live)
    if constraints.size <= MAX_PRICED_DEVIATIONS:
        products = sum(1 if coarse else player.actions for player in players) / 8
        work = 1e5 + values.size * (10 * len(players) + products) + 10 * constraints.size
        spent[saddle(constraints, values, work)] = _HEAD_START
    while spent:
        method = min(spent, key=spent.__getitem__)
        if (step := next(method, None)) is None:
            del spent[method]
        else:
            spent[method] += step.work
            yield step
