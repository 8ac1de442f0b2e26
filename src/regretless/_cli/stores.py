"""``list``, ``prune`` and ``copy``: looking after a store."""

from typing import Annotated

import typer

from regretless._cli import output
from regretless._cli.flags import Json, Name, Report, finite, option
from regretless._cli.live import Store
from regretless._cli.paths import check_outputs
from regretless._errors import InputError
from regretless._pages.text import counted


def list_tuners(
    store: Store,
    figures: Annotated[
        bool, typer.Option("--figures", help="Load each, for its best value, counts and spend.")
    ] = False,
    as_json: Json = False,
    report: Report = None,
) -> None:
    """List the tuners in a store."""
    from regretless._cli.waiting import compile_notice
    from regretless._live import listing

    check_outputs({"--report": report}, [store])
    with compile_notice():
        found = listing.list_tuners(store, figures=figures)
    if report is not None:
        found.report(report)
    if as_json:
        output.show_json(found.to_dict())
    else:
        output.show(listing.table(found))


def prune(
    store: Store,
    keep: Annotated[int | None, option("--keep", "N", "Keep the newest N asks.")] = None,
    before: Annotated[
        int | None, option("--before", "ID", "Keep the asks from this id on.")
    ] = None,
    older_than: Annotated[
        float | None, option("--older-than", "SECONDS", "Keep the asks that are not this old.")
    ] = None,
    export: Annotated[
        str | None, option("--export", "LOG.csv", "First write their outcomes to this new file.")
    ] = None,
    name: Name = None,
    as_json: Json = False,
) -> None:
    """Take a tuner's old, settled asks out of its store. What they taught stays."""
    if keep is None and before is None and older_than is None:
        raise InputError("say which asks are old: give --keep, --before or --older-than")
    for flag, value in {"--keep": keep, "--before": before}.items():
        if value is not None and value < 0:
            raise InputError(f"{flag} must be at least 0, not {value}")
    finite(older_than, "--older-than", 0)
    from regretless._cli.waiting import compile_notice
    from regretless._live.tuner import Tuner

    check_outputs({"--export": export}, [store])
    with compile_notice(), Tuner.open(store, name) as tuner:
        done = tuner.prune(keep, before=before, older_than=older_than, export=export)
    if as_json:
        output.show_json(done.to_dict())
        return
    output.show(f"Pruned {counted(done.removed, 'ask')}.")
    if done.still_open:
        output.notice(
            f"kept {counted(done.still_open, 'old ask')} without an outcome; a deadline settles "
            "those that will never be told"
        )


def copy(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="The store to read.", show_default=False)
    ],
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET", help="An SQLite file, or a postgresql:// URL.", show_default=False
        ),
    ],
    name: Annotated[
        list[str] | None, option("--name", "NAME", "Copy only this tuner. Repeat it for several.")
    ] = None,
) -> None:
    """Copy a store's tuners into another store, such as PostgreSQL. Stop its writers first."""
    from regretless._storage.copying import copy_store
    from regretless._storage.locations import shown

    copied = copy_store(source, target, name or None)
    output.show(f"Copied {counted(len(copied), 'tuner')} to {shown(target)}.")
