"""The rules that a price must keep, and the prices that they allow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from regretless._errors import InputError
from regretless._pages.text import amount
from regretless._types import Floats
from regretless._validation import number, numbers, positive

_SLACK = 1e-12  # so that 10% above 10.00 allows 11.00


@dataclass(frozen=True)
class Rules:
    """Each rule's ``lows`` or ``highs``, by its name, with NaN for a product that it spares.

    A price is a whole number of ``ticks``, plus one of the ``endings``.
    """

    lows: dict[str, Floats]
    highs: dict[str, Floats]
    ticks: Floats
    endings: Floats

    @property
    def low(self) -> Floats:
        return np.asarray(np.fmax.reduce([np.zeros(len(self.ticks)), *self.lows.values()]))

    @property
    def high(self) -> Floats:
        return np.asarray(np.fmin.reduce([np.full(len(self.ticks), np.inf), *self.highs.values()]))

    def around(self, target: Floats) -> Floats:
        """Rows of prices next to each target, on both sides. NaN is one that breaks a rule."""
        below = np.floor((target - self.endings[:, None]) / self.ticks)
        prices = np.vstack(
            [(below + k) * self.ticks + self.endings[:, None] for k in (-1, 0, 1, 2)]
        )
        prices = np.char.mod("%.13g", prices).astype(np.float64)  # 19.99, not 19.990000000000002
        allowed = (prices >= self.low * (1 - _SLACK)) & (prices <= self.high * (1 + _SLACK))
        return np.where(allowed & (prices > 0), prices, np.nan)

    def tightest(self, product: int, upper: bool) -> tuple[str, float]:
        """The rule that limits a product's price most on one side, and where."""
        bounds = self.highs if upper else self.lows
        known = {name: float(each[product]) for name, each in bounds.items() if each[product] >= 0}
        none = "", np.inf if upper else 0.0
        return (min if upper else max)(known.items(), key=lambda item: item[1], default=none)

    def conflict(self, product: int) -> str:
        """Why no price is allowed."""
        (under, low), (over, high) = self.tightest(product, False), self.tightest(product, True)
        needs = [f"{under} needs at least {amount(low)}"] if under else []
        needs.append(f"{over} allows at most {amount(high)}")
        if low <= high:
            kind = "with an allowed ending" if self.endings.any() else "in whole cents"
            needs.append(f"no price {kind} fits")
        return ", and ".join(needs)


def checked_rules(
    current: Floats,
    cost: Floats,
    prices: Floats,
    max_step: float | None,
    floor: Floats,
    ceiling: Floats,
    min_margin: float | None,
    endings: Any,
) -> Rules:
    lows, highs = {"the floor": floor}, {"the ceiling": ceiling}
    if max_step is not None:
        if (step := positive(max_step, "max_step")) > 1:
            raise InputError(f"the largest step is a share, such as 0.1 for 10%, not {step:g}")
        lows["the largest step"] = current * (1 - step)
        highs["the largest step"] = current * (1 + step)
    if min_margin is not None:
        if not 0 <= (margin := number(min_margin, "min_margin")) < 1:
            raise InputError(f"the least margin is a share of the price below 1, not {margin:g}")
        lows["the least margin"] = cost / (1 - margin)
    if endings is None:
        return Rules(lows, highs, _ticks(current, prices), np.zeros(1))
    ends = np.unique(numbers(endings, "endings"))
    if not len(ends) or ends[0] < 0 or ends[-1] >= 1:
        raise InputError(f"endings are parts of a whole, such as 0.99 or 0.5, not {ends.tolist()}")
    return Rules(lows, highs, np.ones(len(current)), ends)


def _ticks(current: Floats, prices: Floats) -> Floats:
    """Cents; whole numbers from 100 up if all prices are; finer if small prices already are."""
    if (prices == prices.round()).all():
        return np.where(current >= 100, 1.0, 0.01)
    if np.allclose(prices, prices.round(2), rtol=1e-6, atol=0):
        return np.full(len(current), 0.01)
    return np.asarray(np.minimum(0.01, 10 ** (np.floor(np.log10(current)) - 2)))
