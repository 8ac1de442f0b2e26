"""What is kept across a change: the tallies before and after it, and whether they fit one curve.

After a change there are two accounts. Either the whole curve moved to a new level, as on a weekend,
and the past still tells which value is best; or it has a new shape, and the past is worthless.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regretless._live.policies.evidence import EXPOSURE, ID, OFFSET, WEIGHT, Evidence, Weighed
from regretless._live.policies.thompson import cells, tallies
from regretless._live.policies.thompson.belief import Model
from regretless._types import Floats, Ints

UNLIKELY = 0.02  # an account with less chance than this is not played
REFUTED = 1e-3  # and with less than this, the past is dropped
MOST_SCALE = 4.0  # a level that moves by more than this factor is a new shape
CREDENCE = 0.5  # of the log odds of the two accounts: rare sales are far from normal
HABIT = 0.25  # changes of each kind imagined before the first: a kind tends to come again
_CHANGES_KEPT = 20


class Level(NamedTuple):
    """Outcomes now come ``scale`` times as often as in the past, and are ``shift`` higher."""

    scale: float = 1.0
    shift: float = 0.0

    def applied(self, tally: Floats) -> Floats:
        moved = tally.copy()
        moved[:, 0] /= self.scale
        moved[:, 3:] /= self.scale
        tallies.move(moved, 1.0, self.shift)
        return moved


@dataclass
class Periods:
    """``past`` and ``present`` tally the released rows, as values of ``centre`` and ``reach``.

    The present began at the id ``start``. While ``undecided``, ``same`` is the chance that only the
    ``level`` moved then. Asks before ``since`` are forgotten. ``changes`` has the ids of the latest
    decided changes, each with whether it brought a new shape; ``verdicts`` counts both kinds.
    """

    past: Floats
    present: Floats
    centre: float = 0.0
    reach: float = 0.0
    start: float = -1.0
    since: float = -1.0
    undecided: bool = False
    same: float = 1.0
    level: tuple[float, float] = (1.0, 0.0)
    changes: tuple[tuple[int, bool], ...] = ()
    verdicts: tuple[int, int] = (0, 0)
    released: float = 0.0  # outcomes, since the last new shape

    def reframe(self, weighed: Weighed) -> None:
        """Take copies of the tallies, in the new values."""
        self.past, self.present = self.past.copy(), self.present.copy()
        if weighed.reach:
            scale = min(self.reach / weighed.reach, 1e50)
            shift = min(max((self.centre - weighed.centre) / weighed.reach, -1e50), 1e50)
            for tally in (self.past, self.present):
                tallies.move(tally, scale, shift)
        self.centre, self.reach = weighed.centre, weighed.reach

    def recut(self, old: Ints, new: Ints) -> None:
        self.past = cells.carry(self.past, old, new)
        self.present = cells.carry(self.present, old, new)

    def tally(self, rows: Floats, weighed: Weighed, places: Ints) -> tuple[Floats, Floats]:
        """The past and the present, with the first rows added, as many as have ``places``."""
        split = rows[: len(places), ID].searchsorted([self.since, self.start]).tolist()
        both = self.past.copy(), self.present.copy()
        parts = slice(*split), slice(split[1], len(places))
        for tally, part in zip((both[not self.undecided], both[1]), parts, strict=True):
            tallies.add(tally, places[part], rows[part], weighed.values[part], weighed.counts[part])
        return both

    def release(self, rows: Floats, weighed: Weighed, places: Ints) -> float:
        """Add the first rows for good. Return the factor by which those before them fade."""
        count = float(weighed.counts[: len(places)].sum())
        self.released += count
        # An outcome's weight ends up in proportion to when it came, so slow drift is followed.
        fade = 1 - count / (self.released + len(rows) - len(places))
        self.past, self.present = fade * self.past, fade * self.present
        self.past, self.present = self.tally(rows, weighed, places)
        return fade

    def begin(self, start: float) -> None:
        self.past, self.present = self.present, np.zeros_like(self.present)
        self.start, self.undecided = start, True

    def decide(self, evidence: Evidence) -> None:
        """Join the past to the present, or forget it. The rows' values are then out of date."""
        new = self.same < REFUTED
        before = evidence.rows[: evidence.rows[:, ID].searchsorted(self.start)]
        if new:
            self.since, self.released = self.start, 0.0
            before[:, WEIGHT] = 0.0
        else:
            scale, shift = self.level
            self.present = self.present + Level(scale, shift / (self.reach or 1)).applied(self.past)
            before[:, EXPOSURE] /= scale
            before[:, OFFSET] += shift
        self.past, self.undecided = np.zeros_like(self.past), False
        self.changes = (*self.changes, (math.ceil(self.start), new))[-_CHANGES_KEPT:]
        self.verdicts = self.verdicts[0] + (not new), self.verdicts[1] + new

    def judge(self, past: Floats, present: Floats, level: Level, model: Model) -> None:
        """Set the chance of the first account. ``past`` has been brought to the ``level``."""
        weights, before, after = _pairs(past, present)
        precisions = weights / (model.noise * model.unit**2)
        shared = precisions[weights > 0] * model.unit**2
        agreement = np.log(shared).sum() - precisions @ (after - before) ** 2
        fitting = math.log1p(shared.sum() * math.exp(model.settings[0]))  # the level was fitted
        apart = model.likelihood(past) + model.likelihood(present)
        odds = (agreement - fitting) / 2 + model.likelihood(past + present) - apart
        odds = CREDENCE * odds + math.log((self.verdicts[0] + HABIT) / (self.verdicts[1] + HABIT))
        self.same = 1 / (1 + math.exp(min(-odds, 50)))
        self.level = level.scale, level.shift * self.reach


def level_between(past: Floats, present: Floats, blank: bool) -> Level:
    """Where there is a blank, a level says how often something happens. Otherwise it is added."""
    weights, before, after = _pairs(past, present)
    if not weights.any():
        return Level()
    was, now = float(weights @ before), float(weights @ after)
    if not blank:
        return Level(shift=(now - was) / float(weights.sum()))
    return Level(scale=min(max(now / was if was else 1.0, 1 / MOST_SCALE), MOST_SCALE))


def _pairs(past: Floats, present: Floats) -> tuple[Floats, Floats, Floats]:
    """For each cell: how many outcomes its two means' difference is worth, and those means."""
    first, second = past[:, 0].clip(tallies.EMPTY), present[:, 0].clip(tallies.EMPTY)
    weights = first * second / (first + second) * (np.minimum(first, second) > tallies.EMPTY)
    return weights, past[:, 1] / first, present[:, 1] / second
