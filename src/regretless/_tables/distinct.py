"""A column's distinct cells, and which of them are missing."""

import numpy as np

from regretless._tables import cells
from regretless._tables.frame import Column
from regretless._types import Bools, Ints


def missing(column: Column, among: Bools) -> Bools:
    """Mark those of the rows ``among`` whose cell is missing."""
    found = np.zeros_like(among)
    rows = np.flatnonzero(among)
    chosen = column.values[rows if column.index is None else column.index[rows]]
    found[rows] = factorize(Column(chosen))[0] < 0
    return found


def factorize(column: Column) -> tuple[Ints, list[str]]:
    """Number the distinct cells in order of first appearance, with -1 for missing ones."""
    values, index = column.values, column.index
    if values.dtype != cells.TEXT:
        distinct, index = np.unique(np.ma.getdata(values), return_inverse=True)
        index[np.ma.getmaskarray(values)] = len(distinct)
        texts = [str(value).removesuffix(".0") for value in distinct.tolist()]
        values = np.array([*texts, ""], dtype=cells.TEXT)
    order = None
    if index is not None:
        first = np.full(len(values), len(index))
        np.minimum.at(first, index, np.arange(len(index)))
        order = np.argsort(first)[: np.count_nonzero(first < len(index))]

    known = dict.fromkeys(cells.MISSING, -1)
    reserved = len(known)
    stripped = map(str.strip, cells.each(values if order is None else values[order]))
    codes = np.fromiter((known.setdefault(s, len(known) - reserved) for s in stripped), np.int64)
    if order is not None:
        by_value = np.empty(len(values), dtype=np.int64)
        by_value[order] = codes
        codes = by_value[index]
    return codes, list(known)[reserved:]
