"""What a sale is worth, and the price of stock or budget that makes it last."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from regretless._types import Floats

_DUALS = 48


class Trade(NamedTuple):
    """A bidder pays the action, from a budget. A seller gets it less ``cost``, for a unit."""

    bidding: bool
    cost: float = 0.0

    def margin(self, value: Any, dual: float = 0.0) -> tuple[Any, float]:
        """(a, b), such that a sale at p gains a + b p, net of ``dual`` times what it spends."""
        return (value, -1 - dual) if self.bidding else (-self.cost - dual, 1.0)

    def pace(self, prices: Floats, units: Floats, values: Floats) -> Floats:
        """Two rows: the mean spend an ask, rising, and the dual price that brings it about.

        ``units`` has the expected sales at each price for some recent asks, which had ``values``.
        """
        if self.bidding:
            duals = np.geomspace(1, 1 + values.max() / prices[0], _DUALS) - 1
        else:
            duals = np.append(0, (prices[1 :: len(prices) // _DUALS] - self.cost).clip(0))
        spends = units * prices if self.bidding else units
        base, slope = self.margin(values[:, None])
        gains, asks = units * (base + slope * prices), np.arange(len(units))
        means = [spends[asks, (gains - dual * spends).argmax(axis=1)].mean() for dual in duals]
        return np.array([np.minimum.accumulate(means)[::-1], duals[::-1]])
