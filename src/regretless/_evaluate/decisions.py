"""A checked log of decisions among a few named actions or bins."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Interval
from regretless._errors import InputError
from regretless._limits import MAX_AUDIT_ACTIONS, MAX_AUDIT_WORK
from regretless._tables import cells
from regretless._types import Bools, Floats, Ints
from regretless._validation import count, is_missing, numbers, within_limit

DEFAULT_BINS = 10
_ROUNDING = 0.01  # the relative error allowed in logged probabilities
_NAMED = 5
_EXACT = 2**53  # from here on, a double does not hold every whole number
_FEWER = "If the action is a continuous number, audit it in a few bins."


class Part(NamedTuple):
    """One term of a weighted sum of outcomes, and its range."""

    weight: float
    outcomes: Floats
    ends: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Decisions:
    """``chances`` is the probability of each action taken, or its density times its bin's width.

    ``plays`` holds each round's distribution, if known. ``notes`` are caveats about the source.
    The names are ``declared`` unless they were collected from the actions that appear.
    A continuous number has its bins' ``edges``, and each row's value in ``points``. If there are
    ``parts``, the outcomes are their weighted sum, and intervals hold for all weights at once.
    """

    names: Sequence[str]
    actions: Ints
    outcomes: Floats
    chances: Floats
    plays: Floats | None
    notes: Sequence[str] = ()
    declared: bool = True
    edges: Floats | None = None
    points: Floats | None = None
    parts: Sequence[Part] = ()

    def spans(self) -> Floats:
        """The least and greatest number that each name stands for, or NaN for a word."""
        if self.edges is not None:
            return np.column_stack([self.edges[:-1], self.edges[1:]])
        values = np.array([meaning_of(name)[:1] * 2 for name in self.names])
        return np.where(np.isfinite(values), values, np.nan)


def meaning_of(name: str) -> tuple[float, str]:
    """1.5, $1.50 and 1,5 are one action, but 1,500 is 1500. Numbers sort before words."""
    for mark in ".,":
        if abs(value := cells.number(name, mark)) < _EXACT:
            return value, ""
    return np.inf, name.strip()


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
    return "; ".join(names[:_NAMED]) + more


def check_size(rounds: int, n: int) -> None:
    if not rounds:
        raise InputError("the log has no decision with an outcome")
    within_limit(n, MAX_AUDIT_ACTIONS, "actions", _FEWER)
    within_limit(rounds * n, MAX_AUDIT_WORK, "rounds times actions", _FEWER)


def rules(
    names: Sequence[str],
    actions: Ints,
    propensities: Floats | None,
    plays: Floats | None,
    width: float | None,
) -> Iterator[tuple[Bools, str | int | None, str]]:
    """For each rule: the rows that keep it, any field or column of ``plays``, and its words.

    ``width`` is a bin's, where propensities are densities. An action of -1 is an unknown one.
    """
    known = listed(names)
    unknown = (
        f"is not among those listed: {known}" if width is None else "is outside the actions' range"
    )
    yield actions >= 0, "action", f"this action {unknown}"
    if propensities is not None:
        for ok, cause in propensity_rules(propensities, width is not None):
            yield ok, "propensity", cause
    if plays is None:
        return
    for column in np.flatnonzero(plays.min(axis=0) < 0):
        yield plays[:, column] >= 0, int(column), "a probability cannot be negative"
    sums_to_one = np.abs(plays.sum(axis=1) - 1) <= _ROUNDING * (1 + 1e-9)
    yield sums_to_one, None, f"the row's probabilities must sum to 1, over {known}"
    taken = plays[np.arange(len(plays)), actions]
    yield taken > 0, "action", "the row's probabilities give this action no chance"
    if propensities is not None:
        agrees = np.abs(propensities * (width or 1.0) - taken) <= _ROUNDING * taken
        yield agrees, "propensity", "the propensity disagrees with the row's probabilities"


def propensity_rules(propensities: Floats, densities: bool) -> Iterator[tuple[Bools, str]]:
    yield propensities > 0, "a propensity must be above 0"
    if not densities:
        cause = "a propensity must be at most 1, unless the action is declared continuous"
        yield propensities <= 1 + 1e-9, cause


def require(ok: Bools, cause: str) -> None:
    if not ok.all():
        raise InputError(f"row {int(ok.argmin())} (counting from 0): {cause}")


def binned(points: Floats, space: Interval, bins: int) -> Ints:
    """The equal bin of each point, or -1 outside ``space``."""
    edges = np.linspace(space.lo, space.hi, bins + 1)
    inside = (space.lo <= points) & (points <= space.hi)
    return np.where(inside, np.searchsorted(edges[1:-1], points, "right"), -1)


def bin_names(edges: Floats) -> list[str]:
    """Name bins by their ends, with as many digits as tell these apart."""
    for digits in range(4, 18):
        ends = [repr(float(f"{edge:z.{digits}g}")).removesuffix(".0") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    return [f"{low} to {high}" for low, high in pairwise(ends)]


def from_arrays(
    actions: ArrayLike,
    outcomes: ArrayLike,
    propensities: ArrayLike | None,
    probabilities: ArrayLike | None,
    labels: Sequence[Any] | None,
    space: Interval | None,
    bins: int | None,
) -> Decisions:
    """Check the arguments of ``audit``."""
    values = numbers(outcomes, "outcomes", ndim=1)
    odds = None if propensities is None else numbers(propensities, "propensities", ndim=1)
    plays = None if probabilities is None else numbers(probabilities, "probabilities", ndim=2)
    columns = None if plays is None else plays.shape[1]
    width, edges, points, notes = None, None, None, []
    if space is None:
        if bins is not None:
            raise InputError("bins needs space, the Interval of a continuous action")
        distinct, codes = distinct_actions(actions)
        if any(isinstance(each, float) and abs(each) >= _EXACT for each in distinct):
            notes.append(
                "Some actions are floating-point numbers so large that distinct ids may have "
                "merged. Pass ids as integers or as text."
            )
        found, names = _labelled(distinct, labels, columns, getattr(probabilities, "columns", ()))
        codes = found[codes]
    else:
        if not isinstance(space, Interval) or labels is not None:
            raise InputError("space is the Interval of a continuous action, and takes no labels")
        bins = (columns or DEFAULT_BINS) if bins is None else count(bins, "bins")
        check_size(len(values), bins)
        points = numbers(actions, "actions", ndim=1)
        edges = np.linspace(space.lo, space.hi, bins + 1)
        codes, names = binned(points, space, bins), bin_names(edges)
        width = (space.hi - space.lo) / bins
        notes.append(
            f"Actions are grouped into {bins} bins, and each alternative is a uniform draw from "
            "one bin. A single value inside a bin may do better than this audit can see."
        )
    for name, array in (("actions", codes), ("propensities", odds), ("probabilities", plays)):
        if array is not None and len(array) != len(values):
            raise InputError(f"there are {len(values):,} outcomes but {len(array):,} {name}")
    check_size(len(values), len(names))
    if columns not in (None, len(names)):
        raise InputError(f"there are {len(names)} labels or bins but {columns} probability columns")
    for ok, _, cause in rules(names, codes, odds, plays, width):
        require(ok, cause)
    if plays is not None:
        plays /= plays.sum(axis=1, keepdims=True)
        chances = plays[np.arange(len(plays)), codes]
    elif odds is not None:
        chances = odds * (width or 1.0)
    else:
        raise InputError("an audit needs propensities or probabilities")
    declared = plays is not None or space is not None or labels is not None
    return Decisions(names, codes, values, chances, plays, notes, declared, edges, points)


def distinct_actions(actions: Any, name: str = "actions") -> tuple[list[Any], Ints]:
    """The actions that appear, sorted, and each row's place among them."""
    taken = exact_actions(actions, name)
    if taken.ndim != 1:
        raise InputError(f"{name} must be a flat list, but has shape {taken.shape}")
    try:
        distinct, codes = np.unique(taken, return_inverse=True)
    except TypeError:
        raise InputError(f"{name} must be all numbers or all strings") from None
    found = distinct.tolist()
    if any(isinstance(each, float) for each in found):
        numbers(taken, name)
    return found, codes


