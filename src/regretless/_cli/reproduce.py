"""``regretless reproduce``: each theorem, measured against its bound."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from regretless._cli import output
from regretless._cli.flags import Json
from regretless._cli.paths import check_output
from regretless._limits import MAX_REPRODUCE_SEEDS
from regretless._pages.text import Grid

if TYPE_CHECKING:
    from regretless._research.reproduce.design import Experiment
    from regretless._research.reproduce.outcome import Outcome


def reproduce(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="One experiment, such as theorem-4. Default: all."),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Name the experiments and stop.")] = False,
    report: Annotated[
        str, typer.Option("--report", metavar="PAGE.html", help="Where to write the page.")
    ] = "reproduce.html",
    seeds: Annotated[
        int, typer.Option("--seeds", min=2, max=MAX_REPRODUCE_SEEDS, help="Runs at each horizon.")
    ] = 10,
    seed: Annotated[int, typer.Option("--seed", min=0, help="The first seed.")] = 0,
    quick: Annotated[
        bool, typer.Option("--quick", help="Only the three shortest horizons.")
    ] = False,
    json: Json = False,
) -> None:
    """Measure each theorem of the two sources against its bound, and write a page of figures."""
    from regretless._research.reproduce import select

    chosen = select(name)
    if listing:
        _list(chosen, json)
        return
    check_output(report, "--report", [])
    seed_range = range(seed, seed + seeds)
    outcomes = _conduct(chosen, seed_range, quick)

    from regretless._research.reproduce.report import page, table
    from regretless._research.reproduce.verdict import to_dict, verdict
    from regretless._storage.atomic import write_text

    write_text(report, page(outcomes, seed_range))
    output.notice(f"wrote {report}")
    if json:
        found = {each.experiment.name: to_dict(each) for each in outcomes}
        output.show_json({"seeds": list(seed_range), "experiments": found})
    else:
        verdicts = (f"{each.experiment.name}: {verdict(each)}" for each in outcomes)
        output.show(table(outcomes), "", *verdicts)


def _list(experiments: Sequence[Experiment], json: bool) -> None:
    titles = {each.name: each.title for each in experiments}
    if json:
        output.show_json({"experiments": {name: {"title": each} for name, each in titles.items()}})
    else:
        output.show(Grid(["Experiment", "What it tests"], list(titles.items()), words=(0, 1)))


def _conduct(experiments: Sequence[Experiment], seeds: range, quick: bool) -> list[Outcome]:
    from regretless._cli.waiting import compile_notice, progress_bar
    from regretless._research.reproduce.outcome import conduct, horizons_of

    outcomes = []
    with compile_notice():
        for place, each in enumerate(experiments, 1):
            # A line as well as the bar, which a log file would not show.
            output.notice(f"running {each.name} ({place} of {len(experiments)})")
            with progress_bar(each.name, len(seeds) * len(horizons_of(each, quick))) as advance:
                outcomes.append(conduct(each, seeds, quick=quick, progress=advance))
    return outcomes
