"""``regretless audit``."""

from typing import Annotated

import typer

from regretless._cli.flags import Json, Name, Reading, Report, option, with_flags
from regretless._cli.logs import (
    Action,
    Continuous,
    LogFile,
    Minimize,
    Outcome,
    OutcomeRange,
    Propensity,
    check_ranges,
    column_list,
    show,
)
from regretless._cli.paths import check_outputs
from regretless._errors import InputError


@with_flags
def audit(
    file: LogFile,
    *,
    action: Action = None,
    outcome: Outcome = None,
    propensity: Propensity = None,
    probabilities: Annotated[
        str | None,
        option(
            "--probabilities",
            "PREFIX",
            "Each round's whole distribution, in columns named PREFIX and then an action: p_ for "
            "p_low and p_high. For a continuous action they are its equal bins, in order.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        option("--by", "COL,COL", "Also audit each segment: the rows that agree in these columns."),
    ] = None,
    minimize: Minimize = False,
    continuous: Continuous = None,
    bins: Annotated[
        int | None, option("--bins", "N", "Equal bins for a continuous action, along each axis.")
    ] = None,
    outcome_range: OutcomeRange = None,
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

    check_ranges(continuous, outcome_range, confidence)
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
            by=column_list(by),
        )
    show(found, summary.lines(found), file, notices, report, json)
