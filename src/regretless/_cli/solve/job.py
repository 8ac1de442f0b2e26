"""Solve one game, and print or write what was found."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from regretless._cli import output
from regretless._cli.interrupts import spare_next_ctrl_c
from regretless._cli.paths import check_outputs
from regretless._cli.solve.command import Method, Parameters
from regretless._cli.waiting import compile_notice
from regretless._errors import InputError
from regretless._games.catalogue import load
from regretless._games.equilibrium import Equilibrium
from regretless._games.model.game import Game
from regretless._games.report import summary
from regretless._games.solver import solve, value_range
from regretless._storage.atomic import write_text


def run(
    source: str,
    parameters: Parameters,
    method: Method,
    *,
    write: str | None,
    report: str | None,
    json: bool,
) -> None:
    """Do the whole command. After Ctrl-C the result is still shown, and then the command ends."""
    check_outputs({"--write": write, "--report": report}, [source])
    game = load(source, parameters)
    if write and not game.finite:
        raise InputError("--write needs a finite game: give --points")
    if write:
        from regretless._games.model.nfg import write_nfg

        write_nfg(game, write)
        output.notice(f"wrote {write}")

    spare_next_ctrl_c()
    with compile_notice(), _gap_so_far(method.gap) as progress:
        results = _solve(game, method, progress)
    title = game.title or ("The game" if source == "-" else source)
    # The result goes out first, so that it outlives a second Ctrl-C while the page is drawn.
    if json:
        output.show_json(_to_dict(results))
    else:
        output.show(f"{title}: {summary.description(game)}", "", *summary.terminal(results))
    if report:
        from regretless._games.report.report import page

        write_text(report, page(title, results))
        output.notice(f"wrote {report}")
    if any(found.status == "interrupted" for found in results):
        raise KeyboardInterrupt


def _solve(game: Game, method: Method, progress: Callable[[float], None]) -> Sequence[Equilibrium]:
    """One result, or the two ends of a range."""
    if method.both_ends:
        return value_range(
            game,
            method.objective or "welfare",
            method.gap,
            coarse=method.coarse,
            time_limit=method.time_limit,
            progress=progress,
        )
    found = solve(
        game,
        method.gap,
        method.objective,
        minimize=method.minimize,
        coarse=method.coarse,
        learner=method.learner,
        feedback=method.feedback.value,
        rounds=method.rounds,
        seed=method.seed,
        time_limit=method.time_limit,
        progress=progress,
    )
    return [found]


def _to_dict(results: Sequence[Equilibrium]) -> dict[str, Any]:
    ends = [
        found.to_dict() | {"actions": found.game.actions, "history": found.history}
        for found in results
    ]
    if len(ends) == 1:
        return ends[0]
    lowest, highest = ends
    return {
        "objective": lowest["objective"],
        "range": [lowest["value"], highest["value"]],
        "status": lowest["status"] if highest["status"] == "solved" else highest["status"],
        "lowest": lowest,
        "highest": highest,
    }


@contextmanager
def _gap_so_far(wanted: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each gap. No bar: how long a solve takes is not known."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda _: None
        return

    from rich.console import Console

    with Console(stderr=True).status("Solving") as line:
        yield lambda gap: line.update(
            f"Gap {gap:.2e}, to reach {wanted:g}. Ctrl-C prints the best result so far."
        )
