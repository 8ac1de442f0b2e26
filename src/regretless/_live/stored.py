"""A stored tuner as a script sees it: only some of its settings are given, and logs are files."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from regretless._core.spaces import Box, Finite, Interval, dimensions
from regretless._decisions.records import Decision
from regretless._decisions.settings import TunerSettings
from regretless._errors import InputError
from regretless._live import status
from regretless._live.arguments import window
from regretless._live.tuner import Tuner, WarmStart
from regretless._pages.text import counted, printable
from regretless._storage.stores import open_storage, stored_settings
from regretless._tables.options import ReadOptions
from regretless._types import Floats


def space_of(lows: list[float], highs: list[float], choices: str | None) -> dict[str, Any]:
    """The space that the flags describe, if any, and the names of its choices."""
    if choices is not None:
        names = tuple(name.strip() for name in choices.split(","))
        if lows or highs:
            raise InputError("give either --choices or --low and --high")
        if "" in names or len(set(names)) < len(names) or printable(choices) != choices:
            raise InputError(f"--choices needs distinct, printable names, not {choices!r}")
        return {"space": Finite(len(names)), "choices": names}
    if len(lows) != len(highs):
        raise InputError("give as many of --low as of --high")
    if not lows:
        return {}
    return {"space": Interval(lows[0], highs[0]) if len(lows) == 1 else Box(lows, highs)}


def settings_for(store: str, name: str | None, given: Mapping[str, Any]) -> TunerSettings:
    """Those of the stored tuner, which must agree with ``given``; or of a new one."""
    if stored := stored_settings(store, name):
        return stored.reopened(given, store)
    if "space" in given:
        return TunerSettings(**given)
    absent = f"there is no store at {store}"
    if os.path.exists(store):
        names = ", ".join(map(repr, Tuner.names(store)[:8])) or "none"
        absent = f"{store} has no tuner named {name or 'default'!r} (it has {names})"
    raise InputError(f"{absent}; to make one, give --low and --high, or --choices")


def ask(store: str, name: str | None, settings: TunerSettings, low: Any, high: Any) -> Decision:
    window(settings, settings.scale, low, high)  # limits that are refused must leave no store
    with Tuner(**vars(settings), store=store, name=name) as tuner:
        return tuner.ask(low=low, high=high)


def checked_status(store: str, name: str | None) -> status.Status:
    """Check the whole file. One of an older format is read, but not migrated."""
    with Tuner._of(open_storage(store, name, {}, inspect=True), name) as tuner:
        return tuner.status()


def action_of(choices: Sequence[str], words: Sequence[str] | None, flag: str) -> Any:
    """An action as typed: a choice's name, or a number for each axis."""
    if not words:
        return None
    if choices and len(words) == 1:
        return words[0]
    try:
        return [float(word) for word in words]
    except ValueError:
        wanted = "one choice" if choices else "a number"
        raise InputError(f"{flag} needs {wanted}, not {' '.join(words)!r}") from None


def warm_from_file(
    store: str,
    name: str | None,
    settings: TunerSettings,
    file: str,
    columns: Sequence[str],
    reading: ReadOptions,
) -> tuple[WarmStart, list[str]]:
    """``columns`` are the values tried and then the outcome. Also return notices about the file."""
    tried, values, notices = _read(settings, file, columns, reading)
    if stored_settings(store, name) is None:  # a log that is refused must leave no store
        Tuner(**vars(settings)).warm_start(tried, values)
    with Tuner(**vars(settings), store=store, name=name) as tuner:
        return tuner.warm_start(tried, values), notices


def _read(
    settings: TunerSettings, file: str, columns: Sequence[str], reading: ReadOptions
) -> tuple[Floats, Floats, list[str]]:
    from regretless._tables.spreadsheet import is_export, original
    from regretless._tables.table import read_table

    *xs, value = columns
    if len(xs) != dimensions(settings.space):
        raise InputError(f"give --x {counted(dimensions(settings.space), 'time')}, not {len(xs)}")
    table = read_table(file, columns, reading)
    if settings.choices:
        codes, names = table.keys(xs[0])
        names = [*map(original, names)] if is_export(table.frame.header) else names
        tried = np.array([*(_place(settings.choices, name) for name in names), -1.0])[codes, None]
    else:
        tried = np.column_stack([table.numbers(x) for x in xs])
    values = table.numbers(value)
    inside = settings.space._project(tried) == tried
    usable = table.good & inside.all(axis=1)
    if len(outside := np.flatnonzero(table.good & ~usable)):
        row = int(outside[0])
        column = xs[int(inside[row].argmin())]
        cause, found = f"the tuner takes {status.space(settings)}", table.text(row, column)
        if not usable.any():
            raise table.error(row, column, f"no row can be used, as {cause} (found {found!r})")
        table.note(
            f"left out {counted(len(outside), 'row')} of {len(table):,}, as {cause}; the first is "
            f"row {table.line(row)}, with {found!r}"
        )
    return tried[usable], values[usable], table.notices


def _place(choices: tuple[str, ...], name: str) -> int:
    """A typed table gives the number 5.0 as "5", so that spelling is tried too."""
    return next((choices.index(each) for each in (name, f"{name}.0") if each in choices), -1)
