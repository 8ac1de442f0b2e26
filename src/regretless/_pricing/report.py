"""The page of ``regretless price --report``: the list, then each demand curve over its data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure as Canvas

from regretless._pages.figures import BLUE, GREEN, GREY, INK, ORANGE, draw, label
from regretless._pages.page import Block, Figure, Glossary, Headline, Paragraph, Section, render
from regretless._pages.text import counted
from regretless._pricing import summary
from regretless._pricing.history import key_name
from regretless._types import Floats

if TYPE_CHECKING:
    from regretless._pricing.result import PricedProduct, PriceList

_LISTED, _DRAWN, _POINTS = 1000, 24, 120
_GLOSSARY = [
    ("Period", "One step of the time column, such as a week. Without times, one row."),
    ("Uplift", "The gain in one ordinary period, at the next price against the current one."),
    ("Elasticity", "At -2, a price 1% above the current one sells about 2% fewer units."),
    ("Test", "A small move whose purpose is to show how demand answers. No gain is claimed."),
]


def page(found: PriceList, source: str | None, notes: Sequence[str]) -> str:
    history, lines = found._history, found.products
    changed = sum(each.next_price not in (None, each.current_price) for each in lines.values())
    headline = [
        (
            f"Uplift in {summary.payoff(found)} a period",
            summary.money(found.uplift),
        ),
        ("Over today's", summary.gain_share(found)),
        ("Prices that change", f"{changed:,} of {len(lines):,}"),
    ]
    places = {key: k for k, key in enumerate(lines)}
    curves: list[Block] = [
        Section(key_name(key) or "The product", _product(found, places[key], lines[key]))
        for key in summary.ranked(found)[:_DRAWN]
    ]
    legend = (
        "Each dot is a row's units, adjusted for season, drift and features to an ordinary next "
        f"period. A product with over {_POINTS} rows shows the means of rows at similar prices."
    )
    legend += f" The first {_DRAWN} products are drawn." * (len(lines) > _DRAWN)
    about = [*dict.fromkeys([*notes, *history.notices])]
    about = [note for note in about if note not in summary.warnings(found)]
    blocks: list[Block] = [
        Headline([item for item in headline if item[1]]),
        Paragraph(summary.answer(found)),
        *(Paragraph(_sentence(text), warning=True) for text in summary.warnings(found)),
        summary.table(found, _LISTED, notes=False),
        Paragraph(summary.shown(found, _LISTED), note=True),
        Section("Demand, largest gains first", [Paragraph(legend, note=True), *curves]),
        Section(
            "About the data",
            [Paragraph(_sentence(text)) for text in (summary.NO_EXPERIMENT, *about)],
        ),
        Section("Glossary", [Glossary(_GLOSSARY)]),
    ]
    subtitle = f"{counted(len(history.price), 'row')} of {counted(len(lines), 'product')}"
    return render("Which prices to use next", subtitle + f", from {source}" * bool(source), blocks)


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def _dots(prices: Floats, units: Floats) -> tuple[Floats, Floats]:
    if len(prices) <= _POINTS:
        return prices, units
    parts = np.array_split(np.argsort(prices, kind="stable"), _POINTS // 3)
    return np.array([prices[p].mean() for p in parts]), np.array([units[p].mean() for p in parts])


def _product(found: PriceList, k: int, line: PricedProduct) -> list[Block]:
    history, demand = found._history, found._market.demand
    rows, which = history.product == k, np.array([k])
    dots = _dots(history.price[rows], demand.adjusted[rows])
    marks = [*dots[0], line.current_price, line.next_price or line.current_price]
    prices = np.linspace(0.97 * min(marks), 1.03 * max(marks), 60)
    now, then = summary.price_text(line.current_price), summary.price_text(line.next_price)

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot(*dots, "o", color=GREY, alpha=0.55, markersize=3.5, mew=0, label="Sales")
        if line.elasticity is not None:
            axes.plot(prices, demand.units(prices, which), color=BLUE, label="Expected demand")
        axes.axvline(line.current_price, color=INK, linestyle=":", label=f"Now, {now}")
        if line.next_price is not None:
            colour, name = (GREEN, "Next") if line.status == "priced" else (ORANGE, "Test")
            axes.axvline(line.next_price, color=colour, label=f"{name}, {then}")
        axes.set(xlim=(prices[0], prices[-1]), ylim=(0, None))
        label(axes.xaxis, "price")
        label(axes.yaxis, "units")

    caption = f"From {now} to {then}." if line.next_price else f"Now {now}."
    if line.uplift is not None:
        ends = summary.interval(line.uplift_low, line.uplift_high)
        caption += (
            f" The uplift is {summary.money(line.uplift)} a period, with a 90% interval of {ends}."
        )
    if line.note:
        caption += f" {_sentence(summary.remark(line))}"
    return [Figure(draw(paint, 2.6), caption)]
