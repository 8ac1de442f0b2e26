"""Read a store or a table, audit it, and print or write what was found."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace

import numpy as np

from regretless._cli import output
from regretless._cli.audit.command import Settings
from regretless._cli.paths import check_output
from regretless._cli.waiting import compile_notice
from regretless._core.spaces import Interval
from regretless._errors import InputError
from regretless._io import cells
from regretless._io.atomic import write_text
from regretless._io.frame import fold, listing, quoted
from regretless._io.table import Table, read_table
from regretless._jobs.audit.decisions import (
    DEFAULT_BINS,
    UNLISTED,
    binned,
    check_size,
    from_arrays,
    rules,
)
from regretless._jobs.audit.estimation import estimate
from regretless._jobs.audit.findings import Audit
from regretless._jobs.audit.job import audit
from regretless._report import audit as report
from regretless._types import Floats, Ints


def run(file: str, settings: Settings) -> None:
    if settings.report is not None:
        check_output(settings.report, "--report", [file])
    with compile_notice():
        found, notices = (_store if _is_store(file) else _table)(file, settings)
    if settings.report is not None:
        name = "standard input" if file == "-" else os.path.basename(file)
        write_text(settings.report, report.page(name, found, notices))
        notices.append(f"wrote {settings.report}")
    for notice in notices:
        output.notice(notice)
    if settings.json:
        output.show_json(found.to_dict())
        return
    output.show(report.overview(found), "", report.regret_table(found), "", report.habit(found), "")
    output.show("What this log cannot show:", *(f"- {caveat}" for caveat in found.caveats))


def _is_store(file: str) -> bool:
    if file != "-" and os.path.isfile(file):
        with suppress(OSError), open(file, "rb") as stream:
            return stream.read(15) == b"SQLite format 3"
    return False


def _store(file: str, settings: Settings) -> tuple[Audit, list[str]]:
    for flag in ("action", "outcome", "propensity", "probabilities", "continuous"):
        if getattr(settings, flag) is not None:
            raise InputError(f"{file} is a store, which describes itself; leave out --{flag}")
    found = audit(
        file,
        bins=settings.bins,
        maximize=False if settings.minimize else None,
        outcome_range=settings.outcome_range,
        confidence=settings.confidence,
    )
    return found, []


def _table(file: str, settings: Settings) -> tuple[Audit, list[str]]:
    action, outcome, propensity = settings.action, settings.outcome, settings.propensity
    prefix = settings.probabilities
    if action is None or outcome is None or (propensity is None and prefix is None):
        cause = (
            "is not a tuner's store" if file == "-" or os.path.exists(file) else "does not exist"
        )
        raise InputError(
            f"{file} {cause}; a table needs --action, --outcome, "
            "and --propensity or --probabilities"
        )
    if settings.bins is not None and settings.continuous is None:
        raise InputError("--bins needs --continuous LOW HIGH, the range of the action")
    named = [col for col in (action, outcome, propensity) if col is not None]
    table = read_table(file, named, settings.reading, keep_all=prefix is not None)
    columns = [] if prefix is None else _columns(table, prefix, named)
    space = labels = bins = width = None
    actions: Floats | Ints
    if settings.continuous is None:
        codes, labels = _labels(table, action, [col[len(prefix or "") :] for col in columns])
        actions = codes
        check_size(len(table), len(labels))
    else:
        space, bins = Interval(*settings.continuous), settings.bins or len(columns) or DEFAULT_BINS
        if columns and bins != len(columns):
            raise InputError(f"--bins is {bins}, but there are {len(columns)} probability columns")
        check_size(len(table), bins)
        actions, width = table.numbers(action), (space.hi - space.lo) / bins
        codes = binned(actions, space, bins)
    outcomes = table.numbers(outcome)
    if (ends := settings.outcome_range) is not None:
        inside = (ends[0] <= outcomes) & (outcomes <= ends[1])
        table.require(inside, outcome, "the outcome is outside --outcome-range")
    odds = None if propensity is None else table.numbers(propensity)
    plays = np.column_stack([table.numbers(col) for col in columns]) if columns else None
    fields = {"action": action, "propensity": propensity or ""}
    for ok, field, cause in rules(codes, odds, plays, width):
        table.require(ok, columns[field] if isinstance(field, int) else fields[field], cause)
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
    notes = [*decisions.notes, *[UNLISTED] * (labels is not None and not columns)]
    if table.skipped:
        notes.append("Rows were skipped. If bad rows favour some actions, the figures are biased.")
    decisions = replace(decisions, names=labels or decisions.names, notes=notes)
    return estimate(decisions, not settings.minimize, ends, settings.confidence), table.notices


def _columns(table: Table, prefix: str, named: list[str]) -> list[str]:
    taken = {table.position(col) for col in named}
    free = [col for col in table.columns if table.position(col) not in taken]
    size = len(prefix)
    if columns := [col for col in free if fold(col[:size]) == fold(prefix) and col[size:]]:
        return columns
    raise InputError(
        f"{table.name}: --probabilities: no other column's name starts with {quoted(prefix)}; "
        f"the columns are {listing(table.columns)}"
    )


def _labels(table: Table, action: str, listed: list[str]) -> tuple[Ints, list[str]]:
    """Codes into the ``listed`` actions or, if there are none, into those found, in order."""
    codes, names = table.keys(action)
    spellings = {_meaning(name): name for name in listed or reversed(names)}
    if listed and len(spellings) < len(listed):
        raise InputError(f"{table.name}: two probability columns name the same action")
    order = list(spellings) if listed else sorted(spellings)
    places = {meaning: place for place, meaning in enumerate(order)}
    found = np.array([*(places.get(_meaning(name), -1) for name in names), -1])
    return found[codes], [spellings[meaning] for meaning in order]


def _meaning(name: str) -> tuple[float, str]:
    """1.5, 1.50 and 1,5 are one action. Numbers sort before words."""
    comma = np.isnan(cells.number(name, "."))  # 1,500 is not taken for 1.5
    with suppress(ValueError):
        if (
            abs(value := float(name.replace(",", ".") if comma else name)) < 2**53
        ):  # past this, distinct ids would merge
            return value, ""
    return np.inf, name.strip()
