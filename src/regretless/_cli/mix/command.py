"""The flags of ``mix``."""

from dataclasses import dataclass
from typing import Annotated

import typer

from regretless._cli.flags import File, FromFlags, Json, Reading, Report, column, option, with_flags
from regretless._errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    """One field for each flag, or group of flags."""

    outcome: Annotated[
        str | None, column("--outcome", "What happened. Rows without it get a forecast.")
    ] = None
    time: Annotated[
        str | None,
        column("--time", "Dates or numbers, oldest first. Rows of one time are forecast together."),
    ] = None
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/02/24.", show_default=False),
    ] = None
    experts: Annotated[
        list[str] | None,
        option("--experts", "COL,COL", "The forecasts. Default: every other numeric column."),
    ] = None
    loss: Annotated[
        str | None,
        option("--loss", "NAME", "square (default), absolute, percentage, pinball, log or brier."),
    ] = None
    quantile: Annotated[
        float | None, option("--quantile", "Q", "The level of the pinball loss. Default: 0.5.")
    ] = None
    gains: Annotated[
        bool, typer.Option("--gains", help="Cells are plain gains, such as returns; no outcome.")
    ] = False
    losses: Annotated[
        bool, typer.Option("--losses", help="Cells are plain losses; no outcome.")
    ] = False
    learner: Annotated[
        str,
        option(
            "--learner",
            "NAME",
            "default, mlpol, hedge, quantile, fixed-share, swap, continuous-hedge or "
            "continuous-quantile.",
        ),
    ] = "default"
    no_gradient: Annotated[
        bool, typer.Option("--no-gradient", help="Learn from each expert's own loss.")
    ] = False
    no_screen: Annotated[
        bool, typer.Option("--no-screen", help="Learn from every cell, however far out of line.")
    ] = False
    delay: Annotated[int, option("--delay", "H", "Outcomes arrive H rows late.", 0)] = 0
    switches: Annotated[
        int,
        option("--switches", "K", "Switches of the best sequence in hindsight. Default: 5.", 0),
    ] = 5
    out: Annotated[
        str | None, option("--out", "FILE.csv", "Write each row's prediction and weights.")
    ] = None
    report: Report = None
    json: Json = False
    reading: Reading

    def __post_init__(self) -> None:
        if (self.outcome is not None) + self.gains + self.losses != 1:
            raise InputError(
                "give exactly one of --outcome COL for a table of forecasts, and --gains or "
                "--losses for a table of those"
            )
        if self.outcome is None and (self.loss is not None or self.quantile is not None):
            raise InputError("--loss and --quantile judge forecasts, so they need --outcome")
        if self.loss in ("gains", "losses"):
            raise InputError(f"for a table of {self.loss}, give --{self.loss} and no --outcome")
        if self.day_first is not None and self.time is None:
            raise InputError("--day-first and --month-first need --time")

    @property
    def loss_name(self) -> str:
        if self.outcome is None:
            return "gains" if self.gains else "losses"
        if self.loss is None:
            return "square" if self.quantile is None else "pinball"
        return self.loss


@with_flags
def mix(file: File, settings: Annotated[Settings, FromFlags(Settings)]) -> None:
    """Combine a table of forecasts, row by row, and compare the result with hindsight."""
    from regretless._cli.mix import job

    job.run(file, settings)
