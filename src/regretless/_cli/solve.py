"""``regretless solve``: an equilibrium of a built-in game, a payoff table or an .nfg file."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

import typer

from regretless._cli import output
from regretless._cli.flags import FromFlags, Json, Reading, Report, finite, with_flags
from regretless._cli.interrupts import spare_next_ctrl_c
from regretless._cli.paths import check_outputs
from regretless._errors import InputError
from regretless._learners.registry import IN_ROUNDS
from regretless._pages.text import Grid


class Feedback(StrEnum):
    FULL = "full"
    BANDIT = "bandit"


def _flag(panel: str, flag: str, meaning: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=meaning, metavar=metavar, rich_help_panel=panel)


def _parameter(meaning: str, metavar: str = "X") -> Any:
    panel = "Built-in games (--list shows which game takes which)"
    return typer.Option(help=meaning, metavar=metavar, rich_help_panel=panel)


_CHOOSING, _LEARNING = "Choosing among equilibria", "Letting learners play"
_TABLES = "A table with one payoff in each cell"


@dataclass(frozen=True)
class Parameters:
    """What the built-in games take, as typed. It is spelled out here so that --help stays light."""

    players: Annotated[str | None, _parameter("How many players.", "N")] = None
    points: Annotated[
        str | None, _parameter("A grid of N actions; inf for the continuum.", "N")
    ] = None
    costs: Annotated[str | None, _parameter("Unit costs: one, or one each.", "X,...")] = None
    values: Annotated[
        str | None,
        _parameter("Bidders' values; for private-values, how many levels, or inf.", "X,..."),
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
        str | None, _flag(_LEARNING, "--learner", f"{', '.join(IN_ROUNDS)} or Tuner.", "NAME")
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
            help="logit, bertrand, cournot, first-price, second-price, all-pay, private-values; "
            "a two-player payoff table in CSV or xlsx; or a Gambit .nfg file. - is standard input.",
            show_default=False,
        ),
    ] = None,
    *,
    listing: Annotated[
        bool, typer.Option("--list", help="Describe the built-in games and stop.")
    ] = False,
    method: Annotated[Method, FromFlags(Method)],
    parameters: Annotated[Parameters, FromFlags(Parameters)],
    zero_sum: Annotated[
        bool, _flag(_TABLES, "--zero-sum", "A cell is what the row wins and the column loses.")
    ] = False,
    symmetric: Annotated[
        bool, _flag(_TABLES, "--symmetric", "A cell is what either player gets by its row.")
    ] = False,
    reading: Reading,
    write: Annotated[
        str | None, typer.Option(metavar="GAME.nfg", help="Also write the game, if it is finite.")
    ] = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Find a correlated equilibrium of a pricing game, an auction or a file, and check its gap."""
    if listing:
        _list(json)
        return
    if game is None:
        raise InputError("give a built-in game's name (see --list), a payoff table or an .nfg file")

    import regretless as rl
    from regretless._cli.waiting import compile_notice, status_line
    from regretless._games.model.catalogue import load
    from regretless._games.report import bayesian_summary, summary

    check_outputs({"--write": write, "--report": report}, [game])
    given = {
        name: _parsed(game, name, text)
        for name, text in vars(parameters).items()
        if text is not None
    }
    with status_line(lambda: "Reading the game"):
        loaded: Any = load(game, given, reading, zero_sum=zero_sum, symmetric=symmetric)
        if write and not (isinstance(loaded, rl.Game) and loaded.finite):
            raise InputError("--write needs a finite game: give --points")
        if write:
            rl.write_nfg(loaded, write)
    if write:
        output.notice(f"wrote {write}")

    spare_next_ctrl_c()
    result: rl.Equilibrium | rl.ValueRange | rl.BayesianEquilibrium
    progress = _Progress(method)
    with compile_notice(), status_line(progress.text):
        shared: dict[str, Any] = {
            "coarse": method.coarse,
            "time_limit": method.time_limit,
            "progress": progress.note,
        }
        if method.both_ends:
            result = rl.value_range(loaded, method.objective or "welfare", method.gap, **shared)
        else:
            result = rl.solve(
                loaded,
                method.gap,
                method.objective,
                minimize=method.minimize,
                learner=method.learner,
                feedback=method.feedback.value,
                rounds=method.rounds,
                seed=method.seed,
                **shared,
            )
    ends: Any = result if isinstance(result, tuple) else [result]
    source = None if game == "-" else game
    # The result goes out first, so that it outlives a second Ctrl-C while the page is drawn.
    if json:
        output.show_json(result.to_dict())
    elif isinstance(result, rl.BayesianEquilibrium):
        output.show(*bayesian_summary.terminal(result, source))
    else:
        output.show(*summary.terminal(ends, source))
    if report:
        result.report(report, source=source)
        output.notice(f"wrote {report}")
    if any(found.status == "interrupted" for found in ends):
        raise KeyboardInterrupt


def _list(json: bool) -> None:
    from regretless._games.model.catalogue import listing

    if json:
        output.show_json({"games": listing()})
        return
    rows = []
    for name, game in listing().items():
        flags = (
            f"[--{flag}]" if usual is None else f"[--{flag} {usual:g}]"
            for flag, usual in game["defaults"].items()
        )
        rows += [[name, game["about"]], ["", " ".join(flags)]]
    output.show(Grid(["Game", "What it is; its flags and their defaults"], rows, words=(0, 1)))


def _parsed(game: str, name: str, text: str) -> float | list[float] | None:
    """One number or a list. Whether that suits the parameter is for the game to say."""
    if text == "inf" and (name == "points" or (name, game) == ("values", "private-values")):
        return None
    try:
        found = list(map(float, text.split(",")))
    except ValueError:
        raise InputError(f"--{name} takes numbers, with commas between, not {text!r}") from None
    for number in found:
        finite(number, f"--{name}")
    if len(found) > 1:
        return found
    return int(found[0]) if found[0].is_integer() else found[0]


class _Progress:
    """The lowest gap so far. There is no bar, as how long a solve takes is not known."""

    def __init__(self, method: Method) -> None:
        self._method, self._least = method, math.inf

    def note(self, gap: float) -> None:
        self._least = min(self._least, gap)

    def text(self) -> str:
        method, doing = self._method, "Solving"
        if self._least <= method.gap and (method.objective or method.both_ends):
            doing = f"Gap met; optimising {method.objective or 'welfare'}"
        elif self._least < math.inf:
            doing = f"Gap {self._least:.2e}, to reach {method.gap:g}"
        return f"{doing}. Ctrl-C prints the best result so far."
