"""From demand curves and rules to each next price, and what it should gain."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless._pricing.demand import Demand
from regretless._pricing.history import History
from regretless._pricing.rules import Rules
from regretless._types import Bools, Floats

TEST_STEP = 0.05
BEYOND = 0.1  # how far past the prices tried a curve is trusted
_Z = 1.645  # for 90%
_UNMOVED = 0.002
_RISES = 2.0  # standard errors
_VAGUE = 1.5  # a standard error of the shop's elasticity that leaves nothing to go on
_GRID = np.linspace(0, 1, 201)[:, None]


@dataclass(frozen=True)
class Market:
    """Demand, with each product's cost, rows a period, and ``pace``: its stock a period, or NaN."""

    demand: Demand
    current: Floats
    cost: Floats
    rows: Floats
    pace: Floats

    def wanted(self, price: Floats, shift: Floats | float = 0.0) -> Floats:
        """Units a period. A ``shift`` of the slopes turns each curve about the current price."""
        turn = shift * (self.demand.term(price) - self.demand.term(self.current))
        return self.rows * self.demand.units(price, lift=turn)

    def sold(self, price: Floats, shift: Floats | float = 0.0) -> Floats:
        return np.fmin(self.wanted(price, shift), self.pace)

    def profit(self, price: Floats, shift: Floats | float = 0.0) -> Floats:
        return (price - self.cost) * self.sold(price, shift)

    def merit(self, price: Floats) -> Floats:
        """Profit. With stock, the highest price that clears it is best, and then the lowest."""
        clears = self.wanted(price) >= self.pace
        return np.where(np.isnan(self.pace), self.profit(price), np.where(clears, price, -price))


@dataclass(frozen=True)
class Uplift:
    """Each product's gain in profit a period, with a 90% interval; and the same for their sum."""

    each: Floats
    low: Floats
    high: Floats
    total: tuple[float, float, float]


def doubts(history: History, demand: Demand) -> NDArray[Any]:
    """Why each product's history cannot support an uplift, or "" if it can."""
    logs, starts = np.log(history.price), history.starts
    moved = np.maximum.reduceat(logs, starts) - np.minimum.reduceat(logs, starts) > _UNMOVED
    score, precision = demand.evidence
    own = score / np.sqrt(np.maximum(precision * (1 + precision * demand.confounding), 1e-300))
    shop_error = np.sqrt(1 / max(precision.sum(), 1e-300) + demand.confounding)
    # Log odds can fall far more steeply than log units, and a steep fall is clear at a wide error.
    vague = max(_VAGUE, -demand.slope.mean.mean() / 2) if demand.offers else _VAGUE
    causes = {
        "no sales": history.total(history.units) == 0,
        "price never moved": ~moved,
        "demand rises with price": (own > _RISES) | (demand.slope.mean >= 0),
        "too little evidence": np.full(len(moved), shop_error > vague),
    }
    return np.select(list(causes.values()), list(causes), "")


def tried_range(history: History, market: Market) -> tuple[Floats, Floats]:
    low = np.minimum(np.minimum.reduceat(history.price, history.starts), market.current)
    high = np.maximum(np.maximum.reduceat(history.price, history.starts), market.current)
    return low, high


def trusted_range(history: History, market: Market) -> tuple[Floats, Floats]:
    """A little beyond the prices tried, and not below cost unless there is stock to clear."""
    low, high = tried_range(history, market)
    least = np.where(np.isnan(market.pace), market.cost, 0)
    return np.maximum(low * (1 - BEYOND), least), np.maximum(high, least) * (1 + BEYOND)


def choose(
    market: Market, rules: Rules, trusted: tuple[Floats, Floats], doubt: NDArray[Any]
) -> Floats:
    """The best allowed price, or a small test if there is a doubt. NaN if the rules conflict."""
    current, columns = market.current, np.arange(len(doubt))
    low, high = (np.clip(end, rules.low, rules.high) for end in trusted)
    grid = np.maximum(low + _GRID * (high - low), 1e-300)
    target = grid[market.merit(grid).argmax(axis=0), columns]

    testing = (doubt != "") & np.isnan(market.pace)
    up, down = (np.clip(current * (1 + step), low, high) for step in (TEST_STEP, -TEST_STEP))
    rise = (target >= current) & (doubt != "no sales")
    rise = np.where(rise, up > current, down >= current)  # the other way, if a rule bars this one
    target = np.where(testing, np.where(rise, up, down), target)

    prices = rules.around(target)
    filled = np.where(np.isnan(prices), current, prices)
    miss = np.abs(filled - target) + (filled == current) * 2 * TEST_STEP * current
    merit = np.where(testing, -miss, market.merit(filled))
    # Rounding may leave the trusted range only if no price inside it is allowed.
    inside = (prices >= low * (1 - 1e-9)) & (prices <= high * (1 + 1e-9))
    merit = np.where(inside.any(axis=0), np.where(inside, merit, -np.inf), -miss)
    return np.asarray(prices[np.where(np.isnan(prices), -np.inf, merit).argmax(axis=0), columns])


def uplift(market: Market, price: Floats, claimed: Bools) -> Uplift:
    """NaN for the products not ``claimed``, which the total leaves out."""
    price = np.where(claimed, price, market.current)
    before = market.profit(market.current)
    own, shared = market.demand.slope_errors(market.current, price)

    def reach(deviation: Floats) -> tuple[Floats, Floats]:
        ends = [market.profit(price, z * deviation) - before - gain for z in (-_Z, _Z)]
        return -np.minimum(*ends), np.maximum(*ends)

    gain = market.profit(price) - before
    volume = _Z * np.sqrt(market.demand.level_variance) * np.abs(gain)
    down, up = (np.hypot(side, volume) for side in reach(np.hypot(own, shared)))
    # The shared errors are added as if each worked against its product's move.
    total_down, total_up = (
        float(np.sqrt(apart @ apart + volume @ volume + together.sum() ** 2))
        for apart, together in zip(reach(own), reach(shared), strict=True)
    )
    total_down, total_up = min(total_down, float(down.sum())), min(total_up, float(up.sum()))
    if claimed.sum() == 1:  # the sum is then that product's own uplift
        total_down, total_up = float(down.sum()), float(up.sum())
    total = float(gain.sum())
    each, low, high = (np.where(claimed, x, np.nan) for x in (gain, gain - down, gain + up))
    return Uplift(each, low, high, (total, total - total_down, total + total_up))
