"""A sketch, of bounded size, of what every action would have lost in place of each played point.

``table[c, s]`` is the sum over rounds of (probability of source s) * (loss at target c). The
sources are the points that ``Swap`` plays, and each is a target too.
"""

from __future__ import annotations

import numpy as np

from regretless._core.batches import Batch, PiecewiseBatch
from regretless._core.spaces import Continuum, Interval, dimensions, grid, grid_side, neighbours
from regretless._core.support import Support
from regretless._kernels.sweep import accumulate, add_rows, first_lowest, interpolate, sweep
from regretless._learners.history import History, Sample
from regretless._types import Floats, Ints

_BASE_POINTS = {1: 51, 2: 25}  # always in play
_LARGE_BASE = 27
_GRID_TARGETS = {1: 401, 2: 33**2}  # always in the table
_LARGE_GRID = 13**3
_MOST_TARGETS = 4096
_NEARBY = 1024  # targets kept around the best ones, shared out by how much each source was played
_JUMPS = 256  # the largest jumps are kept, so that a common price can still be hit exactly
_MOST_WAITING = 8192  # pieces
_POINTS_A_STEP = 208
_SHORTEST_STEP = 2.0**-30


class LossSketch:
    """The table, with the targets in ascending (on a box, lexicographic) order.

    On an interval the table is read as straight between neighbouring targets, and both sides of
    every breakpoint become targets, so it is exact until it has to be thinned. Callables are
    called at the targets only, once, and never kept.
    """

    def __init__(self, space: Continuum) -> None:
        self.space = space
        d = dimensions(space)
        side = grid_side(space, _BASE_POINTS.get(d, _LARGE_BASE))
        finer = max(1, (grid_side(space, _GRID_TARGETS.get(d, _LARGE_GRID)) - 1) // (side - 1))
        points = grid(space, (side - 1) * finer + 1)
        # On a very narrow space, neighbouring grid points can be one and the same double.
        self.targets, distinct = np.unique(points, axis=0, return_index=True)
        indices = np.indices([(side - 1) * finer + 1] * d).reshape(d, -1)
        self.sources = np.flatnonzero((indices % finer == 0).all(axis=0)[distinct])
        self.table = np.zeros((len(self.targets), len(self.sources)))
        self.played = np.zeros(len(self.sources))
        # These two fade: the sources' masses, and the plain sum of the losses at every target.
        self.recent = np.zeros(len(self.sources))
        self.recent_losses = np.zeros((len(self.targets), 1))
        self.jumpy = False
        self.untried: Ints = np.empty(0, np.int64)  # targets whose past is all inherited
        self._grid = self.targets
        self._base = self.targets[self.sources]
        self._steps = np.full(len(self.targets), 0.5 / ((side - 1) * finer))
        self._waiting: list[tuple[PiecewiseBatch, Floats]] = []
        self._waiting_pieces = 0
        self._called = False
        self._history: History | None = History()

    @property
    def full(self) -> bool:
        """Whether it must be settled before another round."""
        return self._waiting_pieces >= _MOST_WAITING

    def support(self) -> Support:
        return Support.atoms(self.targets[self.sources])

    def room(self, losses: Batch) -> int:
        """How many of these rounds can be read and recorded at once."""
        if not isinstance(losses, PiecewiseBatch):
            return 64
        offsets = losses._offsets[1 : _MOST_WAITING + 1]
        pieces = self._waiting_pieces + offsets + np.arange(1, len(offsets) + 1)
        return int(np.searchsorted(pieces, _MOST_WAITING)) + 1

    def read(self, losses: Batch) -> tuple[Floats, PiecewiseBatch | Floats]:
        """The losses at the sources, and what ``record`` will need. Nothing changes."""
        if isinstance(losses, PiecewiseBatch):
            return losses._over(self.support()), losses
        everywhere = losses._over(Support.atoms(self.targets))
        return everywhere.take(self.sources, axis=1), everywhere

    def record(self, losses: PiecewiseBatch | Floats, plays: Floats) -> None:
        self.untried = self.untried[:0]
        add_rows(self.played, plays)
        add_rows(self.recent, plays)
        if isinstance(losses, PiecewiseBatch):
            # A slice would keep the whole of a long batch alive.
            self._waiting.append((losses._detached(), plays))
            self._waiting_pieces += losses._size()
        else:
            accumulate(self.table, losses, plays)
            accumulate(self.recent_losses, losses, np.ones((len(losses), 1)))
            self._called, self._history = True, None

    def sample(self) -> Sample | None:
        """Past rounds, if all were piecewise and any are kept."""
        waiting = [losses for losses, _ in self._waiting]
        return self._history.sample(waiting) if self._history else None

    def settle(self) -> None:
        """Bring the table up to date with the piecewise losses recorded since the last time."""
        if not self._waiting:
            return
        assert isinstance(self.space, Interval)
        batches, plays = zip(*self._waiting, strict=True)
        losses = PiecewiseBatch._joined(batches)
        if self._history:
            self._history.add(losses, self.space)
        changes = losses._changes(self.space).ascending()
        knots = changes.knots(self.targets[:, 0])
        self._move_to(knots)
        sweep(knots, changes, np.concatenate(plays), 0, self.table)
        sweep(knots, changes, np.ones((len(changes.first_slopes), 1)), 0, self.recent_losses)
        self.jumpy |= bool(changes.jumps.any())
        self._waiting, self._waiting_pieces = [], 0

    def _move_to(self, knots: Floats) -> None:
        """Read the table at ``knots``, which include every present target."""
        old = self.targets.flatten()
        self.table = interpolate(old, self.table, knots)
        self.recent_losses = interpolate(old, self.recent_losses, knots)
        self.sources = np.searchsorted(knots, old[self.sources])
        self._steps = self._steps[np.searchsorted(old, knots)]
        self.targets = knots[:, None]

    def fade(self) -> None:
        self.recent /= 2
        self.recent_losses /= 2

    def pair_regret(self) -> Floats:
        among = self.table[self.sources].T
        return np.ascontiguousarray(np.diagonal(among)[:, None] - among)

    def optional(self) -> Ints:
        """The sources that may be dropped."""
        return np.flatnonzero(~np.isin(_keys(self.targets[self.sources]), _keys(self._base)))

    def replace_sources(self, kept: Ints, added: Floats) -> Ints:
        """Keep some sources and add others, with no past; return the order that they now have."""
        self.table, self.sources = self.table.take(kept, axis=1), self.sources[kept]
        if isinstance(self.space, Interval):
            self._move_to(np.union1d(self.targets, added))
        rows = np.append(self.sources, np.searchsorted(_keys(self.targets), _keys(added)))
        order = np.argsort(rows)
        self.sources = rows[order]
        fresh = np.zeros(len(added))
        self.table = np.hstack([self.table, np.tile(fresh, (len(self.table), 1))]).take(
            order, axis=1
        )
        self.played = np.append(self.played[kept], fresh)[order]
        self.recent = np.append(self.recent[kept], fresh)[order]
        return order

    def reshape(self, slack: Floats) -> None:
        """Spend the targets near each source's best one, by how much it was played lately."""
        if not self._called and len(self.targets) <= _MOST_TARGETS:
            return
        best, played = first_lowest(self.table, slack), self.recent
        if self._called:
            tried = _keys(self.targets)
            self._refine(best[np.argsort(-played, kind="stable")[: np.count_nonzero(played)]])
            self.untried = np.flatnonzero(~np.isin(_keys(self.targets), tried))
            self._called = False
        else:
            keep = np.zeros(len(self.targets), bool)
            reach = 2 + (_NEARBY / 2 * played / played.sum()).astype(np.int64)
            for centre, each in zip(best.tolist(), reach.tolist(), strict=True):
                keep[max(0, centre - each) : centre + each + 1] = True
            knots = self.targets[:, 0]
            jumps = np.abs(np.diff(self.table.sum(axis=1)))
            jumps *= np.nextafter(knots[:-1], np.inf) == knots[1:]
            # Rounding the sizes keeps the units from deciding between equal jumps.
            sizes = np.round(jumps / (jumps.max() or 1.0), 6)
            largest = np.argsort(-sizes, kind="stable")[:_JUMPS]
            keep[largest] = keep[largest + 1] = True
            self._keep(np.flatnonzero(keep))

    def _keep(self, wanted: Ints) -> None:
        """Drop every target but these, the sources and the grid."""
        on_grid = np.searchsorted(_keys(self.targets), _keys(self._grid))
        rows = np.unique(np.concatenate([wanted, self.sources, on_grid]))
        self.sources = np.searchsorted(rows, self.sources)
        self.targets, self._steps = self.targets[rows], self._steps[rows]
        self.table, self.recent_losses = self.table[rows], self.recent_losses[rows]

    def _refine(self, best: Ints) -> None:
        """Surround the first few of ``best`` with new targets, each heir to its centre's past."""
        count = max(1, _POINTS_A_STEP // (3 ** dimensions(self.space) - 1))
        centres = np.array(list(dict.fromkeys(best.tolist()))[: min(count, 16)], np.int64)
        steps = self._steps[centres]
        around = neighbours(self.space, self.targets[centres], steps)
        self._steps[centres] = np.maximum(steps / 2, _SHORTEST_STEP)
        old = len(self.targets)
        parents = np.append(np.arange(old), centres.repeat(around.shape[1]))
        points = np.concatenate([self.targets, *around])
        age = np.append(np.zeros(old), steps.repeat(around.shape[1]))
        self.targets, first = np.unique(points, axis=0, return_index=True)
        self.table, self.recent_losses = (
            self.table[parents[first]],
            self.recent_losses[parents[first]],
        )
        self._steps = np.where(first < old, self._steps[parents[first]], age[first])
        moved = np.argsort(first)[:old]
        self.sources = moved[self.sources]
        if len(self.targets) > len(self._grid) + _NEARBY:
            low, high = self.space._corners()
            gaps = np.abs(self.targets[:, None] - self.targets[moved[centres]]) / (high - low)
            nearest = np.argsort(gaps.max(axis=2).min(axis=1), kind="stable")[: _NEARBY // 2]
            self._keep(np.append(nearest, moved[best]))


def _keys(points: Floats) -> Floats:
    """Rows as single values that sort as the rows do."""
    if points.shape[1] == 1:
        return points[:, 0]
    fields = [(str(k), np.float64) for k in range(points.shape[1])]
    return np.ascontiguousarray(points).view(fields)[:, 0]
