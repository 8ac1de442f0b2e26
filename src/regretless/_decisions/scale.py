"""Between a user's actions and a policy's points, which lie in the unit cube or are indices."""

from __future__ import annotations

import math

import numpy as np

from regretless._core.spaces import Box, Finite, Interval
from regretless._decisions.records import Point
from regretless._errors import InputError
from regretless._types import Action, Bools, Floats

_LEAST_DOUBLES = 2**16  # along an axis, so that no cell of a policy is empty
_LEAST_VOLUME = 1e-250  # of actions, per unit volume of points; propensities are divided by it


class Scale:
    """Each axis is linear in the action or, with ``log_scale``, in its logarithm."""

    def __init__(self, space: Finite | Interval | Box, log_scale: bool) -> None:
        self.space, self.log_scale = space, log_scale
        self.axes: list[tuple[float, float, float]] = []  # low, high, and the span on this scale
        if isinstance(space, Finite):
            if log_scale:
                raise InputError(f"a log scale needs an Interval or a Box, not {space}")
            return
        for low, high in np.transpose(space._corners()).tolist():
            if log_scale and low < 1e-200:
                raise InputError(f"a log scale needs a low end above 0 (1e-200 or more): {low:g}")
            if high - low < max(1e-100, _LEAST_DOUBLES * math.ulp(max(-low, high))):
                raise InputError(f"{low!r} and {high!r} are too close together to tune between")
            self.axes.append((low, high, math.log(high / low) if log_scale else high - low))
        volume = math.prod(low * span if log_scale else span for low, _, span in self.axes)
        if volume < _LEAST_VOLUME:
            raise InputError(f"densities on {space} would overflow; tune in smaller units")

    def along(self, axis: int, u: float) -> float:
        """One coordinate of an action on a continuum, from that of its point."""
        low, high, span = self.axes[axis]
        x = low * math.exp(u * span) if self.log_scale else low + u * span
        return high if x > high or u == 1.0 else x

    def action(self, point: Point) -> Point:
        """The action at one point. NumPy's exponential, in ``actions``, may differ by a bit."""
        return tuple(self.along(*each) for each in enumerate(point)) if self.axes else point

    def shown(self, action: Point) -> Action:
        """An action as users get it: an index, a number or a vector."""
        if type(self.space) is Interval:
            return action[0]
        return np.array(action) if self.axes else int(action[0])

    def actions(self, points: Floats) -> Floats:
        """The actions at many points, such as the corners of cells. Both have a row each."""
        if not self.axes:
            return points
        low, high, span = np.transpose(self.axes)
        xs = low * np.exp(points * span) if self.log_scale else low + points * span
        actions: Floats = np.where(points == 1, high, np.minimum(xs, high))
        return actions

    def points(self, actions: Floats) -> Floats:
        """The points of actions that lie in the space. Both have a row each."""
        if not self.axes:
            return actions
        low, _, span = np.transpose(self.axes)
        points: Floats = (np.log(actions / low) if self.log_scale else actions - low) / span
        return points.clip(0, 1)

    def holds(self, actions: Floats) -> Bools:
        """Which rows are actions of the space."""
        return np.asarray((self.space._project(actions) == actions).all(axis=1))
