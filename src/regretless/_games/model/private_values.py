"""A first-price auction in which each bidder knows only their own value."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any, overload

import numpy as np

from regretless._core.spaces import Finite, Interval
from regretless._games.model.bayesian import BayesianGame
from regretless._games.model.game import Game
from regretless._games.model.joint import BLOCK, Replies, around, distinct, mass_matrix
from regretless._limits import MAX_ACTIONS, MAX_AGENTS, MAX_CHECK_WORK, MAX_PLAYERS
from regretless._types import Floats
from regretless._validation import count, frozen, within_limit

_TITLE = "First-price auction with private values"


@overload
def private_values(*, players: int = 2, values: int = 11, points: int | None = 41) -> Game: ...
@overload
def private_values(*, players: int = 2, values: None, points: int | None = 41) -> BayesianGame: ...
def private_values(
    *, players: int = 2, values: int | None = 11, points: int | None = 41
) -> Game | BayesianGame:
    """A first-price auction with independent values, uniform on ``values`` levels from 0 to 1.

    The game has one player, an *agent*, for each bidder and value: bidder 1's come first, lowest
    value first. An agent earns (value - bid) times the chance of winning against the other bidders'
    random values, with ties split. "welfare" sums over agents, so it is ``values`` times the
    bidders' expected surplus. "revenue" is the seller's expectation.
    It is the agent form of the ``BayesianGame`` in its attribute ``bayesian``.

    As values get dense, the equilibrium bid nears value * (players - 1) / players.

    Args:
        players: How many bidders.
        values: How many levels of value. None allows any number between, and gives a
            ``BayesianGame``.
        points: How many levels of bid, from 0 to 1. None allows any number between.
    """
    bidders = count(players, "players", least=2)
    levels = 1 if values is None else count(values, "values", least=2)
    within_limit(bidders, MAX_PLAYERS, "bidders")
    within_limit(bidders * levels, MAX_AGENTS, "agents (bidders times values)")
    if points is not None:
        size = bidders * levels * count(points, "points", least=2)
        within_limit(size, MAX_ACTIONS, "actions (bidders times values times points)")
    grid = None if points is None else frozen(np.linspace(0, 1, points))
    return _Auction(bidders, None, grid) if values is None else PrivateValues(bidders, levels, grid)


class _Auction(BayesianGame):
    """Values and bids are on [0, 1], or on these levels."""

    def __init__(self, bidders: int, values: Floats | None, grid: Floats | None) -> None:
        self._values, self._grid, unit = values, grid, Interval(0, 1)
        super().__init__(
            self._surplus,
            [unit if values is None else values] * bidders,
            [unit if grid is None else Finite(len(grid))] * bidders,
            title=_TITLE,
            players=[f"Bidder {i + 1}" for i in range(bidders)],
        )
        if values is not None and grid is not None:
            self._against = self._on_grid

    def _surplus(self, values: Any, actions: Any) -> Floats:
        bids = np.array(actions) if self._grid is None else self._grid[np.array(actions)]
        top = bids == bids.max(axis=0)
        return np.asarray((values - bids) * top / top.sum(axis=0))

    def _amounts(self, actions: Floats) -> Floats:
        return actions if self._grid is None else actions * self._grid[1]

    def _on_grid(self, level: Floats) -> Floats:
        margins = np.subtract.outer(np.asarray(self._values), np.asarray(self._grid))
        return np.asarray(margins * winning_chance(level.cumsum(axis=1) - level, level))

    def _extremes(self) -> tuple[Floats, Floats]:
        size, step = len(self.spaces), 0.0 if self._grid is None else self._grid[1]
        return np.full(size, -1.0), np.full(size, max(1 - step, 1 / size))


def winning_chance(below: Floats, level: Floats) -> Floats:
    """The share won against rivals (the first axis) who bid lower or the same with these chances.

    It is the integral over s from 0 to 1 of prod (below + s level), as if a uniform number s broke
    ties. That is a polynomial, so Gauss's rule is exact.
    """
    rule = _gauss((len(below) + 2) // 2)
    return np.asarray(sum(weight * (below + s * level).prod(axis=0) for s, weight in rule))


@cache
def _gauss(size: int) -> list[tuple[float, float]]:
    nodes, weights = np.polynomial.legendre.leggauss(size)
    return list(zip((nodes + 1) / 2, weights / 2, strict=True))


class PrivateValues(Game):
    """The agent form. Its table is never needed to check or to solve it without an objective."""

    _size_advice = (
        "An objective, like anything else that needs the whole table, fits only a small auction, "
        "such as 2 bidders with 3 values and 5 points. A plain solve needs no table, and still "
        "gives the revenue of what it finds."
    )

    def __init__(self, bidders: int, levels: int, grid: Floats | None) -> None:
        self.bidders, self.values = bidders, frozen(np.linspace(0, 1, levels))
        space = Interval(0, 1) if grid is None else Finite(len(grid))
        self._step = 0.0 if grid is None else float(grid[1])
        labels = None if grid is None else [f"{bid:.12g}" for bid in grid]
        names = [f"Bidder {i + 1}, value {v:.4g}" for i in range(bidders) for v in self.values]
        super().__init__(
            self._surplus,
            [space] * len(names),
            title=_TITLE,
            players=names,
            actions=[labels] * len(names),
        )
        self._grid, self._measures = grid, {"revenue": self._revenue}

    @cached_property
    def bayesian(self) -> BayesianGame:
        """The same auction, with a player for each bidder."""
        return _Auction(self.bidders, self.values, self.grid)

    def _bids(self, actions: Any) -> Floats:
        return np.asarray(
            actions if self.grid is None else self.grid[np.asarray(actions, np.int64)]
        )

    def _chances(self, bids: Floats, bidder: int, tried: Floats) -> Floats:
        """The (K, C) chances that ``tried`` bids win, against (bidders, values, K) bids."""
        below, level = np.zeros((2, self.bidders - 1, bids.shape[-1], tried.shape[-1]))
        for rival, own in enumerate(np.delete(bids, bidder, axis=0)):
            for bid in own[..., None]:
                below[rival] += bid < tried
                level[rival] += bid == tried
        return winning_chance(below / len(self.values), level / len(self.values))

    def _outcomes(self, actions: tuple[Any, ...]) -> tuple[Floats, Floats]:
        """Every agent's bid and chance of winning, as (agents, ...) arrays."""
        stacked = self._bids(np.array(np.broadcast_arrays(*actions)))
        bids = stacked.reshape(self.bidders, len(self.values), -1)
        chances = [self._chances(bids, bidder, own.T).T for bidder, own in enumerate(bids)]
        return stacked, np.reshape(chances, stacked.shape)

    def _surplus(self, *actions: Any) -> Floats:
        bids, chances = self._outcomes(actions)
        return np.asarray((np.tile(self.values, self.bidders) - bids.T).T * chances)

    def _revenue(self, *actions: Any) -> Floats:
        bids, chances = self._outcomes(actions)
        return np.asarray((bids * chances).sum(axis=0) / len(self.values))

    def _extremes(self) -> tuple[Floats, Floats]:
        # The worst is to win with a bid of 1. The best is to win or tie when all others bid 0.
        values = np.tile(self.values, self.bidders)
        return values - 1, np.maximum(values - self._step, values / self.bidders)

    def _replies(self, rows: Floats, weights: Floats) -> list[Replies]:
        """Exact, since between the rivals' bids a payoff falls as the bid rises."""
        bids = self._bids(rows.T).reshape(self.bidders, len(self.values), -1)
        if self.grid is None:
            actions = np.unique(np.append(around(np.unique(rows)), 0).clip(0, 1))
        else:
            actions = np.unique(
                np.r_[0, np.unique(rows), np.unique(rows) + 1].clip(max=len(self.grid) - 1)
            )
        tried = self._bids(actions)
        replies: list[Replies] = []
        within_limit(rows.size * len(tried), 4 * MAX_CHECK_WORK, "payoffs to evaluate")
        for bidder, agents in enumerate(np.split(rows.T, self.bidders)):
            # Chances depend only on the other bidders, whose joint bids repeat a great deal.
            others = np.delete(bids, bidder, axis=0).reshape(-1, len(rows))
            _, rival = distinct(others.T)
            facing = bids[..., np.unique(rival, return_index=True)[1]]
            parts = np.array_split(tried, 1 + facing[..., 0, :].size * len(tried) // BLOCK)
            chances = np.hstack([self._chances(facing, bidder, part) for part in parts])
            for value, played in zip(self.values, agents, strict=True):
                sources, source = np.unique(played, return_inverse=True)
                totals = mass_matrix(source, rival, weights) @ chances * (value - tried)
                totals -= totals[np.arange(len(sources)), np.searchsorted(actions, sources), None]
                totals = np.vstack([totals, totals.sum(axis=0)]) / self._units[len(replies)]
                targets, gains = actions[totals.argmax(axis=1), None], totals.max(axis=1)
                replies.append(Replies(sources[:, None], targets, gains.clip(min=0)))
        return replies
