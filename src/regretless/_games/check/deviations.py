"""One player's best deviations in a game with a continuum, over that player's whole space."""

from __future__ import annotations

import math

import numpy as np

from regretless._core.spaces import Continuum, Finite, dimensions, grid, grid_side, neighbours
from regretless._games.model.game import Game
from regretless._games.model.joint import BLOCK, Replies, around, distinct, mass_matrix
from regretless._limits import MAX_CHECK_WORK
from regretless._types import Floats, Ints
from regretless._validation import within_limit

_GRID_POINTS = 2401
_MOST_TIES = 2048  # of the rivals' actions, the heaviest this many are tried as ties
_SHORTEST_STEP = 2.0**-32
_MOST_STEPS = 120


def continuum_replies(game: Game, rows: Floats, weights: Floats, player: int) -> Replies:
    """The best deviations from the joint actions ``rows``."""
    space, view = game.spaces[player], _View(game, rows, weights, player)
    known = space._points() if isinstance(space, Finite) else view.candidates()
    if known is not None:
        return view.replies(*view.best_among(known), error=0.0)

    assert not isinstance(space, Finite)
    side = grid_side(space, _GRID_POINTS)
    tried = np.concatenate([grid(space, side), space._project(around(view.ties()))])
    targets, totals = view.climb(space, *view.best_among(tried), step=0.5 / (side - 1))
    low, high = space._corners()
    to_grid = math.dist(low, high) / (side - 1) / 2
    return view.replies(targets, totals, game._lipschitz[player] * to_grid / game._units[player])


class _View:
    """A joint distribution as one player sees it.

    ``masses`` has a column for each joint action of the rivals. It has a row for each action that
    the player is told to play, and a last row that is their sum.
    """

    def __init__(self, game: Game, rows: Floats, weights: Floats, player: int) -> None:
        self._game, self._player, self._weights = game, player, weights
        self._played = game._split(rows)
        others = [each for i, each in enumerate(self._played) if i != player]
        self._sources, source = distinct(self._played[player])
        self._rivals, rival = distinct(np.hstack([rows[:, :0], *others]))
        example = np.empty(len(self._rivals), np.int64)
        example[rival] = np.arange(len(rows))
        self._facing = [each[example] for each in self._played]
        # The entries of ``masses``, which is mostly zeros.
        self._row = np.concatenate([source, np.full(len(example), len(self._sources))])
        self._column = np.concatenate([rival, np.arange(len(example))])
        self._mass: Floats = np.concatenate([weights, np.bincount(rival, weights)])
        self._masses = mass_matrix(self._row, self._column, self._mass)
        self._obeying = self._at_own(np.concatenate([self._sources, self._sources[:1]])[:, None])
        self._obeying[-1] = self._obeying[:-1].sum()

    def candidates(self) -> Floats | None:
        return self._game._candidates(self._player, self._rivals, self._masses)

    def ties(self) -> Floats:
        """The actions in play that this player could copy, where payoffs are apt to jump."""
        size = dimensions(self._game.spaces[self._player])
        alike = [each for each in self._played if each.shape[1] == size]
        points, place = distinct(np.concatenate(alike))
        mass = np.bincount(place, np.tile(self._weights, len(alike)))
        return points[np.argsort(-mass, kind="stable")[:_MOST_TIES]]

    def best_among(self, points: Floats) -> tuple[Floats, Floats]:
        """For each row of ``masses``, the best of ``points`` and its weighted payoff."""
        points = distinct(points)[0]
        what, advice = "payoffs to evaluate", "Check a distribution on fewer joint actions."
        within_limit(len(points) * len(self._rivals), MAX_CHECK_WORK, what, advice)
        where, best = np.zeros(len(self._obeying), np.int64), np.full(len(self._obeying), -np.inf)
        step = max(1, BLOCK // 8 // max(self._masses.shape))
        for start in range(0, len(points), step):
            totals = self._masses @ self._payoffs(points[None, start : start + step], slice(None))
            where = np.where(totals.max(axis=1) > best, start + totals.argmax(axis=1), where)
            best = np.maximum(best, totals.max(axis=1))
        return points[where], best

    def climb(
        self, space: Continuum, targets: Floats, totals: Floats, step: float
    ) -> tuple[Floats, Floats]:
        """Move each target to its best neighbour, and shorten its step when none is better."""
        steps, each = np.full(len(targets), step), np.arange(len(targets))
        for _ in range(_MOST_STEPS):
            if steps.max() < _SHORTEST_STEP:
                break
            tried = neighbours(space, targets, steps)
            found = self._at_own(tried)
            better = found.max(axis=1) > totals
            targets = np.where(better[:, None], tried[each, found.argmax(axis=1)], targets)
            totals = np.maximum(totals, found.max(axis=1))
            # On a line both ends of the bracket are known already, so it always halves.
            steps[~better | (targets.shape[1] == 1)] /= 2
        return targets, totals

    def replies(self, targets: Floats, totals: Floats, error: float) -> Replies:
        gains = totals - self._obeying[:, 0]
        targets[:-1][gains[:-1] <= 0] = self._sources[gains[:-1] <= 0]
        return Replies(self._sources, targets, gains.clip(min=0), float(error))

    def _at_own(self, points: Floats) -> Floats:
        """The weighted payoffs when each row of ``masses`` tries its own row of ``points``."""
        totals = np.empty(points.shape[:2])
        step = max(1, BLOCK // len(self._row))
        for start in range(0, points.shape[1], step):
            tried = points[self._row, start : start + step]
            for k, payoffs in enumerate(self._payoffs(tried, self._column).T, start):
                totals[:, k] = np.bincount(self._row, self._mass * payoffs)
        return totals

    def _payoffs(self, own: Floats, columns: Ints | slice) -> Floats:
        game, player = self._game, self._player
        points = [own if i == player else x[columns, None] for i, x in enumerate(self._facing)]
        return np.asarray((game._at(points)[player] - game._lows[player]) / game._units[player])
