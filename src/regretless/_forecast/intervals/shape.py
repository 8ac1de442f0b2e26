"""Which band is wanted: how many outcomes may fall on each side, and what they cannot pass."""

from __future__ import annotations

import math
from typing import NamedTuple

from regretless._errors import InputError
from regretless._forecast import quantiles
from regretless._types import Floats
from regretless._validation import number

_SETTLING = 3000  # outcomes
_FINEST = 1e-9  # of a share, so that the ends' levels stay apart as doubles


class Shape(NamedTuple):
    """``below`` and ``above`` are shares of outcomes. An end with none is the floor or ceiling."""

    level: float
    below: float
    above: float
    floor: float
    ceiling: float

    @classmethod
    def of(
        cls,
        level: float,
        side: str,
        below: float | None,
        low: float | None,
        high: float | None,
        prefix: str = "",
    ) -> Shape:
        """Check a caller's arguments, whose names messages write after ``prefix``."""
        level = number(level, f"{prefix}level")
        if not _FINEST <= level <= 1 - _FINEST:
            raise InputError(f"{prefix}level must lie between 0 and 1 (0.9 is 90%), not {level:g}")
        shares = {"both": (1 - level) / 2, "upper": 0.0, "lower": 1 - level}
        if not isinstance(side, str) or side not in shares:
            raise InputError(f"{prefix}side must be both, upper or lower, not {side!r}")
        if below is None:
            below = shares[side]
        elif side != "both":
            raise InputError(f"{prefix}below shares the misses between two sides, but there is one")
        elif not _FINEST <= (below := number(below, f"{prefix}below")) <= 1 - level - _FINEST:
            raise InputError(
                f"{prefix}below must lie between 0 and {1 - level:g}, the share of outcomes that "
                f"the band may miss, not {below:g}; {prefix}side gives a band with one end"
            )
        floor = _bound(low, -math.inf, f"{prefix}low")
        ceiling = _bound(high, math.inf, f"{prefix}high")
        if floor >= ceiling:
            raise InputError(f"{prefix}low ({floor:g}) must be below {prefix}high ({ceiling:g})")
        return cls(level, below, 1 - level - below, floor, ceiling)

    @property
    def levels(self) -> list[float]:
        """Those of the quantiles that serve as ends."""
        return [self.below] * (self.below > 0) + [1 - self.above] * (self.above > 0)

    @property
    def rule(self) -> str:
        return f"an outcome must lie in [{self.floor:.15g}, {self.ceiling:.15g}]"

    def start(self) -> Floats:
        return quantiles.start(self.levels, self.floor, self.ceiling, _SETTLING)


def _bound(value: float | None, absent: float, name: str) -> float:
    if value is None or (isinstance(value, float) and value == absent):
        return absent
    return number(value, name)
