"""``regretless reproduce``: each theorem, measured against its bound."""

from __future__ import annotations

from typing import Annotated

import typer

from regretless._cli import output
from regretless._cli.flags import Json
from regretless._cli.paths import check_output
from regretless._limits import MAX_REPRODUCE_SEEDS
from regretless._pages.text import Grid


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
    from regretless._cli.waiting import compile_notice, progress_bar
    from regretless._research.reproduce import reproduction
    from regretless._research.reproduce.measurements import horizons_of

    chosen = reproduction.select(name)
    if listing:
        _list({each.name: each.title for each in chosen}, json)
        return
    check_output(report, "--report", [])
    total = seeds * sum(len(horizons_of(each, quick)) for each in chosen)
    begun: set[str] = set()
    with compile_notice(), progress_bar("Measuring", total) as advance:

        def progress(running: str) -> None:
            if running not in begun:  # a line as well as the bar, which a log file would not show
                begun.add(running)
                output.notice(f"running {running} ({len(begun)} of {len(chosen)})")
            advance(1)

        result = reproduction.reproduce(
            name, seeds=seeds, seed=seed, quick=quick, progress=progress
        )
    result.report(report)
    output.notice(f"wrote {report}")
    if json:
        output.show_json(result.to_dict())
    else:
        from regretless._research.reproduce.report import table

        output.show(table(result._results), "", *map(": ".join, result.verdicts.items()))


def _list(titles: dict[str, str], json: bool) -> None:
    if json:
        output.show_json({"experiments": {name: {"title": each} for name, each in titles.items()}})
    else:
        output.show(Grid(["Experiment", "What it tests"], list(titles.items()), words=(0, 1)))
