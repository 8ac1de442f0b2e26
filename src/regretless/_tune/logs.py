"""From a file to a problem for each group of its rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from regretless import problems
from regretless._errors import InputError
from regretless._limits import MAX_GROUPS
from regretless._pages.text import counted
from regretless._tables.frame import Part, listing
from regretless._tables.options import ReadOptions
from regretless._tables.table import Table, read_table
from regretless._tune.current import read_current
from regretless._tune.instances import read_instances
from regretless._tune.sales_hint import sales_hint
from regretless._types import Floats, Ints
from regretless._validation import within_limit
from regretless.problems import Problem


@dataclass(frozen=True)
class Log:
    """A problem for each group, in order of first appearance. Without groups the key is ""."""

    name: str
    groups: dict[str, Problem]
    skipped_rows: int
    notices: list[str]
    current: dict[str, float]
    first_skipped: tuple[int, str] | None = None


@dataclass(frozen=True)
class LogFormat:
    """How to read a log: its columns of groups and of the values in use, if any, and its format."""

    by: str | None
    current: str | None
    reading: ReadOptions
    part: Part | None = None


def numbers(
    file: str, problem: Callable[..., Problem], columns: Sequence[str], form: LogFormat
) -> Log:
    table = _read(file, columns, form)
    values = [table.numbers(col) for col in columns]
    return _split(table, form, lambda rows: problem(*(each[rows] for each in values)))


def price(file: str, value: str, cost: float | str, form: LogFormat) -> Log:
    table = _read(file, [value, cost], form)
    values, costs = table.numbers(value), _costs(table, cost)
    log = _split(table, form, lambda rows: problems.posted_price(values[rows], costs(rows)))
    log.notices.extend(sales_hint(table, value))
    return log


def reserve(file: str, auction: str, bid: str, bidder: str | None, form: LogFormat) -> Log:
    table = _read(file, [auction, bid, bidder], form)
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
        form,
        lambda rows: problems.reserve_price(auctions[rows], bids[rows], bidders[rows]),
        top_bids,
    )


def bid(file: str, market: str, value: float | str, form: LogFormat) -> Log:
    table = _read(file, [market, value], form)
    prices = table.numbers(market)
    if isinstance(value, str):
        worth = table.numbers(value)
        return _split(table, form, lambda rows: problems.first_price_bid(prices[rows], worth[rows]))
    log = _split(table, form, lambda rows: problems.first_price_bid(prices[rows], value))
    with suppress(InputError):  # no column goes by this number, so there is no doubt
        table.position(typed := f"{value:.15g}")
        log.notices.append(
            f"--value {typed} is taken as the number {typed}; for the column, give "
            f"--value-column {typed}"
        )
    return log


def threshold(
    file: str,
    score: str,
    label: str,
    costs: tuple[float | str, float | str],
    form: LogFormat,
    **options: Any,
) -> Log:
    """``options`` are the limits and the delay."""
    table = _read(file, [score, label, *costs], form)
    scores, labels = table.numbers(score), table.labels(label, allow_missing=True)
    fp, fn = (_costs(table, cost) for cost in costs)

    def build(rows: Ints) -> Problem:
        return problems.threshold(scores[rows], labels[rows], fp(rows), fn(rows), **options)

    return _split(table, form, build)


def knapsack(
    files: Sequence[str],
    value: str | None,
    weight: str | None,
    capacity: str | None,
    instance: str | None,
    form: LogFormat,
) -> Log:
    found = read_instances(
        files,
        form.reading,
        value=value,
        weight=weight,
        capacity=capacity,
        instance=instance,
        by=form.by,
        current=form.current,
    )
    within_limit(len(found.groups), MAX_GROUPS, "groups")
    name = "standard input" if files[0] == "-" else files[0]
    if len(files) > 1:
        name += f" and {counted(len(files) - 1, 'more file')}"
    try:
        groups = {key or "": problems.knapsack(each) for key, each in found.groups.items()}
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    for problem in groups.values():
        problem._file = name
    return Log(name, groups, found.skipped, found.notices, found.current)


def _costs(table: Table, cost: float | str) -> Callable[[Ints], Floats | float]:
    """The cost of some rows: one number, or the cells of a column."""
    if not isinstance(cost, str):
        return lambda _: cost
    values = table.numbers(cost)
    table.require(values >= 0, cost, "a cost cannot be negative")
    return lambda rows: values[rows]


def _read(file: str, columns: Sequence[str | float | None], form: LogFormat) -> Table:
    wanted = [col for col in (*columns, form.by, form.current) if isinstance(col, str)]
    return read_table(file, wanted, form.reading, part=form.part)


def _split(
    table: Table,
    form: LogFormat,
    build: Callable[[Ints], Problem],
    one_a_round: Callable[[Ints], Ints] = lambda rows: rows,
) -> Log:
    """Call ``build`` with each group's good rows, in the order of the file."""
    if form.by is None:
        codes, names = np.zeros(len(table), np.int64), [""]
    else:
        codes, names = table.keys(form.by)
        within_limit(len(names), MAX_GROUPS, "groups", f"Is {form.by} the right column?")
    current = {} if form.current is None else read_current(table, form.current, codes, names)
    good = np.flatnonzero(table.good)
    small = codes[good].astype(np.min_scalar_type(len(names)))  # short integers get a radix sort
    ordered = good[np.argsort(small, kind="stable")]
    parts = np.split(ordered, np.flatnonzero(np.diff(codes[ordered])) + 1)
    groups = {names[codes[rows[0]]]: build(rows) for rows in parts}
    lines = table.lines()
    for problem, rows in zip(groups.values(), parts, strict=True):
        problem._file, problem._lines = table.name, lines[one_a_round(rows)]
    notices = table.notices
    if lost := [name for name in names if name not in groups]:
        notices.append(f"{table.name}: groups with no good row are left out: {listing(lost)}")
    return Log(table.name, groups, table.skipped, notices, current, table.first_skipped)
