"""A table's columns as checked arrays, with an entry for each of its rows."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regretless._errors import InputError
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.tables import hints
from regretless._limits import MAX_GROUPS, MAX_QUANTILES
from regretless._pages.text import counted
from regretless._tables.cells import is_number
from regretless._tables.frame import listing, quoted
from regretless._tables.memory import table_of
from regretless._tables.options import ReadOptions
from regretless._tables.series import find_series
from regretless._tables.table import Table, read_table
from regretless._types import Bools, Floats, Ints
from regretless._validation import within_limit

LEVEL_DIGITS = 7  # decimals; a level stored in single precision has no more
_ROLES = "outcome", "time", "origin", "horizon", "model", "forecast", "level"


class Columns(NamedTuple):
    """Where a table has each thing. With no ``experts``, they are its other columns of numbers."""

    outcome: str | None
    time: str | None
    origin: str | None
    horizon: str | None
    model: str | None
    forecast: str | None
    level: str | None
    by: Sequence[str]
    experts: Sequence[str]
    day_first: bool | None
    daily: bool

    @property
    def keyed(self) -> bool:
        """Whether a series has one outcome at each time, which any of its rows may give."""
        return self.daily or any((self.origin, self.horizon, self.model, self.level))

    def check(self, loss: Loss) -> None:
        if (self.outcome is None) == loss.needs_outcomes:
            raise InputError("give an outcome's column, unless the loss is gains or losses")
        if (self.model is None) != (self.forecast is None):
            raise InputError("a long table needs both --model and --forecast")
        if self.keyed and self.time is None:
            raise InputError(
                "--origin, --horizon, --model, --level and --state need --time, the column of the "
                "time that each forecast is for"
            )
        if self.outcome is None and (self.daily or self.origin or self.horizon or self.level):
            raise InputError("--origin, --horizon, --level and --state need --outcome")


class Moments(NamedTuple):
    """Times as numbers, and as they were written."""

    values: Floats
    written: NDArray[np.object_]


class Cells(NamedTuple):
    """``forecasts`` has a column an expert or, in a long table, just one beside the ``models``.

    ``given`` marks the good rows that hold a forecast. ``levels`` ascend, and ``level_of`` points
    into them, as ``series`` does into ``keys``.
    """

    table: Table
    by: list[str]
    keys: list[tuple[str, ...]]
    series: Ints
    experts: list[str]
    forecasts: Floats
    given: Bools
    outcomes: Floats
    times: Moments | None
    origins: Moments | None
    horizons: Floats | None
    models: Ints | None
    levels: Floats
    level_of: Ints | None
    notices: list[str]


def read_cells(source: Any, columns: Columns, reading: ReadOptions, loss: Loss) -> Cells:
    table, by, taken = _open(source, columns, reading)
    models, notices = None, list[str]()
    if columns.forecast is None:
        experts, notices = _experts(table, columns, taken)
    else:
        experts = [columns.forecast]
    outcomes = _outcomes(table, columns.outcome, loss)
    forecasts = np.empty((len(table), len(experts)))
    for i, col in enumerate(experts):
        forecasts[:, i] = _amounts(table, col, loss)
    given = np.asarray(~np.isnan(forecasts).all(axis=1))
    if not columns.keyed:
        advice = "" if given.all() else hints.long_form(table)
        cause = "no expert is awake: every forecast is missing"
        table.require(given, None, cause + f"; {advice}" * bool(advice))
    elif idle := int(np.count_nonzero(table.good & ~given)):
        table.note(f"only the outcome is read in {counted(idle, 'row')} with no forecast")
    series, keys = _series(table, by)
    times = origins = horizons = level_of = None
    if columns.time is not None:
        times = _moments(table, columns.time, columns.day_first, not (columns.keyed or by))
    levels = np.empty(0)
    if columns.level is not None:
        levels, level_of = _levels(table, columns.level, given)
    with _only(table, given):
        if columns.model is not None:
            models, experts = _models(table, columns.model, columns.experts, given)
        if columns.horizon is not None:
            horizons = _horizons(table, columns.horizon, columns.origin is None)
        if columns.origin is not None and times is not None and table.good.any():
            origins = _moments(table, columns.origin, columns.day_first, False)
            _check_origins(table, times, origins)
    given &= table.good
    if not (given.any() or columns.daily):
        raise InputError(f"{table.name}: no row holds a forecast")
    cells = Cells(
        table=table,
        by=[table.heading(col) or col for col in by],
        keys=keys,
        series=series,
        experts=experts,
        forecasts=forecasts,
        given=given,
        outcomes=outcomes,
        times=times,
        origins=origins,
        horizons=horizons,
        models=models,
        levels=levels,
        level_of=level_of,
        notices=notices,
    )
    notices += [*table.notices, *_hints(cells, columns)]
    return cells


def _split(table: Table, listed: Sequence[str]) -> list[str]:
    """The columns in lists with commas. A name may itself hold one."""
    return [
        col for each in listed for col in ([each] if each in table.columns else each.split(","))
    ]


def _open(
    source: Any, columns: Columns, reading: ReadOptions
) -> tuple[Table, list[str], list[int]]:
    """The table, the columns that name a series, and the places of all columns with a role."""
    roles = [(role, col) for role in _ROLES if (col := getattr(columns, role)) is not None]
    named, listed = [col for _, col in roles], [*columns.by, *columns.experts]
    if isinstance(source, str | os.PathLike):
        clues = [*listed, *(col for each in listed for col in each.split(","))]
        table = read_table(os.fspath(source), named, reading, keep_all=True, hints=clues)
    else:
        table = table_of(source, named, reading)
    by, taken = _split(table, columns.by), dict[int, str]()
    for role, col in (*roles, *(("by", col) for col in by)):
        if (place := table.position(col)) in taken:
            raise InputError(f"--{taken[place]} and --{role} name the same column")
        taken[place] = role
    return table, by, list(taken)


def _experts(table: Table, columns: Columns, taken: list[int]) -> tuple[list[str], list[str]]:
    """The experts' columns, and notices of the columns left out."""
    if columns.experts:
        by_place = {table.position(col): col for col in table.columns}
        places = [*map(table.position, _split(table, columns.experts))]
        for place in places:
            if place in taken:
                raise InputError(f"--experts: column {quoted(by_place[place])} is given twice")
            taken.append(place)
        return [by_place[place] for place in places], []
    experts, notices = find_series(table, taken)
    if not (experts or columns.daily):
        raise InputError(
            f"{table.name}: no column of numbers is left to be an expert; --experts lists them"
        )
    return experts, notices


