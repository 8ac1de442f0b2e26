"""The constraints of an equilibrium, as products with the payoffs and never as a whole matrix.

A constraint says that a player gains nothing by playing a *target* whenever told a *source*. In a
correlated equilibrium each action is a source. In a coarse one a player has a single source,
number 0, which stands for all actions. A *cell* is the flat index of a joint action.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from regretless._games.check.gaps import table_gaps
from regretless._games.clock import Clock
from regretless._games.model.joint import Joint
from regretless._games.optimize.dominance import strike_dominated
from regretless._types import Bools, Floats, Ints

_STRETCH = 20_000_000  # numbers that one step touches, between looks at the clock


class Step(NamedTuple):
    """What a method for the linear program has after a stretch of work.

    ``work`` is estimated from counts, in about nanoseconds, so that runs repeat. ``weights`` has an
    entry for each cell. No equilibrium's value is above ``bound``. ``feasible`` says that no
    constraint's gain is above a tenth of HiGHS's default tolerance.
    """

    work: float
    weights: Floats | None = None
    bound: float = np.inf
    feasible: bool = False


class Incentives:
    """One player's constraints. Arrays are (own actions, the others' choices)."""

    def __init__(self, table: Floats, player: int, coarse: bool) -> None:
        shape = table.shape[1:]
        self.coarse = coarse
        self.actions = shape[player]
        self._stride = int(np.prod(shape[player + 1 :]))
        self._flat = table[player].ravel()
        cells = np.moveaxis(np.arange(self._flat.size).reshape(shape), player, 0)
        self.cells: Ints = np.ascontiguousarray(cells).reshape(self.actions, -1)
        self.payoffs: Floats = self._flat[self.cells]

    def told(self, cells: Ints) -> Ints:
        """The player's action in each cell."""
        return np.asarray(cells // self._stride % self.actions)

    def sources(self, cells: Ints) -> Ints:
        return np.zeros_like(cells) if self.coarse else self.told(cells)

    def entries(self, cells: Ints, targets: Ints) -> Floats:
        """What the player gains in each cell by playing its target."""
        moved = cells + (targets - self.told(cells)) * self._stride
        return np.asarray(self._flat[moved] - self._flat[cells])

    def gains(self, weights: Floats, sources: Ints) -> Floats:
        """The expected gain of each of these sources and every target, given each cell's weight."""
        earned = self._by_source(weights, sources) @ self.payoffs.T
        if self.coarse:
            earned -= weights @ self._flat
        else:
            earned -= earned[np.arange(len(sources)), sources, None]
        return earned

    def squares(self, weights: Floats, sources: Ints) -> Floats:
        """As ``gains``, for the square of the gain. Rounding may leave it just below zero."""
        plain, once, twice = (self._by_source(weights * self._flat**k, sources) for k in range(3))
        cross: Floats = plain @ (self.payoffs**2).T - 2 * once @ self.payoffs.T
        cross += twice.sum(axis=1, keepdims=True)
        return cross

    def charge(self, scores: Floats, sources: Ints, prices: Floats) -> None:
        """Take from each cell's score its gains, at prices of shape (sources, every target)."""
        told = slice(None) if self.coarse else sources
        kept = prices.sum(axis=1, keepdims=True) * self.payoffs[told]
        scores[self.cells[told]] -= prices @ self.payoffs - kept

    def _by_source(self, weights: Floats, sources: Ints) -> Floats:
        if self.coarse:
            return np.asarray(weights[self.cells].sum(axis=0, keepdims=True))
        return weights[self.cells[sources]]


class Constraints:
    """Every player's constraints on the live cells, in one vector, for first-order methods."""

    def __init__(self, players: list[Incentives], live: Bools) -> None:
        self.live = live
        self.size = 0
        self._parts = []
        for player in players:
            sources = np.unique(player.sources(np.flatnonzero(live)))
            end = self.size + len(sources) * player.actions
            self._parts.append((player, sources, slice(self.size, end)))
            self.size = end

    def gains(self, weights: Floats) -> Floats:
        return np.concatenate([p.gains(weights, sources).ravel() for p, sources, _ in self._parts])

    def norms(self, weights: Floats) -> Floats:
        """Each constraint's root of the weighted sum of squares."""
        squares = [p.squares(weights, sources).ravel() for p, sources, _ in self._parts]
        return np.sqrt(np.maximum(np.concatenate(squares), 0))

    def scores(self, values: Floats, prices: Floats) -> Floats:
        """Each cell's value less its priced gains."""
        scores = values.copy()
        for player, sources, part in self._parts:
            player.charge(scores, sources, prices[part].reshape(len(sources), -1))
        return scores

    def gap(self, gains: Floats) -> float:
        best = (gains[part].reshape(len(sources), -1).max(1) for _, sources, part in self._parts)
        return max(0.0, *(float(each.sum()) for each in best))


def live_cells(players: list[Incentives], clock: Clock) -> Bools:
    """Which cells may have weight in an equilibrium.

    If a deviation from a source loses on no live cell, the cells on which it gains have no weight.
    Repeating this removes all that iterated strict dominance does, and also unravels auctions,
    where dominance is only weak. It does not hold for coarse equilibria.
    """
    live = np.ones(players[0].cells.size, dtype=np.bool_)
    if players[0].coarse:
        return live
    step = max(1, _STRETCH // live.size)
    views = [(np.ascontiguousarray(p.payoffs.T), p.cells, np.full(p.actions, -1)) for p in players]
    struck = 1
    while struck:
        struck = 0
        for payoffs, cells, seen in views:
            for first in range(0, len(cells), step):
                if not clock.left:
                    return live
                part = slice(first, first + step)
                struck += strike_dominated(payoffs, cells[part], live, seen[part], first)
    return live


def joint_of(shape: tuple[int, ...], weights: Floats) -> Joint:
    """The distribution on the cells of positive weight."""
    cells = np.flatnonzero(weights > 0)
    profiles = np.column_stack(np.unravel_index(cells, shape)).astype(np.int64)
    return Joint(profiles, weights[cells] / weights[cells].sum())


def gap_of(table: Floats, joint: Joint, coarse: bool) -> float:
    """The checker's gap of the kind asked for."""
    return float(table_gaps(table, joint)[coarse].max())
