"""The flags of ``solve``."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

import typer

from regretless._cli.flags import FromFlags, Json, Report, finite, with_flags
from regretless._errors import InputError


class Feedback(StrEnum):
    FULL = "full"
    BANDIT = "bandit"


def _flag(panel: str, flag: str, meaning: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=meaning, metavar=metavar, rich_help_panel=panel)


def _parameter(meaning: str, metavar: str = "X") -> Any:
    panel = "Built-in games (--list shows which game takes which)"
    return typer.Option(help=meaning, metavar=metavar, rich_help_panel=panel)


_CHOOSING, _LEARNING = "Choosing among equilibria", "Letting learners play"


@dataclass(frozen=True)
class Parameters:
    """What the built-in games take, as typed. It is spelled out here so that --help stays light."""

    players: Annotated[str | None, _parameter("How many players.", "N")] = None
    points: Annotated[
        str | None, _parameter("A grid of N actions; inf for the continuum.", "N")
    ] = None
    costs: Annotated[str | None, _parameter("Unit costs: one, or one each.", "X,...")] = None
    values: Annotated[
        str | None, _parameter("Bidders' values; for private-values, how many levels.", "X,...")
    ] = None
    qualities: Annotated[str | None, _parameter("The goods' qualities.", "X,...")] = None
    spread: Annotated[str | None, _parameter("How much buyers' tastes differ.")] = None
    intercept: Annotated[str | None, _parameter("The price when nothing is made.")] = None
    slope: Annotated[str | None, _parameter("How far one more unit lowers the price.")] = None
    low: Annotated[str | None, _parameter("The lowest price allowed.")] = None
    high: Annotated[str | None, _parameter("The highest price or bid allowed.")] = None


@dataclass(frozen=True)
class Method:
    """What to look for, and how."""

    gap: Annotated[
        float,
        typer.Option(metavar="G", help="The most a player may gain, as a share of payoff range."),
    ] = 1e-4
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Then print the best result so far.")
    ] = None
    objective: Annotated[
        str | None,
        _flag(_CHOOSING, "--objective", "Maximise welfare, entropy, price or revenue.", "NAME"),
    ] = None
    minimize: Annotated[bool, _flag(_CHOOSING, "--minimize", "Minimise the objective.")] = False
    both_ends: Annotated[
        bool, _flag(_CHOOSING, "--range", "Find the objective's lowest and highest value.")
    ] = False
    coarse: Annotated[
        bool, _flag(_CHOOSING, "--coarse", "Ask only that no one fixed action gains.")
    ] = False
    learner: Annotated[
        str | None, _flag(_LEARNING, "--learner", "Such as swap, hedge or depom.", "NAME")
    ] = None
    feedback: Annotated[
        Feedback, _flag(_LEARNING, "--feedback", "Every action's payoff, or the played one's.")
    ] = Feedback.FULL
    rounds: Annotated[int | None, _flag(_LEARNING, "--rounds", "How long they play.", "T")] = None
    seed: Annotated[int, _flag(_LEARNING, "--seed", "The same seed gives the same play.", "N")] = 0

    def __post_init__(self) -> None:
        for flag, value in (("--gap", self.gap), ("--time-limit", self.time_limit)):
            finite(value, flag)
            if value is not None and value <= 0:
                raise InputError(f"{flag} must be above 0, not {value:g}")
        if self.minimize and (self.both_ends or self.objective is None):
            raise InputError("--minimize needs an --objective, and does not go with --range")
        learning = (self.learner, self.rounds) != (None, None) or self.feedback is Feedback.BANDIT
        if learning and (self.objective or self.both_ends):
            raise InputError(
                "learners do not choose among equilibria, so --learner, --feedback and --rounds "
                "do not go with --objective or --range"
            )


@with_flags
def solve(
    game: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME_OR_FILE",
            help="logit, bertrand, cournot, first-price, second-price, all-pay, private-values, or "
            "a Gambit .nfg file (- for standard input).",
            show_default=False,
        ),
    ] = None,
    *,
    listing: Annotated[
        bool, typer.Option("--list", help="Describe the built-in games and stop.")
    ] = False,
    method: Annotated[Method, FromFlags(Method)],
    parameters: Annotated[Parameters, FromFlags(Parameters)],
    write: Annotated[
        str | None, typer.Option(metavar="GAME.nfg", help="Also write the game, if it is finite.")
    ] = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Find a correlated equilibrium of a pricing game, an auction or a file, and check its gap."""
    if listing:
        from regretless._games.catalogue import show_games

        show_games(json)
    elif game is None:
        raise InputError("give a built-in game's name (see --list) or an .nfg file")
    else:
        from regretless._cli.solve.job import run

        run(game, parameters, method, write=write, report=report, json=json)
