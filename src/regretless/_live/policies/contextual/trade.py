"""What a sale is worth, and the price of stock or budget that makes it last."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from regretless._types import Floats

_DUALS = 48


class Trade(NamedTuple):
    """A bidder pays the action, from a budget. A seller gets it less ``cost``, for a unit."""

    bidding: bool
    cost: float = 0.0

    def margins(self, prices: Floats, value: Floats | float, dual: float = 0.0) -> Floats:
        """The gain from a sale at each price, less ``dual`` times what it spends."""
        return value - (1 + dual) * prices if self.bidding else prices - (self.cost + dual)

    def pace(self, prices: Floats, units: Floats, values: Floats) -> Floats:
        """Two rows: the mean spend an ask, rising, and the dual price that brings it about.

        ``units`` has the expected sales at each price for some recent asks, which had ``values``.
        """
        if self.bidding:
            duals = np.geomspace(1, 1 + values.max() / prices[0], _DUALS) - 1
        else:
            duals = np.append(0, (prices[1 :: len(prices) // _DUALS] - self.cost).clip(0))
        spends = units * prices if self.bidding else units
        gains, asks = units * self.margins(prices, values[:, None]), np.arange(len(units))
        means = [spends[asks, (gains - dual * spends).argmax(axis=1)].mean() for dual in duals]
        return np.array([np.minimum.accumulate(means)[::-1], duals[::-1]])
