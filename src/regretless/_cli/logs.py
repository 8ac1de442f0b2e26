"""What the commands that read a decision log share: flags, their checks, and the printing."""

from collections.abc import Sequence
from os.path import basename
from typing import TYPE_CHECKING, Annotated

import typer

from regretless._cli import output
from regretless._cli.flags import column, finite, option
from regretless._errors import InputError
from regretless._pages.text import Grid

if TYPE_CHECKING:
    from regretless._pages.result import Result

LogFile = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="A tuner's store, or a table with one decision a row, in time order; - for "
        "standard input. COL is a column's name or 1-based position.",
        show_default=False,
    ),
]
Action = Annotated[str | None, column("--action", "What was chosen: a name or number.")]
Outcome = Annotated[str | None, column("--outcome", "What the choice earned or cost.")]
Propensity = Annotated[
    str | None, column("--propensity", "The probability, or density, of the choice made.")
]
Minimize = Annotated[bool, typer.Option("--minimize", help="Outcomes are costs.")]
Continuous = Annotated[
    tuple[float, float] | None,
    option("--continuous", "LOW HIGH", "Actions fill this range; propensities are densities."),
]
OutcomeRange = Annotated[
    tuple[float, float] | None,
    option("--outcome-range", "LOW HIGH", "Every possible outcome. By default, the log's."),
]


def column_list(given: Sequence[str] | None) -> list[str]:
    """The columns of a flag that takes several, between commas or by being repeated."""
    return list(dict.fromkeys(col.strip() for each in given or () for col in each.split(",")))


def check_ranges(
    continuous: tuple[float, float] | None,
    outcome_range: tuple[float, float] | None,
    confidence: float,
) -> None:
    for flag, ends in {"--continuous": continuous, "--outcome-range": outcome_range}.items():
        for end in ends or ():
            finite(end, flag)
        if ends and ends[0] >= ends[1]:
            raise InputError(f"{flag}: LOW ({ends[0]:g}) must be below HIGH ({ends[1]:g})")
    if not 0 < confidence < 1:
        raise InputError(f"--confidence must lie between 0 and 1, not {confidence:g}")


def show(
    found: "Result",
    lines: Sequence[str | Grid],
    file: str,
    notices: list[str],
    report: str | None,
    json: bool,
) -> None:
    if report is not None:
        from regretless._storage.locations import shown

        source = "standard input" if file == "-" else basename(shown(file))
        found.report(report, source=source, notes=notices)
        notices.append(f"wrote {report}")
    for notice in notices:
        output.notice(notice)
    if json:
        output.show_json(found.to_dict())
    else:
        output.show(*lines)
