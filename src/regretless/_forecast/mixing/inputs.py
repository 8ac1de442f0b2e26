"""Tables and outcomes from NumPy, lists, pandas or Polars, checked row by row."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing.losses import Loss
from regretless._limits import MAX_MAGNITUDE
from regretless._types import Bools, Floats


class RowError(InputError):
    """A fault in one ``row``, counted from 0. ``cause`` is the message without the place."""

    def __init__(self, row: int, cause: str, column: str | None = None) -> None:
        super().__init__(row, cause, column)
        self.row, self.cause, self.column = row, cause, column

    def __str__(self) -> str:
        column = "" if self.column is None else f", column {self.column!r}"
        return f"row {self.row}{column}: {self.cause}"


def _cell(cell: Any, row: int, column: str | None) -> float:
    if cell is None or type(cell).__name__ == "NAType":
        return math.nan
    if not isinstance(cell, str | bytes | complex | np.datetime64 | np.timedelta64):
        try:
            return float(cell)
        except (TypeError, ValueError, OverflowError):
            pass
    cause = " but text; convert the column to numbers" * isinstance(cell, str)
    raise RowError(row, f"{cell!r:.60} is not a number{cause}", column)


def as_array(values: Any, what: str) -> Any:
    """``values`` as an array of numbers if they all are, and else of the objects given."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data)
    values = list(values) if isinstance(values, Iterator) else values
    try:
        array = np.asarray(values)
    except ValueError:
        for row, cells in enumerate(values):
            if np.size(cells) != np.size(values[0]):
                cause = f"it has {np.size(cells)} cells, but the first has {np.size(values[0])}"
                raise RowError(row, cause) from None
        raise InputError(f"{what} must hold one number in each cell") from None
    return np.array(values, dtype=object) if array.dtype.kind in "USc" else array


def doubles(array: Any, names: tuple[str | None, ...], first: int, chances: bool = False) -> Floats:
    """A fresh table of doubles, with NaN for what is missing. ``chances`` lie in [0, 1]."""
    if array.dtype.kind in "fiub":
        table = np.array(array, dtype=np.float64, order="C")
    else:
        table = np.empty(array.shape)
        for t, cells in enumerate(array):
            table[t] = [_cell(cell, first + t, names[i]) for i, cell in enumerate(cells)]
    cause = f"a number must be finite, and at most {MAX_MAGNITUDE:g} in size"
    rules = [(-MAX_MAGNITUDE, MAX_MAGNITUDE, cause), (0.0, 1.0, "a probability must lie in [0, 1]")]
    for low, high, cause in rules[: 1 + chances]:
        if table.size and (np.fmin.reduce(table, None) < low or np.fmax.reduce(table, None) > high):
            t, i = np.argwhere((table < low) | (table > high))[0].tolist()
            raise RowError(first + t, f"{cause}, not {table[t, i]:g}", names[i])
    return table


def refuse(faulty: Bools, cause: str, first: int) -> None:
    if faulty.any():
        raise RowError(first + int(faulty.argmax()), cause)


def read_names(names: Any, experts: int) -> tuple[str, ...]:
    if names is None:
        return tuple(f"expert {i}" for i in range(experts))
    result = (names,) if isinstance(names, str) else tuple(map(str, names))
    if len(result) != experts:
        raise InputError(
            f"expected one cell for each of {len(result)} experts, not {experts} a row"
        )
    return result


def read_forecasts(
    forecasts: Any, loss: Loss, names: Any = None, first: int = 0
) -> tuple[Floats, tuple[str, ...]]:
    """The table and its column names. Errors count rows from ``first``."""
    columns = getattr(forecasts, "columns", None)
    if isinstance(forecasts, Mapping):
        for name, cells in forecasts.items():
            # A mapping's keys would be taken for forecasts.
            if isinstance(cells, Mapping) or not isinstance(cells, Iterable):
                raise InputError(f"column {name!r} must be a list, not {cells!r:.60}")
        if len({np.size(cells) for cells in forecasts.values()}) > 1:
            raise InputError("the columns of forecasts differ in length")
        columns, forecasts = list(forecasts), list(zip(*forecasts.values(), strict=True))
    array = as_array(forecasts, "forecasts")
    if hasattr(forecasts, "rows") and array.dtype.kind not in "fiub":
        array = as_array(forecasts.rows(), "forecasts")  # Polars may have cast numbers to text
    if array.ndim != 2 or not array.size:
        raise InputError(
            f"forecasts must have a row a round and a column an expert, not shape {array.shape}"
        )
    labels = read_names(columns if names is None else names, array.shape[1])
    table = doubles(array, labels, first, loss.of_probabilities)
    gaps = np.isnan(table[:, 0])
    if gaps.any():
        gaps[gaps] = np.isnan(table[gaps]).all(axis=1)
        refuse(gaps, "no expert is awake: every cell is missing", first)
    return table, labels


def column(values: Any, what: str, rows: int) -> Any:
    array = as_array(values, what)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(f"expected {rows} {what}, one a row, not shape {array.shape}")
    return array.reshape(rows, 1)


def read_outcomes(outcomes: Any, loss: Loss, rows: int, first: int = 0) -> Floats:
    """NaN where there is none. A table of gains or losses gets zeros, which nothing reads."""
    if not loss.needs_outcomes:
        if outcomes is not None:
            raise InputError(f"a table of {loss.name} takes no outcomes")
        return np.zeros(rows)
    if outcomes is None:
        raise InputError('outcomes are needed, unless loss is "gains" or "losses"')
    result = doubles(
        column(outcomes, "outcomes", rows), ("outcome",), first, loss.of_probabilities
    )[:, 0]
    if loss.name == "percentage":
        cause = "the percentage loss cannot divide by an outcome of zero"
        refuse(np.abs(result) < 1 / MAX_MAGNITUDE, cause, first)
    return result


def read_row(cells: Any, loss: Loss, names: tuple[str, ...], row: int) -> Floats:
    """One row of forecasts, as a table."""
    table = cells[None] if isinstance(cells, np.ndarray) else [cells]
    return read_forecasts(table, loss, names, row)[0]
