"""The propensity that a distribution gives to any action, whether it was drawn or not."""

from __future__ import annotations

import numpy as np

from regretless._decisions.records import Distribution
from regretless._decisions.scale import Scale
from regretless._types import Floats

_ROUNDING = 1e-10  # share of an axis, within which a point is an atom


def propensities_of(distribution: Distribution, scale: Scale, actions: Floats) -> Floats:
    """As ``Decision.propensity``, for each row of ``actions``; 0 outside the space."""
    inside, found = scale.holds(actions), np.zeros(len(actions))
    points = scale.points(actions[inside])
    lows, highs, chances = distribution.lows, distribution.highs, distribution.probabilities
    if not scale.axes:
        indices = points[:, 0].astype(int)
        by_index = np.bincount(lows[:, 0].astype(int), chances, indices.max(initial=0) + 1)
        found[inside] = by_index[indices]
    elif (lows == highs).all():
        found[inside] = _look_up(lows - _ROUNDING, highs + _ROUNDING, chances, points)
    else:
        stretch = np.array(scale.axes)[:, 2] * (actions[inside] if scale.log_scale else 1.0)
        densities = chances / (highs - lows).prod(axis=1)
        found[inside] = _look_up(lows, highs, densities, points) / stretch.prod(axis=-1)
    return found


def _look_up(lows: Floats, highs: Floats, values: Floats, points: Floats) -> Floats:
    """The value of the cell that holds each point. A border belongs to the upper cell."""
    points = np.minimum(points, np.nextafter(1.0, 0.0))
    if lows.shape[1] == 1:  # far quicker, which matters when each row has its own distribution
        order = np.argsort(lows[:, 0])
        cells = order[np.searchsorted(lows[order, 0], points[:, 0], "right") - 1]
        return np.where(((lows[cells] <= points) & (points < highs[cells]))[:, 0], values[cells], 0)
    edges = [np.union1d(low, high) for low, high in zip(lows.T, highs.T, strict=True)]

    def places(rows: Floats) -> list[np.ndarray]:
        return [np.searchsorted(*each, "right") for each in zip(edges, rows.T, strict=True)]

    table = np.zeros([len(each) + 1 for each in edges])
    corners = np.transpose(places(lows)).tolist(), np.transpose(places(highs)).tolist()
    for starts, stops, value in zip(*corners, values, strict=True):
        table[tuple(map(slice, starts, stops))] = value
    found: Floats = table[tuple(places(points))]
    return found
