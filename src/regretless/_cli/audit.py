"""``regretless audit``."""

from os.path import basename
from typing import Annotated

import typer

from regretless._cli import output
from regretless._cli.flags import Json, Name, Reading, Report, column, finite, option, with_flags
from regretless._cli.paths import check_outputs
from regretless._errors import InputError


@with_flags
def audit(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="A tuner's store, or a table with one decision a row, in time order; - for "
            "standard input. COL is a column's name or 1-based position.",
            show_default=False,
        ),
    ],
    *,
    action: Annotated[str | None, column("--action", "What was chosen: a name or number.")] = None,
    outcome: Annotated[str | None, column("--outcome", "What the choice earned or cost.")] = None,
    propensity: Annotated[
        str | None, column("--propensity", "The probability, or density, of the choice made.")
    ] = None,
    probabilities: Annotated[
        str | None,
        option(
            "--probabilities",
            "PREFIX",
            "Each round's whole distribution, in columns named PREFIX and then an action: p_ for "
            "p_low and p_high. For a continuous action they are its equal bins, in order.",
        ),
    ] = None,
    minimize: Annotated[bool, typer.Option("--minimize", help="Outcomes are costs.")] = False,
    continuous: Annotated[
        tuple[float, float] | None,
        option("--continuous", "LOW HIGH", "Actions fill this range; propensities are densities."),
    ] = None,
    bins: Annotated[
        int | None, option("--bins", "N", "Equal bins for a continuous action, along each axis.")
    ] = None,
    outcome_range: Annotated[
        tuple[float, float] | None,
        option("--outcome-range", "LOW HIGH", "Every possible outcome. By default, the log's."),
    ] = None,
    confidence: Annotated[
        float, typer.Option("--confidence", metavar="P", help="The chance that all intervals hold.")
    ] = 0.95,
    name: Name = None,
    report: Report = None,
    json: Json = False,
    reading: Reading,
) -> None:
    """Estimate the regret of logged decisions, and name their most costly habit."""
    from regretless._cli.waiting import compile_notice
    from regretless._evaluate import summary
    from regretless._evaluate.table import Columns, audit_file

    for flag, ends in {"--continuous": continuous, "--outcome-range": outcome_range}.items():
        for end in ends or ():
            finite(end, flag)
        if ends and ends[0] >= ends[1]:
            raise InputError(f"{flag}: LOW ({ends[0]:g}) must be below HIGH ({ends[1]:g})")
    if not 0 < confidence < 1:
        raise InputError(f"--confidence must lie between 0 and 1, not {confidence:g}")
    if bins is not None and bins < 1:
        raise InputError(f"--bins must be at least 1, not {bins}")
    check_outputs({"--report": report}, [file])
    with compile_notice():
        found, notices = audit_file(
            file,
            Columns(action, outcome, propensity, probabilities, continuous),
            reading,
            bins=bins,
            maximize=False if minimize else None,
            outcome_range=outcome_range,
            confidence=confidence,
            name=name,
        )
    if report is not None:
        found.report(
            report, source="standard input" if file == "-" else basename(file), notes=notices
        )
        notices.append(f"wrote {report}")
    for notice in notices:
        output.notice(notice)
    if json:
        output.show_json(found.to_dict())
    else:
        output.show(*summary.lines(found))
