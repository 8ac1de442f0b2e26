"""The page of ``status``."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter

from regretless._core.spaces import Finite
from regretless._live.status import Status, description, table
from regretless._pages.figures import BLUE, ORANGE, draw, label, thin
from regretless._pages.page import Block, Figure, Headline, Paragraph, Section, render
from regretless._pages.text import counted, printable

_DOTS = 1_000
_NAMED_TICKS = 20
_NAME_LENGTH = 20


def page(found: Status, source: str, notes: Sequence[str]) -> str:
    figures = table(found)
    items = [(row[0], row[1]) for row in (figures.header, *figures.rows)]
    blocks: list[Block] = [Headline(items), *(Paragraph(note, note=True) for note in notes)]
    if len(found._log.values):
        blocks.append(Section("What was tried, and what comes next", _choices(found)))
        blocks.append(Section("Outcomes", [_outcomes(found)]))
        note = "This page shows what happened. For an estimate of the regret, run regretless audit."
        blocks.append(Paragraph(note, note=True))
    else:
        blocks.append(Paragraph("No ask has been told yet."))
    return render(source, description(found), blocks)


def _choices(found: Status) -> list[Block]:
    log = found._log
    shown = np.unique(np.linspace(0, len(log.ids) - 1, _DOTS).astype(int))
    caption = "Left: the value of each told ask"
    if len(shown) < len(log.ids):
        caption = f"Left: the values of {len(shown):,} evenly spaced told asks"
    caption += ". Right: where the next ask is likely to fall."

    def figure(axis: int) -> Figure:
        def paint(canvas: Canvas) -> None:
            past, coming = np.ravel(canvas.subplots(1, 2, sharey=True, width_ratios=[4, 1]))
            past.plot(
                log.ids[shown], log.used[shown, axis], ".", color=BLUE, markersize=3, alpha=0.6
            )
            best = np.atleast_1d(found._best)[axis]
            past.axhline(best, color=ORANGE, linewidth=1, label="Recommended value")
            _next_ask(coming, found, axis)
            label(past.xaxis, "ask", whole=True)
            _value_axis(past, found, axis)

        return Figure(draw(paint), caption)

    return [figure(axis) for axis in range(log.xs.shape[1])]


def _next_ask(axes: Axes, found: Status, axis: int) -> None:
    coming, settings = found._next, found._log.settings
    lows, highs = coming.lows[:, axis], coming.highs[:, axis]
    if isinstance(settings.space, Finite):
        lows, highs = lows - 0.4, highs + 0.4
    edges, places = np.unique([*lows, *highs], return_inverse=True)
    heights = coming.probabilities / (highs - lows)
    density = np.bincount(places, np.concatenate([heights, -heights])).cumsum()[:-1]
    edges = settings.scale.actions(edges[:, None].repeat(coming.lows.shape[1], axis=1))[:, axis]
    axes.stairs(density, edges, orientation="horizontal", fill=True, color=BLUE)
    axes.set(xticks=[], xlabel="Next ask")


def _value_axis(axes: Axes, found: Status, axis: int) -> None:
    settings = found._log.settings
    name = "Value" if found._log.xs.shape[1] == 1 else f"Value {axis + 1}"
    if settings.log_scale:
        axes.set(yscale="log", ylabel=name)
        plain = FuncFormatter(lambda value, _: f"{value:,.6g}")
        axes.yaxis.set_major_formatter(plain)
        low, high, _ = settings.scale.axes[axis]
        axes.yaxis.set_minor_formatter(plain if high < 10 * low else "")
    elif 0 < len(settings.choices) <= _NAMED_TICKS:
        names = [printable(choice)[:_NAME_LENGTH] for choice in settings.choices]
        axes.set_yticks(range(len(names)), names)
    else:
        label(axes.yaxis, name, whole=isinstance(settings.space, Finite))


def _outcomes(found: Status) -> Figure:
    log = found._log
    window = max(1, len(log.values) // 20)
    sums = np.concatenate([[0], np.cumsum(log.values - log.values[0])])
    means = log.values[0] + (sums[window:] - sums[:-window]) / window

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        points = thin(log.ids[window - 1 :].astype(np.float64), means)
        axes.plot(*points, color=BLUE, marker="." if window == 1 else "")
        label(axes.xaxis, "ask", whole=True)
        label(axes.yaxis, "mean outcome")

    better = "Higher" if log.maximize else "Lower"
    caption = f"A moving mean over {counted(window, 'outcome')}. {better} is better."
    return Figure(draw(paint, height=2.6), caption)
