"""The default way to some correlated equilibrium of a finite game: a race.

No one method is fastest on every game, and a gap is cheap to check. So several take turns, with
growing stretches of work, and the first candidate that is good enough wins. Work is counted
and not timed, so a table gives the same answer in every run that the clock does not cut short.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from regretless._games.clock import Clock, Found
from regretless._games.finite.methods import Candidate, Descent, FlatGame, Matching, Tracing
from regretless._games.model.joint import Joint
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._types import Floats
from regretless._validation import within_limit

_FIRST_STRETCH, _LONGEST_STRETCH = 200_000, 40_000_000  # the longest takes some milliseconds
_LEAST_PATIENCE = 1_000_000_000  # work without the gap halving, before giving up
_PATIENT_ROUNDS = 200_000  # the same, in passes over the table
_ROUNDING = 1e-15
_DUST = 0.02  # of the gap asked for
_NOT_PURE = "With so many, only a pure equilibrium can be found, and this game has none."


def race(table: Floats, gap: float, clock: Clock) -> Found:
    """Find a joint distribution, on few joint actions, whose correlated gap is at most ``gap``."""
    game = FlatGame(table)
    best = game.best_pure
    least = mark = game.gap(best)
    # The checker sums in another order, and must agree that the request was met.
    goal = max(gap - _ROUNDING, gap / 2)
    patience = max(_LEAST_PATIENCE, _PATIENT_ROUNDS * table.size)
    waited = 0
    try:
        clock.note(least)
        for work, candidates in _turns(game, _DUST * gap):
            if least <= max(goal, _ROUNDING) or waited > patience or not clock.left:
                break
            waited += work
            for candidate in candidates:
                if (reached := game.gap(candidate)) < least:
                    best, least = candidate, reached
                    clock.note(least)
                if least <= goal or not clock.left:
                    break
            if least < mark / 2:
                mark, waited = least, 0
        if clock.left:
            best = _trimmed(game, best, max(least, gap / 2))
    except KeyboardInterrupt:
        clock.interrupted = True
    profiles = np.column_stack(np.unravel_index(best.cells, game.shape))
    joint = Joint(profiles, best.weights / best.weights.sum())
    return Found(joint, "solved" if least <= gap else clock.why_stopped)


def _turns(game: FlatGame, dust: float) -> Iterator[tuple[int, Iterator[Candidate]]]:
    """Each turn's work, and its candidates. The work is done only when those are asked for."""
    yield 0, iter([game.best_pure])
    yield 0, iter([])  # a pause, so that nothing is built if that was enough
    within_limit(max(game.shape), MAX_SWAP_ACTIONS, "actions of one player", _NOT_PURE)
    sizes = game.sizes[:, None]
    mixes = (np.arange(sizes.max()) < sizes) / sizes
    methods: list[tuple[Matching | Descent | Tracing, int]]  # each with its share of the work
    turns = Matching(game, mixes, alternate=True)
    if len(sizes) == 2:
        methods = [(turns, 1), (Tracing(game), 4), (Descent(game), 3)]
    else:
        methods = [(turns, 2), (Matching(game, mixes, alternate=False), 1), (Descent(game), 1)]
    work = _FIRST_STRETCH + 4 * game.payoffs.size
    for method, share in itertools.cycle(methods):
        work = min(work + work // 8, _LONGEST_STRETCH)
        yield share * work, method.advance(share * work, dust)


def _trimmed(game: FlatGame, found: Candidate, allowed: float) -> Candidate:
    """The heaviest cells, in doubling numbers until their gap is at most ``allowed``."""
    order = np.argsort(-found.weights, kind="stable")
    cells, weights = found.cells[order], found.weights[order]
    shares = weights.cumsum() / weights.sum()
    kept = int(np.searchsorted(shares, 0.9)) + 1  # with less, it would be another equilibrium
    while kept < len(cells):
        if game.gap(fewer := Candidate(cells[:kept], weights[:kept])) <= allowed:
            return fewer
        kept *= 2
    return Candidate(cells, weights)
