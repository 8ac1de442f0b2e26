"""Closed action spaces.

Inside the package a set of actions is always a (count, dimensions) array of doubles. A space turns
such an array into what users see: indices, numbers or vectors. ``_corners`` gives a
continuum's bounding box, and ``_project`` the nearest actions to any points.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._limits import MAX_ACTIONS, MAX_DIMENSIONS
from regretless._types import Floats
from regretless._validation import count, number, numbers, positive, within_limit


@dataclass(frozen=True, init=False)
class Finite:
    """The actions 0, 1, ..., n - 1."""

    n: int

    def __init__(self, n: int) -> None:
        object.__setattr__(self, "n", count(n, "the number of actions"))
        within_limit(self.n, MAX_ACTIONS, "actions")

    def _points(self) -> Floats:
        return np.arange(self.n, dtype=np.float64)[:, None]

    def _project(self, points: Floats) -> Floats:
        return points.round().clip(0, self.n - 1)

    def _action(self, point: Floats) -> int:
        return int(point[0])


@dataclass(frozen=True, init=False)
class Interval:
    """Every number from ``lo`` to ``hi``, both included."""

    lo: float
    hi: float

    def __init__(self, lo: float, hi: float) -> None:
        object.__setattr__(self, "lo", number(lo, "lo"))
        object.__setattr__(self, "hi", number(hi, "hi"))
        if not self.lo < self.hi:
            raise InputError(f"an interval's low end must be below its high end, not {lo} and {hi}")

    def _corners(self) -> tuple[Floats, Floats]:
        return np.array([self.lo]), np.array([self.hi])

    def _project(self, points: Floats) -> Floats:
        return points.clip(self.lo, self.hi)

    def _action(self, point: Floats) -> float:
        return float(point[0])


@dataclass(frozen=True, init=False)
class Box:
    """Every vector x with ``lows[k] <= x[k] <= highs[k]``.

    A callable loss on a box takes an (m, dimensions) array, one action a row, and returns m losses.
    """

    lows: tuple[float, ...]
    highs: tuple[float, ...]

    def __init__(self, lows: ArrayLike, highs: ArrayLike) -> None:
        low, high = numbers(lows, "lows", ndim=1), numbers(highs, "highs", ndim=1)
        if not 0 < len(low) == len(high):
            raise InputError(
                f"a box needs as many lows as highs, at least one, not {len(low)} and {len(high)}"
            )
        if not (low < high).all():
            raise InputError(f"a box needs each low below its high, not {low} and {high}")
        object.__setattr__(self, "lows", tuple(low.tolist()))
        object.__setattr__(self, "highs", tuple(high.tolist()))

    def _corners(self) -> tuple[Floats, Floats]:
        return np.array(self.lows), np.array(self.highs)

    def _project(self, points: Floats) -> Floats:
        return points.clip(self.lows, self.highs)

    def _action(self, point: Floats) -> Floats:
        return point.copy()


@dataclass(frozen=True, init=False)
class Ball:
    """Every vector within Euclidean distance ``radius`` of ``centre``. Losses are as on a box."""

    centre: tuple[float, ...]
    radius: float

    def __init__(self, centre: ArrayLike, radius: float) -> None:
        object.__setattr__(self, "centre", tuple(numbers(centre, "centre", ndim=1).tolist()))
        object.__setattr__(self, "radius", positive(radius, "radius"))
        low, high = self._corners()
        if not len(low) or not (low < high).all():
            raise InputError(f"there is no room in a ball of radius {radius} around {self.centre}")

    def _corners(self) -> tuple[Floats, Floats]:
        return np.array(self.centre) - self.radius, np.array(self.centre) + self.radius

    def _project(self, points: Floats) -> Floats:
        offsets = points - self.centre
        distances = np.linalg.norm(offsets, axis=-1, keepdims=True)
        # Land a few roundings inside, so that the result is in the ball for certain.
        reach = max(0.0, self.radius - 8e-16 * (self.radius + math.hypot(*self.centre)))
        moved = self.centre + offsets * (reach / np.maximum(distances, self.radius))
        return np.where(distances > self.radius, moved, points)

    def _action(self, point: Floats) -> Floats:
        return point.copy()


Region = Box | Ball
"""The spaces whose actions are vectors."""
Continuum = Interval | Region
Space = Finite | Continuum


def check_space(space: object) -> Space:
    """Return ``space`` if it is one."""
    if not isinstance(space, Space):
        raise TypeError(f"expected a Finite, an Interval, a Box or a Ball, not {space!r}")
    return space


def dimensions(space: Space) -> int:
    """The length of one action as a row of numbers."""
    return len(space._corners()[0]) if isinstance(space, Region) else 1


def grid_side(space: Continuum, most: int) -> int:
    """The most points a side, and at least two, for a grid of up to ``most`` points."""
    within_limit(dimensions(space), MAX_DIMENSIONS, "dimensions")
    return max(2, int(most ** (1 / dimensions(space)) + 1e-9))


def grid(space: Continuum, side: int) -> Floats:
    """``side`` equally spaced values along each axis, ends included, in every combination.

    Points outside a ball move to its edge, which takes them no further from any action.
    """
    axes = [np.linspace(low, high, side) for low, high in zip(*space._corners(), strict=True)]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
    return space._project(points)


def neighbours(space: Continuum, centres: Floats, steps: Floats) -> Floats:
    """The (centres, 3^d - 1, d) points one step away, along and across the axes.

    A step is a share of each side. Points that would leave the space stop at its edge.
    """
    low, high = space._corners()
    moves = np.indices((3,) * len(low)).reshape(len(low), -1).T - 1
    reach = moves[moves.any(axis=1)] * (high - low)
    return space._project(centres[:, None] + steps[:, None, None] * reach)
