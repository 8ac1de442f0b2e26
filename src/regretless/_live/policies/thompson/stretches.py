"""What revealed stretches say about the mean loss, whatever decides that one is revealed.

A sale at x reveals the prices below x and a refusal does not, so the average of the revealed losses
flatters those prices. Here every ask counts at every point: as its loss where that was revealed,
and otherwise as the least, then the most, that it could have been. That gives bounds, not a guess.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from regretless._kernels.jit import kernel
from regretless._live.policies.protocol import Observation
from regretless._types import Floats
from regretless._validation import frozen

MARGIN = 1.0  # standard errors by which a bound is loosened
SOURCES, NODES = 32, 129
_NO_BREAKS, _FLAT = frozen(np.zeros(0)), frozen(np.zeros(1))


@dataclass
class Stretches:
    """The asks from the id ``first`` on. A hidden loss is taken to lie between the lines seen.

    ``sums[source, node]`` holds the count, sum and sum of squares of the losses, less ``origin``,
    that the ``asks[source]`` in one part of the interval revealed at a node. ``extremes[node]`` is
    the least and the most that a loss there is taken to be.
    """

    first: int
    origin: float
    asks: Floats = field(default_factory=lambda: np.zeros(SOURCES))
    sums: Floats = field(default_factory=lambda: np.zeros((SOURCES, NODES, 3)))
    extremes: Floats = field(default_factory=lambda: np.tile([1e100, -1e100], (NODES, 1)))

    def asked(self, at: float) -> None:
        self.asks[_source(at)] += 1

    def add(self, asked_at: float, seen: Observation) -> None:
        if seen.revealed is None:
            ends = seen.point[0], seen.point[0]
            pieces = _NO_BREAKS, frozen(np.full(1, float(seen.loss))), _FLAT
        else:
            low, high, curve = seen.revealed
            ends, pieces = (float(low), float(high)), (curve.breaks, curve.values, curve.slopes)
        _record(self.sums[_source(asked_at)], self.extremes, ends, pieces, self.origin)

    def faded(self, weight: float) -> Stretches:
        return replace(self, asks=weight * self.asks, sums=weight * self.sums)

    def bounds(self, points: Floats) -> Floats | None:
        """The floors and the ceilings at ``points``, once the lines seen differ."""
        if not (self.extremes[:, 0] < self.extremes[:, 1]).any():
            return None
        ends = self.origin + _bounds(self.asks, self.sums, self.extremes)
        return np.array([np.interp(points, np.linspace(0, 1, NODES), end) for end in ends])


def _source(at: float) -> int:
    return min(int(at * SOURCES), SOURCES - 1)


@kernel
def _record(
    sums: Floats,
    extremes: Floats,
    ends: tuple[float, float],
    pieces: tuple[Floats, Floats, Floats],
    origin: float,
) -> None:
    """Add a piecewise loss between its two ends, less ``origin``."""
    breaks, values, slopes = pieces
    piece = 0
    for node in range(len(extremes)):
        at = node / (len(extremes) - 1)
        while piece < len(breaks) and breaks[piece] < min(max(at, ends[0]), ends[1]):
            piece += 1
        loss = min(max(values[piece] + slopes[piece] * at - origin, -1e100), 1e100)
        extremes[node, 0] = min(extremes[node, 0], loss)
        extremes[node, 1] = max(extremes[node, 1], loss)
        if ends[0] <= at <= ends[1]:
            sums[node, 0] += 1
            sums[node, 1] += loss
            sums[node, 2] += loss * loss


@kernel
def _bounds(asks: Floats, sums: Floats, extremes: Floats) -> Floats:
    """A floor and a ceiling at each node: the means with every hidden loss at one extreme.

    Any set of asks gives valid bounds. Those tried run outward from the node, on either side and
    on both, and the tightest are kept.
    """
    out = extremes.T.copy()
    for node in range(len(extremes)):
        width = extremes[node, 1] - extremes[node, 0]
        home = node * len(asks) // (len(extremes) - 1)
        for sides in range(1, 4):
            rounds = shown = total = squares = 0.0
            for step in range(len(asks)):
                for side in range(1, 3):
                    source = home - 1 - step if side == 1 else home + step
                    if sides & side and 0 <= source < len(asks):
                        rounds += asks[source]
                        shown += sums[source, node, 0]
                        total += sums[source, node, 1]
                        squares += sums[source, node, 2]
                if shown == 0 or step & (step + 1):
                    continue
                for end in range(2):
                    extreme, hidden = extremes[node, end], rounds - shown
                    mean = (total + hidden * extreme) / rounds
                    scatter = max(squares + hidden * extreme**2 - rounds * mean**2, 0.0)
                    slack = MARGIN * math.sqrt(scatter + width**2) / rounds
                    if end == 0:
                        out[0, node] = max(out[0, node], mean - slack)
                    else:
                        out[1, node] = min(out[1, node], mean + slack)
        if out[0, node] > out[1, node]:
            out[0, node], out[1, node] = out[1, node], out[0, node]
    return out
