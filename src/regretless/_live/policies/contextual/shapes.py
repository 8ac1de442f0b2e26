"""How the mean outcome depends on the action, given a few *heads* that depend on the context.

A head is a sum of the features' effects. A shape also has weights of its *own*, which give the
curve that all contexts share. Outcomes are gains here, and actions lie in [0, 1] or are arms.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple, Protocol

import numpy as np

from regretless._kernels.jit import kernel
from regretless._live.policies.contextual.values import ARMS, CELLS, PROFILES, SHIFT, fill, warp
from regretless._types import Floats, Ints, Singles

CENTRES = (np.arange(CELLS) + 0.5) / CELLS
# Where ``Shift``'s last four weights start: as with a price, a context mostly scales the curve.
USUAL = np.array([0.0, 1.5, 0.0, 1.5])


class Family(NamedTuple):
    """Heads that share their terms and prior variances. Only a ``rich`` one may have pairs."""

    heads: slice
    variance: float
    rich: bool = False


class Slopes(NamedTuple):
    """The mean in each row, and its derivatives, a row for each own weight and each head.

    Those by the own weights are many, so they are made on demand. Rows have much the same noise if
    they share their place on the curve and their size, which is by default the mean.
    """

    mean: Floats
    own: Callable[[], Floats | Singles]
    heads: Floats
    places: Ints
    sizes: Floats | None = None


class Shape(Protocol):
    kind: int
    table: Floats
    """Which of ``fill``'s loops gives its values, and the table that this reads."""
    families: list[Family]
    bands: list[tuple[int, float, float]]
    """The own weights in groups: how many, their prior variance, and how far that may grow."""
    temper: float
    """How far posterior draws are narrowed for play."""
    steps: int
    """Of Gauss-Newton, in each refit."""

    def slopes(self, actions: Floats, heads: Floats, own: Floats) -> Slopes: ...

    def curves(self, own: Floats) -> Floats:
        """What ``values_of`` needs of the own weights' draws, which are columns."""


def values_of(shape: Shape, heads: Floats, curves: Floats) -> Floats:
    """The mean of each cell (a column) in each draw (a row)."""
    found = np.empty((len(curves), curves.shape[1] if shape.kind == ARMS else CELLS))
    heads, curves = np.ascontiguousarray(heads), np.ascontiguousarray(curves)
    fill(shape.kind, heads, curves, shape.table, np.empty(CELLS, np.uint32), found)
    return found


@cache
def _waves(count: int, length: float, span: int) -> Floats:
    """Cosines at ``CELLS`` points to a unit, weighted as in a smooth curve of variance 1."""
    rates = np.arange(count) * np.pi / span
    sizes = 1 / (1 + (rates * length) ** 2 / 3)
    points = (np.arange(span * CELLS) + 0.5) / CELLS
    return np.asarray(
        np.cos(np.outer(rates, points)) * sizes[:, None] * (2 / (sizes @ sizes)) ** 0.5
    )


