"""One refit of the default policy: from the evidence so far to a belief about every cell."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from regretless._live.policies.evidence import ID, POINT, Evidence, Weighed
from regretless._live.policies.thompson import cells, tallies
from regretless._live.policies.thompson.belief import Belief, Model, first_settings
from regretless._live.policies.thompson.periods import REFUTED, UNLIKELY, Periods, level_between
from regretless._live.policies.thompson.stretches import Stretches
from regretless._types import Floats, Ints

FAR_AHEAD = 2000  # asks past the newest outcome, at which cells are halfway to the draws of arms
PATIENCE = 500  # asks, for which play stays even if no outcomes differ
LEAST_EXPLORE = 0.002  # the share played evenly in the long run
# That share in round 1; how far draws are narrowed; and the standard errors counted in a cell's
# favour. Plain Thompson sampling explores near the optimum more than pays, and too little far off.
FOR_ARMS, FOR_CELLS = (0.3, 0.75, 0.0), (0.1, 0.4, 0.7)


Account = tuple[float, Floats, Floats, Floats | float]
"""One reading of the evidence: its chance, a ``Belief``, and the long shots that it adds."""


@dataclass
class Fit:
    """All that the default policy has learnt. On a ``Finite``, ``axes`` is 0 and arms are cells.

    An account's mean m is a loss of ``frame[0] + frame[1] * m``, and ``bounds`` are in those units.
    ``worth`` is the number of normal outcomes that would say as much as those that count now.
    """

    axes: int
    starts: Ints
    lows: Floats
    highs: Floats
    evidence: Evidence
    periods: Periods
    settings: Floats
    stretches: Stretches | None = None
    accounts: list[Account] = field(default_factory=list)
    bounds: Floats = field(default_factory=lambda: np.empty((2, 0)))
    frame: tuple[float, float] = (0.0, 0.0)
    shares: Floats = field(default_factory=lambda: np.empty(0))
    tally: Floats = field(default_factory=lambda: np.empty(0))  # of the likeliest account
    limited: bool = False  # whether an ask since the last refit had limits
    turn: int = 0
    count: float = 0.0  # of outcomes in the present period
    worth: float = 0.0
    rarity: float = 1.0
    level_doubt: float = 0.0  # the error of the present level, if the past was brought to it

    @classmethod
    def first(cls, axes: int, arms: int, first_id: int) -> Fit:
        starts = cells.first_starts(axes) if axes else np.arange(arms + 1)
        empty = np.zeros((len(starts) - 1, 3 + axes))
        evidence, periods = Evidence.empty(max(1, axes), first_id), Periods(empty, empty)
        return cls(axes, starts, *_corners(starts, axes), evidence, periods, first_settings(axes))

    def refitted(self) -> Fit:
        """A new fit. This one stays as it is."""
        fit = Fit(**vars(self))
        fit.evidence, fit.periods = Evidence(**vars(self.evidence)), Periods(**vars(self.periods))
        fit._refit()
        return fit

    def centres(self) -> Floats:
        """With no columns, for arms."""
        return ((self.lows + self.highs) / 2)[:, : self.axes]

    def volumes(self) -> Floats:
        return np.asarray((self.starts[1:] - self.starts[:-1]) / self.starts[-1])

    def chances(self, allowed: Floats | None = None) -> Floats:
        """Each cell's probability, among those that have a share in ``allowed``."""
        even = self.volumes() if allowed is None else self.volumes() * allowed
        if not self.accounts:
            return self._search(even)
        wins = self.shares if allowed is None else self._wins(allowed)
        long_shots = sum(each[0] * each[3] for each in self.accounts)
        chances = wins + (long_shots if allowed is None else long_shots * allowed)
        first_explore = (FOR_CELLS if self.axes else FOR_ARMS)[0]
        explore = max(LEAST_EXPLORE, first_explore / math.sqrt(1 + self.worth))
        return np.asarray((1 - explore) / chances.sum() * chances + explore / even.sum() * even)

    def _search(self, even: Floats) -> Floats:
        """While all outcomes are alike, the range may only just reach the values that matter."""
        chances, inside = even / even.sum(), np.flatnonzero(even)
        if self.axes == 1:
            chances[inside[[0, -1]]] += max(0.0, 1 - PATIENCE / (1 + self.evidence.asks)) / 2
        return np.asarray(chances / chances.sum())

    def _wins(self, allowed: Floats | None = None) -> Floats:
        bounds = self.bounds if allowed is None else np.where(allowed > 0, self.bounds, np.inf)
        _, temper, hope = FOR_CELLS if self.axes else FOR_ARMS
        # While outcomes are far behind, narrow play cannot tell a good value from a good day.
        ahead = self.evidence.asks - 1 - self.evidence.front
        temper += (FOR_ARMS[1] - temper) * ahead / (ahead + FAR_AHEAD)
        wins = [
            chance * Belief(mean, factor).wins(bounds, temper, hope, self.turn)
            for chance, mean, factor, _ in self.accounts
        ]
        return np.asarray(sum(wins))

    def _refit(self) -> None:
        evidence, periods = self.evidence, self.periods
        evidence.update()
        weighed = evidence.weigh()
        periods.reframe(weighed)
        self.rarity = tallies.rarity(weighed.values, weighed.counts)
        places = self._recut()
        first = int(evidence.rows[:, ID].searchsorted(max(periods.start, evidence.first)))
        recent = (
            places[first:],
            evidence.rows[first:],
            weighed.values[first:],
            weighed.counts[first:],
        )
        if not math.isnan(start := tallies.change(len(self.lows), *recent, self.rarity)):
            if periods.undecided:
                self._decide(weighed)
            periods.begin(start)
            self.stretches = None
        before = self.count
        self._believe(weighed, places)
        # After a large batch or an old log, cells and settings have a longer way to go.
        doublings = int(math.log2(max(1.0, self.count / (before + 8))))
        for _ in range(min(6, doublings) if self.axes else 0):
            self._believe(weighed, places := self._recut())
        if surplus := evidence.surplus(weighed):
            fade = periods.release(evidence.rows, weighed, places[:surplus])
            evidence.release(surplus, weighed)
            self.stretches = self.stretches and self.stretches.faded(fade)

    def _decide(self, weighed: Weighed) -> None:
        self.periods.decide(self.evidence)
        weighed.values[:] = self.evidence.weigh().values

    def _recut(self) -> Ints:
        """Fit the cells to where play is dense, and find each row's cell."""
        points = self.evidence.rows[:, POINT:].copy()  # a strided array needs its own compilation
        if not self.axes:
            return points[:, 0].astype(np.int64)
        if self.accounts or self.evidence.asks > PATIENCE:
            old, first = self.starts, cells.first_starts(self.axes)
            shares = self.shares if self.accounts else self._search(self.volumes())
            if self.limited and len(points) >= 64:
                played = np.bincount(cells.locate(old, points[-64:]), minlength=len(shares))
                shares = np.maximum(shares, played / 128)
            starts = cells.reshape(old, shares, int(first[1]), 2 * (len(first) - 1))
            if not np.array_equal(old, starts):
                self.periods.recut(old, starts)
                self.starts, (self.lows, self.highs) = starts, _corners(starts, self.axes)
        self.limited = False
        return cells.locate(self.starts, points)

    def _believe(self, weighed: Weighed, places: Ints) -> None:
        periods, self.accounts = self.periods, []
        past, present = periods.tally(self.evidence.rows, weighed, places)
        whole = present
        self.count = float(present[:, 0].sum())
        if periods.undecided:
            level = level_between(past, present, weighed.blank)
            past = level.applied(past)
            whole = past + present
        centres = self.centres()
        model = Model(whole, centres, self.rarity, self.settings)
        self.turn += 1
        if not (model.unit and weighed.reach):
            self.frame, self.worth = (weighed.centre + weighed.reach * model.level, 0.0), 0.0
            return
        readings = [(1.0, whole)]
        if periods.undecided:
            periods.judge(past, present, level, model)
            readings = [(periods.same, whole), (1 - periods.same, present)]
            readings = sorted(readings, key=lambda each: -each[0])
        self.tally = readings[0][1]
        self.worth = float(self.tally[:, 0].sum()) / self.rarity
        model.climb(self.tally, self.turn, len(self.settings) if self.worth < 200 else 1)
        self.settings = model.settings
        self.frame = weighed.centre + weighed.reach * model.level, weighed.reach * model.unit
        precision = float(present[:, 0].clip(0) @ (1 / model.noise))
        moved = periods.start > periods.since and precision > 0
        self.level_doubt = self.frame[1] / math.sqrt(precision) if moved else 0.0
        self._bound(centres)
        self.accounts = [self._account(model, *each) for each in readings if each[0] >= UNLIKELY]
        self.shares = self._wins()
        settled = periods.same < REFUTED or self.count > past[:, 0].sum()
        if periods.undecided and settled and len(self.accounts) == 1:
            self._decide(weighed)

    def _account(self, model: Model, chance: float, tally: Floats) -> Account:
        belief = model.believe(tally)
        if not self.axes:
            return chance, *belief, 0.0
        worth = float(tally[:, 0].sum()) / self.rarity  # a short run cannot afford to seek needles
        patience = worth**3 / (worth**3 + (200 * self.axes) ** 3)
        long_shots = model.long_shots(tally, belief, self.bounds[0], self.volumes())
        return chance, *belief, patience * long_shots * (chance >= 0.5)

    def _bound(self, centres: Floats) -> None:
        """Floors and ceilings from revealed stretches."""
        found = self.stretches.bounds(centres[:, 0]) if self.stretches else None
        if found is None:
            self.bounds = np.full((2, len(centres)), [[-np.inf], [np.inf]])
        else:
            self.bounds = (found - self.frame[0]) / self.frame[1]


def _corners(starts: Ints, axes: int) -> tuple[Floats, Floats]:
    if axes:
        return cells.corners(starts[:-1], axes, 0), cells.corners(starts[1:] - 1, axes, 1)
    arms = starts[:-1, None].astype(np.float64)
    return arms, arms