def _amounts(table: Table, col: str, loss: Loss) -> Floats:
    values = table.numbers(col, allow_missing=True)
    if loss.of_probabilities:
        table.require(~((values < 0) | (values > 1)), col, "a probability must lie in [0, 1]")
    return values


def _outcomes(table: Table, col: str | None, loss: Loss) -> Floats:
    if col is None:
        return np.zeros(len(table))
    in_words = loss.of_probabilities and not table.has_numbers(col)
    outcomes = table.labels(col, allow_missing=True) if in_words else _amounts(table, col, loss)
    if loss.name == "percentage":
        table.require(~(abs(outcomes) < 1e-100), col, "the percentage loss cannot divide by zero")
    return outcomes


def _series(table: Table, by: list[str]) -> tuple[Ints, list[tuple[str, ...]]]:
    """A code for each row's series, and each series' values in the columns ``by``."""
    series: Ints = np.zeros(len(table), np.int64)
    keys: list[tuple[str, ...]] = [()]
    for col in by:
        codes, names = table.keys(col)
        if len(keys) == 1:
            series, keys = codes.clip(0), [(*keys[0], name) for name in names]
        else:
            pairs, series = np.unique(series * len(names) + codes.clip(0), return_inverse=True)
            keys = [
                (*keys[pair // len(names)], names[pair % len(names)]) for pair in pairs.tolist()
            ]
        within_limit(len(keys), MAX_GROUPS, "groups", f"Is {col} the right column?")
    return series, keys


def _moments(table: Table, col: str, day_first: bool | None, in_order: bool) -> Moments:
    values, (codes, names) = table.times(col, day_first, in_order=in_order), table.spellings(col)
    return Moments(values, np.array([*names, ""], object)[codes])


@contextmanager
def _only(table: Table, rows: Bools) -> Iterator[None]:
    """Check no other rows, for the columns that a row with no forecast may leave empty."""
    others = table.good & ~rows
    table.good &= rows
    yield
    table.good |= others


def _levels(table: Table, col: str, given: Bools) -> tuple[Floats, Ints]:
    """Takes the rows with no level out of ``given``: hubs put a point forecast in those."""
    with _only(table, given):
        values = table.numbers(col, allow_missing=True).round(LEVEL_DIGITS)
        cause = "a quantile's level must lie strictly between 0 and 1"
        table.require(~((values <= 0) | (values >= 1)), col, cause)
    if points := int(np.count_nonzero(given & table.good & np.isnan(values))):
        table.note(f"the forecast is left out in {counted(points, 'row')} with no level")
    given &= ~np.isnan(values)
    levels = np.unique(values[given & table.good])
    within_limit(len(levels), MAX_QUANTILES, "quantiles", f"Is {col} the right column?")
    return levels, np.searchsorted(levels, values)


def _models(table: Table, col: str, listed: Sequence[str], given: Bools) -> tuple[Ints, list[str]]:
    """Codes into the sorted names. Takes the models that are not ``listed`` out of ``given``."""
    codes, names = table.keys(col)
    wanted = {name for each in listed for name in ([each] if each in names else each.split(","))}
    wanted = {name.strip() for name in wanted}
    if listed and len(wanted) > len(wanted & set(names)) and table.good.any():
        missing = listing(sorted(wanted - set(names)))
        if wanted.isdisjoint(names):
            raise InputError(f"--experts: no model is named {missing}; they are {listing(names)}")
        table.note(f"--experts lists models that it does not hold: {missing}")
    kept = sorted(wanted & set(names) if listed else names)
    places = dict(zip(kept, range(len(kept)), strict=True))
    models = np.array([*(places.get(name, -1) for name in names), -1])[codes]
    given &= models >= 0
    return models, kept


def _horizons(table: Table, col: str, counted: bool) -> Floats:
    horizons = table.numbers(col)
    table.require(horizons == np.rint(horizons), col, "a horizon must be a whole number")
    if counted:
        cause = "without --origin, a horizon counts the steps ahead, from 1"
        table.require(horizons >= 1, col, cause)
    return horizons


def _check_origins(table: Table, times: Moments, origins: Moments) -> None:
    row = int(table.good.argmax())
    pair = [each.written[row] for each in (times, origins)]
    if is_number(pair[0]) != is_number(pair[1]) and not any(len(text) == 8 for text in pair):
        cause = f"the time is {quoted(pair[0])} and the origin {quoted(pair[1])}"
        raise table.error(row, None, f"{cause}, but both must be dates, or both numbers")
    if (times.values < origins.values)[table.good].all():
        raise InputError(
            f"{table.name}: every --time is before its --origin; the origin is when a forecast "
            "was made, and the time is what it is for"
        )


def _hints(cells: Cells, columns: Columns) -> Iterator[str]:
    table, rows = cells.table, np.flatnonzero(cells.given)
    outcomes = None if columns.outcome is None else cells.outcomes[rows]
    if not (columns.experts or columns.model) and len(rows):
        forecasts = cells.forecasts if len(rows) == len(table) else cells.forecasts[rows]
        yield from hints.strangers(table.name, cells.experts, forecasts, outcomes)
        if len(cells.experts) <= 2 and (advice := hints.long_form(table)):  # one may be a horizon
            yield f"{table.name}: {advice}"
    if cells.origins and cells.times and outcomes is not None and not columns.daily:
        known = cells.times.values[rows][~np.isnan(outcomes)]
        yield from hints.never_known(table.name, known, cells.origins.values[rows])
    if outcomes is None or columns.origin or columns.horizon:
        return
    times = None if cells.times is None else cells.times.values[rows]
    leaks = [] if columns.keyed or columns.by else [*hints.leaks(table, rows, outcomes, times)]
    yield from leaks or hints.unused_origin(table)
