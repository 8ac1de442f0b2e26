"""Losses that can only be called, and their search: a grid, then ever shorter steps."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.batches.base import Batch, Best
from regretless._core.batches.piecewise import PiecewiseBatch
from regretless._core.piecewise import Piecewise
from regretless._core.spaces import Continuum, Finite, Region, Space, grid, grid_side, neighbours
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._types import Floats
from regretless._validation import numbers

Function = Callable[[Floats], ArrayLike]

_GRID_POINTS = {1: 2049, 2: 49**2}
_LARGE_GRID = 17**3
_SHORTEST_STEP = 2.0**-18
_POINTS_A_STEP = 512  # how many neighbours one step of the local search may try
_QUADRATURE_CELLS = 1024  # wider cells are cut to this share of the interval
_GAUSS_NODES = 0.5 + np.array([-0.5, 0.5]) / math.sqrt(3)


def evaluate(function: Function, actions: Floats) -> Floats:
    """Call a user's loss on a copy of ``actions``, and check what it returns."""
    try:
        returned = function(actions.copy())
    except (TypeError, ValueError) as error:
        error.add_note(f"The loss was called with many actions at once, of shape {actions.shape}.")
        raise
    losses = numbers(returned, "loss(actions)")
    if losses.shape != (len(actions),):
        raise InputError(
            f"a callable loss must return one number per action: for actions of shape "
            f"{actions.shape} it returned shape {losses.shape}, not {(len(actions),)}"
        )
    return losses


class CallableBatch(Batch):
    _searched = True

    def __init__(self, space: Continuum, functions: Sequence[Function]) -> None:
        self._space = space
        self._functions = functions

    def __len__(self) -> int:
        return len(self._functions)

    def _round(self, t: int) -> Function:
        return self._functions[t]

    def _rounds(self, start: int, stop: int) -> Self:
        return type(self)(self._space, self._functions[start:stop])

    def _parts(self) -> Iterator[Batch]:
        for _, group in itertools.groupby(self._functions, lambda f: isinstance(f, Piecewise)):
            run = list(group)
            exact = [loss for loss in run if isinstance(loss, Piecewise)]
            yield PiecewiseBatch._of(exact) if exact else type(self)(self._space, run)

    def _at(self, points: Floats) -> Floats:
        actions = points if isinstance(self._space, Region) else points[:, 0]
        table = np.empty((len(self), len(points)))
        for row, function in zip(table, self._functions, strict=True):
            row[:] = evaluate(function, actions)
        return table

    def _over(self, support: Support) -> Floats:
        if support.atomic:
            return self._at(support.lows)
        parts = list(self._parts())
        if isinstance(parts[0], PiecewiseBatch) or len(parts) > 1:
            return np.concatenate([part._over(support) for part in parts])
        low, high = self._space._corners()
        cuts = np.ceil(support.widths / (high - low) * _QUADRATURE_CELLS - 1e-9).clip(min=1)
        cell = np.arange(len(support)).repeat(cuts.astype(np.int64))
        firsts = np.searchsorted(cell, np.arange(len(support)))
        place = (np.arange(len(cell)) - firsts[cell])[:, None] + _GAUSS_NODES
        nodes = (support.lows[cell] + place * (support.widths / cuts)[cell, None]).reshape(-1, 1)
        strips = (strip._at(nodes) for _, strip in self._strips(len(nodes)))
        sums = np.concatenate([np.add.reduceat(each, 2 * firsts, axis=1) for each in strips])
        return np.asarray(sums / (2 * cuts))

    def _side(self) -> int:
        dimensions = len(self._space._corners()[0])
        return grid_side(self._space, _GRID_POINTS.get(dimensions, _LARGE_GRID))

    def _extremes(self, space: Space) -> tuple[Floats, Floats]:
        points = grid(self._space, self._side())
        tables = (strip._at(points) for _, strip in self._strips(len(points)))
        least, most = zip(*((each.min(axis=1), each.max(axis=1)) for each in tables), strict=True)
        return np.concatenate(least), np.concatenate(most)

    def _first_action(self) -> Floats:
        return self._space._project(self._space._corners()[0][None])

    def _baseline(self, space: Space) -> Floats:
        return self._at(self._first_action())[:, 0]

    def _best_among(self, points: Floats, weights: Floats) -> Best:
        points = np.concatenate([self._first_action(), points])
        totals = np.zeros((weights.shape[1], len(points)))
        for start, strip in self._strips(len(points)):
            table = strip._at(points)
            totals += weights[start : start + len(strip)].T @ (table - table[:, :1])
        return Best(points[totals.argmin(axis=1)], totals.min(axis=1))

    def _best(self, space: Space, weights: Floats, first: int = 0) -> Best:
        played = self[first : first + len(weights)]
        points, losses = played._best_among(grid(self._space, self._side()), weights)
        # Every source tries every point, so light ones profit from the steps of heavy ones.
        heaviest = np.argsort(-weights.sum(axis=0))
        centres = max(1, _POINTS_A_STEP // (3 ** points.shape[1] - 1))
        step = 0.5 / (self._side() - 1)
        while step >= _SHORTEST_STEP:
            _, distinct = np.unique(points[heaviest], axis=0, return_index=True)
            around = points[heaviest[np.sort(distinct)[:centres]]]
            tried = np.concatenate(neighbours(self._space, around, np.full(len(around), step)))
            found = played._best_among(tried, weights)
            points = np.where((found.losses < losses)[:, None], found.points, points)
            losses = np.minimum(found.losses, losses)
            step /= 2
        return Best(points, losses)

    def _size(self) -> int:
        return len(self) * _LARGE_GRID

    def _error(self, space: Space, widest_cell: float, lipschitz: float | None) -> float:
        assert not isinstance(space, Finite)
        if lipschitz is None:
            return math.inf
        low, high = space._corners()
        diagonal = float(np.linalg.norm(high - low))
        to_grid = diagonal / (self._side() - 1) / 2
        to_node = min(widest_cell, diagonal / _QUADRATURE_CELLS) / 4
        return len(self) * lipschitz * (to_grid + to_node)
