"""The price list that ``price_list`` returns."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._pages.result import Result
from regretless._pages.text import counted
from regretless._pricing.choice import Market
from regretless._pricing.design import design
from regretless._pricing.history import History, key_name, names, product_codes
from regretless._storage.atomic import write_text
from regretless._tables.columns import checked_features
from regretless._tables.spreadsheet import csv_text
from regretless._types import Floats
from regretless._validation import numbers


@dataclass(frozen=True)
class PricedProduct:
    """One line of a price list. Units, profits and uplifts are for one ordinary period.

    ``status`` is "priced"; "test" if the history cannot support an uplift, so that the next price
    is a small test; or "conflict" if no price keeps every rule. ``note`` says why, or what held the
    price back. The uplift's ends are a 90% interval. What does not apply is None.
    """

    status: str
    note: str
    cost: float
    current_price: float
    next_price: float | None
    expected_units: float | None
    expected_profit: float | None
    current_profit: float
    uplift: float | None
    uplift_low: float | None
    uplift_high: float | None
    elasticity: float | None


class PriceList(Result):
    """What ``price_list`` found. ``products`` has a ``PricedProduct`` for each key.

    ``uplift`` is the gain in profit a period over the current prices, summed over the products
    whose status is "priced". ``low`` and ``high`` are its 90% interval. All three are None if
    there is no such product.
    """

    def __init__(
        self,
        products: dict[Any, PricedProduct],
        total: tuple[float, float, float],
        history: History,
        market: Market,
    ) -> None:
        self.products = products
        claimed = any(each.status == "priced" for each in products.values())
        figures: Sequence[float | None] = total if claimed else [None] * 3
        self.uplift, self.low, self.high = figures
        self._history, self._market = history, market

    def __repr__(self) -> str:
        return f"<PriceList: {counted(len(self.products), 'product')}>"

    @property
    def prices(self) -> dict[Any, float]:
        """The next price of each product, but for those in ``conflicts``."""
        return {key: each.next_price for key, each in self.products.items() if each.next_price}

    @property
    def conflicts(self) -> dict[Any, str]:
        """The rules that conflict, for each product that they leave without a price."""
        return {key: each.note for key, each in self.products.items() if not each.next_price}

    @property
    def notices(self) -> list[str]:
        """What the command prints as notes: rows left out, and doubts about the history."""
        from regretless._pricing.summary import warnings

        return [*self._history.notices, *warnings(self)]

    def predict(
        self, prices: ArrayLike, by: Iterable[Hashable] | None = None, features: Any = None
    ) -> Floats:
        """The expected units of new rows, at the latest level of demand.

        Args:
            prices: The price in each row.
            by: The product of each row, if the history had products.
            features: As in the history. One that is left out takes its ordinary value.
        """
        price, demand = numbers(prices, "prices", ndim=1), self._market.demand
        if (price <= 0).any():
            raise InputError(f"prices must be above 0, not {price.min():g}")
        codes, keys = product_codes(by, len(price))
        places = {key: k for k, key in enumerate(self.products)}
        if unknown := [key for key in keys if key not in places]:
            raise InputError(f"the history has no rows of {names(unknown)}")
        columns = checked_features(features, len(price))
        if unknown := [name for name in columns if name not in self._history.features]:
            raise InputError(f"the history has no feature {names(unknown)}")
        which = np.array([places[key] for key in keys], np.int64)[codes]
        effects = (design(demand.terms, columns, len(price)).T * demand.effects[which]).sum(axis=1)
        return demand.units(price, which, effects)

    def to_dict(self) -> dict[str, Any]:
        """The object that ``regretless price --json`` prints."""
        return {
            "rows": len(self._history.price),
            "uplift": {"value": self.uplift, "low": self.low, "high": self.high, "level": 0.9},
            "products": {key_name(key): dict(vars(each)) for key, each in self.products.items()},
            "notices": self.notices,
        }

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the list for a spreadsheet, as ``--out`` does: a row for each product."""
        figures = [field.name for field in fields(PricedProduct)][2:]

        def cell(name: str, value: float | None) -> float:
            if value is None:
                return np.nan
            return value if name.endswith(("price", "cost")) else float(f"{value:.6g}")

        rows: Iterable[list[str | float]] = (
            [key_name(key), *(cell(x, getattr(each, x)) for x in figures), each.status, each.note]
            for key, each in self.products.items()
        )
        text = csv_text(["product", *figures, "status", "note"], rows)
        # Without the mark, Excel reads accented names in the wrong encoding.
        write_text(path, text if text.isascii() else f"\ufeff{text}")

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._pricing.report import page

        return page(self, source, notes)
