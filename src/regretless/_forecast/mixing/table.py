"""Mixing a file: which columns are experts, what they hold, and what looks wrong."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing.engine import LEARNERS
from regretless._forecast.mixing.inputs import RowError
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.mixture import mix
from regretless._forecast.mixing.summary import Origin, Summary
from regretless._tables.frame import listing, quoted
from regretless._tables.options import ReadOptions
from regretless._tables.series import find_series, repeated_dates
from regretless._tables.table import Table, read_table
from regretless._types import Floats, Ints

_LABELS = re.compile(r"(?:.*[ _])?(?:id|index|row|date|time|timestamp|year|week|day)")
_FAR = 10  # times the best column's mean error, and the rows needed to say so
_SAMPLE = 2000  # rows


class Columns(NamedTuple):
    """Where a table has each thing. With no ``experts``, they are its other columns of numbers."""

    outcome: str | None
    time: str | None
    day_first: bool | None
    experts: Sequence[str]
    current: str | None


def mix_file(
    file: str, columns: Columns, reading: ReadOptions, loss: Loss, learner: str, **options: Any
) -> Summary:
    """Mix a file's rows, which keep their numbers and their times as written.

    The other ``options`` are those of ``mix``.
    """
    if learner not in LEARNERS:  # before a long file is read
        raise InputError(f"--learner must be one of {', '.join(LEARNERS)}: {learner!r}")
    table, experts, notices = _open(file, columns, reading)
    current = None if columns.current is None else _current(table, experts, columns.current)
    forecasts, outcomes = _read_cells(table, experts, columns.outcome, loss)
    times = None if columns.time is None else table.times(columns.time, columns.day_first)
    rows, ticks = np.flatnonzero(table.good), None
    forecasts, outcomes = forecasts[rows], None if outcomes is None else outcomes[rows]
    if times is not None and columns.time is not None:
        codes, written = table.spellings(columns.time)
        times, ticks = times[rows], [written[code] for code in codes[rows].tolist()]
    notices += table.notices
    if not columns.experts:
        notices += _strangers(table.name, experts, forecasts, outcomes)
    if outcomes is not None:
        notices += _leaks(table, rows, outcomes, times)
    options.update(loss=loss.name, quantile=loss.quantile, learner=learner, current=current)
    try:
        mixture = mix(forecasts, outcomes, times=times, names=experts, **options)
    except RowError as error:
        raise table.error(rows[error.row], None, error.cause) from None
    lines = table.lines()[rows].tolist()
    origin = Origin(columns.outcome or "outcome", lines, ticks, table.name, notices)
    return replace(mixture, _origin=origin)._summary


def _current(table: Table, experts: list[str], col: str) -> str:
    for expert in experts:
        if table.position(expert) == table.position(col):
            return expert
    raise InputError(
        f"--current: column {quoted(col)} is not among the experts, {listing(experts)}"
    )


def _open(file: str, columns: Columns, reading: ReadOptions) -> tuple[Table, list[str], list[str]]:
    """Return the table, its experts' columns, and notices of the columns left out."""
    others = [col for col in (columns.outcome, columns.time) if col is not None]
    listed = columns.experts
    hints = [*listed, *(col for each in listed for col in each.split(","))]
    table = read_table(file, others, reading, keep_all=True, hints=hints)
    by_place = {table.position(col): col for col in table.columns}
    taken = [table.position(col) for col in others]
    if len(set(taken)) < len(taken):
        raise InputError("--outcome and --time name the same column")
    if columns.experts:
        # A name may itself hold a comma.
        parts = ([each] if each in table.columns else each.split(",") for each in columns.experts)
        places = [table.position(col) for part in parts for col in part]
        for place in places:
            if place in taken:
                raise InputError(f"--experts: column {quoted(by_place[place])} is given twice")
            taken.append(place)
        return table, [by_place[place] for place in places], []

    experts, notices = find_series(table, taken)
    if not experts:
        raise InputError(
            f"{table.name}: no column of numbers is left to be an expert; --experts lists them"
        )
    return table, experts, notices


