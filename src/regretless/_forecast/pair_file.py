"""The file behind ``regretless calibrate`` and ``regretless intervals``."""

from typing import NamedTuple

import numpy as np

from regretless._errors import InputError
from regretless._forecast.pairs import Origin
from regretless._tables.options import ReadOptions
from regretless._tables.table import Table, read_table
from regretless._types import Floats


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
    origin = Origin(table.lines()[rows].tolist(), ticks, name, table.notices)
    return forecasts[rows], outcomes[rows], times, origin
