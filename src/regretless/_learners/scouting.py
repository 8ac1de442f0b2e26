"""Which new points are worth playing: those whose gain over the present ones is more than noise."""

from __future__ import annotations

import numpy as np

from regretless._core.spaces import Interval
from regretless._kernels.sweep import first_lowest
from regretless._learners.ledger import Ledger
from regretless._types import Floats, Ints

TIE = 1e-8
"""Relative differences below this are rounding."""

_MOST_AT_ONCE = 3
_RECENTLY_PLAYED = 1e-3  # share of recent play that a source needs for its regret to count
# The next three are in mean spreads.
_NOISE = 2.5
_LEAST_GAIN = 0.5  # about what it costs to learn how to use one more point
_MARGIN = 0.06


def scout(ledger: Ledger, mean_spread: float, largest_spread: float) -> tuple[Floats, Ints]:
    """Tidy the ledger; return the points to add, and the source that each one improves on."""
    slack = TIE * largest_spread * ledger.played
    ledger.reshape(first_lowest(ledger.table, slack))
    # The last column is all play together, whose best target is the best fixed action.
    active = np.flatnonzero(ledger.recent > _RECENTLY_PLAYED * ledger.recent.sum())
    curves = np.column_stack([ledger.table.take(active, axis=1), ledger.table.sum(axis=1)])
    played = np.append(ledger.played[active], ledger.played.sum())
    slack, columns = np.append(slack[active], slack.sum()), np.arange(len(played))
    best, rivals = first_lowest(curves, slack), first_lowest(curves[ledger.sources], slack)
    gains = curves[ledger.sources[rivals], columns] - curves[best, columns]

    # Between two actions a distance d apart, summed noise grows as d if the losses are smooth,
    # and as sqrt(d) if they jump at random places.
    low, high = ledger.space._corners()
    apart = np.abs(ledger.targets[best] - ledger.targets[ledger.sources[rivals]]) / (high - low)
    noise = np.sqrt(played) * apart.max(axis=1) ** (0.5 if ledger.jumpy else 1.0)
    # A jump that many rounds share is no accident of the sample, and neither is its place.
    noise[_jumps_at(ledger, best, curves) > np.sqrt(played) * largest_spread + slack] = 0.0
    excess = gains - mean_spread * (_NOISE * noise + _LEAST_GAIN) - slack

    found: dict[tuple[float, ...], int] = {}
    tried: set[int] = set()
    for k in np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 0)]:
        if best[k] not in tried and len(tried) < _MOST_AT_ONCE:
            tried.add(best[k])
            margin = _MARGIN * mean_spread
            point = centre(ledger, best[k], curves[:, k], slack[k], margin, largest_spread)
            if not (ledger.targets[ledger.sources] == point).all(axis=1).any():
                found[tuple(point)] = rivals[k]
    return np.array(list(found)), np.array(list(found.values()), np.int64)


def _jumps_at(ledger: Ledger, best: Ints, curves: Floats) -> Floats:
    """How far each curve rises within one double of its best target."""
    beside, columns = (best + np.array([[-1], [1]])).clip(0, len(curves) - 1), np.arange(len(best))
    near = ledger.targets[beside]
    adjacent = (np.nextafter(ledger.targets[best], near) == near).all(axis=2)
    return np.asarray(((curves[beside, columns] - curves[best, columns]) * adjacent).max(axis=0))


def centre(
    ledger: Ledger,
    best: int,
    curve: Floats,
    slack: float,
    margin: float = 0.0,
    one_round: float = 0.0,
) -> Floats:
    """The point to play for the target ``best``, at which ``curve`` is lowest.

    Of a flat stretch it is the middle. From a jump no larger than ``one_round`` it steps back as
    far as would have cost ``margin``, since the next jump may fall just short of this one. A larger
    jump has come up more than once (a price such as 19.99), and is met exactly.
    """
    targets = ledger.targets
    if not isinstance(ledger.space, Interval):
        return np.array(targets[best])
    rise = curve - curve[best]
    last = best + int(np.append(rise[best:] > slack, True).argmax()) - 1
    if last > best:
        return np.asarray(0.5 * (targets[best] + targets[last]))
    for side in (-1, 1):
        inner, outer = best + side, best - side
        if 0 < best < len(curve) - 1 and slack < rise[inner]:
            at_jump = np.nextafter(targets[best], targets[outer]) == targets[outer]
            if at_jump and slack < rise[outer] <= one_round + slack:
                share = min(0.5, margin / rise[inner])
                return np.asarray(targets[best] + share * (targets[inner] - targets[best]))
    return np.array(targets[best])
