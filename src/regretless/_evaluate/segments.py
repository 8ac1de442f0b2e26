"""An audit within each segment of a log. docs/internals/audit.md says how they share the risk."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from regretless._errors import InputError
from regretless._evaluate.decisions import Decisions, listed
from regretless._evaluate.estimation import FEW, checked_confidence, estimate
from regretless._evaluate.findings import Audit, Estimate
from regretless._evaluate.intervals import share_by_place
from regretless._limits import MAX_AUDIT_SEGMENTS
from regretless._tables.columns import named_columns
from regretless._types import Ints
from regretless._validation import is_missing, within_limit

_MISSING = "(missing)"
_FEWER = "Group a number into a few bands, and rare values into one."
_BEFOREHAND = "A segment must be known before its action is drawn, or its figures are biased."


def audit_by(
    log: Decisions,
    by: Any,
    maximize: bool,
    outcome_range: tuple[float, float] | None,
    confidence: float,
) -> Audit:
    """Audit the whole log and, unless ``by`` is None, each segment."""
    risk, rounds = whole_risk(by, confidence), len(log.outcomes)
    if by is None:
        return estimate(log, maximize, outcome_range, confidence, risk, rounds)
    codes, names = _segments(by, rounds)
    within_limit(len(names) * len(log.names), MAX_AUDIT_SEGMENTS, "segments times actions", _FEWER)
    whole = estimate(log, maximize, outcome_range, confidence, risk, rounds)
    members = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    risks = risk * share_by_place(np.arange(len(names)))
    segments = {
        name: estimate(_rows(log, rows), maximize, whole.outcome_range, confidence, share, rounds)
        for name, rows, share in sorted(zip(names, members, risks.tolist(), strict=True))
    }
    caveats = [*whole.caveats, _BEFOREHAND]
    if small := [name for name, each in segments.items() if each.rounds < FEW]:
        caveats.append(f"Segments too small to be judged (under {FEW} decisions): {listed(small)}.")
    return replace(
        whole,
        segments=segments,
        segmented=_best_in_each(whole.external, [each.external for each in segments.values()]),
        costliest_segment=_costliest(segments),
        caveats=tuple(caveats),
    )


def whole_risk(by: Any, confidence: float) -> float:
    """The whole log's part of the risk. Segments, if there are any, share as much again."""
    return (1 - checked_confidence(confidence)) / (1 if by is None else 2)


def _segments(by: Any, rounds: int) -> tuple[Ints, list[str]]:
    """Each row's segment, as a place among their names, which are in order of appearance."""
    if isinstance(by, str) or not (columns := named_columns(by, "by")):
        raise InputError(f"by must hold each row's segment, in one column or several, not {by!r}")
    for column in columns.values():
        if (shape := np.asarray(column, dtype=object).shape) != (rounds,):
            raise InputError(f"there are {rounds:,} outcomes but by has shape {shape}")
    keys: dict[tuple[Any, ...], int] = {}
    codes = [keys.setdefault(row, len(keys)) for row in zip(*columns.values(), strict=True)]
    names: dict[str, int] = {}
    places = [names.setdefault(", ".join(map(_name, key)), len(names)) for key in keys]
    return np.array(places)[codes], list(names)


def _name(cell: Any) -> str:
    if is_missing(cell):
        return _MISSING
    # A gap makes a data frame's whole numbers into doubles.
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _rows(log: Decisions, rows: Ints) -> Decisions:
    return replace(
        log,
        actions=log.actions[rows],
        outcomes=log.outcomes[rows],
        chances=log.chances[rows],
        plays=None if log.plays is None else log.plays[rows],
        points=None if log.points is None else log.points[rows],
        parts=[part._replace(outcomes=part.outcomes[rows]) for part in log.parts],
    )


def _best_in_each(whole: Estimate, parts: list[Estimate]) -> Estimate:
    """The sum of the segments' external regrets, which is at least that of the whole log."""
    low = max(sum(each.low for each in parts), whole.low)
    high = max(sum(each.high for each in parts), whole.high)
    if whole.value is None:
        return Estimate(None, low, high)
    return Estimate(max(sum(each.value or 0.0 for each in parts), whole.value, low), low, high)


def _costliest(segments: dict[str, Audit]) -> str | None:
    """Ranked as habits are: by the lower end if any is above 0, and else by the estimate."""
    costs = {
        name: (max(each.habit.gain.low, 0.0), each.habit.gain.value or 0.0)
        for name, each in segments.items()
        if each.habit is not None
    }
    return max(costs, key=costs.__getitem__, default=None)
