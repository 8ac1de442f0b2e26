"""A column as keys, which are compared as text and so must have kept all their digits."""

import re

import numpy as np

from regretless._tables import cells
from regretless._tables.checked import CheckedRows, complaint
from regretless._tables.distinct import factorize
from regretless._tables.frame import Column, quoted
from regretless._types import Bools, Ints

# A spreadsheet saves a number of 12 digits or more as it shows it: 1.23457E+18.
_ROUNDED = re.compile(r"-?\d(?:[.,]\d+)?[eE]\+0?(?:1[1-9]|[2-9]\d)")


def read_keys(rows: CheckedRows, col: str, allow_missing: bool) -> tuple[Ints, list[str]]:
    column = rows.column(col)
    codes, names = factorize(column)
    if not allow_missing:
        rows.reject(codes < 0, col, lambda row: complaint(column.text(row), "a name"))
    for row in np.flatnonzero(_inexact(column) & rows.good)[:1]:
        raise rows.error(
            row,
            col,
            f"{quoted(column.text(row))} is stored as a floating-point number, in which ids this "
            "long merge; export the column again from its source, as text",
        )
    for name in filter(_ROUNDED.fullmatch, (name for name in names if "+" in name)):
        rows.note(
            f"column {col!r} holds ids such as {quoted(name)}, which have been rounded, so "
            "several may count as one; export the column again from its source, as text"
        )
        break
    return codes, names


def _inexact(column: Column) -> Bools:
    """Mark the floating-point cells that are too large to hold every whole number."""
    if column.values.dtype.kind == "f":
        sizes = np.ma.filled(column.values, 0)
    else:
        sizes = np.zeros(len(column.values))
        if column.floating and column.typed is not None:
            sizes[column.typed] = cells.numbers(column.values[column.typed], ".")[0]
    return column.spread(np.abs(sizes) >= 2 / np.finfo(column.precision).eps)
