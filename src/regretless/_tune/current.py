"""The value that each group uses today, from a column of its log."""

import numpy as np

from regretless._tables.table import Table
from regretless._types import Ints


def read_current(table: Table, col: str, codes: Ints, names: list[str]) -> dict[str, float]:
    """Each group's last filled cell, since rows are in time order. ``codes`` index ``names``."""
    values = table.numbers(col, allow_missing=True)
    rows = np.flatnonzero(table.good & ~np.isnan(values))
    if not len(rows):
        raise table.request.error(f"column {col!r} is empty, so it gives no current value")
    last = np.full(len(names), -1)
    np.maximum.at(last, codes[rows], rows)
    if (values[rows] != values[last[codes[rows]]]).any():
        table.note(f"column {col!r} changes over the rows; its last value is taken as today's")
    return {name: float(values[row]) for name, row in zip(names, last, strict=True) if row >= 0}
