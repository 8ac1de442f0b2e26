"""What the pages of ``calibrate`` and ``intervals`` share."""

from bisect import bisect_left
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from regretless._forecast.pairs import Origin
from regretless._pages.page import Block, Paragraph, Section
from regretless._pages.text import Grid, printable

LABEL = 25  # characters; enough for a timestamp with its zone


def label_rows(axes: Axes, origin: Origin, start: int, stop: int) -> None:
    """Name the rows along the axis by their times, or else by their numbers."""
    lines, ticks, *_ = origin
    if ticks:
        shares = (0.1, 0.5, 0.9) if len(ticks[-1]) <= 12 else (0.2, 0.8)
        rows = sorted({start + int(share * (stop - start)) for share in shares})
        axes.set_xticks(rows, [printable(ticks[row])[:LABEL] for row in rows])
    else:
        marks = MaxNLocator(4, integer=True).tick_values(lines[start], lines[stop - 1] + 1)
        rows = [row for mark in marks if (row := bisect_left(lines, mark, start, stop)) < stop]
        rows = [row for row in sorted(set(rows)) if row > start or lines[row] in marks]
        axes.set_xticks(rows, [f"{lines[row]:,}" for row in rows])
        axes.set_xlabel("Row")
    axes.set_xlim(start - 0.5, stop - 0.5)


def section(title: str, parts: Sequence[str | Grid]) -> list[Block]:
    """A section of sentences and tables, or nothing if there are none."""
    blocks = [Paragraph(part) if isinstance(part, str) else part for part in parts]
    return [Section(title, blocks)] if blocks else []
