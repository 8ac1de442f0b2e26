"""Real series, and a correlation matrix, from a file."""

from __future__ import annotations

import os
from typing import NamedTuple

import numpy as np

from regretless._errors import InputError
from regretless._pages.text import counted
from regretless._research.simulate.correlation import NAMED, CorrelationLike
from regretless._tables.options import ReadOptions
from regretless._tables.series import find_series
from regretless._tables.table import read_table
from regretless._types import Floats


class SeriesFile(NamedTuple):
    """A column of ``cells`` for each expert. Dates in ``times`` have become days."""

    name: str
    cells: Floats
    times: Floats | None
    notices: list[str]


def read_series(
    file: str,
    reading: ReadOptions,
    *,
    values: str,
    columns: list[str] | None,
    time: str | None,
    day_first: bool | None,
) -> SeriesFile:
    """The named ``columns``, or else every series but the ``time``."""
    timed = [time] if time else []
    table = read_table(file, [*(columns or []), *timed], reading, keep_all=not columns)
    taken = [table.position(col) for col in timed]
    names, left_out = (columns, []) if columns else find_series(table, taken)
    if not names:
        raise InputError(f"{table.name} has no column besides the time, ids and text; see --column")
    cells = np.column_stack([table.numbers(col) for col in names])
    if values == "prices":
        for col, prices in zip(names, cells.T, strict=True):
            table.require(prices > 0, col, "a price must be above 0; see --values")
    times = table.times(time, day_first, unit=86_400)[table.good] if time else None
    if len(cells := cells[table.good]) < 2 and values != "gains":
        raise InputError(f"{table.name} needs at least two rows of {values}")
    return SeriesFile(table.name, cells, times, table.notices + left_out)


def read_correlation(
    text: str, experts: int, reading: ReadOptions
) -> tuple[CorrelationLike, list[str]]:
    """A kind's name, a number, or the matrix in a file of that name; and notices about the file."""
    if text in NAMED:
        return text, []
    try:
        return float(text), []
    except ValueError:
        if text != "-" and not os.path.exists(text):
            kinds = ", ".join(NAMED)
            raise InputError(f"--correlation {text} is not a number, {kinds} or a file") from None
    table = read_table(text, [], reading)
    names, left_out = find_series(table, [])
    if len(names) != experts:
        raise InputError(
            f"{table.name} has {counted(len(names), 'column')} of correlations, "
            f"but --experts is {experts}"
        )
    matrix = np.column_stack([table.numbers(col) for col in names])[table.good]
    return matrix, table.notices + left_out
