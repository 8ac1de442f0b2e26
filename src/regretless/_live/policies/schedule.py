"""When a policy fits its model again."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from regretless._types import Floats

_RECENT = 512


@dataclass
class Schedule:
    """A refit is due after so many more ``tells`` or ``asks``, or when outcomes are surprising.

    ``excess`` is what the losses since the last refit exceed the ``usual`` one by, in all.
    """

    tells: int = 1
    asks: int = 16
    usual: float = 0.0
    excess: float = 0.0
    surprising: float = math.inf
    recent: Floats = field(default_factory=lambda: np.empty(0))  # losses, in the order told

    @property
    def due(self) -> bool:
        return self.tells <= 0 or self.asks <= 0

    def told(self, excess: float) -> None:
        self.excess += excess
        self.tells = 0 if abs(self.excess) > self.surprising else self.tells - 1

    def after(self, losses: list[float], tells: int, asks: int, alert: float) -> Schedule:
        """The schedule that follows a refit, at which these ``losses`` were new.

        An excess of ``alert`` standard deviations of the whole wait's sum is surprising.
        """
        recent = np.concatenate([self.recent, losses[-_RECENT:]])
        recent = recent[~np.isnan(recent)][-_RECENT:]
        if len(recent) < 32 or alert == math.inf:
            return Schedule(tells, asks, recent=recent)
        usual = float(recent.sum()) / len(recent)
        variance = float(np.square(recent - usual).sum()) / len(recent)
        surprising = alert * math.sqrt(variance) * math.sqrt(tells)
        return Schedule(tells, asks, usual, 0.0, surprising or math.inf, recent)
