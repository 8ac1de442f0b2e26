"""From a table's rows to the rounds of each series, with a column an expert."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regretless._forecast.mixing.expert_quantiles import at_levels
from regretless._forecast.mixing.tables.reading import Cells, Columns
from regretless._limits import MAX_MIX_CELLS
from regretless._tables.frame import quoted
from regretless._types import Bools, Floats, Ints
from regretless._validation import within_limit


class Rounds(NamedTuple):
    """One series, in the order of its origins and times.

    ``cells`` are the experts' own quantiles, if they gave any, and ``forecasts`` their medians.
    """

    names: tuple[str, ...]
    forecasts: Floats
    cells: Floats | None
    outcomes: Floats
    times: Floats | None
    origins: Floats | None
    horizons: Floats | None
    written_times: NDArray[np.object_] | None
    written_origins: NDArray[np.object_] | None
    lines: Ints
    expert_lines: Ints | None

    def take(self, rows: Ints | slice) -> Rounds:
        return Rounds(self.names, *(None if each is None else each[rows] for each in self[1:]))  # type: ignore[arg-type]


class Outcomes(NamedTuple):
    """Those of one series, in order of time."""

    times: Floats
    values: Floats

    def at(self, times: Floats) -> Floats:
        """NaN where there is none."""
        if not len(self.times):
            return np.full(len(times), np.nan)
        places = np.minimum(np.searchsorted(self.times, times), len(self.times) - 1)
        return np.where(self.times[places] == times, self.values[places], np.nan)


def each_series(
    cells: Cells, columns: Columns, levels: Floats
) -> Iterator[tuple[tuple[str, ...], Rounds | None, Outcomes]]:
    """The series in order of first appearance. Some may have outcomes, and no rounds."""
    times = None if cells.times is None else cells.times.values
    origins = None if cells.origins is None else cells.origins.values
    keys = [each for each in (cells.horizons, times, origins, cells.series) if each is not None]
    rows = _sorted(np.flatnonzero(cells.given), keys)
    starts = _starts(rows, keys) if columns.keyed else np.ones(len(rows), bool)
    if columns.keyed:
        _refuse_repeats(cells, rows, starts)
    told = _told(cells, columns.outcome) if columns.keyed else rows[:0]
    codes = np.arange(len(cells.keys) + 1)
    edges, told_edges = (np.searchsorted(cells.series[each], codes) for each in (rows, told))
    good, lines, size = np.flatnonzero(cells.table.good), cells.table.lines(), 0
    firsts = np.full(len(cells.keys), len(lines))
    firsts[cells.series[good[::-1]]] = good[::-1]
    for k in np.argsort(firsts)[: np.count_nonzero(firsts < len(lines))].tolist():
        own, known = slice(edges[k], edges[k + 1]), told[told_edges[k] : told_edges[k + 1]]
        outcomes = Outcomes(np.empty(0) if times is None else times[known], cells.outcomes[known])
        if own.start == own.stop:
            yield cells.keys[k], None, outcomes
            continue
        rounds = _lay_out(cells, rows[own], starts[own], lines, levels, size)
        size += rounds.forecasts.size * max(len(cells.levels), len(levels), 1)
        if columns.keyed and rounds.times is not None:
            rounds = rounds._replace(outcomes=outcomes.at(rounds.times))
        yield cells.keys[k], rounds, outcomes


def _sorted(rows: Ints, keys: list[NDArray[Any]]) -> Ints:
    """By the last key first, and in the table's order where all are equal."""
    return rows[np.lexsort([key[rows] for key in keys])]


