"""The flags of ``simulate``."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

import typer

from regretless._cli.flags import FromFlags, Json, Reading, Report, with_flags
from regretless._errors import InputError


class Rule(StrEnum):
    HEDGE = "hedge"
    FIXED_HEDGE = "fixed-hedge"
    QUANTILE = "quantile"
    INDEPENDENT = "independent"


class Values(StrEnum):
    PRICES = "prices"
    LEVELS = "levels"
    GAINS = "gains"


def _generated(meaning: str, metavar: str | None = None) -> Any:
    return typer.Option(help=meaning, metavar=metavar, rich_help_panel="Without a file")


def _observed(flag: str, meaning: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=meaning, metavar=metavar, rich_help_panel="With a file")


@dataclass(frozen=True)
class Model:
    """How gains are generated."""

    experts: Annotated[int, _generated("How many experts.")] = 10
    paths: Annotated[int, _generated("How many paths.")] = 1000
    steps: Annotated[int, _generated("Time steps in each path.")] = 1000
    horizon: Annotated[float, _generated("The last time.")] = 1.0
    uneven: Annotated[bool, _generated("Draw the steps' lengths at random.")] = False
    correlation: Annotated[
        str,
        _generated(
            "One number for every pair; wave (0 to 1 and back); leader (the leader moves against "
            "the others); or a file that holds a matrix.",
            "KIND",
        ),
    ] = "0"
    drift: Annotated[str, _generated("Mean gain per unit of time: one, or one each.", "X,...")] = (
        "0"
    )
    seed: Annotated[int, _generated("The same seed gives the same gains.")] = 0


@dataclass(frozen=True)
class Columns:
    """How gains are read."""

    values: Annotated[
        Values,
        _observed("--values", "A gain is a price's log return, a level's change, or the cell."),
    ] = Values.PRICES
    time: Annotated[
        str | None, _observed("--time", "Numbers, or dates (in days). Else rows count.", "COL")
    ] = None
    day_first: Annotated[
        bool | None, _observed("--day-first/--month-first", "How to read 01/02/24.")
    ] = None
    column: Annotated[
        list[str] | None, _observed("--column", "An expert; repeat it. Else all series.", "COL")
    ] = None


@with_flags
def simulate(
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="[FILE]", help="Real series, a column each. Without it gains are generated."
        ),
    ] = None,
    *,
    learner: Annotated[
        list[Rule] | None, typer.Option(help="Repeat it for several. Else all that apply.")
    ] = None,
    volatility: Annotated[
        str | None,
        typer.Option(
            metavar="X,...",
            help="Standard deviation of a gain over one unit of time: one, or one each. Else 1, "
            "or for a file a clock that advances by each row's largest squared gain.",
        ),
    ] = None,
    eps: Annotated[float, typer.Option(help="The quantile: 0.1 is the best tenth.")] = 0.25,
    model: Annotated[Model, FromFlags(Model)],
    columns: Annotated[Columns, FromFlags(Columns)],
    reading: Reading,
    report: Report = None,
    json: Json = False,
) -> None:
    """Run experts' algorithms in continuous time, and set their regret against its bounds."""
    unused, usual = (columns, Columns()) if file is None else (model, Model())
    for flag, value in vars(unused).items():
        if value != getattr(usual, flag):
            raise InputError(
                f"--{flag.replace('_', '-')} applies only "
                f"{'with' if file is None else 'without'} a FILE"
            )

    from regretless._cli.simulate import job
    from regretless._research.simulate import sources

    job.run(
        lambda: (
            sources.generated(model, volatility, eps, reading)
            if file is None
            else sources.observed(file, columns, volatility, eps, reading)
        ),
        inputs=[model.correlation if file is None else file],
        rules=learner,
        report=report,
        json=json,
    )
