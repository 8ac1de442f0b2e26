"""Bayesian games whose equilibria are known in closed form, written as a user would write them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import regretless as rl

UNIT = rl.Interval(0, 1)


class Known(NamedTuple):
    """``bids`` has each bidder's equilibrium, which is unique for values from ``least`` up."""

    game: rl.BayesianGame
    bids: list[Callable]
    least: float = 0.0
    density: Callable | None = None
    lead: int = 1  # -1 if the lowest bid wins
    common: bool = False  # whether a payoff depends on the rival's type

    def error(self, bid):
        """The largest of the bidders' root mean square errors, over evenly spaced values."""
        errors = []
        for player, (types, known) in enumerate(zip(self.game.types, self.bids, strict=True)):
            values = np.linspace(max(types.lo, self.least), types.hi, 1001)[1:]
            errors.append(np.sqrt(np.mean((bid(player, values) - known(values)) ** 2)))
        return max(errors)


def won(bids):
    top = np.array(bids) == np.max(bids, axis=0)
    return top / top.sum(axis=0)


def alike(payoffs, bidders, bid, least=0.0, density=None):
    priors = density and [density] * bidders
    game = rl.BayesianGame(payoffs, [UNIT] * bidders, [UNIT] * bidders, priors=priors)
    return Known(game, [bid] * bidders, least, density)


def surplus(values, bids):
    return (np.array(values) - bids) * won(bids)


def first_price(bidders):
    return alike(surplus, bidders, lambda v: v * (bidders - 1) / bidders)


def all_pay(bidders):
    return alike(lambda v, b: v * won(b) - b, bidders, lambda v: v**bidders * (1 - 1 / bidders))


def second_price(bidders):
    return alike(lambda v, b: (v - np.sort(b, axis=0)[-2]) * won(b), bidders, lambda v: v)


def risk_averse(power, bidders=2):
    def utility(values, bids):
        margins = np.array(values) - bids
        return np.sign(margins) * np.abs(margins) ** power * won(bids)

    return alike(utility, bidders, lambda v: v * (bidders - 1) / (bidders - 1 + power))


def unequal(weak, strong):
    """Values are uniform from 0 to these."""

    def bid(k):
        return lambda v: v / (1 + np.sqrt(1 + k * v**2))

    k, types = 1 / strong**2 - 1 / weak**2, [rl.Interval(0, weak), rl.Interval(0, strong)]
    return Known(rl.BayesianGame(surplus, types, types), [bid(k), bid(-k)])


def reserve(price):
    def payoffs(values, bids):
        return surplus(values, bids) * (np.array(bids) >= price)

    return alike(payoffs, 2, lambda v: (v**2 + price**2) / (2 * v), least=price + 0.02)


def rising_density():
    return alike(surplus, 2, lambda v: 2 * v / 3, density=lambda v: 2 * v)


def procurement(sellers):
    def profit(costs, prices):
        return (np.array(prices) - costs) * won(np.negative(prices))

    return alike(profit, sellers, lambda c: c + (1 - c) / sellers)._replace(lead=-1)


def common_value():
    """The good is worth the mean of the two signals to both."""
    known = alike(lambda s, b: (np.mean(s, axis=0) - b) * won(b), 2, lambda s: s / 2)
    return known._replace(common=True)


# The method's constants were set on SEEN alone.
SEEN = {
    "first price, 2 bidders": lambda: first_price(2),
    "first price, 3 bidders": lambda: first_price(3),
    "first price, 5 bidders": lambda: first_price(5),
    "all-pay, 2 bidders": lambda: all_pay(2),
    "utility x^0.5": lambda: risk_averse(0.5),
    "values to 1 and to 2": lambda: unequal(1, 2),
    "second price, 2 bidders": lambda: second_price(2),
    "reserve of 0.3": lambda: reserve(0.3),
    "common value": common_value,
    "first price, 12 bidders": lambda: first_price(12),
    "density 2v": rising_density,
    "procurement, 3 sellers": lambda: procurement(3),
}
UNSEEN = {
    "first price, 7 bidders": lambda: first_price(7),
    "all-pay, 3 bidders": lambda: all_pay(3),
    "utility x^0.3, 3 bidders": lambda: risk_averse(0.3, 3),
    "values to 0.8 and to 1": lambda: unequal(0.8, 1),
    "second price, 3 bidders": lambda: second_price(3),
    "reserve of 0.5": lambda: reserve(0.5),
}
