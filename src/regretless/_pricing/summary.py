"""A price list in words. The terminal and the page both print from this."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from regretless._pages.text import Grid, amount, counted, shortest
from regretless._pricing.history import key_name, names

if TYPE_CHECKING:
    from regretless._pricing.result import PricedProduct, PriceList

NO_EXPERIMENT = (
    "A history is not an experiment. If something that is not among the features moved both "
    "prices and demand, such as advertising, the uplift can lie outside its interval."
)
_DOUBTS = {
    "no sales": "nothing was sold of {}",
    "price never moved": "the price never moved for {}",
    "demand rises with price": "demand seems to rise with the price for {}, which suggests that "
    "something else moved both",
    "too little evidence": "prices moved too little, or only along with the period or a feature, "
    "to show their effect on {}",
}
_PRINTED = 40


def ranked(found: PriceList) -> list[Any]:
    """The keys, largest gain first; then the tests and the conflicts."""
    lines = found.products
    order = {"priced": 0, "test": 1, "conflict": 2}
    return sorted(lines, key=lambda key: (order[lines[key].status], -(lines[key].uplift or 0)))


def price_text(price: float | None) -> str:
    if price is None:
        return "none"
    return f"{price:.2f}" if price == round(price, 2) else shortest(price)


def payoff(found: PriceList) -> str:
    return "profit" if found._market.cost.any() else "revenue"


def gain_share(found: PriceList) -> str:
    """The uplift over today's profit on the same products, if that is above 0."""
    before = sum(each.current_profit for each in found.products.values() if each.status == "priced")
    return f"{found.uplift / before:+z,.1%}" if found.uplift is not None and before > 0 else ""


def interval(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f"{money(low)} to {money(high)}"


def answer(found: PriceList) -> str:
    if found.uplift is None:
        return "No uplift is claimed. Try the next prices as a test, add the sales, and run again."
    priced = sum(each.status == "priced" for each in found.products.values())
    share = f" ({gain_share(found)})" if gain_share(found) else ""
    return (
        f"The next prices should change {payoff(found)} by {money(found.uplift)}{share} a period, "
        f"over {counted(priced, 'product')}. The 90% interval is {interval(found.low, found.high)}."
    )


def money(value: float | None) -> str:
    """Two decimals, but none for large amounts and more for small ones."""
    if value is None:
        return ""
    return amount(
        value, 1e6 if abs(value) >= 1e4 else min(max(100 * abs(value), 1e-3), 10) if value else 10
    )


def _cells(line: PricedProduct) -> list[str]:
    return [
        price_text(line.current_price),
        price_text(line.next_price),
        money(line.expected_units),
        money(line.expected_profit),
        money(line.uplift),
        interval(line.uplift_low, line.uplift_high),
        "" if line.elasticity is None else f"{line.elasticity:.1f}",
    ]


def remark(line: PricedProduct) -> str:
    return line.note if line.status == "priced" else f"{line.status}: {line.note}"


def table(found: PriceList, most: int, notes: bool = True) -> Grid:
    header = ["Product", "Now", "Next", "Units", payoff(found).capitalize(), "Uplift"]
    header += ["90% interval", "Elasticity"]
    lines = {key: found.products[key] for key in ranked(found)[:most]}
    rows = [[key_name(key) or "all", *_cells(line), remark(line)] for key, line in lines.items()]
    if notes:
        return Grid([*header, "Note"], rows, (0, 8))
    return Grid(header, [row[:-1] for row in rows])


def shown(found: PriceList, most: int) -> str:
    legend = f"Units, {payoff(found)} and uplift are expected for one period at the next price."
    more = f" These are the first {most} of {len(found.products):,} products; --out lists all."
    return legend + more * (len(found.products) > most)


def lines(found: PriceList) -> list[str | Grid]:
    """What the command prints."""
    return [answer(found), "", table(found, _PRINTED), "", shown(found, _PRINTED), NO_EXPERIMENT]


def warnings(found: PriceList) -> list[str]:
    history, said = found._history, []
    for cause, sentence in _DOUBTS.items():
        if keys := [key for key, each in found.products.items() if each.note.startswith(cause)]:
            said.append(f"{sentence.format(names(keys))}: a small test is proposed, and no uplift")
    if conflicts := found.conflicts:
        first = f"{'for the first, ' * (len(conflicts) > 1)}{next(iter(conflicts.values()))}"
        said.append(f"the rules conflict, and leave no price, for {names(conflicts)}: {first}")
    if keys := [key for key, each in found.products.items() if "clears only" in each.note]:
        said.append(f"no allowed price clears the stock in time for {names(keys)}")
    if not found._market.cost.any():
        said.append("the cost is 0, so these prices seek the most revenue, not the most profit")
    spans = np.maximum.reduceat(history.age, history.starts) + 1
    if history.units.all() and len(history.units) < 0.9 * spans.sum():
        said.append(
            "products skip periods, and no row has 0 units; if they were on sale then, add those "
            "rows, or the effect of price is understated"
        )
    return said
