"""The default policy: Thompson sampling on cells that shrink around the optimum."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from regretless._core.spaces import Finite, Space, dimensions
from regretless._decisions.records import Ask
from regretless._decisions.records import Distribution as Play
from regretless._live.policies import tallies
from regretless._live.policies.protocol import Observation
from regretless._live.policies.thompson_glimpses import Glimpses
from regretless._live.policies.thompson_model import Belief, believe, first_settings
from regretless._types import Floats, Ints

RECENT = 2048  # outcomes kept one by one; older ones live on in their cell's tally
PLAYS_KNOWN = 4096  # an outcome of a play older than these counts only if nothing ever changed
LEAST_EXPLORE = 0.002  # the share played evenly in the long run
# That share in round 1, and how far draws are narrowed: plain Thompson sampling explores near the
# optimum more than pays. Cells need less of both than arms, as they also get their long shots.
FOR_ARMS, FOR_CELLS = (0.3, 0.75), (0.1, 0.65)


class Thompson:
    """Play each cell about as often as a Gaussian posterior says that it is the best.

    docs/tuner-method.md describes the method. It carries no guarantee against an adversary.
    """

    version, snapshot_every = 1, 1024

    def __init__(self, space: Space) -> None:
        self._axes = 0 if isinstance(space, Finite) else dimensions(space)
        if isinstance(space, Finite):
            self._starts = np.arange(space.n + 1)
        else:
            cells = 32 if self._axes == 1 else 64
            self._starts = np.arange(cells + 1) * (2 ** (tallies.BITS * self._axes) // cells)
        self._widest, self._most = int(self._starts[1]), 2 * (len(self._starts) - 1)
        self._settings = first_settings(max(1, self._axes))
        self._origin: float | None = None
        self._unit = 0.0
        self._pending: list[float] = []
        self._log = np.empty((0, 2 + max(1, self._axes)))
        self._keys = np.empty(0, np.int64)
        self._settled = self._blank()
        self._forecast = np.empty((0, 4))
        self._shares = np.zeros(len(self._settled))
        self._told = self._age = self._fits = self._next_fit = self._due = 0
        self.changes = 0
        self._marks: dict[int, None] = {}
        self._glimpses: Glimpses | None = None
        self._shape()
        self._fit()

    @property
    def state(self) -> SimpleNamespace:
        glimpses = None if self._glimpses is None else vars(self._glimpses)
        return SimpleNamespace(**{**vars(self), "_glimpses": glimpses})

    @state.setter
    def state(self, state: SimpleNamespace) -> None:
        vars(self).update(vars(state))
        if state._glimpses is not None:
            self._glimpses = Glimpses()
            vars(self._glimpses).update(state._glimpses)

    def distribution(self) -> Play:
        return self._play

    def asked(self, ask: Ask) -> None:
        """Only outcomes count."""

    def failed(self, ask: Ask) -> None:
        """Only outcomes count."""

    def correct(self, ask: Ask, old: Observation, new: Observation) -> None:
        """An outcome that is no longer kept by itself stays, and the new one is added."""
        was = [self._measure(old.loss), *old.point]
        measured, waiting = self._measure(new.loss), self._waiting()
        for log in (waiting, self._log):
            for row in np.flatnonzero((np.delete(log, 1, axis=1) == was).all(axis=1))[-1:]:
                log[row] = measured, 0.0, *new.point
                self._pending, self._keys = waiting.ravel().tolist(), self._keys_of(self._log)
                return
        self._take(new.point, measured)

    def learn(self, ask: Ask, seen: Observation) -> None:
        (point, loss, revealed), play = seen, ask.distribution
        if self.changes and play is not self._play and _mark(play) not in self._marks:
            return  # asked before the last change, so it describes a world that is gone
        measured = self._measure(loss)
        if self._glimpses is not None:
            self._glimpses.add(point[0], loss, revealed, (self._origin or 0.0, self._unit))
        elif revealed is not None and self._unit:
            self._glimpses = Glimpses()  # without this round, which was picked for revealing
        self._take(point, measured)

    def warm(self, points: Floats, losses: Floats) -> None:
        for point, loss in zip(points.tolist(), losses.tolist(), strict=True):
            self._take(point, self._measure(loss))
        self._next_fit = 0
        self._absorb(self._waiting())

    def recommend(self) -> Floats:
        tally, waiting = self._tally()[1], self._waiting()
        tallies.add(tally, tallies.locate(self._starts, self._keys_of(waiting)), waiting)
        belief = believe(tally, self._centres(), self._settings)
        if belief is None:
            return np.full(self._axes, 0.5) if self._axes else np.zeros(1)
        best = np.argmin(
            (belief.mean + 0.5 * np.sqrt(belief.variance())).clip(*self._bounds(belief))
        )
        return np.asarray((self._lows[best] + self._highs[best]) / 2)

    def bound(self) -> None:
        """Nothing is proved."""

    def _take(self, point: Sequence[float], measured: float) -> None:
        self._pending += (measured, 0.0, *point)
        self._due -= 1
        if self._due <= 0:
            self._absorb(self._waiting())

    def _measure(self, loss: float) -> float:
        """The loss less the first one, in a unit in which squares stay within range."""
        if self._origin is None:
            self._origin = loss / 2
        gap = loss / 2 - self._origin
        if abs(gap) > 1e50 * self._unit:
            self._rescale(abs(gap))
        return gap / self._unit if gap else 0.0

    def _rescale(self, unit: float) -> None:
        ratio, self._unit = self._unit / unit, unit
        columns = self._log.shape[1]
        self._pending[::columns] = [ratio * loss for loss in self._pending[::columns]]
        self._log[:, 0] *= ratio
        self._settled[:, 1:3] *= ratio, ratio**2
        self._forecast, self._glimpses = np.empty((0, 4)), None

    def _waiting(self) -> Floats:
        return np.array(self._pending, np.float64).reshape(-1, self._log.shape[1])

    def _keys_of(self, log: Floats) -> Ints:
        return tallies.keys_of(log[:, 2:].copy()) if self._axes else log[:, 2].astype(np.int64)

    def _blank(self) -> Floats:
        return np.zeros((len(self._starts) - 1, 3 + self._axes))

    def _centres(self) -> Floats | None:
        return (self._lows + self._highs) / 2 if self._axes else None

    def _shape(self) -> None:
        if self._axes:
            self._lows = tallies.corners(self._starts[:-1], self._axes, 0)
            self._highs = tallies.corners(self._starts[1:] - 1, self._axes, 1)
        else:
            self._lows = self._highs = self._starts[:-1, None].astype(np.float64)

    def _tally(self) -> tuple[Floats, Floats]:
        """The tallies of the recent outcomes, and of all."""
        recent = self._blank()
        tallies.add(recent, tallies.locate(self._starts, self._keys), self._log)
        whole = recent.copy()
        tallies.carry(whole, self._starts, self._settled, self._starts, 1.0)
        return recent, whole

    def _absorb(self, fresh: Floats) -> None:
        """Log new outcomes, look for a change, and refit if there is one or if it is time."""
        self._pending = []
        keys = self._keys_of(fresh)
        if len(self._forecast):
            tallies.surprise(self._forecast, tallies.locate(self._starts, keys), fresh)
        self._log = np.concatenate((self._log, fresh))
        self._keys = np.concatenate((self._keys, keys))
        self._told += len(fresh)
        self._age += len(fresh)
        if stretch := tallies.changed_since(self._log, 8 + 2 * math.log(self._age + 1)):
            self._restart(stretch // 2)
        if self._age >= self._next_fit:
            self._fit()
        self._due = min(self._next_fit - self._age, 32 + len(self._settled) // 1024)

    def _restart(self, keep: int) -> None:
        self._log, self._keys = self._log[-keep:].copy(), self._keys[-keep:].copy()
        self._log[:, 1] = 0
        self._settled = self._blank()
        self._age, self._next_fit = keep, 0
        self._marks, self._glimpses = {}, None
        self.changes += 1

    def _settle(self) -> None:
        """Move all but the recent outcomes into the tallies, and fit the cells to the last play."""
        old = max(0, len(self._log) - RECENT)
        tallies.add(self._settled, tallies.locate(self._starts, self._keys[:old]), self._log[:old])
        self._log, self._keys = self._log[old:], self._keys[old:]
        settled, starts = self._settled, self._starts
        if self._axes:
            self._starts = tallies.reshape(starts, self._shares, self._widest, self._most)
            if not np.array_equal(starts, self._starts):
                self._shape()
        self._settled = self._blank()
        # An outcome's weight ends up in proportion to when it came, so slow drift is followed.
        weight = 1 - old / (self._age + 1)
        tallies.carry(self._settled, self._starts, settled, starts, weight)
        if self._glimpses is not None:
            self._glimpses.fade(weight)

    def _fit(self) -> None:
        self._settle()
        recent, whole = self._tally()
        tries = len(self._settings) if self._age < 200 else 1
        belief = believe(whole, self._centres(), self._settings, self._fits, tries)
        even = np.diff(self._starts) / self._starts[-1]
        if belief is None:
            self._shares, self._forecast = np.zeros(len(even)), np.empty((0, 4))
            chances = even
        else:
            bounds = self._bounds(belief)
            first_explore, temper = FOR_CELLS if self._axes else FOR_ARMS
            chances = self._shares = belief.wins(bounds, temper, self._fits)
            self._forecast = belief.forecast(recent)
            if self._axes:  # a short run cannot afford to look for needles
                patience = self._told**3 / (self._told**3 + (200 * self._axes) ** 3)
                # The more outcomes a doubtful cell has, the more it takes to settle the doubt.
                effort = np.minimum(0.5 + whole[:, 0] / 4, 5)
                chances = chances + patience * effort * belief.long_shots(whole, bounds, even)
            explore = max(LEAST_EXPLORE, first_explore / math.sqrt(self._told))
            chances = (1 - explore) * chances / chances.sum() + explore * even
        self._play = Play(self._lows, self._highs, chances)
        self._marks.pop(mark := _mark(self._play), None)
        self._marks[mark] = None
        if len(self._marks) > PLAYS_KNOWN:
            del self._marks[next(iter(self._marks))]
        self._fits += 1
        self._next_fit = self._age + max(1, min((self._age - 16) // 12, 256), len(even) // 512)

    def _bounds(self, belief: Belief) -> Floats:
        """Floors and ceilings from revealed stretches, in the belief's units."""
        centres = (self._lows[:, 0] + self._highs[:, 0]) / 2
        if self._glimpses is None or (bounds := self._glimpses.bounds(centres)) is None:
            return np.full((2, len(centres)), [[-np.inf], [np.inf]])
        return (bounds - belief.level) / belief.unit


def _mark(play: Play) -> int:
    """Know a play by its contents, which survive being saved."""
    return zlib.crc32(play.probabilities.tobytes())
