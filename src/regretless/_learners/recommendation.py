"""The one action to use next, chosen to do well on rounds not yet seen.

It is the best fixed action on the rounds since the last change that mattered, with the influence
of the few most lucrative rounds capped. Nothing here depends on the units or the range.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from regretless._core.batches import PiecewiseBatch
from regretless._core.spaces import Interval
from regretless._core.support import Support
from regretless._kernels.change import strongest_change
from regretless._learners.history import Sample
from regretless._learners.sketch import TIE
from regretless._types import Floats

# Both in standard errors. The first is high because every round and probe is tried.
_CHANGE = 4.6
_CLEARLY = 2.0
_PROBES = 16
_MOST_CHANGES = 40


class Advice(NamedTuple):
    """An action. After a change it rests on the ``latest`` rounds, and ``before`` was best."""

    action: float
    latest: int = 0
    before: float | None = None


def advise(sample: Sample, space: Interval, overall: float | None = None) -> Advice:
    """``overall`` is the best fixed action on all rounds, if the sample holds only some."""
    losses, ages, weights = sample

    def window(start: int, stop: int) -> tuple[PiecewiseBatch, Floats]:
        part = losses._rounds(start, stop)
        return part, weights[start:stop] * influence(part, space)

    def best(part: PiecewiseBatch, capped: Floats) -> float:
        return lowest(*part._curve(space, capped), closed_right=bool(part._right.all()))

    latest, start, cut = window(0, len(losses)), 0, 0
    advice = Advice(best(*latest))
    if overall is not None and _lead(*latest, advice.action, overall) <= _CLEARLY:
        advice = Advice(overall)
    for _ in range(_MOST_CHANGES):
        if not (step := _change(*latest, space)):
            break
        cut += step
        latest = window(cut, len(losses))
        old, new = best(*window(start, cut)), best(*latest)
        # Losses can change without moving the best action, and then the older rounds still help.
        # A stretch that is a small part of the past may well be passing, and needs more evidence.
        if _lead(*latest, new, old) > max(_CLEARLY, math.log(weights.sum() / ages[cut])):
            start, advice = cut, Advice(new, int(ages[cut]), old)
    return advice


def influence(losses: PiecewiseBatch, space: Interval) -> Floats:
    """A weight for each round: 1, but for the few in which most could have been gained.

    Those are scaled down to the largest gain of any other round. So a typo or the end of a heavy
    tail counts as one more large round. A gain is a negative loss: costs are never capped.
    """
    gains = -losses._extremes(space)[0]
    rank = -1 - int(math.log2(len(losses)) / 1.5)
    cap = np.partition(gains, rank)[rank]
    return cap / np.maximum(gains, cap) if cap > 0 else np.ones(len(losses))


def outliers(
    losses: PiecewiseBatch, space: Interval, best: float, chosen: float
) -> tuple[int, ...]:
    """The rounds capped to under half, if they make up most of ``best``'s lead over ``chosen``."""
    gains = _gains(losses, best, chosen)
    few = np.flatnonzero((influence(losses, space) < 0.5) & (gains > 0))
    return tuple(few.tolist()) if gains[few].sum() > gains.sum() / 2 > 0 else ()


def lowest(knots: Floats, curve: Floats, closed_right: bool) -> float:
    """Where a curve is first lowest; of a flat stretch, the middle."""
    level = curve <= curve.min() + TIE * np.ptp(curve)
    first = int(level.argmax())
    last = first + int(np.append(level[first:], False).argmin()) - 1
    low, high = knots[first], knots[last]
    points = np.array([np.nextafter(low, -np.inf), 0.5 * (low + high), high])
    # Users compare in their scores' own type, where the middle may round onto the excluded end.
    with np.errstate(over="ignore"):
        half = (points.astype(np.float16) == points)[::2].all()
        excluded, middle, _ = points.astype(np.float16 if half else np.float32)
    return float(points[2 if closed_right and middle == excluded else 1])


def _gains(losses: PiecewiseBatch, new: float, old: float) -> Floats:
    table = losses._over(Support.atoms(np.array([[new], [old]])))
    return table[:, 1] - table[:, 0]


def _lead(losses: PiecewiseBatch, weights: Floats, new: float, old: float) -> float:
    """By how many standard errors ``new`` does better than ``old``."""
    gains = weights * _gains(losses, new, old)
    gains /= np.abs(gains).max() or 1.0
    noise = np.linalg.norm(gains - weights * (gains.sum() / weights.sum()))
    return float(gains.sum() / max(noise, TIE))


def _change(losses: PiecewiseBatch, weights: Floats, space: Interval) -> int:
    """The first round after the clearest change in any action's mean loss, or 0 if none is clear.

    The actions tried are spread evenly over the breakpoints, and over the sizes of the jumps.
    """
    changes, _ = losses._sorted(space)
    probes = [np.array([space.lo, 0.5 * (space.lo + space.hi), space.hi])]
    shares = (np.arange(_PROBES) + 0.5) / _PROBES
    if len(changes.at):
        counts = weights[changes.rounds]
        for mass in counts.cumsum(), (counts * np.abs(changes.jumps)).cumsum():
            probes.append(changes.at[np.searchsorted(mass, shares * mass[-1])])
    table = losses._over(Support.atoms(np.unique(np.concatenate(probes))[:, None]))
    return strongest_change(table, weights, _CHANGE)