def _read_cells(
    table: Table, experts: list[str], outcome: str | None, loss: Loss
) -> tuple[Floats, Floats | None]:
    """Return the forecasts and outcomes of every row, good or not."""
    chances = loss.of_probabilities

    def read(col: str) -> Floats:
        values = table.numbers(col, allow_missing=True)
        if chances:
            table.require(~((values < 0) | (values > 1)), col, "a probability must lie in [0, 1]")
        return values

    outcomes = None
    if outcome is not None:
        in_words = chances and not table.has_numbers(outcome)
        outcomes = table.labels(outcome, allow_missing=True) if in_words else read(outcome)
        if loss.name == "percentage":
            table.require(outcomes != 0, outcome, "the percentage loss cannot divide by zero")
    forecasts = np.column_stack([read(col) for col in experts])
    awake = ~np.isnan(forecasts).all(axis=1)
    table.require(np.asarray(awake), None, "no expert is awake: every forecast is missing")
    return forecasts, outcomes


def _strangers(
    name: str, experts: list[str], forecasts: Floats, outcomes: Floats | None
) -> Iterator[str]:
    """Point out columns that were taken by default but may be no forecasts."""
    if suspects := [col for i, col in enumerate(experts) if _may_be_label(col, forecasts[:, i])]:
        yield (
            f"{name}: taken as a forecast, but looks like a row number, an id or a time: "
            f"{listing(suspects)}; if so, name it with --time, or list the others with --experts"
        )
    if outcomes is None or len(scored := np.flatnonzero(~np.isnan(outcomes))) < _FAR:
        return
    sample = scored[:: 1 + len(scored) // _SAMPLE]
    if far := [experts[i] for i in _far(forecasts[sample], outcomes[sample])]:
        yield (
            f"{name}: taken as a forecast, but never near the outcome: "
            f"{listing(far)}; --experts lists the columns to use"
        )


def _far(forecasts: Floats, outcomes: Floats) -> list[int]:
    """The columns far from the outcome, or of another size, in all but a few odd rows."""
    truth = _usual(outcomes)
    errors, dwarfed = {}, set()
    for i in np.flatnonzero(~np.isnan(forecasts).all(axis=0)).tolist():
        errors[i], sizes = _usual(abs(forecasts[:, i] - outcomes)), _usual(abs(forecasts[:, i]))
        if _FAR * sizes.max() < _usual(abs(outcomes)).min():
            dwarfed.add(i)
    near = max(_FAR * min(each.mean() for each in errors.values()), truth.std())
    return [i for i in errors if i in dwarfed or errors[i].min() > near]


def _usual(values: Floats) -> Floats:
    """Those present, less a tenth at each end."""
    ordered = np.sort(values[~np.isnan(values)])
    odd = (len(ordered) + 5) // 10
    return ordered[odd : len(ordered) - odd]


def _leaks(table: Table, rows: Ints, outcomes: Floats, times: Floats | None) -> Iterator[str]:
    """Point out a column of dates which shows that an outcome is met again after it is learned."""
    clock = np.arange(len(rows)) if times is None else times
    for col in table.columns:
        if (codes := repeated_dates(table, col)) is None:
            continue
        order = np.lexsort((outcomes, codes[rows]))
        dates, values = codes[rows][order], outcomes[order]
        again = (dates[1:] >= 0) & (np.diff(dates) == 0) & (np.diff(values) == 0)
        # Outcomes that are often equal anyway, such as yes and no, show nothing.
        varied = len(np.unique(values)) > max(2, len(np.unique(dates)) / 2)
        if varied and 3 * np.count_nonzero(again & (np.diff(clock[order]) != 0)) >= len(rows):
            yield (
                f"{table.name}: rows repeat a date in column {quoted(col)} and its outcome, so the "
                "mix may learn an outcome before it forecasts it; sort by that column and name it "
                "with --time"
            )
            return


def _may_be_label(col: str, values: Floats) -> bool:
    """Say whether these are whole numbers that count rows, always rise, or have a telling name."""
    if not np.array_equal(values, np.rint(values)):
        return False
    steps = np.diff(values)
    counts = len(steps) > 1 and (steps == 1).all()
    rises = len(steps) >= 20 and (steps > 0).all()
    return bool(counts or rises or _LABELS.fullmatch(col.casefold()))
