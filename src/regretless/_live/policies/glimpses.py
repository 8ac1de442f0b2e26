"""Bounds on the mean loss from rounds that revealed it on a stretch of the unit interval.

``sums[source, node]`` holds the count, sum and sum of squares of the losses revealed at a node by
the asks in one part of the interval. ``extremes[node]`` is the least and the most that a loss there
is taken to be.
"""

import math

from regretless._kernels.jit import kernel
from regretless._types import Floats

MARGIN = 1.0  # standard errors by which a bound is loosened


@kernel
def record(
    sums: Floats,
    extremes: Floats,
    ends: tuple[float, float],
    pieces: tuple[Floats, Floats, Floats],
    frame: tuple[float, float],
) -> None:
    """Add a piecewise loss between its two ends, measured as ``(loss / 2 - origin) / unit``."""
    (breaks, values, slopes), (origin, unit) = pieces, frame
    piece = 0
    for node in range(len(extremes)):
        at = node / (len(extremes) - 1)
        while piece < len(breaks) and breaks[piece] < min(max(at, ends[0]), ends[1]):
            piece += 1
        loss = ((values[piece] + slopes[piece] * at) / 2 - origin) / unit
        loss = min(max(loss, -1e100), 1e100)
        extremes[node, 0] = min(extremes[node, 0], loss)
        extremes[node, 1] = max(extremes[node, 1], loss)
        if ends[0] <= at <= ends[1]:
            sums[node, 0] += 1
            sums[node, 1] += loss
            sums[node, 2] += loss * loss


@kernel
def bounds(asks: Floats, sums: Floats, extremes: Floats) -> Floats:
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
