"""The figures of a mixture. An expert has one colour throughout, and the minor ones share grey."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from regretless._pages.figures import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, draw, label, thin
from regretless._pages.page import Figure
from regretless._pages.text import counted, printable
from regretless._types import Floats

_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, "#e69f00", "#56b4e9")
_PALE = "#cfd6dc"
_STRIPS = 160  # across a figure; more rounds than this are averaged
_LINES = 70  # grey ones
_BANDS = 14  # grey ones
_RECENT = 100
_LABEL = 25  # characters; enough for a timestamp with its zone


@dataclass(frozen=True)
class Charts:
    """``ticks`` holds each row's time as it was written, or nothing."""

    names: Sequence[str]
    featured: Sequence[int]
    ticks: Sequence[str]

    def weights(self, weights: Floats) -> Figure:
        rounds = len(weights)
        width = math.ceil(rounds / _STRIPS)
        edges = np.append(np.arange(0, rounds, width), rounds)
        means = np.add.reduceat(weights, edges[:-1]) / np.diff(edges)[:, None]
        means = np.vstack([means, means[-1:]]).T
        rest = [i for i in np.argsort(-means.sum(axis=1)).tolist() if i not in self.featured]
        layers = list(means[[*self.featured, *rest[:_BANDS]]])
        colours = [*_COLOURS[: len(self.featured)], *[_PALE, "#aeb8c2"] * _BANDS]
        labels = [*map(self._name, self.featured), counted(len(rest), "other")]
        if rest[_BANDS:]:
            colours.insert(len(layers), "#e9edf0")
            layers.append(means[rest[_BANDS:]].sum(axis=0))

        def paint(canvas: Canvas) -> None:
            axes = canvas.subplots()
            axes.stackplot(edges + 0.5, layers, labels=labels, colors=colours, step="post", lw=0)
            axes.set_ylim(0, 1)
            label(axes.yaxis, "weight")
            self._rounds(axes, 0, rounds)

        caption = "The weight on each expert, set before the outcome was known."
        if width > 1:
            caption += f" Each step is the average of {width:,} rounds."
        if rest:
            caption += " Each grey band is one expert"
            caption += ", but the palest, on top, is all the rest." if rest[_BANDS:] else "."
        return Figure(draw(paint, 3.7), caption)

    def regret(self, regrets: Floats, whole: float) -> Figure:
        """Each round's regret against each expert, summed as a percentage of ``whole`` unless 0."""
        rounds, n = regrets.shape
        rest = [i for i in np.argsort(-regrets.sum(axis=0)).tolist() if i not in self.featured]
        xs = np.arange(1.0, rounds + 1)
        curves = {
            i: regrets[:, i].cumsum() / (whole / 100 or 1.0)
            for i in [*self.featured, *rest[:_LINES]]
        }
        low = min(0.0, *(curves[i].min() for i in self.featured))
        high = max(0.0, *(curve.max() for curve in curves.values()))
        margin = 0.08 * (high - low) or 1.0

        def paint(canvas: Canvas) -> None:
            axes = canvas.subplots()
            for i, colour in zip(self.featured, _COLOURS, strict=False):
                axes.plot(*thin(xs, curves[i], 300), color=colour, label=self._name(i), zorder=3)
            for i in rest[:_LINES]:
                name = counted(len(rest[:_LINES]), "other") if i == rest[0] else None
                axes.plot(*thin(xs, curves[i], 50), color=_PALE, linewidth=0.7, label=name)
            axes.axhline(0, color=INK, linewidth=0.8)
            axes.set_ylim(low - margin, high + margin)
            label(axes.yaxis, "regret, % of the mix's total loss" if whole else "regret so far")
            self._rounds(axes, 0, rounds)

        caption = (
            "How much more the mix has lost than each expert, over the rounds in which that expert "
            "made a forecast. Below zero, the mix is ahead."
        )
        if rest:
            caption += " A grey line may leave the chart at the bottom."
        if len(curves) < n:
            caption += f" The {counted(n - len(curves), 'weakest expert')} would lie lower still."
        return Figure(draw(paint, 3.7), caption)

    def forecasts(
        self, predictions: Floats, outcomes: Floats, name: str, quantiles: Floats | None
    ) -> Figure:
        rounds = len(predictions)
        starts = [0, rounds - _RECENT] if rounds > 2 * _RECENT else [0]
        xs = np.arange(1.0, rounds + 1)
        known = ~np.isnan(outcomes)

        def paint(canvas: Canvas) -> None:
            for place, start in enumerate(starts, 1):
                axes = canvas.add_subplot(len(starts), 1, place)
                shown = xs > start
                hidden = "_" * (place > 1)
                seen = thin(xs[shown & known], outcomes[shown & known], 300)
                axes.plot(*seen, ".", color=GREY, markersize=4, label=f"{hidden}Outcome")
                made = thin(xs[shown], predictions[shown], 300)
                axes.plot(*made, color=BLUE, linewidth=1, label=f"{hidden}Mixed forecast")
                if quantiles is not None:
                    _band(axes, xs[shown], quantiles[shown], hidden)
                ahead = xs > xs[known].max(initial=0)
                if ahead.any():
                    coming = thin(xs[shown & ahead], predictions[shown & ahead], 300)
                    axes.plot(*coming, ".", color=ORANGE, label=f"{hidden}No outcome yet")
                label(axes.yaxis, printable(name)[:_LABEL])
                self._rounds(axes, start, rounds)
                axes.margins(x=0.02)
                axes.autoscale(axis="x")

        caption = "The mixed forecast against what happened."
        if quantiles is not None and quantiles.shape[1] > 1:
            caption += " The band runs from the lowest quantile to the highest."
        if len(starts) > 1:
            caption += f" The lower panel enlarges the last {_RECENT} rounds."
        return Figure(draw(paint, 1.0 + 2.0 * len(starts)), caption)

    def _name(self, expert: int) -> str:
        name = printable(self.names[expert])
        name = name if len(name) <= _LABEL else f"{name[:11]}…{name[-12:]}"
        return " " * name.startswith("_") + name  # Matplotlib hides a label that starts so

    def _rounds(self, axes: Axes, start: int, stop: int) -> None:
        axes.set_xlim(start + 0.5, stop + 0.5)
        if not self.ticks:
            label(axes.xaxis, "round", whole=True)
            return
        shares = (0.1, 0.5, 0.9) if len(self.ticks[-1]) <= 12 else (0.2, 0.8)
        rows = sorted({start + int(share * (stop - start)) for share in shares})
        names = [printable(self.ticks[row])[:_LABEL] for row in rows]
        axes.set_xticks([row + 1 for row in rows], names)


def _band(axes: Axes, xs: Floats, quantiles: Floats, hidden: str) -> None:
    """Where rounds are too many to draw, each step covers all of its own."""
    if quantiles.shape[1] == 1:
        line = thin(xs, quantiles[:, 0], 300)
        axes.plot(*line, color=GREEN, linewidth=1, label=f"{hidden}Quantile")
        return
    starts = np.arange(0, len(xs), math.ceil(len(xs) / (3 * _STRIPS)))
    low = np.minimum.reduceat(quantiles[:, 0], starts)
    high = np.maximum.reduceat(quantiles[:, -1], starts)
    label = f"{hidden}Quantiles"
    axes.fill_between(xs[starts], low, high, color=BLUE, alpha=0.2, linewidth=0, label=label)
