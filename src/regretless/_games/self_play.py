"""The default way to some correlated equilibrium of a finite game: a race.

No one method is fastest on every game, and a gap is cheap to check. So several take turns, with
equal and growing shares of work, and the first candidate that is good enough wins. Work is counted
and not timed, so a table gives the same answer in every run that the clock does not cut short.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from regretless._games.entrants import Arena, Candidate, Matching, Pivoting
from regretless._games.finite import Clock, Found, Joint
from regretless._types import Floats

_STYLES = ((1.0, True), (1.0, False), (0.0, False))  # rounds of foresight; taking turns
_FIRST_STRETCH, _LONGEST_STRETCH = 200_000, 40_000_000  # the longest takes some milliseconds
_PIVOTING_SHARE = 4
_LEAST_PATIENCE = 1_000_000_000  # work without the gap halving, before giving up
_PATIENT_ROUNDS = 20_000  # the same, in passes over the table
_ROUNDING = 1e-15
_DUST = 0.02  # of the gap asked for


def self_play(table: Floats, gap: float, clock: Clock, start: Joint | None = None) -> Found:
    """Find a joint distribution, on few joint actions, whose correlated gap is at most ``gap``.

    ``start`` is kept if it is good enough, and otherwise play begins from its marginals.
    """
    arena = Arena(table)
    given = None
    if start is not None:
        given = Candidate(np.ravel_multi_index(tuple(start.profiles.T), arena.shape), start.weights)
    best = given or arena.best_pure
    least = mark = arena.gap(best)
    # The checker sums in another order, and must agree that the request was met.
    goal = max(gap - _ROUNDING, gap / 2)
    patience = max(_LEAST_PATIENCE, _PATIENT_ROUNDS * table.size)
    waited = 0
    try:
        clock.note(least)
        for work, candidates in _race(arena, given, _DUST * gap):
            if least <= max(goal, _ROUNDING) or waited > patience or not clock.left:
                break
            waited += work
            for candidate in candidates:
                if (reached := arena.gap(candidate)) < least:
                    best, least = candidate, reached
                    clock.note(least)
                if least <= goal or not clock.left:
                    break
            if least < mark / 2:
                mark, waited = least, 0
        if clock.left:
            best = _trimmed(arena, best, max(least, gap / 2))
    except KeyboardInterrupt:
        clock.interrupted = True
    profiles = np.column_stack(np.unravel_index(best.cells, arena.shape))
    joint = Joint(profiles, best.weights / best.weights.sum())
    return Found(joint, "solved" if least <= gap else clock.why_stopped)


def _race(
    arena: Arena, start: Candidate | None, dust: float
) -> Iterator[tuple[int, Iterator[Candidate]]]:
    """Each turn's work, and its candidates. The work is done only when those are asked for."""
    yield 0, iter([arena.best_pure])
    yield 0, iter([])  # a pause, so that nothing is built if that was enough
    sizes = arena.sizes[:, None]
    mixes = (np.arange(sizes.max()) < sizes) / sizes
    warm = mixes if start is None else arena.marginals(start)
    entrants: list[tuple[Matching | Pivoting, int]] = [(Matching(arena, warm, *_STYLES[0]), 1)]
    if len(sizes) == 2:
        entrants.append((Pivoting(arena, warm), _PIVOTING_SHARE))
    entrants += [(Matching(arena, mixes, *style), 1) for style in _STYLES[1:]]
    work = _FIRST_STRETCH + 4 * arena.payoffs.size
    for entrant, share in itertools.cycle(entrants):
        work = min(work + work // 8, _LONGEST_STRETCH)
        yield share * work, entrant.advance(share * work, dust)


def _trimmed(arena: Arena, found: Candidate, allowed: float) -> Candidate:
    """The heaviest 1, 2, 4, ... cells, as soon as their gap is at most ``allowed``."""
    order = np.argsort(-found.weights, kind="stable")
    cells, weights = found.cells[order], found.weights[order]
    shares = weights.cumsum() / weights.sum()
    kept = int(np.searchsorted(shares, 0.9)) + 1  # with less, it would be another equilibrium
    while kept < len(cells):
        if arena.gap(fewer := Candidate(cells[:kept], weights[:kept])) <= allowed:
            return fewer
        kept *= 2
    return Candidate(cells, weights)
