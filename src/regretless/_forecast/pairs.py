"""What ``calibrate`` and ``intervals`` share: a table of one forecast and one outcome a row."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._forecast.mixing.rows import schedule
from regretless._forecast.mixing.times import Timeline, read_times, time_column
from regretless._pages.result import Result
from regretless._pages.text import Grid, counted
from regretless._storage.atomic import write_text
from regretless._types import Floats, Ints
from regretless._validation import count, numbers

_LISTED = 20


def read_pair(
    forecasts: ArrayLike, outcomes: ArrayLike, names: tuple[str, str]
) -> tuple[Floats, Floats]:
    """Two fresh columns of one length, with NaN for what is missing."""
    first, second = map(_column, (forecasts, outcomes), names)
    if len(first) != len(second):
        raise InputError(
            f"there are {len(first):,} {names[0]} but {len(second):,} {names[1]}; "
            "give None for each that is not known"
        )
    if not len(first):
        raise InputError(f"there are no {names[0]}: give at least one")
    return first, second


def _column(values: ArrayLike, name: str) -> Floats:
    array = numbers(values, name, allow_missing=True)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise InputError(f"{name} must hold one number a row, but has shape {array.shape}")
    return array.ravel()


def steps_of(rows: int, delay: int, times: Any) -> Ints:
    """The order in which rows are predicted and learned, as in ``mixing/rows.py``."""
    late = min(count(delay, "delay", least=0), rows)
    if times is None:
        return schedule(np.arange(rows, dtype=np.float64), late)
    return schedule(read_times(time_column(times, rows), 0, Timeline())[1], late)


def finite(value: float) -> float | None:
    """JSON has no infinity or NaN."""
    return float(value) if np.isfinite(value) else None


class Origin(NamedTuple):
    """What a user calls the rows and the outcome, and what reading them brought to light."""

    lines: Sequence[int]
    ticks: Sequence[str] = ()  # each row's time, as it was written
    outcome: str = "outcome"
    notices: Sequence[str] = ()


@dataclass(frozen=True, eq=False, repr=False)
class PairResult(Result):
    """A result with a few numbers for each row."""

    delay: int
    _origin: Origin = field(kw_only=True)

    @abstractmethod
    def _columns(self) -> dict[str, Floats]:
        """Each row's numbers, under the names that CSV and JSON use. The outcome is last."""

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write a line for each row, as the command does with ``--out``.

        Args:
            path: The file to write. It is replaced whole, or left as it was.
        """
        from regretless._tables.spreadsheet import csv_text

        lines, ticks, *_ = self._origin
        labels = {"row": lines, "time": ticks} if ticks else {"row": lines}
        columns = self._columns()
        cells: list[Any] = [*labels.values(), *(map(float, each) for each in columns.values())]
        write_text(path, csv_text([*labels, *columns], zip(*cells, strict=True)))

    def _pending(self) -> range:
        """The rows after the last that has an outcome."""
        *_, outcomes = self._columns().values()
        return range(np.flatnonzero(~np.isnan(outcomes)).max(initial=-1) + 1, len(outcomes))

    def _pending_json(self) -> list[dict[str, Any]]:
        (lines, ticks, *_), (*columns, _) = self._origin, self._columns().items()
        return [
            {"row": lines[t], "time": ticks[t] if ticks else None}
            | {name: finite(values[t]) for name, values in columns}
            for t in self._pending()
        ]

    def _pending_table(self, show: Callable[[float], str]) -> list[Grid | str]:
        """The first of those rows, and a sentence if there are more."""
        (lines, ticks, *_), (*columns, _) = self._origin, self._columns().items()
        if not (pending := self._pending()):
            return []
        rows = [
            [ticks[t] if ticks else str(lines[t])]
            + [show(values[t]) if np.isfinite(values[t]) else "none" for _, values in columns]
            for t in pending[:_LISTED]
        ]
        grid = Grid(["Time" if ticks else "Row", *(name.title() for name, _ in columns)], rows)
        more = f"And {counted(len(pending[_LISTED:]), 'more row')}; --out and --json have them all."
        return [grid, more] if pending[_LISTED:] else [grid]

    def _absences(self, values: Floats, noun: str, effect: str) -> list[str]:
        """A notice of the rows in which ``values`` are missing, if there are any."""
        rows = np.flatnonzero(np.isnan(values))
        if not len(rows):
            return []
        where = f"row {self._origin.lines[rows[0]]}"
        where = where if len(rows) == 1 else f"{len(rows):,} rows, of which the first is {where}"
        return [f"the {noun} is missing in {where}; {effect}"]
