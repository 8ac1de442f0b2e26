"""The grids on which learners play, each finer than the last and closest where the last played."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from regretless._core.spaces import Finite, Interval
from regretless._games.model.bayesian import BayesianGame
from regretless._games.model.behaviour import Behaviour
from regretless._limits import MAX_BAYESIAN_PAYOFFS
from regretless._types import Floats
from regretless._validation import within_limit

_PAYOFFS = 12_000_000  # in all the learners' tables
_FEWEST = 4
_HAIR = 1e-9  # of an interval
_GRADED, _GRADES = 64, 0.5 ** np.arange(1, 6)
_EVEN = 0.25  # the share of the points that ignore where play was


def affordable(game: BayesianGame, cells: int, points: int) -> tuple[int, int]:
    """At most this many cells of types and points on an interval, so that the tables fit."""
    if game._against:
        return cells, points
    while _payoffs(game, cells, points) > _PAYOFFS and max(cells, points) > _FEWEST:
        most = max(cells, points) * 15 // 16
        cells, points = min(cells, most), min(points, most)
    advice = (
        "Use fewer players, types or actions. A game is far smaller if no payoff depends on a "
        "rival's type, and smaller again if only the highest or the lowest rival action matters."
    )
    within_limit(_payoffs(game, cells, points), MAX_BAYESIAN_PAYOFFS, "payoffs", advice)
    return cells, points


def _payoffs(game: BayesianGame, cells: int, points: int) -> int:
    private, symmetric, lead, _ = game._structure
    types = [getattr(prior.space, "n", cells) for prior in game._priors]
    actions = [
        getattr(space, "n", points + 3 + 2 * len(_GRADES) * (points >= _GRADED))
        for space in game.spaces
    ]
    if lead:
        tied = actions[0] if isinstance(game.spaces[0], Finite) else 2
        joint = actions[0] * (actions[0] + tied * (len(actions) - 2))
    else:
        joint = math.prod(actions)
    tables = [joint * (own if private else math.prod(types)) for own in types]
    return tables[0] if symmetric else sum(tables)


def grids(game: BayesianGame, points: int, played: Sequence[Behaviour] | None) -> list[Floats]:
    """Each player's actions. Those on intervals share theirs, since payoffs jump at ties."""
    intervals = {i: space for i, space in enumerate(game.spaces) if isinstance(space, Interval)}
    if not intervals:
        return [np.arange(float(getattr(space, "n", 0))) for space in game.spaces]
    ends = np.array([(space.lo, space.hi) for space in intervals.values()])
    # Each curve rises from 0 to 1 as the points should lie.
    curves = [(_EVEN, each, np.array([0.0, 1.0])) for each in ends]
    if played:
        curves += [(1 - _EVEN, *_blurred(played[i], game, i)) for i in intervals]
    knots = np.unique(np.concatenate([each for _, each, _ in curves]))
    blend = sum(share * np.interp(knots, at, rising) for share, at, rising in curves)
    shared = np.interp(np.linspace(0, np.max(blend), points), blend, knots)
    if points >= _GRADED:
        # The grid's game can leave an atom as heavy as its first step at an end, where the whole
        # game has none. So the steps shrink there.
        steps = np.outer(shared[[1, -2]] - shared[[0, -1]], _GRADES)
        shared = np.append(shared, shared[[0, -1], None] + steps)
    # An end may hold an atom, so the actions that just beat it must be there too.
    hair = np.maximum(_HAIR * np.diff(ends), 16 * np.spacing(np.abs(ends).max()))
    marks = np.concatenate([ends - hair, ends, ends + hair]).ravel()
    apart = np.abs(shared[:, None] - marks).min(axis=1) > 2 * hair.max()
    shared = np.unique(np.concatenate([shared[apart], marks]))
    return [
        shared[(space.lo <= shared) & (shared <= space.hi)]
        if isinstance(space, Interval)
        else space._points()[:, 0]
        for space in game.spaces
    ]


def _blurred(strategy: Behaviour, game: BayesianGame, player: int) -> tuple[Floats, Floats]:
    """Edges, and the share of the points up to each: by the root of the density, blurred."""
    ranges, widths = strategy.joint(game._priors[player])[0, 1::2], np.diff(strategy.edges)
    wide = widths > 4 * _HAIR * widths.sum()
    density = np.sqrt(ranges[wide] / widths[wide] + 1e-12 / widths.sum())
    points = np.zeros(len(widths))
    points[wide] = np.convolve(np.pad(density, 2, mode="symmetric"), [1, 4, 6, 4, 1], "valid")
    return strategy.edges, np.append(0, (points * widths).cumsum()) / (points @ widths)
