"""A column as times: numbers or dates, with one order of day and month."""

import re
from decimal import Decimal

import numpy as np

from regretless._tables import cells, dates
from regretless._tables.amounts import read_numbers
from regretless._tables.checked import CheckedRows, complaint
from regretless._tables.distinct import factorize
from regretless._tables.frame import quoted
from regretless._types import Floats, Ints

_SAMPLE = 200  # distinct cells that are asked whether times are numbers or dates
_SECONDS = re.compile(r":\d\d[.,]\d{6}(\d+)")  # with more digits than datetime keeps


def read_times(
    rows: CheckedRows, col: str, day_first: bool | None, unit: float, in_order: bool
) -> Floats:
    column = rows.column(col)
    codes, names = factorize(column)
    # 20240131 is a date: as a number it would be 70 days before the next one.
    compact = all(len(name) == 8 and name.isdecimal() for name in names)
    if compact and not np.isnan(dates.moments(names).day_first).any():
        rows.note(f"read column {col!r} as dates of the form YYYYMMDD")
        values = _dates(rows, codes, names, col, day_first) / unit
    elif 2 * sum(map(cells.is_number, names[:_SAMPLE])) > len(names[:_SAMPLE]):
        values = read_numbers(rows, col, allow_missing=False)
        unit = 1
    else:
        values = _dates(rows, codes, names, col, day_first) / unit
    if not in_order:
        return values
    good = np.flatnonzero(rows.good)
    steps = np.diff(values[good])
    if (tied := (steps == 0) & (np.diff(codes[good]) != 0)).any():
        lost = np.array([*map(_lost, names), 0.0])[codes[good]] / unit
        steps[tied] = np.diff(lost)[tied]
        if steps[tied].any():
            values[good] = _kept_apart(values[good] - values[good[0]] + (lost - lost[0]), steps)
    for place in np.flatnonzero(steps < 0)[:1]:
        above, row = good[place : place + 2]
        raise rows.error(
            row,
            col,
            f"{quoted(column.text(row))} is earlier than {quoted(column.text(above))} in "
            f"row {rows.line(above)}; sort the rows by time, oldest first",
        )
    return values


def _lost(text: str) -> float:
    """What a time loses in reading: a count of nanoseconds has more digits than a double."""
    if digits := _SECONDS.search(text):
        return float(f"0.000000{digits[1]}")
    try:
        exact = Decimal(text)
        return float(exact - Decimal(float(exact)))
    except (ArithmeticError, ValueError):
        return 0.0


def _kept_apart(times: Floats, steps: Floats) -> Floats:
    """Raise times from 0 up by their last bits, until they rise wherever ``steps`` does."""
    rises = np.concatenate([[0], np.cumsum(steps > 0)])
    bits: Ints = np.maximum.accumulate(times.view(np.int64) - rises) + rises
    return bits.view(np.float64)


def _dates(
    rows: CheckedRows, codes: Ints, names: list[str], col: str, day_first: bool | None
) -> Floats:
    text = rows.column(col).text
    found = dates.moments([*names, ""])
    by_day, by_month = found.day_first[codes], found.month_first[codes]
    if day_first is None:
        lead = np.count_nonzero(np.isnan(by_month)) - np.count_nonzero(np.isnan(by_day))
        if not lead and not np.array_equal(by_day, by_month, equal_nan=True):
            row = int(np.argmax((by_day != by_month) & ~np.isnan(np.fmax(by_day, by_month))))
            raise rows.error(
                row,
                col,
                f"the column does not show whether the day or the month comes first in "
                f"{quoted(text(row))}; give --day-first or --month-first",
            )
        day_first = bool(lead > 0)
    values, other = (by_day, by_month) if day_first else (by_month, by_day)
    order = f"a date with the {'day' if day_first else 'month'} first"
    rows.reject(
        np.isnan(values),
        col,
        lambda row: complaint(text(row), "a date or time" if np.isnan(other[row]) else order),
    )
    zoned = found.zoned[codes]
    most_have = 2 * np.count_nonzero(zoned[rows.good]) > np.count_nonzero(rows.good)
    rows.require(zoned == most_have, col, "either every time has a zone, or none has")
    if found.short_year.any():
        rows.note(f"column {col!r} ends in two-digit years, read as 1969 to 2068")
    return np.nan_to_num(values)
