"""A seller's log, as the profit that it stands for at any cost."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from regretless._errors import InputError
from regretless._evaluate.decisions import Decisions, Part, listed
from regretless._evaluate.estimation import RANGE_FROM_LOG, outcome_ends
from regretless._types import Floats


@dataclass(frozen=True, eq=False)
class Sales:
    """``sold`` is each row's units or, if ``in_money``, its revenue. It lies within ``ends``.

    ``prices`` has each row's price, and ``extremes`` the lowest and highest that it could have had.
    """

    log: Decisions
    prices: Floats
    extremes: Floats
    sold: Floats
    ends: tuple[float, float]
    in_money: bool

    @classmethod
    def of(cls, log: Decisions, in_money: bool, ends: tuple[float, float] | None) -> Sales:
        """Read ``log``'s actions as prices, and its outcomes as units or revenue."""
        spans = log.spans()
        if words := [log.names[k] for k in np.flatnonzero(np.isnan(spans[:, 0])).tolist()]:
            raise InputError(
                f"a cost needs prices as the actions, but they include {listed(words)}"
            )
        prices = spans[log.actions, 0] if log.points is None else log.points
        extremes = np.array([min(spans.min(), prices.min()), max(spans.max(), prices.max())])
        if in_money and extremes[0] <= 0:
            raise InputError(
                f"revenue does not show what was sold at a price of {extremes[0]:g}: give the units"
            )
        sold = log.outcomes
        if ends is None:
            sold, in_money = sold / prices if in_money else sold, False
            log = replace(log, notes=[*log.notes, RANGE_FROM_LOG])
        return cls(log, prices, extremes, sold, outcome_ends(sold, ends), in_money)

    def profits(self, cost: float) -> Part:
        def margins(prices: Floats) -> Floats:
            return 1 - cost / prices if self.in_money else prices - cost

        corners = np.outer(margins(self.extremes), self.ends) + 0.0
        least, most = float(corners.min()), float(corners.max())
        # A single price, equal to the cost, earns 0 whatever is sold.
        ends = least, most if least < most else least + 1
        return Part(1.0, margins(self.prices) * self.sold + 0.0, ends)

    def at(self, cost: float, low: float, high: float) -> tuple[Decisions, tuple[float, float]]:
        """The log of profits and their range, with intervals that hold from ``low`` to ``high``."""
        own, parts = self.profits(cost), []
        if low < high:
            share = (cost - low) / (high - low)
            parts = [
                self.profits(low)._replace(weight=1 - share),
                self.profits(high)._replace(weight=share),
            ]
        return replace(self.log, outcomes=own.outcomes, parts=parts), own.ends
