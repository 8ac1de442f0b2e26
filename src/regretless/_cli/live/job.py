"""What the commands on a store do."""

import os
from contextlib import closing
from typing import Any

import numpy as np

from regretless._cli import output
from regretless._cli.paths import check_outputs
from regretless._cli.waiting import compile_notice
from regretless._core.spaces import Box, Finite, Interval, dimensions
from regretless._errors import InputError
from regretless._live.log import read_log
from regretless._live.memory import Memory
from regretless._live.report import summary
from regretless._live.settings import Settings
from regretless._live.store import Store
from regretless._live.store_file import StoreFile
from regretless._live.tuner import Tuner
from regretless._pages.text import counted, printable
from regretless._storage.atomic import write_text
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


def _settings(store: str, design: dict[str, Any]) -> Settings:
    """Those of a new store, or of an existing one with which the flags agree."""
    if "space" in design and not _made(store):
        return Settings(**design)
    if not os.path.exists(store):
        raise InputError(
            f"there is no store at {store}; to make one, give --low and --high, or --choices"
        )
    with closing(StoreFile(store, None)) as file:
        stored = file.settings
    differences = [
        f"{name} {getattr(stored, name)!r}, not {value!r}"
        for name, value in design.items()
        if getattr(stored, name) != value
    ]
    if differences:
        raise InputError(f"{store} was made with {'; '.join(differences)}")
    return stored


def ask(store: str, design: dict[str, Any], as_json: bool) -> None:
    with compile_notice(), closing(Store(store, _settings(store, design))) as books:
        decision = books.ask()
    x = summary.named(books.settings, decision.x)
    if as_json:
        output.show_json({"id": decision.id, "x": x, "propensity": decision.propensity})
    else:
        output.show(" ".join(map(str, [decision.id, *(x if isinstance(x, list) else [x])])))


def tell(
    store: str,
    id: int,
    value: float | None,
    holds: tuple[float | None, float | None] | None,
    slope: float,
) -> None:
    with compile_notice(), Tuner.open(store) as tuner:
        if value is None:
            tuner.fail(id)
        else:
            tuner.tell(id, value, holds=holds, slope=slope)


def warm(
    store: str, design: dict[str, Any], file: str, xs: list[str], value: str, reading: ReadOptions
) -> None:
    settings = _settings(store, design)
    points, values = _old_log(settings, file, xs, value, reading)
    with compile_notice():
        if not _made(store):
            Memory(settings).warm(points, values)  # a log that is refused must leave no store
        with closing(Store(store, settings)) as books:
            new = books.warm(points, values)
    rows = counted(len(values), "row")
    output.show(f"Learnt from {rows}." if new else f"The store has this log of {rows} already.")


def _old_log(
    settings: Settings, file: str, xs: list[str], value: str, reading: ReadOptions
) -> tuple[Floats, Floats]:
    from regretless._tables.spreadsheet import is_export, original
    from regretless._tables.table import read_table

    if len(xs) != dimensions(settings.space):
        raise InputError(f"give --x {counted(dimensions(settings.space), 'time')}, not {len(xs)}")
    table = read_table(file, [*xs, value], reading)
    if settings.choices:
        codes, names = table.keys(xs[0])
        names = [*map(original, names)] if is_export(table.frame.header) else names
        tried = np.array([*(_place(settings.choices, name) for name in names), -1.0])[codes, None]
    else:
        tried = np.column_stack([table.numbers(x) for x in xs])
    for x, inside in zip(xs, (settings.space._project(tried) == tried).T, strict=True):
        table.require(inside, x, f"the store tunes {summary.space(settings)}")
    values = table.numbers(value)
    for notice in table.notices:
        output.notice(notice)
    return settings.scale.points(tried[table.good]), values[table.good]


def _place(choices: tuple[str, ...], name: str) -> int:
    """A typed table gives the number 5.0 as "5", so that spelling is tried too."""
    return next((choices.index(each) for each in (name, f"{name}.0") if each in choices), -1)


def status(store: str, as_json: bool, report: str | None, export: str | None) -> None:
    check_outputs({"--report": report, "--export": export}, [store])
    with compile_notice(), closing(Store(store, None)) as books:
        with books.file.transaction(write=False):
            books.file.check_pages()
        log, engine = read_log(store), books.current()[0]
        found = summary.Status(store, log, engine.recommend(), engine.policy.play(), engine.warmed)
    if report is not None:
        from regretless._live.report.charts import page

        write_text(report, page(found))
    if export is not None:
        from regretless._live.report.export import audit_flags, csv_text

        write_text(export, csv_text(log))
        if flags := audit_flags(log):
            output.notice(f"wrote {export}, which regretless audit reads with {flags}")
    if as_json:
        output.show_json(summary.as_json(found))
    else:
        output.show(summary.description(log.settings), "", summary.table(found))


def _made(store: str) -> bool:
    return os.path.exists(store) and os.path.getsize(store) > 0
