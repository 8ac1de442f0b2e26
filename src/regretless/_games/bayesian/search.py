"""Independent strategies from self-play on ever finer grids.

Nothing proves that learning converges in a general game, so this only proposes strategies, and a
checker judges each of them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from regretless._core.spaces import Finite
from regretless._games.bayesian.grids import affordable, grids
from regretless._games.bayesian.learners import WARM_UP, SelfPlay
from regretless._games.bayesian.purify import purified
from regretless._games.clock import Clock, Patience
from regretless._games.finite.methods import FlatGame, Tracing
from regretless._games.model.bayesian import BayesianGame
from regretless._games.model.behaviour import Behaviour
from regretless._types import Floats

Judge = Callable[[Sequence[Behaviour]], float]
"""Checks one strategy for each player, keeps them if they are the best, and returns their gap."""

# Cells of types and points of actions. The first grid only shows where play is.
_SCOUT, _SCOUT_ROUNDS = (16, 33), 200
_LEVELS = (128, 65), (160, 129), (192, 257), (256, 513), (256, 769)
_CROWDING = 0.85  # The weakest cell of types never wins, and its error spreads to those above.
_PATIENCE = 60
_MARGINS = 16, 6  # how far below the request the learners' own gap is held; with listed types
_STRETCH, _PIVOTS = 40_000_000, 40  # work between looks at the clock; pivots for each action
_DUST = (0.3, 0.03, 3e-3, 3e-4, 3e-5, 1e-9)  # of a type's heaviest point


def learn(game: BayesianGame, request: float, clock: Clock, judge: Judge) -> None:
    """Go on until a gap meets the request, finer grids stop helping, or time runs out."""
    played, least, patience, shared = None, np.inf, Patience(2), game._structure.symmetric
    on_grid = all(isinstance(space, Finite) for space in game.spaces)
    listed = all(prior.finite for prior in game._priors)
    if not on_grid:
        scouts = _self_play(game, *_SCOUT, None, shared)
        played = scouts.strategies(_settle(scouts, np.inf, _SCOUT_ROUNDS, clock))
    for cells, points in _LEVELS[listed:]:  # With few types a fine grid is cheap.
        circling = False
        if clock.left or played is None:
            play = _self_play(game, cells, points, played, shared)
            # Learning the grid's game far better than it stands for the whole one is wasted.
            target = max(request, 0 if on_grid else points**-2 / 4) / _MARGINS[listed]
            mixes = None if on_grid else _pivot(game, play, clock)
            if not mixes and (clock.left or played is None):
                mixes = _settle(play, target, 2 * WARM_UP, clock)
                circling = shared and play.gap(mixes) > 3 * target
            played = play.strategies(mixes) if mixes else played
        assert played is not None
        for strategies in [played] if listed else [_purified(game, played), played]:
            least = min(least, judge(strategies))
            if least <= request or not clock.left:
                return
        if circling:  # Players who move in turn often settle where copies of one do not.
            shared = False
        elif patience.ran_out(least) or (on_grid and listed):
            return


def _self_play(
    game: BayesianGame, cells: int, points: int, played: Sequence[Behaviour] | None, shared: bool
) -> SelfPlay:
    cells, points = affordable(game, cells, points)
    cuts = [prior.cuts(cells, _CROWDING) for prior in game._priors]
    return SelfPlay(game, cuts, grids(game, points, played), shared)


def _settle(play: SelfPlay, target: float, rounds: int, clock: Clock) -> list[Floats]:
    """The best mixes from ``rounds`` on, until their gap on the grid meets the target."""
    best, least, patience = [each.mixes for each in play.learners], np.inf, Patience(_PATIENCE)
    try:
        for candidates in play.stretches(clock):
            gap, mixes = min(((play.gap(m), m) for m in candidates), key=lambda each: each[0])
            if gap < least or play.rounds <= rounds:
                best, least = mixes, gap
            done = play.rounds >= rounds and (least <= target or patience.ran_out(least))
            if done or not clock.left:
                break
    except KeyboardInterrupt:
        clock.interrupted = True
    # Rare actions slow every check and stretch the bids' range, so drop all that the gap allows.
    for dust in _DUST:
        kept = [own * (own >= dust * own.max(axis=1, keepdims=True)) for own in best]
        trimmed = [own / own.sum(axis=1, keepdims=True) for own in kept]
        if play.gap(trimmed) <= 2 * least:
            break
    return trimmed


def _pivot(game: BayesianGame, play: SelfPlay, clock: Clock) -> list[Floats] | None:
    """Two players without private types have a bimatrix game, which pivoting solves exactly."""
    if [prior.space for prior in game._priors] != [Finite(1)] * 2:
        return None
    table = FlatGame(play.bimatrix())
    tracing, size = Tracing(table), sum(table.shape)
    for _ in range(1 + _PIVOTS * size**3 // _STRETCH):
        for found in tracing.advance(_STRETCH, 0.0):
            mixes = table.marginals(
                np.bincount(found.cells, found.weights, table.cells).astype(float)
            )
            return [own[None, :n] for own, n in zip(mixes, table.shape, strict=True)]
        if not clock.left:
            break
    return None


def _purified(game: BayesianGame, played: Sequence[Behaviour]) -> list[Behaviour]:
    """Players who share a strategy go on sharing it."""
    priors = dict(zip(played, game._priors, strict=True))
    pure = {each: purified(each, prior) for each, prior in priors.items()}
    return [pure[each] for each in played]
