"""Choosing points from the sketch, where their gain is more than noise."""

from __future__ import annotations

import numpy as np

from regretless._core.spaces import Interval
from regretless._learners.matcher import Spread
from regretless._learners.sketch import TIE, LossSketch
from regretless._learners.sketch_loops import first_lowest, with_total
from regretless._types import Floats, Ints

_MOST_AT_ONCE = 3
_RECENTLY_PLAYED = 1e-3  # share of recent play that a source needs for its regret to count
# The next three are in mean spreads.
_NOISE = 2.5
_LEAST_GAIN = 0.5  # about what it costs to learn how to use one more point
_MARGIN = 0.06
_DRIFT = 1.5  # the noise is an overestimate: few rounds part two actions by their whole spread


def propose(sketch: LossSketch, spread: Spread) -> tuple[Floats, Ints]:
    """The points to add, and the source that each one improves on."""
    slack = TIE * spread.largest * sketch.played
    # The last column is all play together, whose best target is the best fixed action.
    active = np.flatnonzero(sketch.recent > _RECENTLY_PLAYED * sketch.recent.sum())
    curves = with_total(sketch.table, active)
    played = np.append(sketch.played[active], sketch.played.sum())
    slack, columns = np.append(slack[active], slack.sum()), np.arange(len(played))
    best, rivals = first_lowest(curves, slack), first_lowest(curves[sketch.sources], slack)
    gains = curves[sketch.sources[rivals], columns] - curves[best, columns]

    if (gains <= spread.mean * _LEAST_GAIN).all():
        return sketch.targets[:0], best[:0]
    noise = np.sqrt(played) * _noise_a_round(sketch, best, sketch.sources[rivals])
    # A jump that many rounds share is no accident of the sample, and neither is its place.
    noise[_jumps_at(sketch, best, curves) > np.sqrt(played) * spread.largest + slack] = 0.0
    excess = gains - spread.mean * (_NOISE * noise + _LEAST_GAIN) - slack

    found: dict[tuple[float, ...], int] = {}
    tried: set[int] = set()
    for k in np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 0)]:
        if best[k] not in tried and len(tried) < _MOST_AT_ONCE:
            tried.add(best[k])
            margin = _MARGIN * spread.mean
            point = _centre(sketch, best[k], curves[:, k], slack[k], margin, spread.largest)
            if not (sketch.targets[sketch.sources] == point).all(axis=1).any():
                found[tuple(point)] = rivals[k]
    return np.array(list(found)), np.array(list(found.values()), np.int64)


def best_target(sketch: LossSketch, spread: Spread) -> Floats:
    """The best fixed action, unless the latest rounds clearly favour another. For callables."""
    curves = np.column_stack([sketch.table.sum(axis=1), sketch.recent_losses])
    slack = TIE * np.ptp(curves, axis=0)
    curves[sketch.untried] = curves.max(axis=0)
    best = first_lowest(curves, slack)
    gain = curves[best[0], 1] - curves[best[1], 1]
    noise = np.sqrt(sketch.recent.sum()) * _noise_a_round(sketch, best[:1], best[1:])[0]
    k = int(gain > _DRIFT * spread.root_mean_square * noise + slack[1])
    return _centre(sketch, best[k], curves[:, k], slack[k])


def _noise_a_round(sketch: LossSketch, these: Ints, those: Ints) -> Floats:
    """The noise in the difference between two targets' losses, in spreads.

    It grows as their distance if the losses are smooth, and as its root if they jump at random.
    """
    low, high = sketch.space._corners()
    apart = (np.abs(sketch.targets[these] - sketch.targets[those]) / (high - low)).max(axis=1)
    return np.asarray(np.sqrt(apart) if sketch.jumpy else apart)


def _jumps_at(sketch: LossSketch, best: Ints, curves: Floats) -> Floats:
    """How far each curve rises within one double of its best target."""
    beside, columns = (best + np.array([[-1], [1]])).clip(0, len(curves) - 1), np.arange(len(best))
    near = sketch.targets[beside]
    adjacent = (np.nextafter(sketch.targets[best], near) == near).all(axis=2)
    return np.asarray(((curves[beside, columns] - curves[best, columns]) * adjacent).max(axis=0))


def _centre(
    sketch: LossSketch,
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
    targets = sketch.targets
    if not isinstance(sketch.space, Interval):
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