class Shift:
    """One curve, which the context moves, stretches and lifts: b + exp(s) g(action moved by m).

    The last four own weights are the level, how s and b follow m, and how far m scales the action
    instead of shifting it. The curve g is tabulated from -1 to 2.
    """

    kind, table, temper, steps = SHIFT, np.empty((0, 0)), 1.0, 6

    def __init__(self) -> None:
        self._basis = _waves(64, 0.25, 3)
        move, stretch, lift = slice(0, 1), slice(1, 2), slice(2, 3)
        self.families = [Family(move, 0.01, rich=True), Family(stretch, 0.003), Family(lift, 0.03)]
        self.bands = [(size, 1.0, 30.0 if size < 16 else 4.0) for size in (4, 4, 8, 16, 32)]
        self.bands += [(1, variance, 1.0) for variance in (1.0, 0.3, 0.1, 0.3)]

    def slopes(self, actions: Floats, heads: Floats, own: Floats) -> Slopes:
        found = _shifted(actions, heads, own[-4:] + USUAL, own[:-4] @ self._basis)
        points = found[1].astype(np.int64)
        by_own = partial(sampled, self._basis, points, found[2], found[3:7])
        return Slopes(found[0], by_own, found[7:], points // 8, heads[0])

    def curves(self, own: Floats) -> Floats:
        return np.hstack([own[:-4].T @ self._basis, own[-4:].T + USUAL])


class Move(Shift):
    """The head m alone. Fitted to another model's best actions, it gives ``Shift`` a start."""

    def __init__(self) -> None:
        super().__init__()
        self.bands = [(1, 1.0, 1.0)]

    def slopes(self, actions: Floats, heads: Floats, own: Floats) -> Slopes:
        by_head = np.zeros_like(heads)
        by_head[0] = 1.0
        places = np.zeros(len(actions), np.int64)
        return Slopes(own[0] + heads[0], lambda: by_head[:1], by_head, places)


@kernel
def _shifted(actions: Floats, heads: Floats, own: Floats, curve: Floats) -> Floats:
    """Rows: the mean, the point read, the scale; the slopes by the four weights and the heads."""
    found = np.empty((10, len(actions)))
    level, stretch, lift, bend = own[0], own[1], own[2], own[3]
    for i in range(len(actions)):
        m, u = heads[0, i], actions[i] - 0.5
        move = min(max(m, -1.0), 1.0)
        rate, offset = warp(move, bend)
        at = min(max((1.5 + rate * u - offset) * CELLS - 0.5, 0.0), 3 * CELLS - 1.001)
        k, scale = int(at), math.exp(min(max(heads[1, i] + stretch * m, -4.0), 3.0))
        rise = curve[k + 1] - curve[k]
        height, slope = scale * (curve[k] + (at - k) * rise), scale * rise * CELLS
        bent = -move * move / 2 if abs(bend) < 1e-3 else (move * rate - offset) / bend
        found[0, i] = level + lift * m + heads[2, i] + height
        found[1, i], found[2, i] = at + 0.5, scale
        found[3, i], found[4, i], found[5, i] = 1.0, height * m, m
        found[6, i] = -slope * (u * move * rate + bent)
        found[7, i] = lift + stretch * height - slope * rate * (1 + bend * u)
        found[8, i], found[9, i] = height, 1.0
    return found


@kernel
def sampled(basis: Floats, points: Ints, scales: Floats, more: Floats) -> Singles:
    """Each curve of ``basis`` at the points, scaled; then the rows of ``more``."""
    found = np.empty((len(basis) + len(more), len(points)), np.float32)
    for k in range(len(basis)):
        for i in range(len(points)):
            found[k, i] = basis[k, np.uint64(points[i])] * scales[i]
    for k in range(len(more)):
        for i in range(len(points)):
            found[len(basis) + k, i] = more[k, i]
    return found


class Linear:
    """A shared curve, plus a head for the level and one for each profile in ``table``.

    Both ``basis`` and ``table`` have a column for each cell. Its fit has one optimum only.
    """

    temper, steps = 0.85, 1

    def __init__(self, arms: int) -> None:
        self._arms, self.kind = arms, ARMS if arms else PROFILES
        if arms:
            self._basis, profiles = np.vstack([np.ones(arms), np.eye(arms)]), np.eye(arms)
            self.bands = [(1, 1.0, 1.0), (arms, 0.5, 8.0)]
        else:
            self._basis, rates = _waves(32, 0.25, 1), np.arange(1, 7)[:, None]
            profiles = 1.4 * np.cos(np.pi * rates * CENTRES) / (1 + (rates / 4) ** 2)
            self.bands = [(size, 1.0, 4.0) for size in (1, 3, 4, 8, 16)]
        self.table = np.vstack([np.ones(profiles.shape[1]), profiles])
        heads, variance = len(self.table), 0.03 if arms else 0.01
        self.families = [Family(slice(0, 1), 0.03)] + [
            Family(slice(k, min(k + 8, heads)), variance, rich=True) for k in range(1, heads, 8)
        ]

    def slopes(self, actions: Floats, heads: Floats, own: Floats) -> Slopes:
        cells = (actions if self._arms else np.minimum(actions * CELLS, CELLS - 1)).astype(np.int64)
        by_own = partial(sampled, self._basis, cells, np.ones(len(cells)), heads[:0])
        by_head = self.table.take(cells, axis=1)
        places = cells if self._arms else cells // 8
        mean = (own @ self._basis)[cells] + np.einsum("hn,hn->n", heads, by_head)
        return Slopes(mean, by_own, by_head, places)

    def curves(self, own: Floats) -> Floats:
        return np.asarray(own.T @ self._basis)
