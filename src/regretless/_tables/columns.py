"""Features that a caller gives in Python, as checked columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless._errors import InputError
from regretless._limits import MAX_EVALUATE_FEATURES, MAX_MAGNITUDE
from regretless._validation import is_missing, within_limit

Features = dict[str, NDArray[Any]]
"""Each column holds doubles, with NaN for a missing one; or objects, which are text or None."""


def checked_features(given: Any, rounds: int) -> Features:
    columns = {} if given is None else named_columns(given, "features")
    within_limit(len(columns), MAX_EVALUATE_FEATURES, "features")
    return {str(name): _column(str(name), values, rounds) for name, values in columns.items()}


def named_columns(given: Any, argument: str) -> dict[Any, Any]:
    """From a mapping of columns, a data frame, a list of a mapping a row, a table or one column."""
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        return {name: given[name] for name in getattr(given, "columns", given)}
    if isinstance(given, Sequence) and given and all(isinstance(row, Mapping) for row in given):
        names = dict.fromkeys(name for row in given for name in row)
        return {name: [row.get(name) for row in given] for name in names}
    if len(getattr(given, "shape", ())) == 1:
        return {0: given}
    table = given if isinstance(given, np.ndarray) else np.array(given, dtype=object)
    if table.ndim not in (1, 2):
        raise InputError(f"{argument} must map names to columns, or be a table with a row a round")
    return dict(enumerate(np.atleast_2d(table.T)))


def _column(name: str, given: Any, rounds: int) -> NDArray[Any]:
    values = np.asarray(given, dtype=None if hasattr(given, "dtype") else object)
    if values.shape != (rounds,):
        raise InputError(f"there are {rounds:,} outcomes but {name!r} has shape {values.shape}")
    if values.dtype.kind in "mM":
        raise InputError(f"the feature {name!r} holds times; give a number, such as the hour")
    if values.dtype.kind not in "biuf":
        cells = [x if isinstance(x, str) or not is_missing(x) else None for x in values.tolist()]
        textual = isinstance(next((x for x in cells if x is not None), None), str)
        wanted = str if textual else Real | Decimal | np.bool_
        for row, cell in enumerate(cells):
            if cell is not None and not isinstance(cell, wanted):
                raise InputError(
                    f"row {row} (counting from 0): the feature {name!r} is {cell!r}, but a "
                    "feature must be all numbers or all text"
                )
        values = np.array(cells, dtype=object)
        if textual:
            return values
    values = values.astype(np.float64)
    for row in np.flatnonzero(np.abs(values) > MAX_MAGNITUDE)[:1].tolist():
        raise InputError(
            f"row {row} (counting from 0): the feature {name!r} is {values[row]:g}, but must be "
            f"finite and at most {MAX_MAGNITUDE:g} in size"
        )
    return values


def contexts(features: Features, names: Sequence[str], rows: slice) -> list[dict[str, Any]]:
    """Some rounds as a tuner takes them."""
    columns = [[x if x == x else None for x in features[name][rows].tolist()] for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
