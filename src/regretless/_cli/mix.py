"""``regretless mix``."""

from dataclasses import asdict
from os.path import basename
from typing import Annotated

import typer

from regretless._cli import output
from regretless._cli.flags import (
    DayFirst,
    File,
    Json,
    Reading,
    Report,
    Scheduler,
    State,
    Workers,
    check_workers,
    column,
    finite,
    option,
    with_flags,
)
from regretless._cli.paths import check_outputs
from regretless._errors import InputError

_SOME_GROUPS_FAILED = 3


@with_flags
def mix(
    file: File,
    *,
    outcome: Annotated[
        str | None, column("--outcome", "What happened. Rows without it get a forecast.")
    ] = None,
    time: Annotated[
        str | None,
        column("--time", "What time each forecast is for. Rows of one time are forecast together."),
    ] = None,
    origin: Annotated[
        str | None, column("--origin", "When it was made. Only outcomes known by then are used.")
    ] = None,
    horizon: Annotated[
        str | None, column("--horizon", "How many steps ahead it is. Each horizon has its own mix.")
    ] = None,
    by: Annotated[
        list[str] | None, option("--by", "COL,COL", "Mix each series on its own.")
    ] = None,
    model: Annotated[str | None, column("--model", "In a long table, the expert's name.")] = None,
    forecast: Annotated[
        str | None, column("--forecast", "In a long table, the expert's forecast.")
    ] = None,
    level: Annotated[
        str | None, column("--level", "Each row's level, if the experts give their own quantiles.")
    ] = None,
    day_first: DayFirst = None,
    experts: Annotated[
        list[str] | None,
        option(
            "--experts", "COL,COL", "The forecasts. Default: every other numeric column, or model."
        ),
    ] = None,
    current: Annotated[
        str | None, column("--current", "The expert in use today, to compare the mix with.")
    ] = None,
    loss: Annotated[
        str | None,
        option("--loss", "NAME", "square (default), absolute, percentage, pinball, log or brier."),
    ] = None,
    quantile: Annotated[
        float | None, option("--quantile", "Q", "The level of the pinball loss. Default: 0.5.")
    ] = None,
    quantiles: Annotated[
        list[str] | None,
        option("--quantiles", "Q,Q", "Also forecast these quantiles, such as 0.05,0.5,0.95."),
    ] = None,
    low: Annotated[float | None, option("--low", "X", "The least that a quantile may be.")] = None,
    high: Annotated[float | None, option("--high", "Y", "The most that a quantile may be.")] = None,
    gains: Annotated[
        bool, typer.Option("--gains", help="Cells are plain gains, such as returns; no outcome.")
    ] = False,
    losses: Annotated[
        bool, typer.Option("--losses", help="Cells are plain losses; no outcome.")
    ] = False,
    learner: Annotated[
        str,
        option(
            "--learner",
            "NAME",
            "default, mlpol, hedge, quantile, fixed-share, swap, continuous-hedge or "
            "continuous-quantile.",
        ),
    ] = "default",
    no_gradient: Annotated[
        bool, typer.Option("--no-gradient", help="Learn from each expert's own loss.")
    ] = False,
    no_screen: Annotated[
        bool, typer.Option("--no-screen", help="Learn from every cell, however far out of line.")
    ] = False,
    delay: Annotated[int, option("--delay", "H", "Outcomes arrive H rows late.", 0)] = 0,
    switches: Annotated[
        int,
        option("--switches", "K", "Switches of the best sequence in hindsight. Default: 5.", 0),
    ] = 5,
    out: Annotated[
        str | None,
        option("--out", "FILE.csv", "Write each row's prediction, quantiles and weights."),
    ] = None,
    state: State = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    report: Report = None,
    json: Json = False,
    reading: Reading,
) -> None:
    """Combine a table of forecasts, row by row, and compare the result with hindsight."""
    from regretless._cli.waiting import compile_notice
    from regretless._forecast.mixing.tables.job import mix_table

    if (outcome is not None) + gains + losses != 1:
        raise InputError(
            "give exactly one of --outcome COL for a table of forecasts, and --gains or "
            "--losses for a table of those"
        )
    if outcome is None and (loss is not None or quantile is not None):
        raise InputError("--loss and --quantile judge forecasts, so they need --outcome")
    if loss in ("gains", "losses"):
        raise InputError(f"for a table of {loss}, give --{loss} and no --outcome")
    if day_first is not None and time is None:
        raise InputError("--day-first and --month-first need --time")
    if outcome is None:
        loss = "gains" if gains else "losses"
    elif loss is None:
        loss = "square" if quantile is None else "pinball"
    check_workers(workers, scheduler)
    finite(low, "--low")
    finite(high, "--high")
    check_outputs({"--out": out, "--report": report, "--state": state}, [file])
    with compile_notice():
        mixtures = mix_table(
            file,
            outcome,
            time=time,
            origin=origin,
            horizon=horizon,
            by=by or (),
            model=model,
            forecast=forecast,
            level=level,
            experts=experts or (),
            current=current,
            loss=loss,
            quantile=quantile,
            quantiles=_levels(quantiles) if quantiles else None,
            low=low,
            high=high,
            learner=learner,
            gradient=not no_gradient,
            screen=not no_screen,
            delay=delay,
            switches=switches,
            hindsight=json and bool(by or origin or horizon),
            state=state,
            save=False,
            workers=workers,
            scheduler=scheduler,
            day_first=day_first,
            reading=asdict(reading),
        )
        found, text = (mixtures.to_dict(), []) if json else ({}, mixtures._text())
        if report is not None:
            mixtures.report(report, source="standard input" if file == "-" else basename(file))
        if out is not None:
            mixtures.to_csv(out)
    if state is not None:  # last, so that a run which fails can be made again
        mixtures.save_state()
    for notice in [*mixtures.notices, *(f"wrote {path}" for path in (out, report) if path)]:
        output.notice(notice)
    if json:
        output.show_json(found)
    else:
        output.show(*text)
    if mixtures.failures:
        raise typer.Exit(_SOME_GROUPS_FAILED)


def _levels(lists: list[str]) -> list[float]:
    try:
        return sorted({float(level) for each in lists for level in each.split(",")})
    except ValueError:
        given = ",".join(lists)
        raise InputError(f"--quantiles takes levels such as 0.1,0.5,0.9, not {given!r}") from None
