"""``regretless price``."""

from typing import Annotated, Any

import typer

from regretless._cli import logs
from regretless._cli.flags import (
    DayFirst,
    File,
    Json,
    Reading,
    Report,
    column,
    finite,
    number_or_column,
    option,
    with_flags,
)
from regretless._cli.paths import check_outputs
from regretless._errors import InputError

_SOME_RULES_CONFLICT = 3


def _amount(flag: str, meaning: str) -> Any:
    return option(flag, "NUMBER_OR_COL", meaning)


@with_flags
def price(
    file: File,
    *,
    price: Annotated[str, column("--price", "The price charged.")],
    units: Annotated[str, column("--units", "The units sold at it; or yes or no, for one offer.")],
    cost: Annotated[str | None, _amount("--cost", "What one unit costs. Default: 0.")] = None,
    by: Annotated[str | None, column("--by", "The product.")] = None,
    time: Annotated[str | None, column("--time", "Dates or numbers, in any order.")] = None,
    day_first: DayFirst = None,
    features: Annotated[
        list[str] | None,
        option("--features", "COL,COL", "What else moved demand, such as promotions."),
    ] = None,
    current: Annotated[
        str | None, _amount("--current", "Today's price. Default: the latest in the file.")
    ] = None,
    max_step: Annotated[
        float | None, option("--max-step", "SHARE", "The largest change: 0.1 is 10%.")
    ] = None,
    floor: Annotated[str | None, _amount("--floor", "The lowest price allowed.")] = None,
    ceiling: Annotated[str | None, _amount("--ceiling", "The highest price allowed.")] = None,
    min_margin: Annotated[
        float | None, option("--min-margin", "SHARE", "The least share of a price left after cost.")
    ] = None,
    endings: Annotated[
        list[str] | None, option("--endings", "X,Y", "What a price may end in, such as .49,.99.")
    ] = None,
    stock: Annotated[str | None, _amount("--stock", "Units to clear within --periods.")] = None,
    periods: Annotated[
        int | None, option("--periods", "N", "The periods in which to clear the stock.", 1)
    ] = None,
    out: Annotated[str | None, option("--out", "FILE.csv", "Also write the price list.")] = None,
    report: Report = None,
    json: Json = False,
    reading: Reading,
) -> None:
    """Make the next price list from a history of prices and units sold."""
    finite(max_step, "--max-step", 0)
    finite(min_margin, "--min-margin", 0)
    if day_first is not None and time is None:
        raise InputError("--day-first and --month-first need --time")
    if (stock is None) != (periods is None):
        raise InputError("give --stock and --periods together")
    given = {
        "cost": cost or "0",
        "floor": floor,
        "ceiling": ceiling,
        "stock": stock,
        "current": current,
    }
    amounts = {
        name: None if text is None else number_or_column(text, f"--{name}", 0)
        for name, text in given.items()
    }
    try:
        ends = [float(text) for text in logs.column_list(endings)] or None
    except ValueError:
        raise InputError(f"--endings takes numbers such as .49,.99, not {endings}") from None
    check_outputs({"--out": out, "--report": report}, [file])
    from regretless._pricing.summary import lines
    from regretless._pricing.table import Columns, price_file

    columns = Columns(price, units, by, time, day_first, logs.column_list(features), amounts)
    found, notices = price_file(
        file,
        columns,
        reading,
        max_step=max_step,
        endings=ends,
        min_margin=min_margin,
        periods=periods,
    )
    notices += found.notices
    if out is not None:
        found.to_csv(out)
    logs.show(found, lines(found), file, notices, report, json)
    if found.conflicts:
        raise typer.Exit(_SOME_RULES_CONFLICT)
