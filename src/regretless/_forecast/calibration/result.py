"""``calibrate``, and its result."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._forecast.calibration import repair, summary
from regretless._forecast.calibration.calibrator import LABEL_RULE, PROBABILITY_RULE
from regretless._forecast.calibration.scores import Scores, score
from regretless._forecast.mixing.rows import most_open
from regretless._forecast.pairs import Origin, PairResult, read_pair, steps_of
from regretless._kernels.turns import in_turns
from regretless._types import Floats
from regretless._validation import frozen


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(PairResult):
    """Calibrated probabilities, and how they compare with those given.

    Attributes:
        probabilities: One for each row, from earlier labels only. None is 0 or 1.
        given: The input.
        labels: 0, 1, or NaN where there is none.
        bound: The most by which total log loss can pass the input's, as proved.
        delay: As given.
    """

    probabilities: Floats
    given: Floats
    labels: Floats
    bound: float

    @property
    def rounds(self) -> int:
        """How many rows have a label."""
        return int(np.count_nonzero(~np.isnan(self.labels)))

    @cached_property
    def before(self) -> Scores | None:
        """The scores of the probabilities given, or None if no row has a label."""
        return self._score(self.given)

    @cached_property
    def after(self) -> Scores | None:
        """The scores of the calibrated probabilities, or None if no row has a label."""
        return self._score(self.probabilities)

    @property
    def notices(self) -> tuple[str, ...]:
        """What you should know about the data."""
        labelled = self.labels[: self._pending().start]
        absent = self._absences(labelled, "label", "nothing is learned from such a row")
        return (*self._origin.notices, *absent, *summary.cautions(self))

    def to_dict(self) -> dict[str, Any]:
        """The object that ``regretless calibrate`` prints with ``--json``."""
        return {
            "pending": self._pending_json(),
            "rows": len(self.given),
            "rounds": self.rounds,
            "positives": int(np.nansum(self.labels)),
            "delay": self.delay,
            "bound": self.bound,
            "before": self.before and _json(self.before),
            "after": self.after and _json(self.after),
            "notices": list(self.notices),
        }

    def _score(self, probabilities: Floats) -> Scores | None:
        known = ~np.isnan(self.labels)
        return score(probabilities[known], self.labels[known]) if known.any() else None

    def _columns(self) -> dict[str, Floats]:
        return {"given": self.given, "probability": self.probabilities, "label": self.labels}

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._forecast.calibration.report import page

        return page(self, source, notes)

    def __repr__(self) -> str:
        return f"<Calibration of {len(self.given):,} rows>"


def _json(scores: Scores) -> dict[str, Any]:
    groups = np.column_stack(scores._groups[:3]).tolist()
    return {name: value for name, value in vars(scores).items() if name != "_groups"} | {
        "groups": [
            {"rows": int(rows), "probability": probability, "frequency": frequency}
            for rows, probability, frequency in groups
        ]
    }


def calibrate(
    probabilities: ArrayLike, labels: ArrayLike, delay: int = 0, *, times: Any = None
) -> Calibration:
    """Repair a classifier's probabilities as they drift, each from earlier labels only.

    Whatever the data, total log loss is at most ln 2 above the input's, or (delay + 1) ln 2 with a
    delay. docs/internals/calibration.md has the method and the proof.

    Args:
        probabilities: That each row's label is 1, oldest first. Exact 0s and 1s are allowed.
        labels: 0 and 1, False and True, or -1 and 1. None or NaN where it is not known.
        delay: A label is first used this many rows after the next.
        times: Numbers or dates, in order. No row learns from another of its own time.

    >>> found = calibrate([0.9] * 1001, [1, 0, 0, 0] * 250 + [None])
    >>> print(f"{found.probabilities[-1]:.2f} {found.before.log_loss:.2f}")
    0.25 1.75
    """
    given, labels = read_pair(probabilities, labels, ("probabilities", "labels"))
    for t in np.flatnonzero(~((given >= 0) & (given <= 1)))[:1]:
        raise InputError(f"probabilities[{t}] is {given[t]}; {PROBABILITY_RULE}")
    negative = 0 if (labels == 0).any() else -1  # beside 0, a label of -1 often means "unknown"
    for t in np.flatnonzero((labels != negative) & (labels != 1) & ~np.isnan(labels))[:1]:
        raise InputError(f"labels[{t}] is {labels[t]:g}; {LABEL_RULE}")
    labels[labels == -1] = 0.0
    steps = steps_of(len(given), delay, times)
    state, answers = repair.start(), np.empty(len(given))
    notes = np.zeros((most_open(steps), repair.NOTE_SIZE))
    for _, turn in in_turns(steps, 2000):
        repair.run(state, given, labels, turn, notes, answers)
    columns = frozen(answers), frozen(given), frozen(labels)
    bound = len(notes) * math.log(2)
    return Calibration(int(delay), *columns, bound, _origin=Origin(range(len(given))))
