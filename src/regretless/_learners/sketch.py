"""A sketch, of bounded size, of what every action would have lost in place of each played point.

``table[c, s]`` is the sum over rounds of (probability of source s) * (loss at target c). The
sources are the points that ``Swap`` plays, and each is a target too.
"""

from __future__ import annotations

import numpy as np

from regretless._core.batches import Batch, PiecewiseBatch
from regretless._core.plays import end_to_end
from regretless._core.spaces import Continuum, Interval, dimensions, grid, grid_side, neighbours
from regretless._core.support import Support
from regretless._kernels.doubles import touching
from regretless._kernels.sweep import Changes, merge_knots
from regretless._learners.history import History, Sample
from regretless._learners.sketch_loops import (
    accumulate,
    add_plays,
    extend,
    first_lowest,
    least_and_total,
)
from regretless._types import Floats, Ints

TIE = 1e-8
"""Relative differences below this are rounding."""

_BASE_POINTS = {1: 51, 2: 25}  # always in play
_LARGE_BASE = 27
_GRID_TARGETS = {1: 401, 2: 33**2}  # always in the table
_LARGE_GRID = 13**3
_MOST_TARGETS = 4096
_NEARBY = 1024  # targets kept around the best ones, shared out by how much each source was played
_OVERALL_SHARE = 0.1  # as many again, around the best fixed action
_JUMPS = 256  # the largest jumps are kept, so that a common price can still be hit exactly
_MOST_WAITING = 8192  # pieces
_POINTS_A_STEP = 208
_SHORTEST_STEP = 2.0**-30
_NONE, _NO_ROWS = np.empty(0), np.empty(0, np.int64)

Reading = PiecewiseBatch | Floats
"""Piecewise losses, or else a row of losses a round, at every target."""


