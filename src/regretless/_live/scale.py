"""Between a user's actions and a policy's points, which lie in the unit cube or are indices."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.piecewise import Piecewise
from regretless._core.spaces import Box, Finite, Interval
from regretless._errors import InputError
from regretless._limits import MAX_MAGNITUDE
from regretless._live.policies.policy import Revealed
from regretless._types import Action, Floats
from regretless._validation import numbers

_CHORDS = 128  # a line is curved on a log scale, and is followed by this many straight pieces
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

    def action(self, point: tuple[float, ...]) -> tuple[Action, float]:
        """The action at ``point``, and the volume of actions there per unit volume of points."""
        if not self.axes:
            return int(point[0]), 1.0
        xs, stretch = [], 1.0
        for k, (low, high, span) in enumerate(self.axes):
            u = point[k]
            x = low * math.exp(u * span) if self.log_scale else low + u * span
            xs.append(high if x > high or u == 1.0 else x)
            stretch *= x * span if self.log_scale else span
        return (xs[0] if type(self.space) is Interval else np.array(xs)), stretch

    def actions(self, points: Floats) -> Floats:
        """The actions at many points, such as the corners of cells. Both have a row each."""
        if not self.axes:
            return points
        low, high, span = np.transpose(self.axes)
        xs = low * np.exp(points * span) if self.log_scale else low + points * span
        actions: Floats = np.where(points == 1, high, np.minimum(xs, high))
        return actions

    def points(self, actions: ArrayLike) -> Floats:
        """The points of a list of actions, which must lie in the space."""
        xs, width = numbers(actions, "xs"), max(1, len(self.axes))
        if xs.ndim == 1 and (width == 1 or not len(xs)):
            xs = xs.reshape(-1, width)
        if xs.ndim != 2 or xs.shape[1] != width:
            raise InputError(f"xs must list actions of {self.space}, but has shape {xs.shape}")
        for row in np.flatnonzero((self.space._project(xs) != xs).any(axis=1))[:1]:
            raise InputError(f"xs[{row}] is {xs[row].squeeze()}, which is not in {self.space}")
        if not self.axes:
            return xs
        low, _, span = np.transpose(self.axes)
        points: Floats = (np.log(xs / low) if self.log_scale else xs - low) / span
        return points.clip(0, 1)

    def reveal(self, at: float, loss: float, low: float, high: float, slope: float) -> Revealed:
        """A loss that is ``loss`` at the point ``at`` and has ``slope`` between two actions."""
        (first, last, span), x = self.axes[0], float(self.action((at,))[0])
        if not low <= x <= high:
            raise InputError(f"the interval from {low!r} to {high!r} must hold the x asked, {x!r}")
        if abs(slope) * max(abs(first), abs(last)) > MAX_MAGNITUDE:
            raise InputError(
                f"a slope of size {abs(slope):g} implies outcomes past {MAX_MAGNITUDE:g}"
            )
        start, stop = self.points([max(low, first), min(high, last)])[:, 0].tolist()
        start, stop = min(start, at), max(stop, at)
        if not (self.log_scale and slope and stop - start > 1e-9):
            rise = 0.0 if self.log_scale else slope * span
            return Revealed(start, stop, Piecewise([], [loss - rise * at], [rise]))
        knots = np.union1d(np.linspace(start, stop, _CHORDS + 1), [at])
        losses = loss + slope * (self.actions(knots[:, None])[:, 0] - x)
        rises = np.diff(losses) / np.diff(knots)
        chords = Piecewise(knots[1:-1], losses[:-1] - rises * knots[:-1], rises)
        return Revealed(start, stop, chords)
