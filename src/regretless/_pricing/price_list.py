"""``price_list``: check a history, fit its demand, and choose each next price."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._pages.text import amount
from regretless._pricing.choice import (
    BEYOND,
    Market,
    choose,
    doubts,
    tried_range,
    trusted_range,
    uplift,
)
from regretless._pricing.fit import fit
from regretless._pricing.history import History, checked_history
from regretless._pricing.result import PricedProduct, PriceList
from regretless._pricing.rules import Rules, checked_rules
from regretless._types import Floats
from regretless._validation import positive

PerProduct = ArrayLike | Mapping[Any, float]

_RECENT_PERIODS = 8


def price_list(
    prices: ArrayLike,
    units: ArrayLike,
    cost: PerProduct = 0,
    by: Iterable[Hashable] | None = None,
    times: Any = None,
    features: Any = None,
    max_step: float | None = None,
    endings: ArrayLike | None = None,
    *,
    floor: PerProduct | None = None,
    ceiling: PerProduct | None = None,
    min_margin: float | None = None,
    stock: PerProduct | None = None,
    periods: float | None = None,
    current: PerProduct | None = None,
) -> PriceList:
    """Choose each product's next price from a history of prices and units sold.

    A row is a product's day or week, or one offer with 0 or 1 units. ``cost``, ``floor``,
    ``ceiling``, ``stock`` and ``current`` each take one number, a mapping by product, or one entry
    a row, of which each product's latest counts.

    Args:
        prices: The price in each row.
        units: How many were sold at it. Rows that sold nothing matter as much as the others.
        cost: What one unit costs. At 0, profit is revenue.
        by: The product of each row. Without it there is one product, whose key is "". A data
            frame of several columns gives tuples as keys.
        times: The number or date of each row, in any order. They let it follow seasons and drift.
        features: What else moved demand, such as promotions: a data frame or a mapping of columns.
        max_step: The largest change from the current price, as a share: 0.1 is 10%.
        endings: What a price may end in, such as ``[0.49, 0.99]``.
        floor: The lowest price allowed.
        ceiling: The highest price allowed.
        min_margin: The least share of the price that must be left after the cost.
        stock: Units to clear within ``periods``, at the highest price that does so.
        periods: How many periods there are to clear the stock in.
        current: Today's price, if it is not the latest in the history.

    >>> price_list([8, 10, 12, 10] * 9, [148, 100, 67, 99] * 9, cost=7, max_step=0.1).prices
    {'': 11.0}
    """
    history = checked_history(prices, units, by, times, features, _counting_from_zero)
    rules = max_step, endings, floor, ceiling, min_margin, stock, periods, current
    return price_history(history, cost, *rules)


def _counting_from_zero(row: int) -> str:
    return f"row {row} (counting from 0)"


def price_history(
    history: History,
    cost: PerProduct,
    max_step: float | None,
    endings: ArrayLike | None,
    floor: PerProduct | None,
    ceiling: PerProduct | None,
    min_margin: float | None,
    stock: PerProduct | None,
    periods: float | None,
    current: PerProduct | None,
) -> PriceList:
    costs, today = history.each(cost, "cost"), history.each(current, "current")
    if (unknown := np.isnan(costs)).any():
        raise InputError(f"there is no cost for {history.named(unknown)}; give each at least one")
    if (today == 0).any():
        raise InputError(f"the current price is 0 for {history.named(today == 0)}")
    if (stock is None) != (periods is None):
        raise InputError("give the stock together with the number of periods to clear it in")
    today = np.where(np.isnan(today), history.latest_price(), today)
    pace = history.each(stock, "stock") / (1 if periods is None else positive(periods, "periods"))
    pace[pace == 0] = np.nan  # nothing to clear
    ends = history.each(floor, "floor"), history.each(ceiling, "ceiling")
    rules = checked_rules(today, costs, history.price, max_step, *ends, min_margin, endings)

    demand = fit(history, costs)
    market = Market(demand, today, costs, _rows_a_period(history), pace)
    doubt, trusted = doubts(history, demand), trusted_range(history, market)
    price = choose(market, rules, trusted, doubt)
    priced = ~np.isnan(price)
    if not priced.any():
        raise InputError(f"the rules conflict for {history.named(~priced)}: {rules.conflict(0)}")
    gains = uplift(market, price, priced & (doubt == ""))
    shown = np.where(priced, price, today)
    figures = (
        price,
        np.where(priced, market.sold(shown), np.nan),
        np.where(priced, market.profit(shown), np.nan),
        market.profit(today),
        gains.each,
        gains.low,
        gains.high,
        np.where(doubt == "", demand.elasticity(today), np.nan),
    )
    limits = _limits(history, market, rules, trusted, shown)
    products = {}
    for k, (key, row) in enumerate(zip(history.keys, np.transpose(figures).tolist(), strict=True)):
        if not priced[k]:
            status, note = "conflict", rules.conflict(k)
        elif doubt[k]:
            stuck = "no other price is allowed nearby" * bool(price[k] == today[k])
            held = stuck if np.isnan(pace[k]) else limits[k]
            status, note = "test", f"{doubt[k]}; {held}".strip("; ")
        else:
            status, note = "priced", limits[k]
        known: list[Any] = [None if x != x else x for x in row]
        products[key] = PricedProduct(status, note, float(costs[k]), float(today[k]), *known)
    return PriceList(products, gains.total, history, market)


def _rows_a_period(history: History) -> Floats:
    """Several stores or offers may share a time. Without times, a row is a period."""
    recent = history.age < _RECENT_PERIODS
    if not history.timed:
        return np.ones(len(history.keys))
    first = (np.diff(history.period, prepend=-1) != 0) | (np.diff(history.product, prepend=-1) != 0)
    return history.total(recent) / history.total(recent & first)


def _limits(
    history: History, market: Market, rules: Rules, trusted: tuple[Floats, Floats], price: Floats
) -> list[str]:
    """What kept each price from going further, if anything did, and what to beware of in it."""
    low, high = tried_range(history, market)
    far = (price < low * (1 - BEYOND) - rules.ticks) | (price > high * (1 + BEYOND) + rules.ticks)
    step = np.maximum(rules.ticks, 1e-3 * price)
    merit, notes = market.merit(price), [""] * len(price)
    for upper, further in (True, price + step), (False, np.maximum(price - step, price / 2)):
        for k in np.flatnonzero(market.merit(further) > merit).tolist():
            name, bound = rules.tightest(k, upper)
            if further[k] > bound if upper else further[k] < bound:
                notes[k] = f"held by {name}"
            elif not (far[k] or trusted[0][k] <= further[k] <= trusted[1][k]):
                notes[k] = f"held within {BEYOND:.0%} of the prices tried"
    for k in np.flatnonzero(far).tolist():
        notes[k] = f"far from the prices tried, so demand is a guess; {notes[k]}".strip("; ")
    cleared = market.wanted(price) / market.pace
    for k in np.flatnonzero(cleared < 1).tolist():
        notes[k] = f"clears only {int(100 * cleared[k])}% of the stock; {notes[k]}".strip("; ")
    for k in np.flatnonzero(price < market.cost).tolist():
        notes[k] = f"below its cost of {amount(market.cost[k])}; {notes[k]}".strip("; ")
    return notes
