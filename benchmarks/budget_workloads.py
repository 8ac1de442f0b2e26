"""Sales from a stock and bids from a budget, each with what the best stationary policy earns."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from context_workloads import GRID, ROUNDS, world
from harness import SHARED_DATA
from scipy.optimize import minimize_scalar

IPINYOU = SHARED_DATA / "auctions/ipinyou_2997.txt"
BIDS = np.arange(301.0)


class Market(NamedTuple):
    """Actions lie in [0, top]. ``limits`` are the buyers' values, or else the bids to beat."""

    contexts: list[dict]
    top: float
    limits: np.ndarray
    budget: float
    best: float
    values: np.ndarray | None = None  # of a win, where the action is a bid

    def outcome(self, t, x):
        """Whether there is a deal, and what a deal gains and costs."""
        if self.values is None:
            return bool(x <= self.limits[t]), x, 1.0
        return bool(x >= self.limits[t]), self.values[t] - x, x


def best_total(gains, costs, budget):
    """The linear program, by its dual. Expected gains and costs have a row for each action."""

    def dual(price):
        return price * budget + (gains - price * costs).max(axis=0).clip(0).sum()

    return minimize_scalar(dual, bounds=(0, gains.max(axis=0).sum() / budget)).fun


def stock(buyers, seed, units=1000):
    drawn, prices = world(buyers, seed), GRID[1:, None]
    revenues = drawn.mean(prices)
    best = best_total(revenues, revenues / prices, units)
    return Market(drawn.contexts(), 1.0, drawn.values, units, best)


@cache
def impressions(bands=20):
    """Prices, values, bands of value, and each bid's chance of winning in each band."""
    prices, rates = np.loadtxt(IPINYOU, usecols=(1, 2)).T
    band = np.searchsorted(np.quantile(rates, np.arange(1, bands) / bands), rates)
    chances = [(prices[band == each] <= BIDS[:, None]).mean(axis=1) for each in range(bands)]
    return prices, 100 * rates / rates.mean(), band, np.transpose(chances)


def auctions(seed):
    *columns, chances = impressions()
    rows = np.random.default_rng([13, seed]).permutation(len(columns[0]))[:ROUNDS]
    prices, values, band = (column[rows] for column in columns)
    gains, costs = chances[:, band] * (values - BIDS[:, None]), chances[:, band] * BIDS[:, None]
    budget = costs[gains.argmax(axis=0), np.arange(ROUNDS)].sum() / 4
    contexts = [{"worth": value} for value in values.tolist()]
    return Market(contexts, BIDS[-1], prices, budget, best_total(gains, costs, budget), values)


WORKLOADS = {
    "Stock, useless features": partial(stock, "d. Useless features"),
    "Stock, five numbers": partial(stock, "a. Five numbers"),
    "iPinYou": auctions,
}


@cache
def market(name, seed):
    return WORKLOADS[name](seed)


def share(player, name, seed, **setting):
    """What one run earns, as a percentage of the best stationary policy's expected earnings."""
    drawn = market(name, seed)
    outcomes = (drawn.outcome(t, x) for t, x in player(drawn, seed, **setting))
    earned, spent = sum((np.array(terms) for deal, *terms in outcomes if deal), np.zeros(2))
    if spent > drawn.budget:
        raise AssertionError(f"{name}, seed {seed}: spent {spent} of {drawn.budget}")
    return 100 * earned / drawn.best
