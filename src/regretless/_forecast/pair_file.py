"""The file behind ``regretless calibrate`` and ``regretless intervals``."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing.tables.hints import repeated_outcomes
from regretless._forecast.pairs import Origin
from regretless._tables.cells import is_number
from regretless._tables.frame import quoted
from regretless._tables.options import ReadOptions
from regretless._tables.series import runs_backwards
from regretless._tables.table import Table, read_table
from regretless._types import Floats, Ints

_SAMPLE = 100  # rows


class Columns(NamedTuple):
    """Where a table has each thing."""

    forecast: str
    outcome: str
    time: str | None
    day_first: bool | None


def open_table(file: str, columns: Columns, reading: ReadOptions) -> Table:
    wanted = [col for col in columns[:3] if isinstance(col, str)]
    table = read_table(file, wanted, reading, keep_all=True)
    places = list(map(table.position, wanted))
    for col, place in zip(wanted, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"{table.name}: two flags name the column {col!r}")
    return table


def good_rows(
    table: Table, columns: Columns, forecasts: Floats, outcomes: Floats
) -> tuple[Floats, Floats, Floats | None, Origin]:
    """The forecasts, outcomes and times of the rows that have passed every check."""
    times = None if columns.time is None else table.times(columns.time, columns.day_first)
    rows, ticks = np.flatnonzero(table.good), []
    if times is not None and columns.time is not None:
        codes, written = table.spellings(columns.time)
        times, ticks = times[rows], [written[code] for code in codes[rows].tolist()]
    name = table.heading(columns.outcome) or "outcome"
    notices = [*table.notices, *_disorder(table, rows, outcomes[rows], times)]
    origin = Origin(table.lines()[rows].tolist(), ticks, name, notices)
    return forecasts[rows], outcomes[rows], times, origin


def _disorder(table: Table, rows: Ints, outcomes: Floats, times: Floats | None) -> Iterator[str]:
    """Point out dates which show that a row would learn from its own future."""
    if (repeating := repeated_outcomes(table, rows, outcomes, times)) is not None:
        yield (
            f"{table.name}: rows repeat a date in column {quoted(repeating)} and its outcome, so "
            "an outcome may be learned before it is forecast; keep one series and one horizon, or "
            "use regretless mix with --quantiles, --by and --origin"
        )
    for col in table.columns if times is None else ():
        texts = list(dict.fromkeys(table.text(row, col) for row in rows[:_SAMPLE].tolist()))
        if not any(map(is_number, texts)) and runs_backwards(texts):
            yield (
                f"{table.name}: the dates in column {quoted(col)} run backwards, but rows are "
                "taken as oldest first"
            )
