"""Raw records in, a batch of losses out: one ``Piecewise`` a round."""

from regretless.problems._knapsack import knapsack
from regretless.problems._markets import first_price_bid, posted_price, reserve_price
from regretless.problems._problem import Problem
from regretless.problems._threshold import threshold

__all__ = ["Problem", "first_price_bid", "knapsack", "posted_price", "reserve_price", "threshold"]


def __dir__() -> list[str]:
    return __all__
