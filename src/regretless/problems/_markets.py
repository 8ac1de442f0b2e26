"""Prices, reserves and bids."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.batches import PiecewiseBatch
from regretless._errors import InputError
from regretless._types import Floats, Ints
from regretless._validation import is_missing, numbers
from regretless.problems._problem import Problem, Terms, costs_of, same_length


def _up_to(amounts: Floats) -> tuple[float, float]:
    """From 0 to the largest amount; to 1 if nothing is worth paying for."""
    return 0.0, float(amounts.max()) if amounts.max() > 0 else 1.0


def posted_price(values: ArrayLike, cost: ArrayLike = 0) -> Problem:
    """Each buyer pays the price if it is at most their value. The loss is minus the revenue.

    Args:
        values: The most that each buyer would pay, in time order.
        cost: What each sale costs: one number, or one a buyer. With it, the payoff is profit.

    >>> posted_price([19.99, 5])[0]([19.99, 20]).tolist()
    [-19.99, 0.0]
    """
    worth = numbers(values, "values", ndim=1)
    same_length(values=worth)
    costs, one_cost = costs_of(cost, "cost", len(worth))
    losses = PiecewiseBatch._regular(
        worth[:, None], np.outer(costs, [1.0, 0.0]), np.array([-1.0, 0.0]), "right"
    )
    rule = "Each buyer pays the price if it is at most their value."
    if not one_cost:
        terms = Terms("price", "revenue", "buyer", rule=rule)
        return Problem(losses, terms, *_up_to(worth), (False, True))
    rule += " Profit is the price less the cost."
    terms = Terms("price", "profit", "buyer", rule=rule, costs=(one_cost,))
    # If no buyer would cover the cost, the range still holds a price at which none buys.
    low, high = float(costs.min()), _up_to(worth)[1]
    high = high if high > costs.max() else 1.1 * float(costs.max())
    return Problem(losses, terms, low, high, (False, True))


def reserve_price(
    auctions: Iterable[Hashable], bids: ArrayLike, bidders: Iterable[Hashable] | None = None
) -> Problem:
    """Second-price auctions from raw bids, one entry a bid. The loss is minus the revenue.

    The item sells if the top bid reaches the reserve, for the larger of the reserve and the second
    bid. Only each bidder's highest bid counts.

    Args:
        auctions: The auction of each bid. Auctions are played in order of their first bid.
        bids: The amounts.
        bidders: Who made each bid. A bid with none has a bidder of its own.

    >>> reserve_price([1, 1, 1], [10, 12, 7], ["a", "a", "b"])[0]([0, 9, 13]).tolist()
    [-7.0, -9.0, 0.0]
    """
    amounts, auction = numbers(bids, "bids", ndim=1), _codes(auctions, "auctions")
    bidder = np.full(len(amounts), -1) if bidders is None else _codes(bidders, "bidders")
    same_length(bids=amounts, auctions=auction.astype(float), bidders=bidder.astype(float))
    if (auction < 0).any():
        raise InputError(f"auctions[{auction.argmin()}] is missing")
    if (amounts < 0).any():
        raise InputError(f"bids[{amounts.argmin()}] is {amounts.min():g}; a bid cannot be negative")
    bidder = np.where(bidder < 0, -1 - np.arange(len(amounts)), bidder)
    top, second = np.zeros((2, auction.max() + 1))
    np.maximum.at(top, auction, amounts)
    winner, highest = np.empty(len(top), np.int64), amounts == top[auction]
    winner[auction[highest]] = bidder[highest]
    rivals = bidder != winner[auction]
    np.maximum.at(second, auction[rivals], amounts[rivals])
    losses = PiecewiseBatch._regular(
        np.column_stack([second, top]),
        np.outer(second, [-1.0, 0.0, 0.0]),
        np.array([0.0, -1.0, 0.0]),
        "right",
    )
    rule = "An item sells if the top bid reaches the reserve, at that or the second bid if higher."
    terms = Terms("reserve", "revenue", "auction", rule=rule)
    return Problem(losses, terms, *_up_to(top), (False, True))


def first_price_bid(market: ArrayLike, value: ArrayLike) -> Problem:
    """A bid wins if it reaches the market price, and pays itself. The loss is minus the surplus.

    Args:
        market: The price to beat in each auction.
        value: What winning is worth: one number, or one an auction.

    >>> first_price_bid([30], 100)[0]([29, 30, 50]).tolist()
    [0.0, -70.0, -50.0]
    """
    prices, worth = numbers(market, "market", ndim=1), numbers(value, "value")
    each = np.full(len(prices), worth) if worth.ndim == 0 else numbers(worth, "value", ndim=1)
    same_length(**{"market prices": prices, "values": each})
    losses = PiecewiseBatch._regular(
        prices[:, None], np.outer(each, [0.0, -1.0]), np.array([0.0, 1.0]), "left"
    )
    rule = "A bid wins if it reaches the market price. Surplus is the value won, less the bid."
    terms = Terms("bid", "surplus", "auction", rule=rule)
    return Problem(losses, terms, *_up_to(each), (False, worth.ndim > 0))


def _codes(keys: Iterable[Hashable], name: str) -> Ints:
    """Number the distinct keys in order of first appearance; a missing one gets -1."""
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        raise InputError(f"{name} must be a list with one entry a bid, not {keys!r}")
    seen: dict[Hashable, int] = {}
    listed = keys.tolist() if isinstance(keys, np.ndarray) else keys
    codes = [-1 if is_missing(key) else seen.setdefault(key, len(seen)) for key in listed]
    return np.array(codes, np.int64)
