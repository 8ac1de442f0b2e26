"""Intervals in words, for the terminal and the page."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from regretless._pages.text import Grid, amount, counted

if TYPE_CHECKING:
    from regretless._forecast.intervals.result import Intervals

_ERRORS = 3  # standard errors by which coverage may miss the level before a notice
_WILD = 50  # times the size that 95% of errors stay within
_FEW = 10  # errors, too few to call one wild


def name(result: Intervals) -> str:
    shape = result._shape
    kind = "band" if shape.below and shape.above else f"{'lower' if shape.below else 'upper'} bound"
    return f"{100 * shape.level:.10g}% {kind}"


def share(result: Intervals, value: float) -> str:
    """With enough digits to show the level's misses."""
    return f"{value:.{max(1, -math.floor(math.log10(1.001 - 1.001 * result.level)) - 1)}%}"


def overview(result: Intervals) -> str:
    late = f" Outcomes arrive {counted(result.delay, 'row')} late." * bool(result.delay)
    return f"{counted(len(result.low), 'row')}, {result.rounds:,} of them scored.{late}"


def scale(result: Intervals) -> float | None:
    """A size that gives the pending bands enough digits to tell their ends from the forecast."""
    rows = result._pending()[:1]
    sizes = np.abs(np.r_[result.low[rows], result.high[rows]] - result.forecasts[rows])
    return float(sizes[np.isfinite(sizes)].max(initial=0)) or None


def pending(result: Intervals) -> list[Grid | str]:
    size = scale(result)
    return result._pending_table(lambda value: amount(value, size))


def verdict(result: Intervals) -> list[str]:
    if not (worst := result.worst_window):
        return []
    covered, below, above = (
        share(result, each or 0.0) for each in (result.coverage, result.below, result.above)
    )
    found = [f"The {name(result)} held {covered} of outcomes: {below} fell below, {above} above."]
    if worst.length < result.rounds:
        lines, ticks, *_ = result._origin
        ends = " to ".join(str((ticks or lines)[t]) for t in (worst.first, worst.last))
        found.append(
            f"In the worst {worst.length:,} in a row ({'rows ' * (not ticks)}{ends}) it held "
            f"{share(result, worst.coverage)}; chance alone would give about "
            f"{share(result, worst.chance)}."
        )
    width = result.mean_width or 0.0
    sizes = f"Its mean width is {amount(width)}, and its" if math.isfinite(width) else "Its"
    return [*found, f"{sizes} interval score is {amount(result.interval_score or 0.0)}."]


def wild_errors(result: Intervals) -> Iterator[str]:
    errors = np.abs(result.outcomes - result.forecasts)
    if len(sizes := errors[errors > 0]) < _FEW:
        return
    if wild := int(np.count_nonzero(sizes > _WILD * np.quantile(sizes, 0.95, method="lower"))):
        t = int(np.nanargmax(errors))
        where = f"row {result._origin.lines[t]}"
        where = where if wild == 1 else f"{wild:,} rows, of which the worst is {where}"
        yield (
            f"the error is far out of line in {where}, with a forecast of {result.forecasts[t]:g} "
            f"and an outcome of {result.outcomes[t]:g}; the figures count it, so correct any slip"
        )


def cautions(result: Intervals) -> Iterator[str]:
    shape, coverage = result._shape, result.coverage
    if coverage is None:
        yield "no band could be tested: until an earlier outcome is known, a band has no width"
        return
    needed = round(2 / min(each for each in (shape.below, shape.above) if each))
    if result.rounds < needed:
        yield (
            f"only {counted(result.rounds, 'row')} could be scored, and a {name(result)} needs "
            f"{needed:,} or more to be trusted"
        )
    error = math.sqrt(shape.level * (1 - shape.level) / result.rounds)
    if abs(coverage - shape.level) > max(_ERRORS * error, 0.1 * (1 - shape.level)):
        ties = ((result.outcomes == result.low) | (result.outcomes == result.high))[result.scored]
        tied = 0 < coverage - shape.level <= ties.mean()
        cause = f", as {share(result, ties.mean())} of outcomes lie exactly on an end" * bool(tied)
        yield f"coverage is {share(result, coverage)}, far from that of a {name(result)}{cause}"
    spacing = np.median(np.diff(np.flatnonzero(result.scored))) if result.rounds > 1 else 1
    if (ahead := len(result._pending())) > (tested := result._most_open + int(spacing) - 1):
        yield (
            f"the last {ahead:,} rows have no outcome, but bands were tested only "
            f"{counted(tested, 'row')} ahead; a delay of {ahead - 1} tests them that far"
        )


def lines(result: Intervals) -> list[str | Grid]:
    found: list[str | Grid] = [overview(result)]
    if coming := pending(result):
        found += ["", f"The {name(result)} for rows with no outcome yet:", *coming]
    return [*found, *[""] * bool(result.rounds), *verdict(result)]