def first_grid(space: Continuum) -> tuple[int, int]:
    """The base points a side, and how many times finer the grid of targets is."""
    d = dimensions(space)
    side = grid_side(space, _BASE_POINTS.get(d, _LARGE_BASE))
    return side, max(1, (grid_side(space, _GRID_TARGETS.get(d, _LARGE_GRID)) - 1) // (side - 1))


def _first_targets(space: Continuum) -> tuple[Floats, Ints]:
    """The grid of targets, and the rows of the base points."""
    d, (side, finer) = dimensions(space), first_grid(space)
    points = grid(space, (side - 1) * finer + 1)
    # On a very narrow space, neighbouring grid points can be one and the same double.
    distinct = distinct_rows(points)
    indices = np.indices([(side - 1) * finer + 1] * d).reshape(d, -1)
    return points[distinct], np.flatnonzero((indices % finer == 0).all(axis=0)[distinct])


class LossSketch:
    """The table, with the targets in ascending (on a box, lexicographic) order.

    On an interval the table is read as straight between neighbouring targets, and both sides of
    every breakpoint become targets, so it is exact until it has to be thinned. Callables are
    called at the targets only, once, and never kept.
    """

    def __init__(self, space: Continuum) -> None:
        self.space = space
        side, finer = first_grid(space)
        self.targets, self.sources = _first_targets(space)
        self.table = np.zeros((len(self.targets), len(self.sources)))
        self.played = np.zeros(len(self.sources))
        # These two fade: the sources' masses, and the plain sum of the losses at every target.
        self.recent = np.zeros(len(self.sources))
        self.recent_losses = np.zeros((len(self.targets), 1))
        self.jumpy = False
        self._spread = 0.0
        self.untried: Ints = np.empty(0, np.int64)  # targets whose past is all inherited
        self._grid = self.targets
        self._base = self.targets[self.sources]
        self._steps = np.full(len(self.targets), 0.5 / ((side - 1) * finer))
        self._waiting: list[tuple[PiecewiseBatch, Floats, Ints]] = []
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
        if self._waiting_pieces + losses._size() < _MOST_WAITING:
            return len(losses)
        offsets = losses._offsets[1 : _MOST_WAITING + 1]
        pieces = self._waiting_pieces + offsets + np.arange(1, len(offsets) + 1)
        return int(np.searchsorted(pieces, _MOST_WAITING)) + 1

    def read(self, losses: Batch) -> Reading:
        """The losses in the form that ``at`` and ``record`` take. Nothing changes."""
        if isinstance(losses, PiecewiseBatch):
            return losses
        return losses._over(Support.atoms(self.targets))

    def at(self, reading: Reading, targets: Support) -> Floats:
        """The losses at some of the targets."""
        if isinstance(reading, PiecewiseBatch):
            return reading._over(targets)
        return reading.take(self.find(targets.lows), axis=1)

    def find(self, targets: Floats) -> Ints:
        """Their rows of the table."""
        return np.searchsorted(_keys(self.targets), _keys(targets))

    def record(self, losses: Reading, plays: Floats, rows: Ints) -> None:
        """``plays[rows[t]]`` was played in round t."""
        self.untried = _NO_ROWS
        add_plays(self.played, self.recent, plays, rows)
        if isinstance(losses, PiecewiseBatch):
            self._waiting.append((losses._detached(), plays, rows))
            self._waiting_pieces += losses._size()
        else:
            accumulate(self.table, losses, plays.take(rows, axis=0))
            spread = accumulate(self.recent_losses, losses, np.ones((len(losses), 1)))
            self._called, self._history, self._spread = True, None, max(self._spread, spread)

    def spread(self) -> float:
        """The largest spread of a round's losses: on the whole space, or if called, the targets."""
        if not self._waiting:
            return self._spread
        return self._spread_with(PiecewiseBatch._joined([each[0] for each in self._waiting]))

    def _spread_with(self, losses: PiecewiseBatch) -> float:
        least, most = losses._extremes(self.space)
        return max(self._spread, float((most - least).max()))

    def sample(self) -> Sample | None:
        """Past rounds, if all were piecewise and any are kept."""
        waiting = [each[0] for each in self._waiting]
        return self._history.sample(waiting) if self._history else None

    def settle(self) -> None:
        """Bring the table up to date with the piecewise losses recorded since the last time."""
        if not self._waiting:
            return
        assert isinstance(self.space, Interval)
        losses = PiecewiseBatch._joined([each[0] for each in self._waiting])
        plays, rows = end_to_end([each[1:] for each in self._waiting])
        if self._history:
            self._history.add(losses, self.space)
        changes = losses._changes(self.space).ascending().summed(rows)
        self._spread = self._spread_with(losses)
        self.jumpy = self.jumpy or bool(changes.jumps.any())
        self._waiting, self._waiting_pieces = [], 0
        self._extend(*merge_knots(self.targets.flatten(), changes.at), changes, plays)

    def _extend(self, knots: Floats, places: Ints, changes: Changes, plays: Floats) -> None:
        """Add losses, and make ``knots`` the targets. The present ones are at these ``places``."""
        old, wanted = self.targets.flatten(), np.arange(len(knots))
        ones, self.sources = np.ones((len(plays), 1)), places[self.sources]
        if len(knots) > _MOST_TARGETS and len(plays):
            slack = TIE * self._spread * self.played
            best = places[first_lowest(self.table, slack)]
            used = np.flatnonzero(plays.any(axis=0))  # often few, and no other curve changes
            part, own = self.table.take(used, axis=1), plays.take(used, axis=1)
            _, best[used] = extend(old, part, knots, changes, own, _NO_ROWS, slack[used])
            before = least_and_total(self.table)[1].reshape(-1, 1)
            total, overall = extend(old, before, knots, changes, ones, wanted, slack.sum()[None])
            wanted = self._worth_keeping(knots, np.append(best, overall), total[:, 0])
            self.sources = wanted.searchsorted(self.sources)
        self.table, _ = extend(old, self.table, knots, changes, plays, wanted, _NONE)
        self.targets = knots[wanted][:, None]
        if self._history:  # these two serve only once a loss has been called
            self.recent_losses = np.zeros((len(wanted), 1))
            self._steps = self._steps[:1].repeat(len(wanted))
        else:
            recent, _ = extend(old, self.recent_losses, knots, changes, ones, wanted, _NONE)
            self.recent_losses = recent
            self._steps = self._steps[old.searchsorted(self.targets[:, 0])]

    def _worth_keeping(self, knots: Floats, best: Ints, total: Floats) -> Ints:
        """The grid, the sources, the largest jumps, and the knots near each source's ``best``.

        Those are shared out by how much each was played lately. The last of ``best`` is for all.
        """
        shares = np.append(self.recent / (self.recent.sum() or 1.0), _OVERALL_SHARE)
        reach, ends = 2 + (_NEARBY / 2 * shares).astype(np.int64), len(knots) + 1
        keep = np.zeros(len(knots), bool)
        for centre, width in zip(best.tolist(), reach.tolist(), strict=True):
            keep[max(centre - width, 0) : centre + width + 1] = True
        places = touching(knots)
        jumps = np.abs(total[places + 1] - total[places])
        # Rounding the sizes keeps the units from deciding between equal jumps; the first wins.
        sizes = np.round(jumps / (jumps.max(initial=0) or 1.0) * 1e6) * ends - places
        if len(places) > _JUMPS:
            places = places[np.argpartition(-sizes, _JUMPS)[:_JUMPS]]
        keep[places] = keep[places + 1] = True
        keep[knots.searchsorted(self._grid[:, 0])] = keep[self.sources] = True
        return np.flatnonzero(keep)

    def add_to_grid(self, points: Floats) -> None:
        """Keep these targets from now on. Only what they lose from now on is exact."""
        self._add_targets(points)
        self._grid = np.unique(np.concatenate([self._grid, points]), axis=0)

    def _add_targets(self, points: Floats) -> None:
        if isinstance(self.space, Interval):
            nothing = Changes(_NONE, _NO_ROWS, _NONE, _NONE, _NONE)
            knots = np.union1d(self.targets, points)
            self._extend(knots, knots.searchsorted(self.targets[:, 0]), nothing, self.table[:0])
        elif not np.isin(_keys(points), _keys(self.targets)).all():
            from scipy.spatial import KDTree

            low, high = self.space._corners()
            parents = KDTree(self.targets / (high - low)).query(points / (high - low))[1]
            self._inherit(points, np.asarray(parents), self._steps[parents])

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
        self._add_targets(added)
        rows = np.append(self.sources, self.find(added))
        order = np.argsort(rows)
        self.sources = rows[order]
        fresh = np.zeros(len(added))
        self.table = np.hstack([self.table, np.tile(fresh, (len(self.table), 1))]).take(
            order, axis=1
        )
        self.played = np.append(self.played[kept], fresh)[order]
        self.recent = np.append(self.recent[kept], fresh)[order]
        return order

    def refine(self) -> None:
        """For callables, spend targets near each source's best one, by how much it was played."""
        if self._called:
            best, played = first_lowest(self.table, TIE * self._spread * self.played), self.recent
            tried = _keys(self.targets)
            self._surround(best[np.argsort(-played, kind="stable")[: np.count_nonzero(played)]])
            self.untried = np.flatnonzero(~np.isin(_keys(self.targets), tried))
            self._called = False

    def _keep(self, wanted: Ints) -> None:
        """Drop every target but these, the sources and the grid."""
        rows = np.unique(np.concatenate([wanted, self.sources, self.find(self._grid)]))
        self.sources = np.searchsorted(rows, self.sources)
        self.targets, self._steps = self.targets[rows], self._steps[rows]
        self.table, self.recent_losses = self.table[rows], self.recent_losses[rows]

    def _surround(self, best: Ints) -> None:
        """Surround the first few of ``best`` with new targets, each heir to its centre's past."""
        count = max(1, _POINTS_A_STEP // (3 ** dimensions(self.space) - 1))
        centres = np.array(list(dict.fromkeys(best.tolist()))[: min(count, 16)], np.int64)
        steps = self._steps[centres]
        around = neighbours(self.space, self.targets[centres], steps)
        self._steps[centres] = np.maximum(steps / 2, _SHORTEST_STEP)
        each = around.shape[1]
        moved = self._inherit(np.concatenate(around), centres.repeat(each), steps.repeat(each))
        if len(self.targets) > len(self._grid) + _NEARBY:
            low, high = self.space._corners()
            gaps = np.abs(self.targets[:, None] - self.targets[moved[centres]]) / (high - low)
            nearest = np.argsort(gaps.max(axis=2).min(axis=1), kind="stable")[: _NEARBY // 2]
            self._keep(np.append(nearest, moved[best]))

    def _inherit(self, points: Floats, parents: Ints, steps: Floats) -> Ints:
        """Add targets with their parents' past, and return the rows that the old ones now have."""
        old = len(self.targets)
        points, steps = np.concatenate([self.targets, points]), np.append(self._steps, steps)
        first = distinct_rows(points)
        self.targets = points[first]
        rows = np.append(np.arange(old), parents)[first]
        self.table, self.recent_losses = self.table[rows], self.recent_losses[rows]
        self._steps, moved = steps[first], np.argsort(first)[:old]
        self.sources = moved[self.sources]
        return moved


def distinct_rows(points: Floats) -> Ints:
    """The first of each, in ascending order."""
    return np.unique(_keys(points), return_index=True)[1]


def _keys(points: Floats) -> Floats:
    """Rows as single values that sort as the rows do."""
    if points.shape[1] == 1:
        return points[:, 0]
    fields = [(str(k), np.float64) for k in range(points.shape[1])]
    return np.ascontiguousarray(points).view(fields)[:, 0]
