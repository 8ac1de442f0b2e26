"""Where the gains come from: a Brownian model, or a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from regretless._cli.simulate.command import Columns, Model, Values
from regretless._errors import InputError
from regretless._learners.continuous import ContinuousLearner, running
from regretless._pages.text import counted
from regretless._research.simulate.correlation import NAMED, CorrelationLike
from regretless._research.simulate.simulation import Simulation, observe, simulate, uneven_times
from regretless._tables.options import ReadOptions
from regretless._tables.series import find_series
from regretless._tables.table import Table, read_table
from regretless._types import Floats, Progress
from regretless._validation import count, numbers, positive


@dataclass(frozen=True)
class Source:
    """``horizon`` is the end of the learner's clock, if that is known in advance."""

    description: str
    experts: int
    steps: int
    volatility: float
    horizon: float | None
    play: Callable[[ContinuousLearner, Progress], Simulation]
    notices: Sequence[str] = ()


def generated(model: Model, volatility: str | None, eps: float, reading: ReadOptions) -> Source:
    experts, steps = count(model.experts, "--experts"), count(model.steps, "--steps")
    horizon, seed = positive(model.horizon, "--horizon"), count(model.seed, "--seed", least=0)
    drift, spreads = _listed(model.drift, "--drift"), _listed(volatility or "1", "--volatility")
    correlation, notices = _correlation(model.correlation, experts, reading)
    times = uneven_times(steps, horizon, model.paths, seed) if model.uneven else None

    def play(learner: ContinuousLearner, progress: Progress) -> Simulation:
        return simulate(
            learner,
            paths=model.paths,
            steps=None if model.uneven else steps,
            horizon=None if model.uneven else horizon,
            times=times,
            correlation=correlation,
            drift=drift,
            volatility=spreads,
            eps=eps,
            seed=seed,
            keep_gains=False,
            progress=progress,
        )

    description = (
        f"{counted(model.paths, 'generated path')} of {counted(experts, 'expert')}, in "
        f"{counted(steps, 'uneven step' if model.uneven else 'step')} to time {horizon:g}; "
        f"correlation {model.correlation}, drift {model.drift}, volatility {volatility or 1}."
    )
    scale = positive(spreads.max(), "--volatility")
    return Source(description, experts, steps, scale, horizon, play, notices)


def observed(
    file: str, columns: Columns, volatility: str | None, eps: float, reading: ReadOptions
) -> Source:
    named = [*(columns.column or []), *([columns.time] if columns.time else [])]
    table = read_table(file, named, reading, keep_all=not columns.column)
    taken = [table.position(columns.time)] if columns.time else []
    names, left_out = (columns.column, []) if columns.column else find_series(table, taken)
    moves, times = _increments(table, names, columns)
    if volatility is None:
        # In this time no expert varies faster than 1, and a step's weights use only earlier rows.
        scale = float(np.abs(moves[moves.any(axis=1)][:1]).max(initial=0)) or 1.0
        dt, horizon = np.abs(moves / scale).max(axis=1) ** 2, None
        clock = "the clock advances by each row's largest squared gain"
    else:
        scale = positive(_listed(volatility, "--volatility").max(), "--volatility")
        dt, horizon = np.diff(times), float(times[-1]) or None
        clock = f"volatility {scale:g} per {'unit of time' if columns.time else 'row'}"
    gain = {Values.PRICES: "log returns", Values.LEVELS: "changes", Values.GAINS: "gains"}
    steps, experts = moves.shape
    return Source(
        f"{table.name}: {gain[columns.values]} of {counted(experts, 'expert')} in "
        f"{counted(steps, 'step')}; {clock}.",
        experts,
        steps,
        scale,
        horizon,
        lambda learner, _: observe(learner, moves, dt, times, eps),
        table.notices + left_out,
    )


def _increments(table: Table, names: list[str], columns: Columns) -> tuple[Floats, Floats]:
    """Each step's gains, and the times from 0. A first row of plain gains takes no time."""
    if not names:
        raise InputError(f"{table.name} has no column besides the time, ids and text; see --column")
    cells = np.column_stack([table.numbers(col) for col in names])
    if columns.values is Values.PRICES:
        for col, prices in zip(names, cells.T, strict=True):
            table.require(prices > 0, col, "a price must be above 0; see --values")
    times: Floats = np.arange(1.0, len(table) + 1)
    if columns.time:
        times = table.times(columns.time, columns.day_first, unit=86_400)
    cells, times = cells[table.good], times[table.good]
    if columns.values is Values.GAINS:
        return cells, running(0.0, np.diff(times, prepend=times[0] if columns.time else 0.0))
    if len(cells) < 2:
        raise InputError(f"{table.name} needs at least two rows of {columns.values}")
    levels = np.log(cells) if columns.values is Values.PRICES else cells
    return np.diff(levels, axis=0), times - times[0]


def _listed(text: str, flag: str) -> Floats:
    return numbers(text.split(","), flag).squeeze()


def _correlation(
    text: str, experts: int, reading: ReadOptions
) -> tuple[CorrelationLike, list[str]]:
    if text in NAMED:
        return text, []
    try:
        return float(text), []
    except ValueError:
        if text != "-" and not os.path.exists(text):
            kinds = ", ".join(NAMED)
            raise InputError(f"--correlation {text} is not a number, {kinds} or a file") from None
    table = read_table(text, [], reading)
    names, left_out = find_series(table, [])
    if len(names) != experts:
        raise InputError(
            f"{table.name} has {counted(len(names), 'column')} of correlations, "
            f"but --experts is {experts}"
        )
    matrix = np.column_stack([table.numbers(col) for col in names])[table.good]
    return matrix, table.notices + left_out
