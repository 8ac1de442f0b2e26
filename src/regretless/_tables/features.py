"""A column as a feature: numbers with NaN for a missing one, or text with None."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless._tables import cells
from regretless._tables.spreadsheet import is_export, original
from regretless._tables.table import Table

_LOOKED_AT = 1000  # distinct cells


def read_feature(table: Table, col: str, kind: str | None = None) -> NDArray[Any]:
    """``kind`` is "number" or "text". By default it is a number if most distinct cells are."""
    if is_export(table.frame.header) and f"feature_{col}" in table.frame.header:
        raise table.request.error(
            f"the feature {col!r} was exported as 'feature_{col}', since another column has its "
            "name; read the store itself"
        )
    codes, names = table.spellings(col)
    if kind != "text" and names and all(name.lower() in cells.BOOLEANS for name in names):
        return np.array([*(cells.BOOLEANS[name.lower()] for name in names), np.nan])[codes]
    first = names[:_LOOKED_AT]
    if kind == "number" or (kind is None and 2 * sum(map(cells.is_number, first)) > len(first)):
        return table.numbers(col, allow_missing=True)
    if is_export(table.frame.header):
        names = [*map(original, names)]
    return np.array([*names, None], dtype=object)[codes]
