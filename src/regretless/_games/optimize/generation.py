"""Row and column generation: the fast way to an optimum on few joint actions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np

from regretless._games.clock import Clock
from regretless._games.optimize.incentives import Incentives, Step
from regretless._games.optimize.program import DUAL, PRIMAL, Program, Vertex
from regretless._types import Bools, Floats, Ints

_FIRST_CELLS = _MOST_CELLS = 1_000  # at the start, and added in one round
_TARGETS, _ROWS = 8, 20  # the least on offer in one round, to a source and to a player
# An optimum often has ever more cells of ever less weight, so each further digit is dear.
_VIOLATED, _LEAST_VIOLATED = 1e-8, 1e-12
_PROFITABLE, _NO_EXCESS = 5e-8, 1e-12
_FIRST_PENALTY, _LAST_PENALTY = 1e2, 1e10
_IDLE_ROUNDS = 20
_WIDE_SUPPORT = 50


def generate(
    players: list[Incentives], live: Bools, values: Floats, start: Ints, clock: Clock
) -> Iterator[Step]:
    """Solve a small program, add the rows that it violates and the cells that would improve it.

    With nothing to add, the tolerance tightens. The steps end at the tightest, or if HiGHS fails.
    """
    offered = np.where(live, values, -np.inf)
    program = Program(players, values, _FIRST_PENALTY)
    first = np.union1d(_largest(offered, _FIRST_CELLS), start[:_FIRST_CELLS])
    program.add_cells(first[live[first]])
    idle_cells, idle_rows = np.zeros(len(program.cells)), np.zeros(0)
    tolerance = _VIOLATED
    for done in count():
        if (vertex := (yield from program.solve(PRIMAL, clock))) is None:
            return
        weights = np.zeros(len(values))
        weights[program.cells] = vertex.weights
        scores = _scores(program, vertex, offered)
        bound = scores.max()
        scores[program.cells] = -np.inf
        level = float(weights @ values) - program.penalty * vertex.excess
        cells = _profitable(players, scores, level + _PROFITABLE)
        rows = _violated(program, weights, vertex.excess + tolerance)
        # Pivots slow down sharply as the weight spreads, so a wide support gives up its turns.
        crowding = 1 + (_WIDE_SUPPORT * float(weights @ weights)) ** -2
        feasible = not len(rows) and vertex.excess <= _NO_EXCESS
        yield Step(crowding * (2e6 + 40 * len(players) * len(values)), weights, bound, feasible)

        if not len(cells) and not len(rows):
            if feasible and tolerance > _LEAST_VIOLATED:
                tolerance /= 10
            elif not feasible and program.penalty < _LAST_PENALTY:
                program.penalise(10 * program.penalty)
            else:
                return
            continue

        # A small program keeps everything. The stay grows, so nothing leaves and returns for ever.
        stay = _IDLE_ROUNDS + done // 20 if len(program.cells) > _MOST_CELLS else np.inf
        idle_cells = (idle_cells + 1) * vertex.idle_cells
        idle_rows = (idle_rows + 1) * vertex.idle_rows
        program.drop(idle_cells > stay, idle_rows > stay)
        idle_cells = np.pad(idle_cells[idle_cells <= stay], (0, len(cells)))
        idle_rows = np.pad(idle_rows[idle_rows <= stay], (0, len(rows)))
        # New rows leave the basis dual feasible, and new cells leave it primal feasible.
        if len(rows):
            program.add_rows(rows)
            yield from program.solve(DUAL, clock)
        program.add_cells(cells)


def _largest(numbers: Floats, most: int) -> Ints:
    """The places of the largest numbers along the last axis, in no order."""
    most = min(most, numbers.shape[-1])
    return np.argpartition(numbers, -most)[..., -most:]


def _scores(program: Program, vertex: Vertex, offered: Floats) -> Floats:
    """Each cell's value less its priced gains. No equilibrium's value is above the largest."""
    scores = offered.copy()
    for index, player in enumerate(program.players):
        priced = (program.rows[:, 0] == index) & (vertex.prices > 0)
        if priced.any():
            sources, source = np.unique(program.rows[priced, 1], return_inverse=True)
            prices = np.zeros((len(sources), player.actions))
            prices[source, program.rows[priced, 2]] = vertex.prices[priced]
            player.charge(scores, sources, prices)
    return scores


def _profitable(players: list[Incentives], scores: Floats, level: float) -> Ints:
    """For each action of each player, its best cell, if that scores above the level."""
    best = [p.cells[np.arange(p.actions), scores[p.cells].argmax(axis=1)] for p in players]
    cells: Ints = np.unique(np.concatenate(best))
    cells = cells[_largest(scores[cells], _MOST_CELLS)]
    return cells[scores[cells] > level]


def _violated(program: Program, weights: Floats, level: float) -> Ints:
    """For each source in use, the few new rows that gain most, if that is above the level."""
    rows = []
    for index, player in enumerate(program.players):
        sources = np.unique(player.sources(program.cells[weights[program.cells] > 0]))
        gains = player.gains(weights, sources)
        held = program.rows[(program.rows[:, 0] == index) & np.isin(program.rows[:, 1], sources)]
        gains[np.searchsorted(sources, held[:, 1]), held[:, 2]] = 0
        targets = _largest(gains, max(_TARGETS, _ROWS // len(sources)))
        source, rank = np.nonzero(np.take_along_axis(gains, targets, axis=1) > level)
        rows.append([np.full(len(source), index), sources[source], targets[source, rank]])
    return np.concatenate(rows, axis=1).T