def exact_actions(actions: Any, name: str = "actions") -> Any:
    """The actions as an array in which no two have merged, and none is missing."""
    if isinstance(actions, Iterator) or str(getattr(actions, "dtype", "")).endswith("Int128"):
        actions = list(actions)  # NumPy has no type for Polars' longest integers
    try:
        taken = np.asarray(actions)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be all numbers or all strings") from None
    # NumPy makes doubles of integers that share no other type, such as 2**63 and 5; and text of a
    # NaN among names.
    long = taken.dtype.kind == "f" and (np.abs(taken) >= _EXACT).any()
    doubtful = long or taken.dtype.kind == "O" or (taken.dtype.kind == "U" and "nan" in taken)
    if taken.ndim != 1 or not doubtful:
        return taken
    given = [each.item() if isinstance(each, np.generic) else each for each in actions]
    for row, each in enumerate(given):
        if not isinstance(each, str | int) and is_missing(each):
            raise InputError(f"{name}[{row}] is missing")
    return np.array(given, dtype=object) if long else taken


def _labelled(
    distinct: list[Any], labels: Sequence[Any] | None, columns: int | None, headings: Iterable[Any]
) -> tuple[Ints, list[str]]:
    """Each action's place among the labels, or -1; and their names.

    A data frame's ``headings`` are the labels if they name every action taken.
    """
    if labels is None:
        labels = distinct if columns is None else range(columns)
        for spelled in (distinct, [*map(str, distinct)]):  # Polars' headings are always text
            if columns and set(spelled) <= set(headings):
                labels, distinct = list(headings), spelled
                break
    places = {label: place for place, label in enumerate(labels)}
    if len(places) < len(labels):
        raise InputError("labels must all differ")
    found = np.array([places.get(each, -1) for each in distinct], dtype=np.int64)
    return found, [str(label) for label in labels]
