"""Knapsack instances, from files in Pisinger's layout or from tables with one item a row."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from regretless._errors import InputError
from regretless._limits import MAX_MAGNITUDE
from regretless._tables import cells
from regretless._tables.frame import Column, Frame, Request, fold, is_position, quoted
from regretless._tables.options import ReadOptions
from regretless._tables.source import parse_frame, read_bytes, text_lines
from regretless._tables.table import Table
from regretless._tune.current import read_current
from regretless._types import Floats, Ints

Instance = tuple[Floats, Floats, float]
"""Values, weights and the capacity, as ``problems.knapsack`` takes them."""

_OPENING = 4_096  # bytes that are enough to tell the layout


@dataclass(frozen=True)
class Instances:
    """What the files held. Without ``by``, ``groups`` has the one key ``None``."""

    groups: dict[str | None, list[Instance]]
    notices: list[str]
    skipped: int
    current: dict[str, float]


def read_instances(
    paths: Iterable[str | Path],
    options: ReadOptions,
    *,
    value: str | None = None,
    weight: str | None = None,
    capacity: str | float | None = None,
    instance: str | None = None,
    by: str | None = None,
    current: str | None = None,
) -> Instances:
    """Read every file ("-" is standard input). Groups span files, but an instance does not.

    A file that opens with two numbers is in Pisinger's layout, unless ``value`` or ``weight`` is
    given. A table's columns default to value, weight, capacity and, if it has one, instance.
    ``capacity`` is a column, or a number that holds for every instance.
    """
    fixed = _fixed_capacity(capacity, options)
    items = [value or "value", weight or "weight"]
    keys = [col for col in (instance, by, current) if col]

    groups: dict[str | None, list[Instance]] = {}
    in_use: dict[str, float] = {}
    notices, skipped = [], 0
    for path in paths:
        name = "standard input" if str(path) == "-" else str(path)
        request = Request(name, items + keys, options, keep_all=True)
        data = read_bytes(path, request)
        limit: str | float
        if not (value or weight) and _opens_with_two_numbers(data, request):
            if column := instance or by or current or (fixed is None and capacity):
                raise request.error(f"Pisinger's layout has no column {column!r}")
            frame, limit = _pisinger(data, request)
            if fixed is not None:
                frame.notices.append(f"used the capacity {fixed:g}, not the file's {limit:g}")
                limit = fixed
        else:
            frame = parse_frame(data, request)
            limit = _capacity_source(frame, request, capacity, fixed)
        table = Table(frame, request)
        if current:
            owners = table.keys(by) if by else (np.zeros(len(table), np.int64), [""])
            in_use |= read_current(table, current, *owners)
        named = "instance" if "instance" in map(fold, frame.header) else None
        for group, found in _split(table, items, limit, instance or named, by):
            groups.setdefault(group, []).append(found)
        notices += table.notices
        skipped += table.skipped
    if not groups:
        raise InputError("there are no files: give at least one")
    return Instances(groups, notices, skipped, in_use)


def _fixed_capacity(given: str | float | None, options: ReadOptions) -> float | None:
    """The number that was given, if it is one."""
    if given is None or (isinstance(given, str) and ("%" in given or not cells.is_number(given))):
        return None
    amount = cells.number(given, options.decimal or ".") if isinstance(given, str) else given
    if not 0 <= amount <= MAX_MAGNITUDE:
        raise InputError(f"--capacity must be a column or a number from 0 up, not {given!r}")
    return float(amount)


def _rows(data: bytes, request: Request) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that has any."""
    for line, text in enumerate(text_lines(data, request), 1):
        if words := text.lstrip("\ufeff").split():
            yield line, words


def _opens_with_two_numbers(data: bytes, request: Request) -> bool:
    with suppress(InputError):  # what is not text may yet be Parquet or a workbook
        _, words = next(_rows(data[:_OPENING], request), (0, []))
        return len(words) == 2 and all(map(cells.is_number, words))
    return False


