"""A calibration in words, for the terminal and the page."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from regretless._forecast.calibration.repair import CERTAIN
from regretless._forecast.calibration.scores import Scores
from regretless._pages.text import Grid, amount, counted

if TYPE_CHECKING:
    from regretless._forecast.calibration.result import Calibration

_MEASURES = {
    "Log loss": "log_loss",
    "Brier score": "brier",
    "Calibration error (swap regret)": "swap_regret",
    "A perfect forecaster's, by chance": "chance",
    "Typical gap in probability": "typical_gap",
}
_FEW = 10  # labels of one kind


def overview(result: Calibration) -> str:
    late = f" Labels arrive {counted(result.delay, 'row')} late." * bool(result.delay)
    return (
        f"{counted(len(result.given), 'row')}: {result.rounds:,} with a label, "
        f"{int(np.nansum(result.labels)):,} of them positive.{late}"
    )


def pending(result: Calibration) -> list[Grid | str]:
    """With enough digits to tell a probability from 0 and from 1."""
    return result._pending_table(lambda p: f"{p:.4g}" if p < 0.999 else f"{p:.12g}")


def score_table(before: Scores, after: Scores) -> Grid:
    rows = [
        [title, *(amount(getattr(scores, name)) for scores in (before, after))]
        for title, name in _MEASURES.items()
    ]
    return Grid(["Measure", "Given", "Calibrated"], rows)


def verdict(result: Calibration, before: Scores, after: Scores) -> list[str]:
    change = after.log_loss / before.log_loss - 1
    compared = f"{abs(change):.1%} {'lower' if change < 0 else 'higher'} than"
    was, still = (each.swap_regret > each.chance_high for each in (before, after))
    return [
        f"Log loss is {compared if abs(change) >= 5e-4 else 'about the same as'} the input's. "
        f"Its total is proved to be at most {amount(result.bound)} higher.",
        f"Calibration error was {'beyond' if was else 'within'} what chance explains, and is "
        f"{'still' if was == still else 'now'} {'beyond' if still else 'within'} it.",
    ]


def cautions(result: Calibration) -> Iterator[str]:
    given, labels = result.given, result.labels
    if wrong := np.count_nonzero(np.abs(given - labels) > 1 - CERTAIN):
        yield (
            f"the input was certain and wrong in {counted(int(wrong), 'row')}; log loss holds each "
            f"probability {CERTAIN:g} from 0 and 1"
        )
    ones, zeros = (int(np.count_nonzero(labels == value)) for value in (1, 0))
    if not result.rounds:
        yield "no row has a label, so nothing is learned"
    elif min(ones, zeros) < _FEW:
        few = counted(min(ones, zeros), "positive label" if ones <= zeros else "negative label")
        yield f"with {few}, there is little to learn from or to judge by"
    elif np.count_nonzero(np.diff(labels[~np.isnan(labels)])) == 1:
        yield (
            "the rows are sorted by label, so earlier labels give each one away and the figures "
            "are far too good; put the rows in the order in which they came"
        )


def lines(result: Calibration) -> list[str | Grid]:
    found: list[str | Grid] = [overview(result)]
    if coming := pending(result):
        found += ["", "Rows with no label yet:", *coming]
    if (before := result.before) and (after := result.after):
        found += ["", score_table(before, after), "", *verdict(result, before, after)]
    return found
