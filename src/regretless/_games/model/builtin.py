"""Markets and auctions in which every player picks one number."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from regretless._core.spaces import Interval
from regretless._errors import InputError
from regretless._games.model.game import Game
from regretless._games.model.joint import around
from regretless._games.model.payoffs import Formula, check_size, crossed, evaluate
from regretless._limits import MAX_PLAYERS
from regretless._types import Floats
from regretless._validation import count, frozen, numbers, positive, within_limit

Rule = Callable[[Floats], Floats]
"""Takes the (players, K) actions."""
Candidates = Callable[[int, Floats, Any], Floats]
PerPlayer = float | Sequence[float]

_MOST_APPEAL = 1e300  # the difference of two such exponents still fits a double


def logit(
    *,
    players: int | None = None,
    costs: PerPlayer = 1.0,
    qualities: PerPlayer = 2.0,
    spread: float = 0.25,
    low: float = 1.0,
    high: float = 2.5,
    points: int | None = None,
) -> Game:
    """Sellers of differing goods set prices, and demand is logit.

    Seller i earns (p_i - cost_i) e_i / (1 + sum e), with e_i = exp((quality_i - p_i) / spread).
    "price" is the plain mean of the prices, and "revenue" the sellers' total.

    Args:
        players: How many; else as many as a list has numbers, or 2.
        costs: Unit costs: one, or one each.
        qualities: The goods' qualities: one, or one each.
        spread: How much buyers' tastes differ.
        low: The lowest price allowed.
        high: The highest.
        points: A grid of this many actions, in place of the continuum.

    >>> import regretless as rl
    >>> rl.solve(rl.games.logit()).profiles.round(6).tolist()
    [[1.472927, 1.472927]]
    """
    cost, quality = _per_player(players, costs=costs, qualities=qualities)
    spread, space = positive(spread, "spread"), Interval(low, high)
    reach = float(np.abs(quality - [space.lo, space.hi]).max())
    if reach / spread > _MOST_APPEAL:
        raise InputError(
            f"spread is too small: with prices up to {reach:g} away from a quality, "
            f"it must be at least {reach / _MOST_APPEAL:g}"
        )

    def shares(prices: Floats) -> Floats:
        appeal = (quality - prices) / spread
        top = appeal.max(axis=0).clip(min=0)
        weights = np.exp(appeal - top)
        return np.asarray(weights / (np.exp(-top) + weights.sum(axis=0)))

    measures: dict[str, Rule] = {
        "price": lambda p: p.mean(axis=0),
        "revenue": lambda p: (p * shares(p)).sum(axis=0),
    }
    market = _Market("Logit pricing", "Seller", len(cost), space, measures)
    return market.game(lambda p: (p - cost) * shares(p), points)


def bertrand(
    *,
    players: int | None = None,
    costs: PerPlayer = 0.0,
    low: float = 0.0,
    high: float = 1.0,
    points: int | None = None,
) -> Game:
    """Sellers of the same good set prices, and one buyer takes the lowest.

    Ties are split. "price" is the price paid.

    Args:
        players: How many; else as many as a list has numbers, or 2.
        costs: Unit costs: one, or one each.
        low: The lowest price allowed.
        high: The highest.
        points: A grid of this many actions, in place of the continuum.
    """
    (cost,) = _per_player(players, costs=costs)
    measures: dict[str, Rule] = {"price": lambda p: p.min(axis=0)}
    market = _Market("Bertrand pricing", "Seller", len(cost), Interval(low, high), measures)
    return market.game(lambda p: (p - cost) * _won(-p), points, _beside(np.min))


def cournot(
    *,
    players: int | None = None,
    costs: PerPlayer = 0.0,
    intercept: float = 1.0,
    slope: float = 1.0,
    points: int | None = None,
) -> Game:
    """Firms choose quantities, and the price falls with their total.

    The "price" is intercept - slope * total, even below zero. A firm makes up to intercept / slope.

    Args:
        players: How many; else as many as a list has numbers, or 2.
        costs: Unit costs: one, or one each.
        intercept: The price when nothing is made.
        slope: How far one more unit lowers the price.
        points: A grid of this many actions, in place of the continuum.
    """
    (cost,) = _per_player(players, costs=costs)
    intercept, slope = positive(intercept, "intercept"), positive(slope, "slope")

    def price(quantities: Floats) -> Floats:
        return np.asarray(intercept - slope * quantities.sum(axis=0))

    def vertices(player: int, rivals: Floats, masses: Any) -> Floats:
        others = masses @ rivals.sum(axis=1) / masses.sum(axis=1)
        return np.asarray(((intercept - cost[player]) / slope - others) / 2)

    measures: dict[str, Rule] = {"price": price, "revenue": lambda q: price(q) * q.sum(axis=0)}
    space = Interval(0, intercept / slope)
    market = _Market("Cournot competition", "Firm", len(cost), space, measures)
    return market.game(lambda q: q * (price(q) - cost), points, vertices)


def first_price(
    *,
    players: int | None = None,
    values: PerPlayer | None = None,
    high: float | None = None,
    points: int | None = None,
) -> Game:
    """An auction in which the highest bidder wins and pays that bid.

    Ties are split, and "revenue" is the seller's.

    Args:
        players: How many; else as many as a list has numbers, or 2.
        values: Known to all: one, or one each. Unless given they run evenly from 1 to 0.8.
        high: The highest bid allowed; by default the highest value.
        points: A grid of this many actions, in place of the continuum.
    """
    return _auction("First-price", lambda b: b * _won(b), players, values, high, points)


def second_price(
    *,
    players: int | None = None,
    values: PerPlayer | None = None,
    high: float | None = None,
    points: int | None = None,
) -> Game:
    """An auction in which the highest bidder wins and pays the second bid.

    The parameters are those of ``first_price``.
    """
    return _auction(
        "Second-price", lambda b: np.sort(b, axis=0)[-2] * _won(b), players, values, high, points
    )


def all_pay(
    *,
    players: int | None = None,
    values: PerPlayer = 1.0,
    high: float | None = None,
    points: int | None = None,
) -> Game:
    """An auction in which the highest bidder wins and everyone pays their bid.

    The parameters are those of ``first_price``, but values are 1 unless given.
    """
    game = _auction("All-pay", lambda b: b, players, values, high, points)
    # The chance of winning is a product of the rivals' rising, piecewise linear chances.
    game._convex = values is None or bool(numbers(values, "values").min() >= 0)
    return game


def _auction(
    kind: str,
    paid: Rule,
    players: int | None,
    values: PerPlayer | None,
    high: float | None,
    points: int | None,
) -> Game:
    if values is None:
        values = np.linspace(1, 0.8, _head_count(players)).tolist()
    (value,) = _per_player(players, values=values)
    space = Interval(0, positive(value.max() if high is None else high, "the highest bid"))
    measures: dict[str, Rule] = {"revenue": lambda b: paid(b).sum(axis=0)}
    market = _Market(f"{kind} auction", "Bidder", len(value), space, measures)
    return market.game(lambda b: value * _won(b) - paid(b), points, _beside(np.max))


def _won(bids: Floats) -> Floats:
    """Each player's share of a prize that the highest bids split."""
    top = bids == bids.max(axis=0)
    return np.asarray(top / top.sum(axis=0))


