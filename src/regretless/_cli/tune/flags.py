"""The flags that every problem of ``tune`` takes."""

from dataclasses import dataclass
from typing import Annotated

import typer

from regretless._cli.flags import (
    FromFlags,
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
)
from regretless._errors import InputError


@dataclass(frozen=True, kw_only=True)
class TuneFlags:
    """One field for each flag, or group of flags."""

    by: Annotated[str | None, column("--by", "Tune each group of rows on its own.")] = None
    low: Annotated[
        float | None, typer.Option("--low", metavar="X", help="The lowest value to try.")
    ] = None
    high: Annotated[
        float | None, typer.Option("--high", metavar="Y", help="The highest value to try.")
    ] = None
    current: Annotated[
        str | None,
        option("--current", "NUMBER_OR_COL", "The value in use today, to compare the next with."),
    ] = None
    state: State = None
    workers: Workers = None
    scheduler: Scheduler = None
    report: Report = None
    json: Json = False
    reading: Reading

    def __post_init__(self) -> None:
        check_workers(self.workers, self.scheduler)
        finite(self.low, "--low")
        finite(self.high, "--high")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise InputError(f"--low ({self.low:g}) must be below --high ({self.high:g})")


Shared = Annotated[TuneFlags, FromFlags(TuneFlags)]