def _starts(rows: Ints, keys: list[NDArray[Any]]) -> Bools:
    """Marks the rows whose keys differ from those of the row before."""
    starts = np.zeros(len(rows), bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= np.diff(key[rows]) != 0
    return starts


def _refuse_repeats(cells: Cells, rows: Ints, starts: Bools) -> None:
    slots = np.cumsum(starts)
    for codes, width in ((cells.models, len(cells.experts)), (cells.level_of, len(cells.levels))):
        slots = slots if codes is None else slots * width + codes[rows]
    order = np.argsort(slots, kind="stable")
    for place in np.flatnonzero(np.diff(slots[order]) == 0)[:1]:
        above, row = sorted(rows[order[place : place + 2]])
        whose = "" if cells.models is None else f" of {quoted(cells.experts[cells.models[row]])}"
        raise cells.table.error(
            row,
            None,
            f"row {cells.table.line(above)} already has the forecast{whose} for this time; name "
            "the column that tells them apart with --by, --origin, --horizon or --level",
        )


def _told(cells: Cells, col: str | None) -> Ints:
    """A row with an outcome for each series and time that has one, in their order."""
    assert cells.times
    table, keys = cells.table, [cells.times.values, cells.series]
    rows = _sorted(np.flatnonzero(table.good & ~np.isnan(cells.outcomes)), keys)
    starts = _starts(rows, keys)
    for place in np.flatnonzero(~starts[1:] & (np.diff(cells.outcomes[rows]) != 0))[:1]:
        above, row = rows[place : place + 2]
        raise table.error(
            row,
            col,
            f"row {table.line(above)} has another outcome for {quoted(cells.times.written[row])}; "
            "--time is the time that a forecast is for, and --by names the columns of a series",
        )
    return rows[starts]


def _lay_out(
    cells: Cells, rows: Ints, starts: Bools, lines: Ints, levels: Floats, size: int
) -> Rounds:
    """One series' rounds, after others of this ``size``. A round's first row stands for it."""
    names, firsts = cells.experts, rows[starts]
    forecasts, own, expert_lines = cells.forecasts[rows], None, None
    if cells.models is not None or cells.level_of is not None:
        round_of = np.cumsum(starts)[:, None] - 1
        expert_of = np.arange(len(names))
        if cells.models is not None:
            present, expert_of = np.unique(cells.models[rows], return_inverse=True)
            names, expert_of = [names[i] for i in present.tolist()], expert_of[:, None]
        shape = len(firsts), len(names), max(len(cells.levels), 1)
        size += shape[0] * shape[1] * max(shape[2], len(levels))
        within_limit(size, MAX_MIX_CELLS, "cells (rounds x models x levels)")
        level_of = 0 if cells.level_of is None else cells.level_of[rows, None]
        laid = np.full(shape, np.nan)
        laid[round_of, expert_of, level_of] = forecasts
        if cells.models is not None:  # of several rows, that of the median is assigned last
            order = np.arange(len(rows))
            if cells.level_of is not None:
                order = np.argsort(-abs(cells.levels[cells.level_of[rows]] - 0.5))
            expert_lines = np.full(shape[:2], -1)
            expert_lines[round_of[order], expert_of[order]] = lines[rows[order], None]
        forecasts = laid[:, :, 0]
        if cells.level_of is not None:
            forecasts, own = at_levels(laid, cells.levels, levels)

    times, origins = cells.times, cells.origins
    return Rounds(
        names=tuple(names),
        forecasts=np.ascontiguousarray(forecasts),
        cells=own,
        outcomes=cells.outcomes[firsts],
        times=None if times is None else times.values[firsts],
        origins=None if origins is None else origins.values[firsts],
        horizons=None if cells.horizons is None else cells.horizons[firsts],
        written_times=None if times is None else times.written[firsts],
        written_origins=None if origins is None else origins.written[firsts],
        lines=lines[firsts],
        expert_lines=expert_lines,
    )


def by_horizon(rounds: Rounds) -> dict[int | None, Rounds]:
    """With origins and no horizons, the times forecast from one origin are horizons 1, 2, ..."""
    horizons = rounds.horizons
    if horizons is None:
        if rounds.origins is None:
            return {None: rounds}
        horizons = np.arange(1.0, len(rounds.origins) + 1)
        horizons -= np.searchsorted(rounds.origins, rounds.origins)
    order = np.argsort(horizons, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(horizons[order])) + 1)
    return {int(horizons[rows[0]]): rounds.take(rows) for rows in parts if len(rows)}
