"""Raw records in, a batch of losses out: a ``Piecewise`` a round, or on a box a callable."""

from regretless.problems._knapsack import knapsack
from regretless.problems._markets import first_price_bid, posted_price, reserve_price
from regretless.problems._multi_knapsack import multi_knapsack
from regretless.problems._problem import BoxProblem, Problem
from regretless.problems._threshold import threshold

__all__ = [
    "BoxProblem",
    "Problem",
    "first_price_bid",
    "knapsack",
    "multi_knapsack",
    "posted_price",
    "reserve_price",
    "threshold",
]


def __dir__() -> list[str]:
    return __all__
