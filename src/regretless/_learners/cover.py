"""The greedy eps-cover of a continuum (Sharma 2024, Lemma 3)."""

from __future__ import annotations

import math
from decimal import ROUND_CEILING, Context

import numpy as np

from regretless._core.spaces import Ball, Continuum
from regretless._errors import LimitError
from regretless._limits import MAX_COVER
from regretless._types import Floats

_CANDIDATES = 16 * MAX_COVER
_ROUNDING = 1e-9  # of the radius; more than the error of a distance taken from inner products


def enclosing_radius(space: Continuum) -> float:
    """The radius of the smallest ball that holds ``space``."""
    low, high = space._corners()
    return space.radius if isinstance(space, Ball) else math.hypot(*(high - low)) / 2


def greedy_cover(space: Continuum, eps: float) -> Floats:
    """Points of ``space``, a row each, such that every action is within ``eps`` of one.

    From the centre on, it adds the candidate that is farthest from the points so far. Every action
    is within ``slack`` of a candidate, so it may stop once every candidate is within eps - slack.
    """
    low, high = space._corners()
    centre, radius = (low + high) / 2, enclosing_radius(space)
    if eps >= radius:
        return centre[None]
    candidates, slack = _candidates((high - low) / radius, isinstance(space, Ball))
    lengths = (candidates**2).sum(axis=0)
    gaps, chosen = lengths.copy(), [np.zeros(len(centre))]  # squared, and in units of the radius
    while True:
        farthest = gaps.argmax()
        reach = (math.sqrt(max(gaps[farthest], 0.0)) + slack + _ROUNDING) * radius
        if reach <= eps:
            return np.unique(space._project(centre + radius * np.array(chosen)), axis=0)
        if len(chosen) == MAX_COVER:
            fits = Context(3, ROUND_CEILING).create_decimal(min(reach, radius))
            raise LimitError(
                f"a cover with eps={eps:.3g} is past the limit of {MAX_COVER:,} points; "
                f"eps={fits:g} fits"
            )
        chosen.append(candidates[:, farthest])
        distances = np.dot(-2 * chosen[-1], candidates)
        distances += lengths
        distances += lengths[farthest]
        np.minimum(gaps, distances, out=gaps)


def _candidates(sides: Floats, in_ball: bool) -> tuple[Floats, float]:
    """The centres of a grid of cells about the origin, a column each, and a cell's radius."""
    counts = np.ones(len(sides), np.int64)
    while True:
        # Cut the longest side more finely, in steps that keep this loop short.
        finer, axis = counts.copy(), np.round(sides / counts / (sides / counts).max(), 9).argmax()
        finer[axis] += 1 + finer[axis] // 64
        if finer.prod() > _CANDIDATES:
            break
        counts = finer
    steps, slack = sides / counts, math.hypot(*(sides / counts)) / 2
    cut = np.flatnonzero(counts > 1)
    places = np.indices(counts[cut].tolist()).reshape(len(cut), -1)
    points = np.zeros((len(sides), places.shape[1]))
    points[cut] = (places + 0.5) * steps[cut, None] - sides[cut, None] / 2
    if in_ball:
        nearest = np.maximum(np.abs(points) - steps[:, None] / 2, 0)
        points = points.compress((nearest**2).sum(axis=0) <= 1, axis=1)
        # Moving a centre into the ball brings it no farther from any action.
        points /= np.maximum(np.linalg.norm(points, axis=0), 1)
    return points, slack
