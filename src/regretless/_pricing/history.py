"""A sales history as checked arrays: which rows count, and each product's latest price and cost."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._limits import MAX_GROUPS
from regretless._pages.text import counted
from regretless._tables.columns import Features, checked_features, named_columns
from regretless._tables.frame import listing
from regretless._types import Bools, Floats, Ints
from regretless._validation import is_missing, numbers, within_limit

RowName = Callable[[int], str]

_WILD_PRICE = 8  # times the product's median price, either way
_WILD_UNITS = 20  # times the units that nine in ten of its rows with a sale stay within
_ENOUGH_ROWS = 5  # to call one of them wild


@dataclass(frozen=True)
class History:
    """The rows that count, sorted by product, period and price. ``keys`` names the products.

    ``period`` is the rank of a row's time, or 0 without times. ``source`` is its place as given.
    """

    keys: list[Hashable]
    product: Ints
    period: Ints
    price: Floats
    units: Floats
    features: Features
    source: Ints
    given: Ints  # the product of every row, as given
    timed: bool
    notices: list[str]

    @cached_property
    def starts(self) -> Ints:
        """Each product's first row."""
        return np.searchsorted(self.product, np.arange(len(self.keys)))

    @cached_property
    def sizes(self) -> Ints:
        """How many rows each product has."""
        return np.diff(self.starts, append=len(self.product))

    @property
    def age(self) -> Ints:
        """How many periods each row lies before its product's last."""
        return np.maximum.reduceat(self.period, self.starts)[self.product] - self.period

    def total(self, values: Floats | Bools) -> Floats:
        """Sum over each product's rows."""
        return np.add.reduceat(values, self.starts, dtype=np.float64)

    def by_row(self, values: Floats) -> Floats:
        """Each product's value, for each of its rows."""
        return values.repeat(self.sizes)

    def mean(self, values: Floats, weights: Floats | Bools) -> Floats:
        return self.total(values * weights) / self.total(weights)

    def latest_price(self) -> Floats:
        """That of the last row; with times, the median of the last period's."""
        if not self.timed:
            return self.price[np.lexsort((self.source, self.product))][self._ends()]
        rows = self.total(self.age == 0).astype(np.int64)
        return np.asarray(self.price[self._ends() - (rows - 1) // 2])

    def each(self, given: Any, name: str) -> Floats:
        """A number for each product, or NaN: from one for all, a mapping by key, or one a row.

        Of a product's rows, the latest that has a number counts.
        """
        if isinstance(given, dict) or (hasattr(given, "items") and not hasattr(given, "dtype")):
            if given and set(given).isdisjoint(self.keys):
                raise InputError(f"{name} names no product; its keys are {names(given)}")
            found = numbers([given.get(key) for key in self.keys], name, 1, allow_missing=True)
        elif (values := numbers(np.nan if given is None else given, name, None, True)).ndim == 0:
            found = np.full(len(self.keys), values)
        else:
            _check_length(name, values.shape, len(self.given), "; by product, give a dictionary")
            order = np.lexsort((values[self.source] if self.timed else self.source, self.period))
            order = order[~np.isnan(values[self.source[order]])]
            last = np.full(len(self.keys), -1)
            np.maximum.at(last, self.product[order], np.arange(len(order)))
            found = np.append(values[self.source[order]], np.nan)[last]
        if (found < 0).any():
            raise InputError(f"{name} cannot be negative, but is {np.nanmin(found):g}")
        return found

    def named(self, which: Bools) -> str:
        return names(self.keys[k] for k in np.flatnonzero(which))

    def _ends(self) -> Ints:
        return np.searchsorted(self.product, np.arange(len(self.keys)), "right") - 1


def key_name(key: Hashable) -> str:
    """What JSON, pages and files call a product. Data frames give tuples as keys."""
    return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def names(keys: Iterable[Hashable]) -> str:
    return listing([key_name(key) or "the product" for key in keys])


def checked_history(
    prices: ArrayLike, units: ArrayLike, by: Any, times: Any, features: Any, row_name: RowName
) -> History:
    price, sold = numbers(prices, "prices", ndim=1), numbers(units, "units", ndim=1)
    if not len(price):
        raise InputError("there are no prices: give at least one row")
    _check_length("units", sold.shape, len(price))
    for row in np.flatnonzero(price < 0)[:1]:
        raise InputError(f"{row_name(row)}: a price cannot be negative, but is {price[row]:g}")
    given, keys = product_codes(by, len(price))
    within_limit(len(keys), MAX_GROUPS, "products")
    period = np.zeros(len(price), np.int64) if times is None else _ranks(times, len(price))
    columns = checked_features(features, len(price))

    usable = (price > 0) & (sold >= 0)
    usual_price = _quantile(price, given, usable, 0.5)
    faults = {
        "with a price of 0, as giveaways or closed days": price == 0,
        "with negative units, as returns": (sold < 0) & (price > 0),
        f"with a price over {_WILD_PRICE} times the product's usual one, or as far under": usable
        & ((price > _WILD_PRICE * usual_price) | (price < usual_price / _WILD_PRICE)),
        f"with over {_WILD_UNITS} times the units of the product's good periods": usable
        & (sold > _WILD_UNITS * _quantile(sold, given, usable & (sold > 0), 0.9)),
    }
    notices = [
        f"left out {counted(int(rows.sum()), 'row')} {cause}; the first is "
        f"{row_name(int(rows.argmax()))}"
        for cause, rows in faults.items()
        if rows.any()
    ]
    kept = np.flatnonzero(~np.any(list(faults.values()), axis=0))
    if not len(kept):
        raise InputError("no row has both a price above 0 and units of 0 or more")
    cells = given * (period.max() + 1) + period
    kept = kept[np.argsort(cells[kept], kind="stable")]
    if not np.diff(cells[kept]).all():  # a product has several rows in a period
        kept = kept[np.lexsort((sold[kept], price[kept], cells[kept]))]
    first = np.diff(given[kept], prepend=-1) > 0
    present, product = given[kept[first]], first.cumsum() - 1
    if lost := np.setdiff1d(np.arange(len(keys)), present).tolist():
        notices.append(f"no row is left, and so no price, for {names(keys[k] for k in lost)}")
    return History(
        [keys[k] for k in present],
        product,
        period[kept],
        price[kept],
        sold[kept],
        {name: column[kept] for name, column in columns.items()},
        kept,
        given,
        times is not None,
        notices,
    )


def product_codes(by: Any, rows: int) -> tuple[Ints, list[Hashable]]:
    """Number the products in order of first appearance. Without ``by`` the one key is ""."""
    if by is None:
        return np.zeros(rows, np.int64), [""]
    if isinstance(by, str) or not isinstance(by, Iterable):
        raise InputError(f"by must have one entry a row, not {by!r}")
    if hasattr(by, "columns"):
        by = list(zip(*named_columns(by, "by").values(), strict=True))
        by = [None if any(map(is_missing, key)) else key if key[1:] else key[0] for key in by]
    listed = by.tolist() if isinstance(by, np.ndarray) else list(by)
    seen = {key: code for code, key in enumerate(dict.fromkeys(listed))}
    codes = np.fromiter(map(seen.__getitem__, listed), np.int64, len(listed))
    _check_length("by", codes.shape, rows)
    for code in (code for key, code in seen.items() if is_missing(key)):
        raise InputError(f"by[{(codes == code).argmax()}] is missing")
    if len(set(map(key_name, seen))) < len(seen):
        raise InputError("two keys of by are written alike, such as 1 and '1'; use one spelling")
    return codes, list(seen)


def _check_length(name: str, shape: Sequence[int], rows: int, hint: str = "") -> None:
    if tuple(shape) != (rows,):
        raise InputError(f"there are {rows:,} prices, but {name} has shape {tuple(shape)}{hint}")


def _ranks(times: Any, rows: int) -> Ints:
    values = np.asarray(times)
    _check_length("times", values.shape, rows)
    absent = (
        np.vectorize(is_missing, [bool])(values) if values.dtype == object else values != values
    )
    if absent.any():
        raise InputError(f"times[{absent.argmax()}] is missing")
    try:
        if isinstance(values[0], str):
            values = values.astype("datetime64[us]")
        return np.unique(values, return_inverse=True)[1]
    except (TypeError, ValueError) as error:
        raise InputError(f"times must be numbers, dates or text like 2024-01-31: {error}") from None


def _quantile(values: Floats, product: Ints, among: Bools, share: float) -> Floats:
    """For each row, a quantile of its product's rows ``among``; NaN if those are too few."""
    counts = np.bincount(product[among], minlength=product.max() + 1)
    # Two plain sorts, the second of a product and a rank in one number, beat ``lexsort`` by far.
    rising, rows = np.flatnonzero(among)[values[among].argsort()], len(values)
    ranks = np.sort(product[rising] * rows + np.arange(len(rising))) % rows
    ordered = np.append(values[rising[ranks]], np.nan)
    places = counts.cumsum() - counts + (share * (counts - 1)).astype(np.int64)
    return ordered[np.where(counts >= _ENOUGH_ROWS, places, -1)][product]
