"""Which columns of a table are series of numbers, when the user has listed none."""

import re
from collections.abc import Collection

import numpy as np

from regretless._tables import cells, dates
from regretless._tables.frame import fold, listing, quoted
from regretless._tables.table import Table
from regretless._types import Ints

# Whole names only: last_week and same_day are forecasts.
_LABEL = re.compile(
    r"(?:.*[ _])?id|index|level_0|#|t|no\.?|nr\.?|row|round|step"
    r"|period|date|time|timestamp|year|quarter|month|week|weekday|day|hour"
)
_INDEX = re.compile(r"unnamed: 0(?:\.\d+)?|__index_level_\d+__")  # as pandas writes them
# The end of an interval, or a quantile: A-lo-90, yhat_lower, A_p10, upper_A, Lo 80.
_END = r"(?:lo|hi|low|high|lower|upper|lwr|upr|lb|ub)(?:[-_. ]?(?:bound|ci|pi))?"
_LEVEL = r"[-_. ]?\d+(?:\.\d+)?%?"
_EDGE = rf"(?:{_END}(?:{_LEVEL})?|(?:q|p|ql|quantile){_LEVEL})"
_BESIDE = re.compile(rf"(.+?)[-_. ]{_EDGE}"), re.compile(rf"{_EDGE}[-_. ](.+)")
_ALONE = re.compile(r"(?:.*[-_. ])?(?:lo|hi|lower|upper)[-_. ]?[5-9]\d(?:\.\d+)?%?|lower|upper")
_SAMPLE = 50
_LONG_COUNT = 20  # a shorter run of 1, 2, 3 may be chance


def find_series(table: Table, taken: Collection[int]) -> tuple[list[str], list[str]]:
    """Return the columns of numbers outside the positions ``taken``, and notices of the rest."""
    series: list[str] = []
    wordy: list[str] = []
    labels: list[str] = []
    for col in table.columns:
        if table.position(col) in taken:
            continue
        if _is_numeric(table, col):
            (labels if _is_label(table, col) else series).append(col)
        elif table.heading(col) != "" or _names(table, col):  # else a trailing separator
            wordy.append(col)

    bands = _bands(table, series)
    series = [col for col in series if col not in bands]

    def named(columns: list[str]) -> str:
        return listing([table.heading(col) or f"column {col}" for col in columns])

    notices = []
    if wordy:
        amount = "few or no" if any(map(table.has_numbers, wordy)) else "no"
        notices.append(f"left out, as holding {amount} numbers: {named(wordy)}")
    if labels:
        notices.append(f"left out, as a row number, an id or a time: {named(labels)}")
    if bands:
        notices.append(
            f"left out, as the ends of intervals: {named(list(bands))}; --experts can list them"
        )
    notices += [
        f"the dates in column {quoted(col)} run backwards, but rows are taken as oldest first"
        for col in wordy
        if runs_backwards(_names(table, col))
    ]
    return series, [f"{table.name}: {notice}" for notice in notices]


def _bands(table: Table, series: list[str]) -> dict[str, str]:
    """The columns whose names make them a band around a forecast, unless all of them do."""
    names = {col: fold(table.heading(col) or "") for col in series}
    known = set(names.values())
    bands = {
        col: name
        for col, name in names.items()
        if _ALONE.fullmatch(name)
        or any((found := form.fullmatch(name)) and found[1] in known for form in _BESIDE)
    }
    return bands if len(bands) < len(series) else {}


def repeated_dates(table: Table, col: str) -> Ints | None:
    """A code for each row's date, or -1, if the column holds dates and most of them recur."""
    if not dates.is_moment(table.text(0, col)) or cells.is_number(table.text(0, col)):
        return None
    codes, names = table.keys(col, allow_missing=True)
    return codes if 3 * len(names) <= 2 * len(codes) else None


def _names(table: Table, col: str) -> list[str]:
    return table.spellings(col)[1]


def _is_numeric(table: Table, col: str) -> bool:
    """A column of remarks may hold a stray number, and one of numbers a repeated word."""
    if cells.is_number(table.text(0, col)) and cells.is_number(table.text(len(table) - 1, col)):
        return True
    texts = {table.text(row, col) for row in range(min(len(table), _SAMPLE))} - cells.MISSING
    words = sum(not cells.is_number(text) for text in texts)
    return words <= max(1, len(texts) / 2) and table.has_numbers(col)


def _is_label(table: Table, col: str) -> bool:
    """Say whether a column of numbers only names the rows."""
    heading = table.heading(col)
    # pandas and R write their index first, with no name.
    if (heading == "" and table.position(col) == 0) or _INDEX.fullmatch(fold(heading or "")):
        return True
    named = _LABEL.fullmatch(fold(heading or ""))
    if not named and (len(table) < _LONG_COUNT or table.text(0, col) not in ("0", "1")):
        return False
    names = _names(table, col)
    if named:
        return all(name.removesuffix(".0").isdecimal() for name in names)
    start = int(table.text(0, col))
    return names == list(map(str, range(start, start + len(table))))


def runs_backwards(names: list[str]) -> bool:
    if len(names) < 2:
        return False
    found = dates.moments(names[:100])
    orders = [each for each in (found.day_first, found.month_first) if not np.isnan(each).any()]
    return bool(orders) and all((np.diff(each) < 0).all() for each in orders)
