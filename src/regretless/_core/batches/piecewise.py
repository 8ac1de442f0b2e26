"""Many piecewise-linear losses in flat arrays, and their exact search."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Self

import numpy as np

from regretless._core.batches.base import Batch, Best
from regretless._core.piecewise import Closed, Piecewise
from regretless._core.spaces import Interval, Space
from regretless._core.support import Support
from regretless._kernels import pieces
from regretless._kernels.sweep import Changes, curve, merge_knots, sweep
from regretless._limits import MAX_PIECES
from regretless._types import Bools, Floats, Ints
from regretless._validation import within_limit


class PiecewiseBatch(Batch):
    """Rounds laid out as ``_kernels.pieces`` describes, with ``right[t]`` if t is closed right."""

    _rounded_breaks = False
    """Whether breakpoints carry rounding error, so that an action on one cannot be trusted."""

    def __init__(
        self, offsets: Ints, starts: Floats, values: Floats, slopes: Floats, right: Bools
    ) -> None:
        within_limit(len(values), MAX_PIECES, "pieces")
        self._arrays = (offsets, starts, values, slopes)
        self._right = right
        self._swept: tuple[Interval, Changes, Floats] | None = None

    @staticmethod
    def _of(losses: Sequence[Piecewise]) -> PiecewiseBatch:
        """The batch of one or more losses."""
        if len(losses) == 1:  # a call a round, so every microsecond counts
            [loss] = losses
            closed = loss.closed == "right"
            starts = np.nextafter(loss.breaks, np.inf) if closed else loss.breaks.copy()
            offsets, values = np.array((0, len(starts)), np.int64), loss.values.copy()
            return PiecewiseBatch(offsets, starts, values, loss.slopes.copy(), np.array((closed,)))
        counts = [len(loss.breaks) for loss in losses]
        right = np.array([loss.closed == "right" for loss in losses])
        starts = np.concatenate([loss.breaks for loss in losses])
        np.nextafter(starts, np.inf, out=starts, where=right.repeat(counts))
        return PiecewiseBatch(
            np.array([0, *counts], np.int64).cumsum(),
            starts,
            np.concatenate([loss.values for loss in losses]),
            np.concatenate([loss.slopes for loss in losses]),
            right,
        )

    @staticmethod
    def _regular(breaks: Floats, values: Floats, slopes: Floats, closed: Closed) -> PiecewiseBatch:
        """The batch with a row of ``breaks`` per round. ``values`` and ``slopes`` broadcast."""
        rounds, cuts = breaks.shape
        starts = np.nextafter(breaks, np.inf) if closed == "right" else breaks
        return PiecewiseBatch(
            np.arange(rounds + 1, dtype=np.int64) * cuts,
            starts.flatten(),
            np.broadcast_to(values, (rounds, cuts + 1)).flatten(),
            np.broadcast_to(slopes, (rounds, cuts + 1)).flatten(),
            np.full(rounds, closed == "right"),
        )

    @staticmethod
    def _joined(batches: Sequence[PiecewiseBatch]) -> PiecewiseBatch:
        """One or more batches, end to end."""
        if len(batches) == 1:
            return batches[0]
        offsets, *rest = zip(*(batch._arrays for batch in batches), strict=True)
        ends = np.concatenate([offsets[0][:1], *(each[1:] for each in offsets)])
        starts_before = np.array([0, 0, *accumulate(map(len, rest[0][:-1]))])
        ends += starts_before.repeat([1, *map(len, batches)])
        starts, values, slopes = map(np.concatenate, rest)
        right = np.concatenate([batch._right for batch in batches])
        return PiecewiseBatch(ends, starts, values, slopes, right)

    def __len__(self) -> int:
        return len(self._right)

    @property
    def _offsets(self) -> Ints:
        return self._arrays[0]

    def _round(self, t: int) -> Piecewise:
        _, starts, values, slopes = self._rounds(t, t + 1)._arrays
        if self._right[t]:
            return Piecewise(np.nextafter(starts, -np.inf), values, slopes, "right")
        return Piecewise(starts, values, slopes, "left")

    def _rounds(self, start: int, stop: int) -> Self:
        offsets, starts, values, slopes = self._arrays
        first, last = offsets[start], offsets[stop]
        own = slice(first + start, last + stop)
        part = object.__new__(type(self))
        vars(part).update(vars(self))
        part._arrays = (
            offsets[start : stop + 1] - first,
            starts[first:last],
            values[own],
            slopes[own],
        )
        part._right, part._swept = self._right[start:stop], None
        return part

    def _taken(self, rounds: Ints) -> PiecewiseBatch:
        """A copy of these rounds."""
        return PiecewiseBatch(*pieces.taken(*self._arrays, rounds), self._right[rounds])

    def _detached(self) -> PiecewiseBatch:
        """The same rounds, which keep no longer batch alive."""
        offsets, starts, values, slopes = self._arrays
        if values.base is None and type(self) is PiecewiseBatch and self._swept is None:
            return self
        return PiecewiseBatch(
            offsets, starts.copy(), values.copy(), slopes.copy(), self._right.copy()
        )

    def _over(self, support: Support) -> Floats:
        return pieces.averages(*self._arrays, *support.line)

    def _extremes(self, space: Space) -> tuple[Floats, Floats]:
        assert isinstance(space, Interval)
        return pieces.extremes(*self._arrays, space.lo, space.hi)

    def _baseline(self, space: Space) -> Floats:
        assert isinstance(space, Interval)
        return self._over(Support.atoms(np.array([[space.lo]])))[:, 0]

    def _size(self) -> int:
        return len(self._arrays[2])

    def _sloped(self) -> Bools:
        """Which rounds have a piece that is not flat."""
        first_pieces = self._offsets[:-1] + np.arange(len(self))
        return np.logical_or.reduceat(self._arrays[3] != 0, first_pieces)

    def _changes(self, space: Interval) -> Changes:
        """The jumps and bends inside ``space``, in the order of the rounds."""
        return Changes(*pieces.changes(*self._arrays, space.lo, space.hi))

    def _sorted(self, space: Interval) -> tuple[Changes, Floats]:
        """The changes in ascending order, and the knots among which every optimum lies."""
        swept = self._swept
        if swept is None or swept[0] != space:
            changes = self._changes(space).ascending()
            knots, _ = merge_knots(np.array([space.lo, space.hi]), changes.at)
            swept = self._swept = space, changes, knots
        return swept[1:]

    def _summed(self, space: Space, rows: Ints) -> Batch:
        """Counted from the low end, as a large common offset would cost precision."""
        assert isinstance(space, Interval)
        changes, knots = self._sorted(space)
        changes = changes.summed(rows)
        arrays = pieces.from_changes(*changes, space.lo)
        summed = PiecewiseBatch(*arrays, np.full(len(changes.first_slopes), self._right.all()))
        summed._rounded_breaks, summed._swept = self._rounded_breaks, (space, changes, knots)
        return summed

    def _best(self, space: Space, weights: Floats, first: int = 0) -> Best:
        assert isinstance(space, Interval)
        changes, knots = self._sorted(space)
        weights = np.ascontiguousarray(weights)
        if weights.shape == (len(self), 1):
            values = curve(knots, changes, weights[:, 0])
            least = values[where := values.argmin(axis=0, keepdims=True)]
        else:
            least, where = sweep(knots, changes, weights, first)
        points = knots[where]
        if not self._arrays[3].any():
            # A whole flat piece is best, and we hold its left end. Name a point that users know.
            piece = np.searchsorted(changes.at, points, "right")
            ends = np.append(changes.at, np.nextafter(space.hi, np.inf))[piece]
            if self._rounded_breaks:
                points = 0.5 * (points + np.nextafter(ends, -np.inf))
            elif self._right.all():
                points = np.nextafter(ends, -np.inf)
        return Best(points[:, None], least)

    def _curve(self, space: Interval, weights: Floats | None = None) -> tuple[Floats, Floats]:
        """The summed loss, exactly: knots, and its value at each."""
        weights = np.ones(len(self)) if weights is None else weights
        changes, knots = self._sorted(space)
        values = curve(knots, changes, weights)
        values += (self._baseline(space) * weights).sum()
        return knots, values