def _beside(leading: Callable[..., Floats]) -> Candidates:
    """For payoffs that are linear in the own action, but for a jump at the leading rival's."""
    return lambda player, rivals, masses: around(leading(rivals, axis=1))


def _head_count(players: int | None) -> int:
    size = 2 if players is None else count(players, "players", least=2)
    within_limit(size, MAX_PLAYERS, "players")
    return size


def _per_player(players: int | None, **given: PerPlayer) -> list[Floats]:
    """A (players, 1) column for each parameter. A list sets the number of players."""
    arrays = {name: numbers(values, name) for name, values in given.items()}
    lengths = (array.size for array in arrays.values() if array.size != 1)
    size = _head_count(next(lengths, None) if players is None else players)
    for name, array in arrays.items():
        if array.shape not in ((), (1,), (size,)):
            raise InputError(f"{name} must be one number, or one for each of {size} players")
    return [np.broadcast_to(array, size)[:, None] for array in arrays.values()]


class _Market(NamedTuple):
    """What the continuous and the gridded form of a built-in game share."""

    title: str
    role: str
    players: int
    space: Interval
    measures: dict[str, Rule]

    def game(self, rule: Rule, points: int | None, candidates: Candidates | None = None) -> Game:
        names = [f"{self.role} {i + 1}" for i in range(self.players)]
        spaces, formula = [self.space] * self.players, _formula(rule)
        if points is not None:
            check_size([count(points, "points", least=2)] * self.players)
            grid = frozen(np.linspace(self.space.lo, self.space.hi, points))
            everyone = crossed([grid[:, None]] * self.players)
            table = evaluate(formula, spaces, everyone, self.players, "payoff function")
            labels = [[f"{action:.12g}" for action in grid]] * self.players
            game = Game(table, title=self.title, players=names, actions=labels)
            game._grid = grid
        elif candidates:
            game = _Solvable(formula, self.space, self.title, names, candidates)
        else:
            game = Game(formula, spaces, title=self.title, players=names)
        game._measures = {name: _formula(each, game.grid) for name, each in self.measures.items()}
        return game


def _formula(rule: Rule, grid: Floats | None = None) -> Formula:
    def formula(*actions: Any) -> Floats:
        stacked = np.array(np.broadcast_arrays(*actions))
        flat = stacked.reshape(len(actions), -1)
        result = rule(flat if grid is None else grid[flat])
        return result.reshape(result.shape[:-1] + stacked.shape[1:])

    return formula


class _Solvable(Game):
    """A game whose best replies are known in closed form, so that its gaps and ranges are exact."""

    def __init__(
        self, payoffs: Formula, space: Interval, title: str, names: list[str], inner: Candidates
    ) -> None:
        self._space, self._inner = space, inner
        super().__init__(payoffs, [space] * len(names), title=title, players=names)

    def _candidates(self, player: int, rivals: Floats, masses: Any) -> Floats:
        ends = self._space.lo, self._space.hi
        return self._space._project(np.append(self._inner(player, rivals, masses), ends)[:, None])

    def _extremes(self) -> tuple[Floats, Floats]:
        # In these games a payoff is extreme where the rivals all stand at, or beside, one end.
        size, space = len(self.spaces), self._space
        ends = space._project(around(np.array([[space.lo], [space.hi]])))
        extremes = []
        for player in range(size):
            own = self._candidates(player, ends.repeat(size - 1, axis=1), np.eye(len(ends)))
            found = self._at([own if i == player else ends[:, None] for i in range(size)])[player]
            extremes.append((found.min(), found.max()))
        lows, highs = np.array(extremes).T
        return lows, highs
