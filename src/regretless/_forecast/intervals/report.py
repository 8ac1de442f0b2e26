"""The page of ``regretless intervals``."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from regretless._forecast.intervals import summary
from regretless._forecast.intervals.windows import Window, running_coverage
from regretless._forecast.pair_page import LABEL, label_rows, section
from regretless._pages.figures import BLUE, GREY, INK, ORANGE, draw, label, thin
from regretless._pages.page import Block, Figure, Headline, Paragraph, Section, render
from regretless._pages.text import amount, printable

if TYPE_CHECKING:
    from regretless._forecast.intervals.result import Intervals

_RECENT = 100
_DOTS = 1000
_STRIPS = 400  # across a figure; more rows than this are merged


def page(result: Intervals, source: str | None, notes: Sequence[str]) -> str:
    headline, name, worst = [], summary.name(result), result.worst_window
    for t in result._pending()[:1]:
        ends = (result.low[t], result._shape.below), (result.high[t], result._shape.above)
        shown = (amount(end, summary.scale(result)) for end, tracked in ends if tracked)
        headline += [(f"Next {name}", " to ".join(shown))] * math.isfinite(result.centre[t])
    if worst:
        headline += [
            ("Coverage", summary.share(result, result.coverage or 0.0)),
            (f"In the worst {worst.length:,}", summary.share(result, worst.coverage)),
        ]
    blocks: list[Block] = [Headline(headline), Paragraph(" ".join(summary.verdict(result)))]
    blocks += section("Rows with no outcome yet", summary.pending(result))
    if np.isfinite(result.centre).any():
        blocks.append(Section(f"The {name}", [_band(result)]))
    if worst and worst.length < result.rounds:
        blocks.append(Section("Coverage over time", [_coverage(result, worst)]))
    blocks += section("About the data", [*result.notices, *notes])
    return render(f"Intervals for {source or 'a forecast'}", summary.overview(result), blocks)


def _band(result: Intervals) -> Figure:
    rows = len(result.low)
    starts = [0, rows - _RECENT] if rows > 2 * _RECENT else [0]

    def paint(canvas: Canvas) -> None:
        for place, start in enumerate(starts, 1):
            _panel(canvas.add_subplot(len(starts), 1, place), result, start, "_" * (place > 1))

    caption = "Each row's band was set before its outcome was known."
    if rows > _STRIPS:
        caption += " The upper panel shows the band's widest reach over every few rows."
    if np.count_nonzero(~np.isnan(result.outcomes)) >= _DOTS:
        caption += " Its outcomes are an even sample."
    if len(starts) > 1:
        caption += f" The lower panel enlarges the last {_RECENT} rows."
    return Figure(draw(paint, 1.0 + 2.2 * len(starts)), caption)


def _panel(axes: Axes, result: Intervals, start: int, hidden: str) -> None:
    low, high, outcomes = result.low[start:], result.high[start:], result.outcomes[start:]
    xs = np.arange(float(start), len(result.low))
    missed = result.scored[start:] & ((outcomes < low) | (outcomes > high))
    kinds = ("Outcome", ~missed, GREY), ("Miss", missed, ORANGE)
    sample = np.flatnonzero(~np.isnan(outcomes))
    sample = sample[:: 1 + len(sample) // _DOTS]
    for name, shown, colour in kinds:
        points = xs[sample][shown[sample]], outcomes[sample][shown[sample]]
        axes.plot(*points, ".", color=colour, markersize=3.5, label=hidden + name)
    edges = np.arange(0, len(xs), math.ceil(len(xs) / _STRIPS))
    ends = np.array([np.fmin.reduceat(low, edges), np.fmax.reduceat(high, edges)])
    # An end that is infinite is drawn at the edge of all else.
    seen = np.r_[ends.ravel(), outcomes]
    seen = seen[np.isfinite(seen)]
    if len(seen):
        lows, highs = np.clip(np.c_[ends, ends[:, -1]], seen.min(), seen.max())
        steps, name = np.r_[xs[edges], xs[-1] + 1] - 0.5, hidden + "Band"
        axes.fill_between(steps, lows, highs, step="post", color=BLUE, alpha=0.3, lw=0, label=name)
    label(axes.yaxis, printable(result._origin.outcome)[:LABEL])
    label_rows(axes, result._origin, start, len(result.low))


def _coverage(result: Intervals, worst: Window) -> Figure:
    running = 100 * running_coverage(result._hits, worst.length)
    xs = np.flatnonzero(result.scored)[worst.length - 1 :].astype(np.float64)

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot(*thin(xs, running, 300), color=BLUE, linewidth=1)
        axes.axhline(100 * result.level, color=INK, linewidth=0.8, label="Level")
        axes.axhline(100 * worst.chance, color=GREY, linestyle="--", label="Worst by chance")
        label(axes.yaxis, "coverage, %")
        label_rows(axes, result._origin, 0, len(result.low))

    caption = f"The share of the latest {worst.length:,} outcomes that fell within their band."
    return Figure(draw(paint, 2.8), caption)
