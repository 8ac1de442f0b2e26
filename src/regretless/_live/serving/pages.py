"""The service's two pages: its tuners, and one tuner's report."""

from __future__ import annotations

import threading
from dataclasses import replace
from urllib.parse import urlencode

from regretless._live import listing
from regretless._live.tuner import AnyTuner
from regretless._pages.page import Block, Link, Paragraph, render
from regretless._pages.text import counted

_drawing = threading.Lock()  # Matplotlib's style is one for all threads


def index(found: listing.Listing) -> str:
    table = listing.table(found)
    rows = [[Link(name, "?" + urlencode({"tuner": name})), *rest] for name, *rest in table.rows]
    advice = "A name leads to that tuner's curve, history and notices."
    blocks: list[Block] = [replace(table, rows=rows), Paragraph(advice, note=True)]
    if not found.total:
        blocks = [Paragraph('Make one with PUT /tuners/NAME and {"low": 1, "high": 50}.')]
    if found.next is not None:
        blocks.append(Paragraph(Link("The next tuners", "?" + urlencode({"after": found.next}))))
    return render(found._source, counted(found.total, "tuner"), blocks)


def report(tuner: AnyTuner, name: str) -> str:
    found = tuner.status()
    with _drawing:
        return found._html(name, ())
