"""What revealed stretches say about the mean loss, whatever decides that one is revealed.

A sale at x reveals the prices below x and a refusal does not, so the average of the revealed losses
flatters those prices. Here every round counts at every point: as its loss where that was revealed,
and otherwise as the least, then the most, that it could have been. That gives bounds, not a guess.
"""

from __future__ import annotations

import numpy as np

from regretless._live.policies import glimpses
from regretless._live.policies.protocol import Revealed
from regretless._types import Floats
from regretless._validation import frozen

SOURCES, NODES = 32, 129
_NO_BREAKS, _FLAT = frozen(np.zeros(0)), frozen(np.zeros(1))


class Glimpses:
    """A hidden loss is taken to lie between the lines seen so far, extended over the interval."""

    def __init__(self) -> None:
        self._asks = np.zeros(SOURCES)
        self._sums = np.zeros((SOURCES, NODES, 3))
        self._extremes = np.tile([1e100, -1e100], (NODES, 1))

    def add(
        self, at: float, loss: float, revealed: Revealed | None, frame: tuple[float, float]
    ) -> None:
        if revealed is None:
            ends, pieces = (at, at), (_NO_BREAKS, frozen(np.full(1, float(loss))), _FLAT)
        else:
            low, high, curve = revealed
            ends, pieces = (float(low), float(high)), (curve.breaks, curve.values, curve.slopes)
        source = min(int(at * SOURCES), SOURCES - 1)
        self._asks[source] += 1
        glimpses.record(self._sums[source], self._extremes, ends, pieces, frame)

    def fade(self, weight: float) -> None:
        self._asks *= weight
        self._sums *= weight

    def bounds(self, points: Floats) -> Floats | None:
        """The floors and the ceilings at ``points``, once the lines seen differ."""
        if not (self._extremes[:, 0] < self._extremes[:, 1]).any():
            return None
        ends = glimpses.bounds(self._asks, self._sums, self._extremes)
        return np.array([np.interp(points, np.linspace(0, 1, NODES), end) for end in ends])
