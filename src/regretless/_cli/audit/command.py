"""The flags of ``audit``."""

from dataclasses import dataclass
from typing import Annotated

import typer

from regretless._cli.flags import (
    FromFlags,
    Json,
    Reading,
    Report,
    column,
    finite,
    option,
    with_flags,
)
from regretless._errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    """One field for each flag, or group of flags."""

    action: Annotated[str | None, column("--action", "What was chosen: a name or number.")] = None
    outcome: Annotated[str | None, column("--outcome", "What the choice earned or cost.")] = None
    propensity: Annotated[
        str | None, column("--propensity", "The probability, or density, of the choice made.")
    ] = None
    probabilities: Annotated[
        str | None,
        option(
            "--probabilities",
            "PREFIX",
            "Each round's whole distribution, in columns named PREFIX and then an action: p_ for "
            "p_low and p_high. For a continuous action they are its equal bins, in order.",
        ),
    ] = None
    minimize: Annotated[bool, typer.Option("--minimize", help="Outcomes are costs.")] = False
    continuous: Annotated[
        tuple[float, float] | None,
        option("--continuous", "LOW HIGH", "Actions fill this range; propensities are densities."),
    ] = None
    bins: Annotated[
        int | None, option("--bins", "N", "Equal bins for a continuous action, along each axis.")
    ] = None
    outcome_range: Annotated[
        tuple[float, float] | None,
        option("--outcome-range", "LOW HIGH", "Every possible outcome. By default, the log's."),
    ] = None
    confidence: Annotated[
        float, typer.Option("--confidence", metavar="P", help="The chance that all intervals hold.")
    ] = 0.95
    report: Report = None
    json: Json = False
    reading: Reading

    def __post_init__(self) -> None:
        ranges = {"--continuous": self.continuous, "--outcome-range": self.outcome_range}
        for flag, ends in ranges.items():
            for end in ends or ():
                finite(end, flag)
            if ends and ends[0] >= ends[1]:
                raise InputError(f"{flag}: LOW ({ends[0]:g}) must be below HIGH ({ends[1]:g})")
        if not 0 < self.confidence < 1:
            raise InputError(f"--confidence must lie between 0 and 1, not {self.confidence:g}")
        if self.bins is not None and self.bins < 1:
            raise InputError(f"--bins must be at least 1, not {self.bins}")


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
    settings: Annotated[Settings, FromFlags(Settings)],
) -> None:
    """Estimate the regret of logged decisions, and name their most costly habit."""
    from regretless._cli.audit import job

    job.run(file, settings)
