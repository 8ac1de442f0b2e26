"""A data frame or a mapping of columns, read by the same rules as a file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from regretless._tables.cells import TEXT
from regretless._tables.frame import Column, Frame, Request, quoted
from regretless._tables.options import ReadOptions
from regretless._tables.table import Table

_ABSENT = {"None", "NaT", "<NA>"}  # beside those that a file may hold


def table_of(columns: Any, wanted: Sequence[str], options: ReadOptions) -> Table:
    """Of a pandas or Polars frame, or a mapping from names to columns. Rows count from 0."""
    if not isinstance(columns, Mapping) and not hasattr(columns, "columns"):
        kind = type(columns).__name__
        raise TypeError(f"expected a path, a data frame or a mapping of columns, not a {kind}")
    request = Request("the table", wanted, options, keep_all=True)
    names = list(columns if isinstance(columns, Mapping) else columns.columns)
    header = [str(name).strip() for name in names]
    arrays = {i: _array(columns[names[i]]) for i in request.positions(header)}
    for i, array in arrays.items():
        if array.ndim != 1:
            raise request.error(f"{quoted(header[i])} must be one column, with one cell a row")
    if len(lengths := set(map(len, arrays.values()))) > 1:
        raise request.error("its columns differ in length")
    if not any(lengths):
        raise request.error("it has no rows")
    kept = {i: _column(array) for i, array in arrays.items()}
    return Table(Frame(header, kept, range(lengths.pop())), request)


def _array(cells: Any) -> Any:
    if not isinstance(cells, list | tuple):
        return np.asanyarray(cells)
    # NumPy would spell a list's None or NaN beside text, and its integers as doubles beside those.
    return np.array(cells, float if set(map(type, cells)) <= {float, type(None)} else object)


def _column(array: Any) -> Column:
    if array.dtype.kind in "fiu":
        return Column(array, precision=np.float32 if array.dtype == np.float32 else np.float64)
    if array.dtype.kind == "M":
        moments, index = np.unique(array, return_inverse=True)
        texts = np.datetime_as_string(moments, "auto")
        return Column(np.where(np.isnat(moments), "", texts).astype(TEXT), index)
    codes: dict[str, int] = {}
    spelled = (
        "" if (text := str(cell)) in _ABSENT and not isinstance(cell, str) else text
        for cell in array.tolist()
    )
    index = np.fromiter((codes.setdefault(text, len(codes)) for text in spelled), np.int64)
    return Column(np.array(list(codes), TEXT), index)
