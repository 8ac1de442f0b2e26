"""The two readings of Sharma's internal regret on a continuum.

The paper moves the mass of a ball of radius eps, divides by eps, and lets eps shrink. For a density
that is the *density limit*. For an atom it diverges, and the paper's Lemma 1 drops the division,
which leaves the regret of the *mass of a ball*.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from regretless._core.batches import WORKING_SET, Batch, PiecewiseBatch
from regretless._core.plays import Group, Plays
from regretless._core.spaces import Finite, Interval, Space
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.scans import weighted_excess
from regretless._limits import MAX_BALL_TABLE, MAX_METER_WORK
from regretless._types import Action, Floats
from regretless._validation import positive, within_limit


@dataclass(frozen=True)
class Reading:
    """A regret, reached by moving play from around ``source`` to ``target``.

    ``error`` is 0.0 if ``value`` is exact, and otherwise bounds how far it may be off.
    """

    value: float
    error: float
    source: Action
    target: Action


def _cuts(space: Space, losses: Batch) -> Floats | None:
    """Where to cut cells so that every loss is straight on each."""
    if isinstance(space, Finite):
        raise InputError(f"on {space} there is one reading, regret.internal")
    if isinstance(space, Interval) and isinstance(losses, PiecewiseBatch):
        return losses._sorted(space)[0].at
    return None


def _best_of(space: Space, losses: Batch, group: Group, own: Floats) -> Reading:
    """The source of ``group`` that regrets most, given its ``own`` loss above the baseline."""
    targets, least = losses._best(space, group.masses, group.first)
    k = int((own - least).argmax())
    source, target = space._action(group.support.centres[k]), space._action(targets[k])
    return Reading(max(0.0, float(own[k] - least[k])), 0.0, source, target)


def density_limit(plays: Plays, losses: Batch) -> Reading:
    """sup over a and b of the sum of density(a) (loss(a) - loss(b))."""
    space, cuts = plays.space, _cuts(plays.space, losses)
    sources = plays._largest_support(len(losses)) + (0 if cuts is None else len(np.unique(cuts)))
    within_limit(sources * len(losses), MAX_METER_WORK, "cells times rounds")
    baseline, readings = losses._baseline(space), []
    for support, first, masses in plays._groups(len(losses), cuts):
        played = slice(first, first + len(masses))
        tops = support.highs if support.atomic else np.nextafter(support.highs, -np.inf)
        if not support.atomic:
            # A cell of one double only stands for the side on which a breakpoint is closed.
            masses = np.where(tops[:, 0] > support.lows[:, 0], masses / support.widths, 0.0)
        for ends in (support.lows, tops):
            atoms = Support.atoms(ends)
            own = weighted_excess(masses, losses[played]._over(atoms), baseline[played])
            found = _best_of(space, losses, Group(atoms, first, masses), own)
            if support.atomic and found.value > 1e-12 * np.abs(own).max():
                return Reading(math.inf, 0.0, found.source, found.target)
            readings.append(found)
    best = max(readings, key=lambda reading: reading.value)
    return Reading(best.value, math.inf if losses._searched else 0.0, best.source, best.target)


def ball_mass(plays: Plays, losses: Batch, radius: float, lipschitz: float | None) -> Reading:
    """sup over a and b of the loss saved by playing b in place of all within ``radius`` of a."""
    space, radius = plays.space, positive(radius, "radius")
    support, masses = _all_sources(plays, losses)
    own = masses * (losses._over(support) - losses._baseline(space)[:, None])
    error = losses._error(space, float(support.widths.max()), lipschitz)
    if not isinstance(space, Interval):
        centres = support.lows
        if len(support) > 1 and _closest_pair(centres) <= 2 * radius:
            error = math.inf  # a ball centred between the atoms may do better

        def shares(around: Floats) -> Floats:
            return np.where(np.linalg.norm(centres[:, None] - around, axis=2) <= radius, 1.0, 0.0)

    else:
        centres = _centres(space, support, radius)[:, None]
        if not support.atomic:
            error += _curvature_error(losses, support, masses)

        def shares(around: Floats) -> Floats:
            if support.atomic:
                return np.where(np.abs(support.lows - around.T) <= radius, 1.0, 0.0)
            ends = [
                np.clip(around.T + side, support.lows, support.highs) for side in (-radius, radius)
            ]
            return np.asarray((ends[1] - ends[0]) / support.widths[:, None])

    readings, width = [], max(1, WORKING_SET // max(len(losses), support.lows.size))
    for start in range(0, len(centres), width):
        around = centres[start : start + width]
        inside = shares(around)
        group = Group(Support.atoms(around), 0, masses @ inside)
        readings.append(_best_of(space, losses, group, own.sum(axis=0) @ inside))
    best = max(readings, key=lambda reading: reading.value)
    return Reading(best.value, error, best.source, best.target)


def _all_sources(plays: Plays, losses: Batch) -> tuple[Support, Floats]:
    groups, sources = [], 0
    for group in plays._groups(len(losses), _cuts(plays.space, losses)):
        sources += len(group.support)
        within_limit(
            sources * max(sources, len(losses)), MAX_BALL_TABLE, "sources times rounds or sources"
        )
        groups.append(group)
    if len({group.support.atomic for group in groups}) > 1:
        raise InputError("the regret of a ball needs plays that are all atoms or all densities")
    masses = np.hstack(
        [
            np.pad(g.masses, [(g.first, len(losses) - g.first - len(g.masses)), (0, 0)])
            for g in groups
        ]
    )
    lows = np.concatenate([group.support.lows for group in groups])
    highs = np.concatenate([group.support.highs for group in groups])
    return Support(lows, highs, groups[0].support.atomic), masses


def _closest_pair(points: Floats) -> float:
    from scipy.spatial import KDTree

    return float(np.min(np.asarray(KDTree(points).query(points, k=2)[0])[:, 1]))


def _centres(space: Interval, support: Support, radius: float) -> Floats:
    """Centres that include a best one: where the ball's end meets a source's, or between."""
    edges = np.append(support.lows, support.highs)
    meetings = np.concatenate([edges - radius, edges + radius, [space.lo, space.hi]])
    centres = np.unique(meetings.clip(space.lo, space.hi))
    if support.atomic:
        return np.concatenate([(centres[:-1] + centres[1:]) / 2, centres, support.lows[:, 0]])
    return centres


def _curvature_error(losses: Batch, support: Support, masses: Floats) -> float:
    """What charging part of a cell its mean loss can miss: nothing if the losses are flat on it."""
    if not isinstance(losses, PiecewiseBatch):
        return math.inf
    if not losses._sloped().any():
        return 0.0
    tops = np.nextafter(support.highs, -np.inf)
    rises = losses._over(Support.atoms(tops)) - losses._over(Support.atoms(support.lows))
    # Each end of the ball cuts one cell, and misses at most an eighth of its mass times its rise.
    return float(np.abs(np.einsum("ts,ts->s", masses, rises)).max()) / 4
