"""The fixed actions or cells on which the proved modes play."""

from __future__ import annotations

import numpy as np

from regretless._core.spaces import Finite, Space, dimensions
from regretless._types import Floats
from regretless._validation import frozen, within_limit

_SIDES = 16, 4, 3  # by default, in one, two and three dimensions; the bounds grow with the cells


def equal_cells(space: Space, side: int | None, most: int) -> tuple[Floats, Floats]:
    """The low and high corners of the actions, or of ``side`` cells an axis of the unit cube."""
    if isinstance(space, Finite):
        within_limit(space.n, most, "actions in this mode")
        points = frozen(space._points())
        return points, points
    axes = dimensions(space)
    side = side or _SIDES[axes - 1]
    within_limit(side**axes, most, "cells in this mode")
    corners = np.indices((side,) * axes).reshape(axes, -1).T.copy()
    return frozen(corners / side), frozen((corners + 1) / side)


def described(lows: Floats, highs: Floats) -> str:
    atomic = np.array_equal(lows, highs)
    return f"{len(lows)} {'actions' if atomic else 'equal cells, each played uniformly'}"
