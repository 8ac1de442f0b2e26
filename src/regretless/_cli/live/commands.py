"""The commands on a store, and their flags."""

from typing import Annotated, Any

import typer

from regretless._cli.flags import File, FromFlags, Json, Reading, Report, column, finite, with_flags
from regretless._errors import InputError

NEGATIVE_NUMBERS = {"ignore_unknown_options": True}  # or -3 would be read as a flag


def _making(flag: str, meaning: str, metavar: str | None = None) -> Any:
    return typer.Option(
        flag, metavar=metavar, help=meaning, show_default=False, rich_help_panel="Making the store"
    )


def _design(
    low: Annotated[
        list[float] | None, _making("--low", "The least value. Repeat it for up to 3 numbers.", "X")
    ] = None,
    high: Annotated[list[float] | None, _making("--high", "The greatest value.", "X")] = None,
    choices: Annotated[
        str | None, _making("--choices", "In place of a range: names, between commas.", "A,B,...")
    ] = None,
    log_scale: Annotated[bool, _making("--log-scale", "Search the value's logarithm.")] = False,
    minimize: Annotated[bool, _making("--minimize", "Lower outcomes are better.")] = False,
    mode: Annotated[
        str | None, _making("--mode", "default, swap or internal-exp3.", "MODE")
    ] = None,
    value_range: Annotated[
        tuple[float, float] | None,
        _making("--value-range", "Bounds on outcomes; 0 1 in the two other modes.", "LOW HIGH"),
    ] = None,
    cells: Annotated[
        int | None, _making("--cells", "Equal parts of each range, in the two other modes.", "N")
    ] = None,
    seed: Annotated[
        int | None,
        _making("--seed", "Fixes the random draws. By default a store draws its own.", "N"),
    ] = None,
) -> dict[str, Any]:
    """The settings that were given, under the names that ``Settings`` has for them."""
    from regretless._cli.live import job

    given = {
        **job.space_of(low or [], high or [], choices),
        "log_scale": log_scale or None,
        "maximize": False if minimize else None,
        "mode": mode,
        "value_range": value_range,
        "cells": cells,
        "seed": seed,
    }
    return {name: value for name, value in given.items() if value is not None}


Design = Annotated[dict[str, Any], FromFlags(_design)]
Store = Annotated[
    str, typer.Argument(metavar="STORE", help="The tuner's SQLite file.", show_default=False)
]


@with_flags
def ask(store: Store, design: Design, as_json: Json = False) -> None:
    """Print an id and the next value to try. A range or choices make the store if need be."""
    from regretless._cli.live import job

    job.ask(store, design, as_json)


def tell(
    store: Store,
    id: Annotated[int, typer.Argument(metavar="ID", help="The id that ask printed.")],
    value: Annotated[float | None, typer.Argument(metavar="[VALUE]", help="The outcome.")] = None,
    failed: Annotated[bool, typer.Option("--failed", help="The trial has no outcome.")] = False,
    holds_from: Annotated[
        float | None,
        typer.Option(metavar="X", help="The outcome holds from X up to --holds-to, or the end."),
    ] = None,
    holds_to: Annotated[
        float | None,
        typer.Option(metavar="X", help="The outcome holds from --holds-from, or the start, to X."),
    ] = None,
    slope: Annotated[
        float, typer.Option(help="Where it holds, the outcome rises by this much a unit.")
    ] = 0.0,
) -> None:
    """Report the outcome of an ask, at any time. It is on disk when the command ends."""
    if failed == (value is not None):
        raise InputError("give either the outcome or --failed")
    finite(value, "VALUE")
    holds = None if holds_from is None and holds_to is None else (holds_from, holds_to)
    if failed and (holds or slope):
        raise InputError("a failed trial has no outcome that could hold on an interval")
    from regretless._cli.live import job

    job.tell(store, id, value, holds, slope)


@with_flags
def warm(
    store: Store,
    file: File,
    x: Annotated[list[str], column("--x", "The value tried. Repeat it for each number tuned.")],
    value: Annotated[str, column("--value", "Its outcome.")],
    design: Design,
    reading: Reading,
) -> None:
    """Teach a store an old log, oldest row first. The same log again does nothing."""
    from regretless._cli.live import job

    job.warm(store, design, file, x, value, reading)


def status(
    store: Store,
    as_json: Json = False,
    report: Report = None,
    export: Annotated[
        str | None,
        typer.Option(metavar="LOG.csv", help="Also write the told asks, as audit reads them."),
    ] = None,
) -> None:
    """Check a store, and show its best value so far and its counts."""
    from regretless._cli.live import job

    job.status(store, as_json, report, export)
