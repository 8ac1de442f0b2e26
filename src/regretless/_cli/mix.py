"""``regretless mix``."""

from os.path import basename
from typing import Annotated

import typer

from regretless._cli import output
from regretless._cli.flags import DayFirst, File, Json, Reading, Report, column, option, with_flags
from regretless._cli.paths import check_outputs
from regretless._errors import InputError


@with_flags
def mix(
    file: File,
    *,
    outcome: Annotated[
        str | None, column("--outcome", "What happened. Rows without it get a forecast.")
    ] = None,
    time: Annotated[
        str | None,
        column("--time", "Dates or numbers, oldest first. Rows of one time are forecast together."),
    ] = None,
    day_first: DayFirst = None,
    experts: Annotated[
        list[str] | None,
        option("--experts", "COL,COL", "The forecasts. Default: every other numeric column."),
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
        str | None, option("--out", "FILE.csv", "Write each row's prediction and weights.")
    ] = None,
    report: Report = None,
    json: Json = False,
    reading: Reading,
) -> None:
    """Combine a table of forecasts, row by row, and compare the result with hindsight."""
    from regretless._cli.waiting import compile_notice
    from regretless._forecast.mixing.losses import Loss
    from regretless._forecast.mixing.summary import lines
    from regretless._forecast.mixing.table import Columns, mix_file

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
    measure = Loss.named(loss, quantile)
    check_outputs({"--out": out, "--report": report}, [file])
    with compile_notice():
        summary = mix_file(
            file,
            Columns(outcome, time, day_first, experts or (), current),
            reading,
            measure,
            learner,
            gradient=not no_gradient,
            screen=not no_screen,
            delay=delay,
            switches=switches,
        )
        mixture, text = summary.mixture, lines(summary)
        if report is not None:
            mixture.report(report, source="standard input" if file == "-" else basename(file))
        if out is not None:
            mixture.to_csv(out)
    for notice in [*summary.notices, *(f"wrote {path}" for path in (out, report) if path)]:
        output.notice(notice)
    if json:
        output.show_json(mixture.to_dict())
    else:
        output.show(*text)
