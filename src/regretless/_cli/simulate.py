"""``regretless simulate``: continuous-time learners on Brownian gains or on a file."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

import typer

from regretless._cli import output
from regretless._cli.flags import FromFlags, Json, Reading, Report, with_flags
from regretless._cli.paths import check_outputs
from regretless._errors import InputError
from regretless._learners.registry import CONTINUOUS

Rule = StrEnum("Rule", {name: name for name in CONTINUOUS})  # type: ignore[misc]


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

    import regretless as rl
    from regretless._cli.waiting import compile_notice, progress_bar
    from regretless._research.simulate import files, summary
    from regretless._validation import count, numbers, positive

    check_outputs({"--report": report}, [model.correlation if file is None else file])
    names = [each.value for each in learner] if learner else None
    spreads = numbers((volatility or "1").split(","), "--volatility").squeeze()
    positive(spreads.max(), "--volatility")
    if file is None:
        source, experts, steps = (
            None,
            count(model.experts, "--experts"),
            count(model.steps, "--steps"),
        )
        correlation, notices = files.read_correlation(model.correlation, experts, reading)
        total = steps * len(set(names or CONTINUOUS))
        with compile_notice(), progress_bar("Simulating", total) as advance:
            result = rl.compare_simulated(
                experts,
                names,
                paths=model.paths,
                steps=steps,
                horizon=positive(model.horizon, "--horizon"),
                uneven=model.uneven,
                correlation=correlation,
                drift=numbers(model.drift.split(","), "--drift").squeeze(),
                volatility=spreads,
                eps=eps,
                seed=count(model.seed, "--seed", least=0),
                progress=advance,
            )
    else:
        values = columns.values.value
        source, cells, times, notices = files.read_series(
            file,
            reading,
            values=values,
            columns=columns.column,
            time=columns.time,
            day_first=columns.day_first,
        )
        given = None if volatility is None else spreads
        with compile_notice():
            result = rl.compare_observed(
                cells, names, values=values, times=times, volatility=given, eps=eps
            )
    if report is not None:
        result.report(report, source=source, notes=notices)
        notices.append(f"wrote {report}")
    for notice in notices:
        output.notice(notice)
    if json:
        output.show_json(result.to_dict())
    else:
        output.show(*summary.terminal(result, source))
