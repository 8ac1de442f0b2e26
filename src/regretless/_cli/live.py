"""``ask``, ``tell``, ``correct``, ``warm``, ``top-up`` and ``status``: a live tuner for scripts."""

import atexit
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Annotated, Any, TypeVar

import typer

from regretless._cli import output
from regretless._cli.flags import (
    File,
    FromFlags,
    Json,
    Name,
    Reading,
    Report,
    column,
    finite,
    option,
    with_flags,
)
from regretless._cli.logs import column_list
from regretless._cli.paths import check_outputs
from regretless._errors import InputError
from regretless._garbage import uncollected
from regretless._pages.text import counted, shortest

Result = TypeVar("Result")
_EACH = "Repeat it for each number tuned."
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
    deadline: Annotated[
        float | None,
        _making(
            "--deadline", "An ask still open after this long gets --default-outcome.", "SECONDS"
        ),
    ] = None,
    deadline_asks: Annotated[
        int | None, _making("--deadline-asks", "The same, once N newer asks have been made.", "N")
    ] = None,
    default_outcome: Annotated[
        float | None, _making("--default-outcome", "The outcome at a deadline, such as 0.", "VALUE")
    ] = None,
    features: Annotated[
        list[str] | None, _making("--features", "What is known about each request.", "NAME,NAME")
    ] = None,
    pricer: Annotated[
        bool, _making("--pricer", "Tune a price, and be told the units sold.")
    ] = False,
    cost: Annotated[float | None, _making("--cost", "What a pricer's unit costs.", "X")] = None,
    stock: Annotated[float | None, _making("--stock", "A pricer's units on hand.", "N")] = None,
    bidder: Annotated[
        bool, _making("--bidder", "Tune a first-price bid, and be told 1 if it won, or 0.")
    ] = False,
    budget: Annotated[
        float | None, _making("--budget", "The most that a bidder may pay in all.", "X")
    ] = None,
    horizon: Annotated[
        int | None, _making("--horizon", "The asks that the stock or budget should last.", "N")
    ] = None,
    period: Annotated[
        float | None, _making("--period", "Renew the stock or budget this often.", "SECONDS")
    ] = None,
    period_asks: Annotated[
        int | None, _making("--period-asks", "Or renew it after each N asks.", "N")
    ] = None,
) -> dict[str, Any]:
    """The settings that were given, under the names that ``Tuner`` has for them."""
    from regretless._live.stored import space_of, trade_of

    given = {
        **space_of(low or [], high or [], choices),
        "log_scale": log_scale or None,
        "maximize": False if minimize else None,
        "mode": mode,
        "value_range": value_range,
        "cells": cells,
        "seed": seed,
        "deadline": deadline,
        "deadline_asks": deadline_asks,
        "default_outcome": default_outcome,
        "features": tuple(column_list(features)) or None,
        **trade_of(pricer, bidder, cost, stock, budget),
        "horizon": horizon,
        "period": period,
        "period_asks": period_asks,
    }
    return {name: value for name, value in given.items() if value is not None}


Text = Annotated[
    list[str] | None,
    option("--text", "NAME,NAME", "Features that are text even if they look like numbers."),
]


def _request(
    context: Annotated[
        list[str] | None,
        option("--context", "NAME=VALUE", "A feature of the request. Repeat it for each."),
    ] = None,
    text: Text = None,
    value: Annotated[
        float | None, option("--value", "X", "For a bidder, what winning is worth.")
    ] = None,
) -> Any:
    from regretless._live.stored import Typed

    finite(value, "--value", 0)
    return Typed(context or [], column_list(text), value)


Request = Annotated[Any, FromFlags(_request)]
Design = Annotated[dict[str, Any], FromFlags(_design)]
Store = Annotated[
    str,
    typer.Argument(
        metavar="STORE", help="An SQLite file, or a postgresql:// URL.", show_default=False
    ),
]
Key = Annotated[
    str | None, option("--key", "TEXT", "Makes a retry safe: with the same key, it is done once.")
]
Id = Annotated[int, typer.Argument(metavar="ID", help="The id that ask printed.")]


@contextmanager
def _briefly() -> Iterator[None]:
    """For a command that is nearly all imports, whose objects it would be a waste to collect."""
    atexit.register(gc.freeze)
    with uncollected():
        yield
        gc.freeze()
        gc.unfreeze()  # they now count as old


def _on_standby_first(work: Callable[[bool], Result]) -> Result:
    from regretless._live.standby import PolicyNeeded

    with suppress(PolicyNeeded):
        return work(True)
    from regretless._cli.waiting import compile_notice

    with compile_notice():
        return work(False)


@_briefly()
@with_flags
def ask(
    store: Store,
    design: Design,
    request: Request,
    at_least: Annotated[
        list[str] | None, option("--at-least", "X", f"The least value for this ask. {_EACH}")
    ] = None,
    at_most: Annotated[
        list[str] | None, option("--at-most", "X", "The greatest value for this ask.")
    ] = None,
    key: Key = None,
    name: Name = None,
    as_json: Json = False,
) -> None:
    """Print an id and the next value to try. A range or choices make the store if need be.

    The value is "none" if a stock or a budget cannot cover any.
    """
    from regretless._live import stored
    from regretless._live.arguments import named

    settings = stored.settings_for(store, name, design)
    low = stored.action_of(settings.choices, at_least, "--at-least")
    high = stored.action_of(settings.choices, at_most, "--at-most")
    options = {"low": low, "high": high, "key": key}
    decision, notices = _on_standby_first(
        partial(stored.ask, store, name, settings, request, options)
    )
    for notice in notices:
        output.notice(notice)
    x = named(settings.choices, decision.x)
    if as_json:
        output.show_json({"id": decision.id, "x": x, "propensity": decision.propensity})
    else:
        words = x if isinstance(x, list) else ["none" if x is None else x]
        output.show(" ".join(map(str, [decision.id, *words])))


