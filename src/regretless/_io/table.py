"""The one table reader: columns as numbers, times, labels or keys, with bad cells named."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from regretless._errors import InputError
from regretless._io import cells, dates
from regretless._io.distinct import factorize, missing
from regretless._io.frame import Column, Frame, Request, quoted
from regretless._io.options import ReadOptions
from regretless._io.source import read_frame
from regretless._limits import MAX_MAGNITUDE
from regretless._types import Bools, Floats, Ints

_DEFAULTS = ReadOptions()
_SAMPLE = 200  # distinct cells that are asked whether times are numbers or dates


def read_table(
    path: str | Path,
    columns: Sequence[str],
    options: ReadOptions = _DEFAULTS,
    *,
    keep_all: bool = False,
) -> "Table":
    """Read ``columns`` (names or 1-based positions) from a file, or from standard input ("-").

    With ``keep_all`` the other columns can be read too; ``Table.columns`` lists them.
    """
    name = "standard input" if str(path) == "-" else str(path)
    request = Request(name, columns, options, keep_all or not columns)
    return Table(read_frame(path, request), request)


class Table:
    """Rows whose cells are checked when a column is asked for.

    A bad cell raises ``InputError``. With ``skip_bad_rows`` it clears its row in ``good``
    instead, and arrays keep their full length: read every column, then index by ``good``.
    """

    def __init__(self, frame: Frame, request: Request) -> None:
        self.name = request.name
        self.good: Bools = np.ones(len(frame.lines), dtype=bool)
        self._frame = frame
        self._request = request
        self._notices = list(frame.notices)
        self._example: tuple[int, str] | None = None
        self._positions = {col: i for i, col in self._unique_names().items()}
        self._reject(self._mask(list(frame.broken)), None, frame.broken.__getitem__)

    def __len__(self) -> int:
        return len(self.good)

    @property
    def columns(self) -> list[str]:
        """A COL for each kept column: its name, or its position if it has none of its own."""
        return list(self._positions)

    @property
    def skipped(self) -> int:
        """How many rows have been found bad so far."""
        return len(self) - int(np.count_nonzero(self.good))

    @property
    def notices(self) -> list[str]:
        """What the user should be told. Ask after reading the columns."""
        notices = list(dict.fromkeys(self._notices))
        if self._example:
            count = f"{self.skipped:,} bad row{'s' * (self.skipped > 1)} of {len(self):,}"
            notices.append(f"skipped {count}; the first is {self._example[1]}")
        return [f"{self.name}: {notice}" for notice in notices]

    def position(self, col: str) -> int:
        """Return the 0-based place of a column in the file."""
        if col in self._positions:
            return self._positions[col]
        return self._request.position(self._frame.header, col)

    def numbers(self, col: str, allow_missing: bool = False) -> Floats:
        """Return finite numbers (0 for a bad cell) and, if allowed, NaN for a missing one."""
        column = self._column(col)
        if column.values.dtype == cells.TEXT:
            values = column.spread(self._parse(column, col))
        else:
            values = np.ma.filled(column.values.astype(np.float64), np.nan)
        bad = ~(np.abs(values) <= MAX_MAGNITUDE)
        if allow_missing:
            bad &= ~missing(column, bad)

        def cause(row: int) -> str:
            text = column.text(row)
            if not np.isnan(values[row]):
                return f"{quoted(text)} is too large; the limit is {MAX_MAGNITUDE:g}"
            if cells.is_number(text):
                return f"{quoted(text)} does not fit the column's decimal mark (see --decimal)"
            return _complaint(text, "a number")

        self._reject(bad, col, cause)
        values[bad] = 0.0
        self._reject_totals(values, col)
        return values

    def times(self, col: str, day_first: bool | None = None, unit: float = 1) -> Floats:
        """Return numbers as they are, or dates in ``unit`` seconds since 1970. None may go back."""
        column = self._column(col)
        codes, names = factorize(column)
        # 20240131 is a date: as a number it would be 70 days before the next one.
        compact = all(len(name) == 8 and name.isdecimal() for name in names)
        if compact and not np.isnan(dates.moments(names).day_first).any():
            self._notices.append(f"read column {col!r} as dates of the form YYYYMMDD")
            values = self._dates(codes, names, col, day_first) / unit
        elif 2 * sum(map(cells.is_number, names[:_SAMPLE])) > len(names[:_SAMPLE]):
            values = self.numbers(col)
        else:
            values = self._dates(codes, names, col, day_first) / unit
        rows = np.flatnonzero(self.good)
        for place in np.flatnonzero(np.diff(values[rows]) < 0)[:1]:
            above, row = rows[place : place + 2]
            raise self.error(
                row,
                col,
                f"{quoted(column.text(row))} is earlier than {quoted(column.text(above))} in "
                f"row {self.line(above)}; sort the rows by time, oldest first",
            )
        return values

    def has_numbers(self, col: str) -> bool:
        """Say whether any cell is a number."""
        values = self._column(col).values
        if values.dtype != cells.TEXT:
            return not np.isnan(np.ma.filled(values.astype(np.float64), np.nan)).all()
        return any(
            text not in cells.MISSING and cells.is_number(text) for text in cells.each(values)
        )

    def heading(self, col: str) -> str | None:
        """Return a column's name as written, or None if the file has no header."""
        return self._frame.header[self.position(col)] if any(self._frame.header) else None

    def text(self, row: int, col: str) -> str:
        """Return one cell as text."""
        return self._column(col).text(row)

    def line(self, row: int) -> int:
        """Return the number that the user sees beside a row."""
        return int(self._frame.lines[row])

    def error(self, row: int, col: str | None, cause: str) -> InputError:
        """A fault that leaving the row out would not mend."""
        return InputError(f"{self.name}, {self._where(row, col)}: {cause}")

    def labels(self, col: str, allow_missing: bool = False) -> Floats:
        """Return 0 or 1 for 0/1, false/true or no/yes and, if allowed, NaN for a missing cell."""
        column = self._column(col)
        codes, names = factorize(column)
        values: Floats = np.array([*map(cells.label, names), np.nan])[codes]
        bad = np.isnan(values) & ((codes >= 0) | (not allow_missing))
        wanted = "a label (0 or 1, true or false, yes or no)"
        self._reject(bad, col, lambda row: _complaint(column.text(row), wanted))
        values[bad] = 0.0
        return values

    def keys(self, col: str, allow_missing: bool = False) -> tuple[Ints, list[str]]:
        """Return codes into a list of names, in order of first appearance; -1 is missing."""
        column = self._column(col)
        codes, names = factorize(column)
        if not allow_missing:
            self._reject(codes < 0, col, lambda row: _complaint(column.text(row), "a name"))
        return codes, names

    def require(self, ok: Bools, col: str | None, cause: str) -> None:
        """Apply the caller's own rule. ``cause`` states it: "a weight must be positive"."""
        if col is None:
            self._reject(~ok, None, lambda _: cause)
        else:
            column = self._column(col)
            self._reject(~ok, col, lambda row: f"{cause} (found {quoted(column.text(row))})")

    def _dates(self, codes: Ints, names: list[str], col: str, day_first: bool | None) -> Floats:
        text = self._column(col).text
        found = dates.moments([*names, ""])
        by_day, by_month = found.day_first[codes], found.month_first[codes]
        if day_first is None:
            lead = np.count_nonzero(np.isnan(by_month)) - np.count_nonzero(np.isnan(by_day))
            if not lead and not np.array_equal(by_day, by_month, equal_nan=True):
                row = int(np.argmax((by_day != by_month) & ~np.isnan(np.fmax(by_day, by_month))))
                raise self.error(
                    row,
                    col,
                    f"the column does not show whether the day or the month comes first in "
                    f"{quoted(text(row))}; give --day-first or --month-first",
                )
            day_first = bool(lead > 0)
        values, other = (by_day, by_month) if day_first else (by_month, by_day)
        order = f"a date with the {'day' if day_first else 'month'} first"
        self._reject(
            np.isnan(values),
            col,
            lambda row: _complaint(text(row), "a date or time" if np.isnan(other[row]) else order),
        )
        zoned = found.zoned[codes]
        most_have = 2 * np.count_nonzero(zoned[self.good]) > np.count_nonzero(self.good)
        self.require(zoned == most_have, col, "either every time has a zone, or none has")
        if found.short_year.any():
            self._notices.append(f"column {col!r} ends in two-digit years, read as 1969 to 2068")
        return np.nan_to_num(values)

    def _unique_names(self) -> dict[int, str]:
        header = self._frame.header
        own = {name for name, count in Counter(header).items() if name and count == 1}
        return {i: header[i] if header[i] in own else str(i + 1) for i in self._frame.columns}

    def _column(self, col: str) -> Column:
        return self._frame.columns[self.position(col)]

    def _mask(self, rows: list[int]) -> Bools:
        mask = np.zeros(len(self), dtype=bool)
        mask[rows] = True
        return mask

    def _where(self, row: int, col: str | None) -> str:
        where = f"row {self._frame.lines[row]}"
        if col is None:
            return where
        name = self._frame.header[self.position(col)]
        return f"{where}, column {quoted(name) if name else self.position(col) + 1}"

    def _parse(self, column: Column, col: str) -> Floats:
        texts, typed = column.values, column.typed
        spelled = texts if typed is None else np.where(typed, "", texts)
        mark = self._request.options.decimal or self._mark(column, spelled, col)
        values, currencies = cells.numbers(spelled, mark)
        if typed is not None:
            values[typed] = cells.numbers(texts[typed], ".")[0]
        if len(currencies) > 1:
            signs = ", ".join(sorted(currencies))
            self._notices.append(f"column {col!r} mixes currencies ({signs}); none is converted")
        percent = np.strings.find(spelled, "%") >= 0
        if percent.any():
            percent &= ~np.isnan(values)
            bare = ~percent & (np.abs(values) > 0) & (spelled != "")
            odd = min(percent, bare, key=np.count_nonzero)
            cause = "either every number has a percent sign, or none has"
            self.require(~column.spread(odd), col, cause)
        return values

    def _mark(self, column: Column, texts: cells.Texts, col: str) -> str:
        """The decimal mark that the column shows or, failing that, the one beside it."""
        usual, beside = self._frame.point_is_decimal, self._frame.mark
        mark = cells.decimal_mark(texts, usual and beside != ",")
        if isinstance(mark, str):
            return mark
        row = int(np.argmax(column.spread(np.arange(len(texts))) == mark))
        text = column.text(row)
        if beside == "." or (beside and not usual):
            self._notices.append(
                f"read {quoted(text)} in column {col!r} as {cells.number(text, beside):g}, with "
                f"the decimal mark {beside!r} of the other columns; --decimal overrides it"
            )
            return beside
        raise self.error(
            row,
            col,
            f"{quoted(text)} is {cells.number(text, '.'):g} with --decimal '.' but "
            f"{cells.number(text, ','):g} with --decimal ','; give one of them",
        )

    def _reject_totals(self, values: Floats, col: str) -> None:
        """Among rows that look like totals, refuse those that do add up the rows above."""
        suspects = self._frame.maybe_totals
        if not suspects:
            return
        rows = np.array(suspects)
        starts = np.concatenate([[0], rows[:-1] + 1])
        sums = np.concatenate([[0], np.nancumsum(np.where(self._mask(suspects), 0, values))])
        totals = np.zeros(len(rows), dtype=bool)
        for start in (starts, 0):
            adds_up = np.isclose(values[rows], sums[rows] - sums[start], rtol=1e-4, atol=0)
            totals |= adds_up & (rows - start > 1) & (values[rows] != 0)
        cause = "this looks like a total of the rows above it"
        self._reject(self._mask(rows[totals].tolist()), col, lambda _: cause)

    def _reject(self, bad: Bools, col: str | None, cause: Callable[[int], str]) -> None:
        bad = bad & self.good
        if not bad.any():
            return
        row = int(np.argmax(bad))
        message = f"{self._where(row, col)}: {cause(row)}"
        hopeless = np.array_equal(bad, self.good)
        if not self._request.options.skip_bad_rows:
            advice = "" if hopeless else "; --skip-bad-rows leaves such rows out"
            raise InputError(f"{self.name}, {message}{advice}")
        if hopeless:
            raise InputError(f"{self.name}, {message}; no good row is left")
        self.good &= ~bad
        self._example = min(self._example or (row, message), (row, message))


def _complaint(text: str, wanted: str) -> str:
    if not text:
        return f"the cell is empty, but {wanted} is needed"
    if text in cells.MISSING:
        return f"{quoted(text)} marks a missing value, but {wanted} is needed"
    return f"{quoted(text)} is not {wanted}"
