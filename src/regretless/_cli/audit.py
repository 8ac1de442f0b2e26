"""``regretless audit``."""

from typing import Annotated, Literal

import typer

from regretless._cli.flags import Json, Name, Reading, Report, column, finite, option, with_flags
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
    units: Annotated[
        str | None, column("--units", "With a cost, in place of --outcome: how many were sold.")
    ] = None,
    revenue: Annotated[
        str | None, column("--revenue", "With a cost, in place of --outcome: the money taken.")
    ] = None,
    cost: Annotated[
        float | None,
        option("--cost", "X", "What a unit costs. Adds a verdict: were the prices competitive?"),
    ] = None,
    cost_range: Annotated[
        tuple[float, float] | None,
        option(
            "--cost-range", "LOW HIGH", "The same, if the cost is only known to lie in a range."
        ),
    ] = None,
    tolerance: Annotated[
        float | None,
        option(
            "--tolerance",
            "SHARE",
            "The swap regret that passes as competitive, as a share of profit: 0.1 by default. "
            "Without a cost, it gives the verdict on outcomes that are profits.",
        ),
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
    if cost is not None and cost_range is not None:
        raise InputError("give --cost or --cost-range, not both")
    finite(cost, "--cost", 0)
    for end in cost_range or ():
        finite(end, "--cost-range", 0)
    if sum(each is not None for each in (outcome, units, revenue)) > 1:
        raise InputError("give only one of --outcome, --units and --revenue")
    sold: Literal["units", "revenue"] | None = "units" if units else "revenue" if revenue else None
    if sold and cost is None and cost_range is None:
        raise InputError(f"--{sold} needs --cost or --cost-range, to give the profit")
    check_outputs({"--report": report}, [file])
    with compile_notice():
        found, notices = audit_file(
            file,
            Columns(action, units or revenue or outcome, propensity, probabilities, continuous),
            reading,
            bins=bins,
            maximize=False if minimize else None,
            outcome_range=outcome_range,
            confidence=confidence,
            name=name,
            by=column_list(by),
            sold=sold,
            cost=cost_range or cost,
            tolerance=tolerance,
        )
    show(found, summary.lines(found), file, notices, report, json)
