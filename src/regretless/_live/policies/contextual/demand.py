"""The shape of demand: the chance of a sale falls with a price, or rises with a bid."""

from __future__ import annotations

from functools import partial

import numpy as np

from regretless._live.policies.contextual.shapes import Family, Slopes, sampled
from regretless._live.policies.contextual.values import CELLS, DEMAND, LOGISTIC
from regretless._types import Floats, Ints

INTEREST = 1.0  # the prior log odds that a visitor is interested


class Demand:
    """A sale needs a visitor who is interested, and then an action that suits them.

    The log odds are c for the first, and exp(s) (m + h(action)) for the second. The last own weight
    is c's level. h is monotone in every draw. It leans the way that it must, and may be linear in
    the action or in the logarithm of the price. A mean is in log odds; values are chances.
    """

    kind, table, temper, steps = DEMAND, LOGISTIC, 0.55, 4

    def __init__(self, prices: Floats, rising: bool) -> None:
        """``prices`` are those at the centres of equal parts of the range."""
        points, rates = (np.arange(len(prices)) + 0.5) / len(prices), np.arange(1, 33)[:, None]
        logs = np.log(np.maximum(prices, prices[len(prices) // CELLS // 2]))
        lines = np.full(len(points), 3.0), 8 * (points - 0.5), 2 * (logs - logs.mean()) / logs.std()
        self._basis = np.vstack([*lines, np.cos(np.pi * rates * points) / rates])
        move, stretch, interest = slice(0, 1), slice(1, 2), slice(2, 3)
        self.families = [
            Family(move, 1.0, rich=True),
            Family(stretch, 0.02),
            Family(interest, 0.005),
        ]
        self.bands = [(1, 1.0, 4.0), (1, 0.5, 30.0), (1, 1.0, 30.0)]
        self.bands += [*((size, 0.05, 3000.0) for size in (2, 2, 4, 8, 16)), (1, 9.0, 4.0)]
        self._sign = 1.0 if rising else -1.0
        self._lean = self._sign * (0.3 * lines[1] + 0.6 * lines[2])

    def slopes(self, actions: Floats, heads: Floats, own: Floats) -> Slopes:
        points = self._points(actions)
        found = self._odds(points, heads, own)
        by_own = partial(sampled, self._basis, points, found[1], found[3:])
        return Slopes(found[0], by_own, found[1:], points)

    def curves(self, own: Floats) -> Floats:
        fine = self._sign * (self._lean + own[:-1].T @ self._basis)
        parts = fine.shape[1] // CELLS  # NumPy's own mean is slow on so short an axis
        curves = self._sign * np.sort(sum(fine[:, k::parts] for k in range(parts)) / parts)
        return np.column_stack([curves, INTEREST + own[-1]])

    def _points(self, actions: Floats) -> Ints:
        return np.minimum(actions * len(self._lean), len(self._lean) - 1).astype(np.int64)

    def _odds(self, points: Ints, heads: Floats, own: Floats) -> Floats:
        """Rows: the log odds of a sale, and their slopes by the three heads."""
        scales = np.exp(heads[1].clip(-2, 2))
        suits = scales * (heads[0] + (self._lean + own[:-1] @ self._basis)[points])
        unsuited = np.exp(-suits.clip(-30, 30))
        indifferent = np.exp(-(INTEREST + own[-1] + heads[2]).clip(-30, 30))
        against = unsuited + indifferent + unsuited * indifferent
        by_suits = unsuited * (1 + indifferent) / against
        by_interest = indifferent * (1 + unsuited) / against
        return np.array([-np.log(against), by_suits * scales, by_suits * suits, by_interest])
