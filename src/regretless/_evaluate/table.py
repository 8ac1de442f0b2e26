"""A log in a file: which columns hold what, and which rows are decisions."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regretless._core.spaces import Interval
from regretless._errors import InputError
from regretless._evaluate.audit import audit
from regretless._evaluate.competition import Sold, Standard, audit_against
from regretless._evaluate.decisions import (
    DEFAULT_BINS,
    Decisions,
    binned,
    check_size,
    from_arrays,
    meaning_of,
    rules,
)
from regretless._evaluate.findings import Audit
from regretless._storage.locations import scheme, shown
from regretless._tables import cells
from regretless._tables.frame import fold, listing, quoted
from regretless._tables.options import ReadOptions
from regretless._tables.spreadsheet import is_export, original
from regretless._tables.table import Table, read_table
from regretless._types import Floats, Ints

SKIPPED = "Rows were skipped. If bad rows favour some actions, the figures are biased."


class Columns(NamedTuple):
    """Where a table has each thing. ``probabilities`` is a prefix, and ``continuous`` a range."""

    action: str | None
    outcome: str | None
    propensity: str | None
    probabilities: str | None
    continuous: tuple[float, float] | None


def audit_file(
    file: str,
    columns: Columns,
    reading: ReadOptions,
    *,
    bins: int | None,
    maximize: bool | None,
    outcome_range: tuple[float, float] | None,
    confidence: float,
    name: str | None,
    by: Sequence[str],
    sold: Sold | None,
    cost: float | tuple[float, float] | None,
    tolerance: float | None,
) -> tuple[Audit, list[str]]:
    """Audit a store or a table. Return the audit, and notices of how the table was read.

    ``sold`` says what the column of outcomes holds, if not outcomes as they are to be judged.
    """
    flags = columns._asdict()
    flags[sold or "outcome"] = flags.pop("outcome")
    if not is_store(file, name, flags):
        if cost is not None and sold is None:
            raise InputError(
                "with a cost, name what was sold: --units COL or --revenue COL, in place of "
                "--outcome. If the outcomes are profits already, give --tolerance alone"
            )
        standard, maximize = Standard.of(cost, tolerance, sold), maximize is not False
        log, known, notices = _read(file, columns, reading, bins, outcome_range, by)
        found = audit_against(standard, log, known or None, maximize, outcome_range, confidence)
        return found, notices
    found = audit(
        file,
        bins=bins,
        maximize=maximize,
        outcome_range=outcome_range,
        confidence=confidence,
        name=name,
        by=list(by) or None,
        cost=cost,
        tolerance=tolerance,
    )
    return found, []


def is_store(file: str, name: str | None, table_flags: Mapping[str, object]) -> bool:
    """Say whether the file is a store, and refuse the flags that are for the other kind."""
    if not (scheme(file) or _is_sqlite(file)):
        if name is not None:
            raise InputError(f"--name picks a tuner in a store, but {file} is not a store")
        return False
    for flag, given in table_flags.items():
        if given is not None:
            raise InputError(
                f"{shown(file)} is a store, which describes itself; leave out --{flag}"
            )
    return True


def lacking(file: str, flags: str) -> InputError:
    cause = "is not a tuner's store" if file == "-" or os.path.exists(file) else "does not exist"
    return InputError(f"{file} {cause}; a table needs {flags}")


def _is_sqlite(file: str) -> bool:
    if file != "-" and os.path.isfile(file):
        with suppress(OSError), open(file, "rb") as stream:
            return stream.read(15) == b"SQLite format 3"
    return False


def _read(
    file: str,
    given: Columns,
    reading: ReadOptions,
    bins: int | None,
    ends: tuple[float, float] | None,
    by: Sequence[str],
) -> tuple[Decisions, dict[str, NDArray[Any]], list[str]]:
    action, outcome, propensity, prefix, continuous = given
    if action is None or outcome is None or (propensity is None and prefix is None):
        raise lacking(file, "--action, --outcome, and --propensity or --probabilities")
    if bins is not None and continuous is None:
        raise InputError("--bins needs --continuous LOW HIGH, the range of the action")
    named = [*filter(None, (action, outcome, propensity)), *by]
    table = read_table(file, named, reading, keep_all=prefix is not None)
    check_known_before(table, given, by, "--by")
    columns = probability_columns(table, prefix, named)
    space = labels = width = None
    actions: Floats | Ints
    if continuous is None:
        codes, labels = read_actions(table, action, [col[len(prefix or "") :] for col in columns])
        actions = codes
        check_size(len(table), len(labels))
    else:
        space, bins = Interval(*continuous), bins or len(columns) or DEFAULT_BINS
        if columns and bins != len(columns):
            raise InputError(f"--bins is {bins}, but there are {len(columns)} probability columns")
        check_size(len(table), bins)
        actions, width = table.numbers(action), (space.hi - space.lo) / bins
        codes = binned(actions, space, bins)
    outcomes = read_outcomes(table, outcome, ends)
    odds, plays = read_chances(table, given, columns, labels or (), codes, width)
    keys = {col: table.keys(col, allow_missing=True) for col in by}
    if is_export(table.frame.header):
        keys = {col: (at, [*map(original, names)]) for col, (at, names) in keys.items()}
    good = table.good if table.skipped else slice(None)
    decisions = from_arrays(
        actions[good],
        outcomes[good],
        None if odds is None else odds[good],
        None if plays is None else plays[good],
        None if labels is None else range(len(labels)),
        space,
        bins,
    )
    notes = [*decisions.notes]
    if table.skipped:
        notes.append(SKIPPED)
    declared = labels is None or bool(columns)
    decisions = replace(decisions, names=labels or decisions.names, notes=notes, declared=declared)
    known = {col: np.array([*names, None], object)[at[good]] for col, (at, names) in keys.items()}
    return decisions, known, table.notices


def check_known_before(table: Table, given: Columns, cols: Sequence[str], flag: str) -> None:
    later = {table.position(col) for col in (given.action, given.outcome, given.propensity) if col}
    for col in cols:
        if table.position(col) in later:
            raise InputError(f"{flag}: {quoted(col)} was not known before the action was taken")


def read_chances(
    table: Table,
    given: Columns,
    columns: list[str],
    labels: Sequence[str],
    codes: Ints,
    width: float | None,
) -> tuple[Floats | None, Floats | None]:
    """The propensities and the distributions, if given. Rows that break a rule are rejected."""
    odds = None if given.propensity is None else table.numbers(given.propensity)
    plays = np.column_stack([table.numbers(col) for col in columns]) if columns else None
    fields = {"action": given.action, "propensity": given.propensity, None: None}
    for ok, field, cause in rules(columns or labels, codes, odds, plays, width):
        table.require(ok, columns[field] if isinstance(field, int) else fields[field], cause)
    return odds, plays


def probability_columns(table: Table, prefix: str | None, named: list[str]) -> list[str]:
    if prefix is None:
        return []
    taken = {table.position(col) for col in named}
    free = [col for col in table.columns if table.position(col) not in taken]
    size = len(prefix)
    if columns := [col for col in free if fold(col[:size]) == fold(prefix) and col[size:]]:
        return columns
    raise InputError(
        f"{table.name}: --probabilities: no other column's name starts with {quoted(prefix)}; "
        f"the columns are {listing(table.columns)}"
    )


def read_outcomes(table: Table, col: str, ends: tuple[float, float] | None) -> Floats:
    """Numbers, or 1 and 0 for a column of true and false."""
    in_words = cells.label(table.text(0, col)) in (0, 1) and not table.has_numbers(col)
    outcomes = table.labels(col) if in_words else table.numbers(col)
    if ends is not None:
        inside = (ends[0] <= outcomes) & (outcomes <= ends[1])
        table.require(inside, col, "the outcome is outside --outcome-range")
    return outcomes


def read_actions(table: Table, action: str, listed: list[str]) -> tuple[Ints, list[str]]:
    """Codes into the ``listed`` actions or, if there are none, into those found, in order."""
    codes, names = table.keys(action)
    exported = is_export(table.frame.header)
    if exported and set(names) <= set(listed or names):
        # A store's choices differ as text, even those such as 1.1 and 1.10.
        labels = listed or sorted(names, key=meaning_of)
        exact = {name: place for place, name in enumerate(labels)}
        return np.array([*(exact[name] for name in names), -1])[codes], [*map(original, labels)]
    spellings = {meaning_of(name): name for name in listed or reversed(names)}
    if listed and len(spellings) < len(listed):
        raise InputError(f"{table.name}: two probability columns name the same action")
    order = list(spellings) if listed else sorted(spellings)
    labels = [spellings[meaning] for meaning in order]
    places = {meaning: place for place, meaning in enumerate(order)}
    caseless = {fold(name): place for place, name in enumerate(listed)}  # as any column's name is
    found = [places.get(meaning_of(name), caseless.get(fold(name), -1)) for name in names]
    first: dict[int, str] = {}
    for name, place in zip(names, found, strict=True):
        if place >= 0 and first.setdefault(place, name) != name:
            table.note(f"took spellings such as {listing([first[place], name])} as one action")
            break
    return np.array([*found, -1])[codes], [*map(original, labels)] if exported else labels
