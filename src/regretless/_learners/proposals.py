"""Choosing points from the sketch, where their gain is more than noise."""

from __future__ import annotations

import math

import numpy as np

from regretless._core.spaces import Interval
from regretless._kernels.extremes import larger, smaller
from regretless._kernels.jit import borrowing_kernel, kernel
from regretless._learners.matcher import Spread
from regretless._learners.sketch import TIE, LossSketch
from regretless._learners.sketch_loops import first_lowest, least_and_total
from regretless._types import Floats, Ints

_MOST_AT_ONCE = 3
_RECENTLY_PLAYED = 1e-3  # share of recent play that a source needs for its regret to count
# The next three are in mean spreads.
_NOISE = 2.5
_LEAST_GAIN = 0.5  # about what it costs to learn how to use one more point
_MARGIN = 0.06
_DRIFT = 1.5  # the noise is an overestimate: few rounds part two actions by their whole spread

_Places = tuple[Floats, Floats, bool]
"""The targets, the widths of the space, and whether the losses jump."""


def propose(sketch: LossSketch, spread: Spread) -> tuple[Floats, Ints]:
    """The points to add, and the source that each one improves on."""
    low, high = sketch.space._corners()
    least, total = least_and_total(sketch.table)
    excess, best, rivals, slack = _judge(
        (sketch.table, total, least),
        (sketch.targets, high - low, sketch.jumpy),
        sketch.sources,
        sketch.played,
        sketch.recent,
        spread.mean,
        spread.largest,
    )
    if not (worthwhile := np.count_nonzero(excess)):
        return sketch.targets[:0], best[:0]
    found: dict[tuple[float, ...], int] = {}
    tried: set[int] = set()
    for k in np.argsort(-excess, kind="stable")[:worthwhile]:
        if best[k] not in tried and len(tried) < _MOST_AT_ONCE:
            tried.add(best[k])
            curve = total if k == len(sketch.sources) else sketch.table[:, k]
            point = _centre(sketch, best[k], curve, slack[k], _MARGIN * spread.mean, spread.largest)
            if not (sketch.targets[sketch.sources] == point).all(axis=1).any():
                found[tuple(point)] = rivals[k]
    return np.array(list(found)), np.array(list(found.values()), np.int64)


@kernel
def _judge(
    curves: tuple[Floats, Floats, Floats],
    places: _Places,
    sources: Ints,
    played: Floats,
    recent: Floats,
    mean: float,
    largest: float,
) -> tuple[Floats, Ints, Ints, Floats]:
    """For each source: its gain beyond noise or else 0, its best target and source, and its slack.

    One more entry is for all play together, whose best target is the best fixed action.
    """
    (table, total, least), n = curves, len(sources)
    excess, slack = np.zeros(n + 1), np.zeros(n + 1)
    best, rivals = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64)
    all_played = all_recent = 0.0
    for s in range(n):
        all_played, all_recent = all_played + played[s], all_recent + recent[s]
    for s in range(n + 1):
        if s < n and recent[s] <= _RECENTLY_PLAYED * all_recent:
            continue
        curve, rounds = (table[:, s], played[s]) if s < n else (total, all_played)
        slack[s], in_play = TIE * largest * rounds, np.inf
        for row in sources:
            in_play = smaller(in_play, curve[row])
        if in_play - least[s] <= mean * _LEAST_GAIN:
            continue
        c = k = 0
        while curve[c] > least[s] + slack[s]:
            c += 1
        while curve[sources[k]] > in_play + slack[s]:
            k += 1
        noise = math.sqrt(rounds) * _noise_a_round(places, c, sources[k])
        # A jump that many rounds share is no accident of the sample, and neither is its place.
        if _jump_at(places[0], curve, c) > math.sqrt(rounds) * largest + slack[s]:
            noise = 0.0
        gain = curve[sources[k]] - curve[c] - mean * (_NOISE * noise + _LEAST_GAIN) - slack[s]
        excess[s], best[s], rivals[s] = larger(gain, 0.0), c, k
    return excess, best, rivals, slack


def best_target(sketch: LossSketch, spread: Spread) -> Floats:
    """The best fixed action, unless the latest rounds clearly favour another. For callables."""
    curves = np.column_stack([sketch.table.sum(axis=1), sketch.recent_losses])
    slack = TIE * np.ptp(curves, axis=0)
    curves[sketch.untried] = curves.max(axis=0)
    best = first_lowest(curves, slack)
    gain = curves[best[0], 1] - curves[best[1], 1]
    low, high = sketch.space._corners()
    places = sketch.targets, high - low, sketch.jumpy
    noise = math.sqrt(sketch.recent.sum()) * _noise_a_round(places, best[0], best[1])
    k = int(gain > _DRIFT * spread.root_mean_square * noise + slack[1])
    return _centre(sketch, best[k], curves[:, k], slack[k])


@borrowing_kernel
def _noise_a_round(places: _Places, this: int, that: int) -> float:
    """The noise in the difference between two targets' losses, in spreads.

    It grows as their distance if the losses are smooth, and as its root if they jump at random.
    """
    (targets, widths, jumpy), apart = places, 0.0
    for axis in range(len(widths)):
        apart = larger(apart, abs(targets[this, axis] - targets[that, axis]) / widths[axis])
    return math.sqrt(apart) if jumpy else apart


@borrowing_kernel
def _jump_at(targets: Floats, curve: Floats, best: int) -> float:
    """How far the curve rises within one double of its best target."""
    rise = 0.0
    for beside in range(max(best - 1, 0), min(best + 2, len(curve))):
        adjacent = True
        for axis in range(targets.shape[1]):
            near = targets[beside, axis]
            adjacent &= np.nextafter(targets[best, axis], near) == near
        if adjacent:
            rise = larger(rise, curve[beside] - curve[best])
    return rise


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
