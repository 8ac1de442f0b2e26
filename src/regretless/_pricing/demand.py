"""Fitted demand curves."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regretless._pricing.design import Term
from regretless._pricing.pooling import Belief, Evidence
from regretless._types import Floats, Ints

_MISFIT = 1.3  # slopes do not scatter quite as the prior has it, so its errors are widened
_BEND = 0.5  # a curve's own bend in logs is unknown: about this times its elasticity squared


def box_cox(log_ratio: Floats, shape: float) -> Floats:
    """(ratio ** shape - 1) / shape. Shape 0 is a constant elasticity, and 1 an exponential."""
    return np.expm1(shape * log_ratio) / shape if abs(shape) > 1e-100 else log_ratio


def mean_units(logs: Floats, offers: bool) -> Floats:
    """An offer sells at most once, so for offers ``logs`` are the log odds of a sale."""
    odds = np.exp(np.minimum(logs, 300))
    return odds / (1 + odds) if offers else odds


@dataclass(frozen=True)
class Demand:
    """Log units of a row: ``level + slope * box_cox(log(price / reference)) + effects . terms``.

    Arrays have an entry for each product. ``centre`` is the log ratio at which its slope was
    measured. ``confounding`` is the variance that prices moving with the period or the features
    add to all slopes, and ``adjusted`` is each row's units as they would be in the next period.
    If the rows are ``offers``, taken or not, the sum is the log odds of a sale.
    """

    offers: bool
    reference: Floats
    shape: float
    level: Floats
    level_variance: Floats
    slope: Belief
    evidence: Evidence
    confounding: float
    centre: Floats
    terms: list[Term]
    effects: Floats
    adjusted: Floats

    def term(self, price: Floats, which: Ints | slice = slice(None)) -> Floats:
        """What the slope multiplies."""
        return box_cox(np.log(price / self.reference[which]), self.shape)

    def units(
        self, price: Floats, which: Ints | slice = slice(None), lift: Floats | float = 0.0
    ) -> Floats:
        """Expected units of a row, with ``lift`` added to its log. The last axis is products."""
        logs = self.level[which] + self.slope.mean[which] * self.term(price, which) + lift
        return mean_units(logs, self.offers)

    def elasticity(self, price: Floats) -> Floats:
        unsold = 1 - self.units(price) if self.offers else 1.0
        return self.slope.mean * (price / self.reference) ** self.shape * unsold

    def slope_errors(self, old: Floats, new: Floats) -> tuple[Floats, Floats]:
        """Deviations of the slope between two prices: each product's own, and that all share."""
        middle = np.log(np.sqrt(old * new) / self.reference)
        bend = _BEND * self.elasticity(self.reference) ** 2 * (middle - self.centre)
        shared = np.sqrt(self.slope.shared**2 + min(self.confounding, 4.0) + (bend / 2) ** 2)
        return np.sqrt(_MISFIT * self.slope.variance + bend**2), _MISFIT * shared