def _pisinger(data: bytes, request: Request) -> tuple[Frame, float]:
    """The item lines as a table of values and weights, and the capacity."""
    (top, (size, room)), *rows = _rows(data, request)
    capacity = cells.number(room, request.options.decimal or ".")
    advice = "if this is a table without a header, give --value, --weight and --capacity"
    if not size.isdecimal() or len(size) > 18 or int(size) == 0:
        raise request.error(f"{quoted(size)} is not a count of items; {advice}", top)
    if not 0 <= capacity <= MAX_MAGNITUDE:
        cause = f"the capacity must be from 0 to {MAX_MAGNITUDE:g} (found {quoted(room)})"
        raise request.error(cause, top)
    count, last = int(size), rows[-1][1] if rows else ["none"]
    # A solution may follow the items. With two entries, only the count tells it from an item.
    if set(last) <= {"0", "1"} and (len(last) != 2 or (count, len(rows)) == (2, 3)):
        rows.pop()
    if len(rows) != count:
        cause = f"the item count is {count:,}, but the file lists {len(rows):,}; {advice}"
        raise request.error(cause, top)
    broken = {
        row: f"an item is a value and a weight, not {quoted(' '.join(words))}"
        for row, (_, words) in enumerate(rows)
        if len(words) != 2
    }
    texts = np.array([(words[0], words[-1]) for _, words in rows], cells.TEXT)
    columns = {0: Column(texts[:, 0]), 1: Column(texts[:, 1])}
    lines = np.array([line for line, _ in rows], np.int64)
    return Frame(["value", "weight"], columns, lines, broken=broken), capacity


def _capacity_source(
    frame: Frame, request: Request, given: str | float | None, fixed: float | None
) -> str | float:
    """A table's capacity column, or else the one capacity."""
    if fixed is None:
        if given is None and "capacity" not in map(fold, frame.header):
            raise request.error("there is no column 'capacity'; give --capacity a column or number")
        return str(given or "capacity")
    if isinstance(given, str) and is_position(given) and not any(frame.header):
        # Without a header a position is the only way to name the column.
        taken = {request.position(frame.header, col) for col in request.columns}
        if int(given) - 1 in frame.columns.keys() - taken:
            frame.notices.append(f"took --capacity {given} as a column; {given}.0 is the number")
            return given
    return fixed


def _split(
    table: Table, items: list[str], capacity: str | float, instance: str | None, by: str | None
) -> Iterator[tuple[str | None, Instance]]:
    """Each instance with its group, in the order of their first rows."""
    values, weights = _amounts(table, items[0], "value"), _amounts(table, items[1], "weight")
    together = np.zeros(len(table), np.int64)
    group, names = table.keys(by) if by else (together, [])
    owner: Ints = table.keys(instance)[0] if instance else together
    owner = np.unique(group * (len(table) + 1) + owner, return_inverse=True)[1]

    if isinstance(capacity, str):
        # Spreadsheets often state it on one row of an instance and leave the others empty.
        given = _amounts(table, capacity, "capacity", allow_missing=True)
        stated = np.flatnonzero(table.good & ~np.isnan(given))
        owners, first = np.unique(owner[stated], return_index=True)
        limits = np.full(len(table), np.nan)
        limits[owners] = given[stated[first]]
        table.require(~np.isnan(limits[owner]), capacity, "this instance has no capacity")
        hint = "" if instance else "; --instance names the column that tells instances apart"
        cause = f"the capacity differs from that in an earlier row of this instance{hint}"
        table.require(np.isnan(given) | (given == limits[owner]), capacity, cause)
    else:
        limits = np.full(len(table), capacity)

    good = np.flatnonzero(table.good)
    good = good[np.argsort(owner[good], kind="stable")]
    parts = np.split(good, np.flatnonzero(np.diff(owner[good])) + 1)
    for rows in sorted(parts, key=lambda rows: rows[0]):
        key = names[group[rows[0]]] if by else None
        yield key, (values[rows], weights[rows], float(limits[owner[rows[0]]]))


def _amounts(table: Table, col: str, what: str, allow_missing: bool = False) -> Floats:
    amounts = table.numbers(col, allow_missing)
    table.require(~(amounts < 0), col, f"a {what} cannot be negative")
    return amounts
