"""From a file to a problem for each group of its rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from regretless import problems
from regretless._cli.tune.settings import Settings
from regretless._errors import InputError
from regretless._limits import MAX_GROUPS
from regretless._pages.text import counted
from regretless._tables.frame import listing
from regretless._tables.table import Table, read_table
from regretless._tune.instances import read_instances
from regretless._types import Ints
from regretless._validation import within_limit
from regretless.problems import Problem


@dataclass(frozen=True)
class Log:
    """A problem for each group, in order of first appearance. Without groups the key is ""."""

    name: str
    groups: dict[str, Problem]
    skipped_rows: int
    notices: list[str]


def price(file: str, value: str, settings: Settings) -> Log:
    table = _read(file, [value], settings)
    values = table.numbers(value)
    return _split(table, settings, lambda rows: problems.posted_price(values[rows]))


def reserve(file: str, auction: str, bid: str, bidder: str | None, settings: Settings) -> Log:
    table = _read(file, [auction, bid, bidder], settings)
    auctions, bids = table.keys(auction)[0], table.numbers(bid)
    table.require(bids >= 0, bid, "a bid cannot be negative")
    known = np.full(len(table), -1) if bidder is None else table.keys(bidder, allow_missing=True)[0]
    bidders = np.where(known < 0, np.nan, known)

    def top_bids(rows: Ints) -> Ints:
        _, firsts, auction = np.unique(auctions[rows], return_index=True, return_inverse=True)
        order = np.lexsort((-bids[rows], firsts[auction]))
        return rows[order[np.flatnonzero(np.diff(auction[order], prepend=-1))]]

    return _split(
        table,
        settings,
        lambda rows: problems.reserve_price(auctions[rows], bids[rows], bidders[rows]),
        top_bids,
    )


def bid(file: str, market: str, value: float | str, settings: Settings) -> Log:
    table = _read(file, [market, value if isinstance(value, str) else None], settings)
    prices = table.numbers(market)
    if isinstance(value, str):
        worth = table.numbers(value)
        return _split(
            table, settings, lambda rows: problems.first_price_bid(prices[rows], worth[rows])
        )
    log = _split(table, settings, lambda rows: problems.first_price_bid(prices[rows], value))
    with suppress(InputError):  # no column goes by this number, so there is no doubt
        table.position(typed := f"{value:.15g}")
        log.notices.append(
            f"--value {typed} is taken as the number {typed}; for the column, give "
            f"--value-column {typed}"
        )
    return log


def threshold(
    file: str, score: str, label: str, costs: tuple[float, float], settings: Settings
) -> Log:
    table = _read(file, [score, label], settings)
    scores, labels = table.numbers(score), table.labels(label)
    return _split(
        table, settings, lambda rows: problems.threshold(scores[rows], labels[rows], *costs)
    )


def knapsack(
    files: Sequence[str],
    value: str | None,
    weight: str | None,
    capacity: str | None,
    instance: str | None,
    settings: Settings,
) -> Log:
    found = read_instances(
        files,
        settings.reading,
        value=value,
        weight=weight,
        capacity=capacity,
        instance=instance,
        by=settings.by,
    )
    within_limit(len(found.groups), MAX_GROUPS, "groups")
    name = "standard input" if files[0] == "-" else files[0]
    if len(files) > 1:
        name += f" and {counted(len(files) - 1, 'more file')}"
    try:
        groups = {key or "": problems.knapsack(each) for key, each in found.groups.items()}
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return Log(name, groups, found.skipped, found.notices)


def _read(file: str, columns: Sequence[str | None], settings: Settings) -> Table:
    return read_table(file, [c for c in (*columns, settings.by) if c is not None], settings.reading)


def _split(
    table: Table,
    settings: Settings,
    build: Callable[[Ints], Problem],
    one_a_round: Callable[[Ints], Ints] = lambda rows: rows,
) -> Log:
    """Call ``build`` with each group's good rows, in the order of the file."""
    if settings.by is None:
        codes, names = np.zeros(len(table), np.int64), [""]
    else:
        codes, names = table.keys(settings.by)
        within_limit(len(names), MAX_GROUPS, "groups", f"Is {settings.by} the right column?")
    good = np.flatnonzero(table.good)
    ordered = good[np.argsort(codes[good], kind="stable")]
    parts = np.split(ordered, np.flatnonzero(np.diff(codes[ordered])) + 1)
    groups = {names[codes[rows[0]]]: build(rows) for rows in parts}
    lines = table.lines()
    for problem, rows in zip(groups.values(), parts, strict=True):
        problem._lines = lines[one_a_round(rows)]
    notices = table.notices
    if lost := [name for name in names if name not in groups]:
        notices.append(f"{table.name}: groups with no good row are left out: {listing(lost)}")
    return Log(table.name, groups, table.skipped, notices)