@_briefly()
def tell(
    store: Store,
    id: Id,
    value: Annotated[
        float | None,
        typer.Argument(metavar="[VALUE]", help="The outcome; a pricer's units; a bidder's 1 or 0."),
    ] = None,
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
    x: Annotated[list[str] | None, option("--x", "X", f"The value really used. {_EACH}")] = None,
    name: Name = None,
) -> None:
    """Report the outcome of an ask, at any time. It is on disk when the command ends."""
    if failed == (value is not None):
        raise InputError("give either the outcome or --failed")
    finite(value, "VALUE")
    holds = None if holds_from is None and holds_to is None else (holds_from, holds_to)
    if failed and (holds or slope or x):
        raise InputError("--failed has no outcome, so it takes no --x, --holds-... or --slope")
    from regretless._live.stored import action_of, report

    def work(tuner: Any) -> None:
        if value is None:
            tuner.fail(id)
        elif not (holds or slope):
            tuner.tell(id, value, action_of(tuner.choices, x, "--x"))
        elif tuner._trade:
            raise InputError(
                "a pricer or a bidder knows its shape, and takes no --holds-... or --slope"
            )
        else:
            tuner.tell(id, value, action_of(tuner.choices, x, "--x"), holds=holds, slope=slope)

    _on_standby_first(partial(report, store, name, work))


@_briefly()
def correct(
    store: Store,
    id: Id,
    value: Annotated[float, typer.Argument(metavar="VALUE", help="The outcome that now counts.")],
    name: Name = None,
) -> None:
    """Replace an outcome that was told, as after a refund."""
    finite(value, "VALUE")
    from regretless._live.stored import report

    _on_standby_first(partial(report, store, name, lambda tuner: tuner.correct(id, value)))


def top_up(
    store: Store,
    amount: Annotated[float, typer.Argument(metavar="AMOUNT", help="The units, or the money.")],
    asks: Annotated[
        int, typer.Option(metavar="N", help="Also lengthen the horizon by N asks.")
    ] = 0,
    key: Key = None,
    name: Name = None,
) -> None:
    """Add to a pricer's stock or a bidder's budget, and show what is left."""
    finite(amount, "AMOUNT", 0)
    from regretless._cli.waiting import compile_notice
    from regretless._live.stored import top_up

    with compile_notice():
        output.show(f"{shortest(top_up(store, name, amount, asks, key))} left.")


@with_flags
def warm(
    store: Store,
    file: File,
    x: Annotated[list[str], column("--x", f"The value tried. {_EACH}")],
    design: Design,
    reading: Reading,
    value: Annotated[
        str | None, column("--value", "Its outcome; for a bidder, what winning was worth.")
    ] = None,
    units: Annotated[
        str | None,
        typer.Option(
            "--units",
            "--won",
            metavar="COL",
            help="A pricer's units sold, or whether a bidder won.",
        ),
    ] = None,
    text: Text = None,
    name: Name = None,
) -> None:
    """Teach a store an old log, oldest row first. The same log again does nothing.

    Each feature is read from the column of its name.
    """
    from regretless._cli.waiting import compile_notice
    from regretless._live import stored

    settings = stored.settings_for(store, name, design)
    columns = stored.OldColumns(x, value, units, column_list(text))
    with compile_notice():
        learnt, notices = stored.warm_from_file(store, name, settings, file, columns, reading)
    for notice in notices:
        output.notice(notice)
    rows = counted(learnt.used, "row")
    output.show(
        f"Learnt from {rows}." if learnt.new else f"The store has this log of {rows} already."
    )


@with_flags
def status(
    store: Store,
    request: Request,
    name: Name = None,
    as_json: Json = False,
    report: Report = None,
    export: Annotated[
        str | None,
        typer.Option(metavar="LOG.csv", help="Also write the told asks, as audit reads them."),
    ] = None,
) -> None:
    """Check a store, and show its best value so far and its counts."""
    from regretless._cli.waiting import compile_notice
    from regretless._live.export import audit_flags
    from regretless._live.findings import effects_table
    from regretless._live.status import description, table
    from regretless._live.stored import checked_status

    check_outputs({"--report": report, "--export": export}, [store])
    with compile_notice():
        found = checked_status(store, name, request)
    if report is not None:
        found.report(report)
    if export is not None:
        found.export(export)
        if flags := audit_flags(found._log):
            output.notice(f"wrote {export}, which regretless audit reads with {flags}")
    if as_json:
        output.show_json(found.to_dict())
    else:
        output.show(description(found), "", table(found))
        if found._effects:
            output.show("", effects_table(found._effects, found._log.settings))
        for notice in found.notices:
            output.show("", notice)
