"""From a file of sales to its price list."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regretless._errors import InputError
from regretless._pricing.history import checked_history
from regretless._pricing.price_list import price_history
from regretless._pricing.result import PriceList
from regretless._tables.features import read_feature
from regretless._tables.frame import quoted
from regretless._tables.options import ReadOptions
from regretless._tables.table import Table, read_table
from regretless._types import Floats


@dataclass(frozen=True)
class Columns:
    """``amounts`` has a number, a column or None for each of cost, floor and the like."""

    price: str
    units: str
    by: str | None
    time: str | None
    day_first: bool | None
    features: Sequence[str]
    amounts: Mapping[str, float | str | None]


def price_file(
    file: str, columns: Columns, reading: ReadOptions, **rules: Any
) -> tuple[PriceList, list[str]]:
    """Returns the file's notices too. ``rules`` are the other arguments of ``price_list``."""
    named = [each for each in columns.amounts.values() if isinstance(each, str)]
    wanted = [columns.price, columns.units, columns.by, columns.time, *columns.features, *named]
    table = read_table(file, [col for col in wanted if col is not None], reading)
    places = [table.position(col) for col in (columns.price, columns.units, *columns.features)]
    if len(set(places)) < len(places):
        raise table.request.error("--price, --units and --features must name different columns")
    prices, units = table.numbers(columns.price), _units(table, columns.units)
    table.require(prices >= 0, columns.price, "a price cannot be negative")
    amounts = {name: _amounts(table, name, given) for name, given in columns.amounts.items()}
    features = {col: read_feature(table, col) for col in columns.features}
    by = times = None
    if columns.by is not None:
        codes, names = table.keys(columns.by)
        by = np.array([*names, ""], dtype=object)[codes]
    if columns.time is not None:
        times = table.times(columns.time, columns.day_first, in_order=False)
    good, lines = table.good, table.lines()[table.good]

    def kept(column: Any) -> Any:
        return column[good] if isinstance(column, np.ndarray) else column

    try:
        history = checked_history(
            prices[good],
            units[good],
            kept(by),
            kept(times),
            {name: column[good] for name, column in features.items()},
            lambda row: f"row {lines[row]}",
        )
        found = price_history(history, **{name: kept(x) for name, x in amounts.items()}, **rules)
    except InputError as error:
        raise type(error)(f"{table.name}: {error}") from None
    return found, table.notices


def _units(table: Table, col: str) -> Floats:
    """Single offers may be marked yes or no."""
    return table.numbers(col) if table.has_numbers(col) else table.labels(col)


def _amounts(table: Table, name: str, given: float | str | None) -> Floats | float | None:
    if not isinstance(given, str):
        return given
    values = table.numbers(given, allow_missing=True)
    table.require(~(values < 0), given, f"the {name} cannot be negative")
    if name == "cost" and (empty := np.isnan(values) & table.good).any():
        table.note(
            f"column {quoted(given)} has empty cells, the first in row "
            f"{table.line(int(empty.argmax()))}; each product's latest known cost is used"
        )
    return values
