"""The five problems and their own flags."""

from functools import partial
from typing import Annotated, Any

import typer

from regretless._cli.flags import File, column, number_or_column, option, with_flags
from regretless._cli.tune.flags import Shared
from regretless._errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    help="Learn a price, reserve, bid, threshold or knapsack rule from a log, with its regret.",
)


@app.command()
@with_flags
def price(
    *,
    file: File,
    value: Annotated[str, column("--value", "The most that each buyer would pay.")],
    cost: Annotated[str, option("--cost", "NUMBER_OR_COL", "What a sale costs. Default: 0.")] = "0",
    flags: Shared,
) -> None:
    """A posted price. A buyer pays it if it is at most their value."""
    each = number_or_column(cost, "--cost", least=0)
    from regretless._cli.tune import job
    from regretless._tune import logs

    job.run([file], flags, partial(logs.price, file, value, each))


@app.command()
@with_flags
def reserve(
    *,
    file: File,
    auction: Annotated[str, column("--auction", "The auction that each bid belongs to.")],
    bid: Annotated[str, column("--bid", "The amount of the bid.")],
    bidder: Annotated[
        str | None, column("--bidder", "Who bid. Only a bidder's highest bid then counts.")
    ] = None,
    flags: Shared,
) -> None:
    """The reserve of second-price auctions, from one row a bid."""
    from regretless._cli.tune import job
    from regretless._tune import logs

    job.run([file], flags, partial(logs.reserve, file, auction, bid, bidder))


@app.command()
@with_flags
def bid(
    *,
    file: File,
    market: Annotated[str, column("--market", "The price to beat. A tie wins.")],
    value: Annotated[
        str | None,
        typer.Option(
            "--value",
            metavar="NUMBER_OR_COL",
            help="What winning is worth: one number, or a column's name.",
        ),
    ] = None,
    value_column: Annotated[
        str | None, column("--value-column", "In place of --value: a column, even by position.")
    ] = None,
    flags: Shared,
) -> None:
    """A bid in first-price auctions. A winner pays the bid."""
    worth = _worth(value, value_column)
    from regretless._cli.tune import job
    from regretless._tune import logs

    job.run([file], flags, partial(logs.bid, file, market, worth))


@app.command()
@with_flags
def threshold(
    *,
    file: File,
    score: Annotated[str, column("--score", "The classifier's score.")],
    label: Annotated[
        str, column("--label", "The truth: 0 or 1, -1 or 1, false or true, no or yes; or empty.")
    ],
    fp_cost: Annotated[
        str, typer.Option(metavar="NUMBER_OR_COL", help="The cost of a false positive.")
    ] = "1",
    fn_cost: Annotated[
        str, typer.Option(metavar="NUMBER_OR_COL", help="The cost of a false negative.")
    ] = "1",
    min_precision: Annotated[
        float | None, option("--min-precision", "P", "The least share of flags that are right.")
    ] = None,
    min_recall: Annotated[
        float | None, option("--min-recall", "R", "The least share of positives to flag.")
    ] = None,
    max_flagged: Annotated[
        float | None, option("--max-flagged", "SHARE", "The largest share of cases to flag.")
    ] = None,
    delay: Annotated[int, option("--delay", "H", "Labels arrive H rows late.", 0)] = 0,
    flags: Shared,
) -> None:
    """A classifier's cut-off. A case is called positive if its score reaches it."""
    costs = number_or_column(fp_cost, "--fp-cost", 0), number_or_column(fn_cost, "--fn-cost", 0)
    limits = {"min_precision": min_precision, "min_recall": min_recall, "max_flagged": max_flagged}
    for name, share in limits.items():
        if share is not None and not 0 < share <= 1:
            flag = "--" + name.replace("_", "-")
            raise InputError(
                f"{flag} must be above 0 and at most 1, such as 0.9 for 90%: {share:g}"
            )
    from regretless._cli.tune import job
    from regretless._tune import logs

    options: dict[str, Any] = {"delay": delay, **limits}
    job.run([file], flags, partial(logs.threshold, file, score, label, costs, **options))


@app.command()
@with_flags
def knapsack(
    *,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Files in Pisinger's layout, or tables with one item a row.",
            show_default=False,
        ),
    ],
    value: Annotated[str | None, column("--value", "An item's value, if not 'value'.")] = None,
    weight: Annotated[str | None, column("--weight", "Its weight, if not 'weight'.")] = None,
    capacity: Annotated[
        str | None,
        typer.Option(
            "--capacity",
            metavar="NUMBER_OR_COL",
            help="One capacity for all, or its column if not 'capacity'.",
        ),
    ] = None,
    instance: Annotated[
        str | None, column("--instance", "What tells instances apart, if not 'instance'.")
    ] = None,
    flags: Shared,
) -> None:
    """The exponent rho of a greedy rule that packs by value / weight ** rho."""
    from regretless._cli.tune import job
    from regretless._tune import logs

    columns = value, weight, capacity, instance
    job.run(files, flags, partial(logs.knapsack, files, *columns), in_parts=False)


def _worth(value: str | None, value_column: str | None) -> float | str:
    """Return what winning is worth, or the column that says so."""
    if value is None and value_column is not None:
        return value_column
    if value is None or value_column is not None:
        raise InputError("give one of --value and --value-column, to say what winning is worth")
    return number_or_column(value, "--value", least=0)
