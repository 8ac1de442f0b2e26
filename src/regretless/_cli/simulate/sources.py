"""Where the gains come from: a Brownian model, or a file."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from regretless._cli.simulate.command import Columns, Model, Values
from regretless._errors import InputError
from regretless._io.options import ReadOptions
from regretless._io.table import Table, read_table
from regretless._jobs.correlation import NAMED, CorrelationLike
from regretless._jobs.simulation import Simulation, observe, simulate, uneven_times
from regretless._learners.continuous import ContinuousLearner, running
from regretless._report.text import counted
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
    correlation, notices = _correlation(model.correlation, reading)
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
    moves, times = _increments(table, columns)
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
        table.notices,
    )


def _increments(table: Table, columns: Columns) -> tuple[Floats, Floats]:
    """Each step's gains, and the times from 0. A first row of plain gains takes no time."""
    clock = table.position(columns.time) if columns.time else None
    names = columns.column or [col for col in table.columns if table.position(col) != clock]
    if not names:
        raise InputError(f"{table.name} has no column besides the time")
    cells = np.column_stack([table.numbers(col) for col in names])
    if columns.values is Values.PRICES:
        for col, prices in zip(names, cells.T, strict=True):
            table.require(prices > 0, col, "a price must be above 0; see --values")
    times = _times(table, columns.time) if columns.time else np.arange(1.0, len(table) + 1)
    cells, times = cells[table.good], times[table.good]
    if columns.values is Values.GAINS:
        return cells, running(0.0, np.diff(times, prepend=times[0] if columns.time else 0.0))
    if len(cells) < 2:
        raise InputError(f"{table.name} needs at least two rows of {columns.values}")
    levels = np.log(cells) if columns.values is Values.PRICES else cells
    return np.diff(levels, axis=0), times - times[0]


def _times(table: Table, col: str) -> Floats:
    codes, texts = table.keys(col)
    if texts and "-" in texts[0][4:5] and texts[0][:4].isdigit():
        times = np.array([*map(_days, texts), np.nan])[codes]
        table.require(~np.isnan(times), col, "a date must look like 2024-01-31 or 2024-01-31 09:30")
    else:
        times = table.numbers(col)
    latest = np.maximum.accumulate(np.where(table.good, times, -np.inf))
    table.require(times >= latest, col, "times must not fall")
    return times


def _days(text: str) -> float:
    with warnings.catch_warnings(action="ignore"):  # NumPy warns as it converts a zone to UTC
        try:
            return float(
                (np.datetime64(text, "us") - np.datetime64(0, "D")) / np.timedelta64(1, "D")
            )
        except ValueError:
            return np.nan


def _listed(text: str, flag: str) -> Floats:
    return numbers(text.split(","), flag).squeeze()


def _correlation(text: str, reading: ReadOptions) -> tuple[CorrelationLike, list[str]]:
    if text in NAMED:
        return text, []
    try:
        return float(text), []
    except ValueError:
        if text != "-" and not os.path.exists(text):
            kinds = ", ".join(NAMED)
            raise InputError(f"--correlation {text} is not a number, {kinds} or a file") from None
    table = read_table(text, [], reading)
    return np.column_stack([table.numbers(col) for col in table.columns])[table.good], table.notices
