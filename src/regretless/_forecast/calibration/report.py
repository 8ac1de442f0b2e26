"""The page of ``regretless calibrate``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure as Canvas

from regretless._forecast.calibration import summary
from regretless._forecast.calibration.scores import Scores, log_losses
from regretless._forecast.pair_page import label_rows, section
from regretless._pages.figures import BLUE, INK, ORANGE, draw, label, thin
from regretless._pages.page import Block, Figure, Headline, Paragraph, Section, render
from regretless._pages.text import amount

if TYPE_CHECKING:
    from regretless._forecast.calibration.result import Calibration

_MEANING = (
    "Calibration error is swap regret under the square loss: what rules of the form “when you said "
    "this, you should have said that” would have saved, with rows grouped as in the diagram. Even "
    "a perfect forecaster has some by chance, so read it beside the line below it. The typical gap "
    "is the same error as a distance in probability."
)


def page(result: Calibration, source: str | None, notes: Sequence[str]) -> str:
    blocks: list[Block] = []
    if (before := result.before) and (after := result.after):
        headline = [
            ("Log loss, as given", amount(before.log_loss)),
            ("Log loss, calibrated", amount(after.log_loss)),
            ("Calibration error, as given", amount(before.swap_regret)),
            ("Calibration error, calibrated", amount(after.swap_regret)),
        ]
        blocks += [
            Headline(headline),
            Paragraph(" ".join(summary.verdict(result, before, after))),
            Section("Reliability diagram", [_reliability(before, after)]),
            Section("Scores", [summary.score_table(before, after), Paragraph(_MEANING, note=True)]),
            Section("Over time", [_savings(result)]),
        ]
    blocks += section("Rows with no label yet", summary.pending(result))
    blocks += section("About the data", [*result.notices, *notes])
    return render(f"Calibration of {source or 'probabilities'}", summary.overview(result), blocks)


def _reliability(before: Scores, after: Scores) -> Figure:
    both = ("Given", before._groups, ORANGE, "s"), ("Calibrated", after._groups, BLUE, "o")
    top = max(np.max([groups.probabilities, groups.frequencies]) for _, groups, *_ in both)
    top = min(1.15 * top, 1.0) or 1.0

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot([0, top], [0, top], color=INK, linewidth=0.8)
        for name, groups, colour, mark in both:
            noise = 2 * np.sqrt(groups.variances / groups.rows)
            points = groups.probabilities, groups.frequencies
            axes.errorbar(*points, noise, fmt=f"{mark}-", color=colour, ms=4, lw=1, label=name)
        axes.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
        label(axes.xaxis, "probability")
        label(axes.yaxis, "share of labels that were 1")

    caption = (
        "Each point is a group of rows with like probabilities. Honest ones lie on the diagonal, "
        "or miss it by less than the bar, which is two standard errors."
    )
    return Figure(draw(paint, 4.6), caption)


def _savings(result: Calibration) -> Figure:
    labels, rows = result.labels, len(result.labels)
    saved = log_losses(result.given, labels) - log_losses(result.probabilities, labels)
    saved[np.isnan(labels)] = 0.0

    def paint(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot(*thin(np.arange(float(rows)), saved.cumsum()), color=BLUE)
        axes.axhline(0, color=INK, linewidth=0.8)
        label(axes.yaxis, "log loss saved so far")
        label_rows(axes, result._origin, 0, rows)

    caption = "Where the line climbs, the input was off and calibration was repairing it."
    return Figure(draw(paint, 2.6), caption)
