"""The page of ``status``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter

from regretless._core.spaces import Finite
from regretless._live import effect_charts
from regretless._pages.figures import BLUE, GREY, ORANGE, draw, label, thin
from regretless._pages.page import Block, Figure, Headline, Paragraph, Section, render
from regretless._pages.text import Grid, counted, printable

if TYPE_CHECKING:
    from regretless._live.status import Status

_DOTS = 1_000
_NAMED_TICKS = 20
_NAME_LENGTH = 20
_BINS = 24
_ARMS_SHOWN = 40


def page(found: Status, source: str, about: str, figures: Grid, notes: Sequence[str]) -> str:
    items = [(row[0], row[1]) for row in (figures.header, *figures.rows)]
    blocks: list[Block] = [Headline(items), *(Paragraph(note, note=True) for note in notes)]
    if any(each.values for each in found._effects):
        blocks.append(effect_charts.section(found._effects, found._log.settings))
    if found.expected is not None:
        axes = range(found._log.xs.shape[1])
        blocks.append(Section("What has been learnt", [_curve(found, axis) for axis in axes]))
    if len(found._log.values):
        blocks.append(Section("What was tried, and what comes next", _choices(found)))
        blocks.append(Section("Outcomes", [_outcomes(found)]))
        note = "This page shows what happened. For an estimate of the regret, run regretless audit."
        blocks.append(Paragraph(note, note=True))
    else:
        blocks.append(Paragraph("No ask has been told yet."))
    return render(source, about, blocks)


def _curve(found: Status, axis: int) -> Figure:
    """In a box, the curve runs along one axis through the recommendation."""
    curve, log = found._curve, found._log
    finite, width = isinstance(log.space, Finite), log.xs.shape[1]
    centre = (curve.lows[curve.chosen] + curve.highs[curve.chosen]) / 2
    crossed = (curve.lows <= centre) & (centre < curve.highs) | (np.arange(width) == axis)
    shown = np.flatnonzero(crossed.all(axis=1))
    if finite:
        shown = np.union1d(np.argsort(curve.means)[:_ARMS_SHOWN], [curve.chosen])
    shown = shown[np.argsort(curve.lows[shown, axis])]
    xs = log.settings.scale.actions((curve.lows + curve.highs)[shown] / 2)[:, axis]
    varied = bool(log.settings.features) or log.settings.trade == "bid"
    means, errors = curve.means[shown] * (-1 if log.maximize else 1), 1.96 * curve.errors[shown]

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        if finite:
            axes.errorbar(xs, means, errors, fmt="o", color=BLUE, label="Expected outcome")
        else:
            axes.fill_between(xs, means - errors, means + errors, color=BLUE, alpha=0.15, lw=0)
            axes.plot(xs, means, color=BLUE, label="Expected outcome")
        best = np.atleast_1d(found._best)[axis]
        axes.axvline(best, color=ORANGE, linewidth=1, label="Best value so far")
        if width == 1 and not (finite or varied):
            _seen(axes, found)
        _value_axis(axes, axes.xaxis, found, axis)
        label(axes.yaxis, "outcome")

    caption = "The mean outcome that the tuner expects now, with its 95% interval."
    if width > 1:
        caption += " The other values are held at their best."
    elif varied:
        caption += " It is for the request that the top of the page describes."
    elif not finite:
        caption += " Dots are plain means of all outcomes nearby; larger ones stand for more."
    if finite and len(shown) < len(curve.means):
        caption += f" Only the best {len(shown)} choices are shown."
    return Figure(draw(paint), caption)


def _seen(axes: Axes, found: Status) -> None:
    log, scale = found._log, found._log.settings.scale
    low, high = sorted(-end if log.maximize else end for end in found._curve.cap)
    if log.settings.trade:  # its cap is on units
        low, high = -np.inf, np.inf
    for points, values, colour, name in (
        (scale.points(log.used), log.values, BLUE, "Told"),
        (log.old.points, log.old.values, GREY, "Old logs"),
    ):
        bins = np.minimum(points[:, 0] * _BINS, _BINS - 1).astype(int)
        counts = np.bincount(bins)
        if len(used := np.flatnonzero(counts)):
            at = scale.actions((np.bincount(bins, points[:, 0])[used] / counts[used])[:, None])
            means = np.bincount(bins, values.clip(low, high))[used] / counts[used]
            sizes = 4 + 50 * np.sqrt(counts[used] / counts.max())
            axes.scatter(at[:, 0], means, sizes, color=colour, alpha=0.6, lw=0, label=name)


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
            past.axhline(best, color=ORANGE, linewidth=1, label="Best value so far")
            _next_ask(coming, found, axis)
            label(past.xaxis, "ask", whole=True)
            _value_axis(past, past.yaxis, found, axis)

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


def _value_axis(axes: Axes, side: Axis, found: Status, axis: int) -> None:
    settings = found._log.settings
    name = (
        (settings.trade or "value").title() if found._log.xs.shape[1] == 1 else f"Value {axis + 1}"
    )
    if settings.log_scale:
        (axes.set_xscale if side is axes.xaxis else axes.set_yscale)("log")
        plain = FuncFormatter(lambda value, _: f"{value:,.6g}")
        low, high, _ = settings.scale.axes[axis]
        side.set_label_text(name)
        side.set_major_formatter(plain)
        side.set_minor_formatter(plain if high < 10 * low else "")
    elif 0 < len(settings.choices) <= _NAMED_TICKS:
        names = [printable(choice)[:_NAME_LENGTH] for choice in settings.choices]
        slanted = side is axes.xaxis and len("".join(names)) > 40
        side.set_ticks(range(len(names)), names, rotation=90 * slanted)
    else:
        label(side, name, whole=isinstance(settings.space, Finite))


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
