"""The one table reader: columns as numbers, times, labels or keys, with bad cells named."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from regretless._tables import cells
from regretless._tables.amounts import read_numbers
from regretless._tables.checked import CheckedRows, complaint
from regretless._tables.distinct import factorize
from regretless._tables.frame import Part, Request
from regretless._tables.keys import read_keys
from regretless._tables.options import ReadOptions
from regretless._tables.source import read_frame
from regretless._tables.times import read_times
from regretless._types import Floats, Ints

_DEFAULTS = ReadOptions()


def read_table(
    path: str | Path,
    columns: Sequence[str],
    options: ReadOptions = _DEFAULTS,
    *,
    keep_all: bool = False,
    hints: Sequence[str] = (),
    part: Part | None = None,
) -> "Table":
    """Read ``columns`` (names or 1-based positions) from a file, or from standard input ("-").

    With ``keep_all`` the other columns can be read too; ``Table.columns`` lists them.
    """
    name = "standard input" if str(path) == "-" else str(path)
    request = Request(name, columns, options, keep_all or not columns, hints, part)
    return Table(read_frame(path, request), request)


class Table(CheckedRows):
    """Rows whose cells are checked when a column is asked for.

    Arrays keep their full length when rows are skipped: read every column, then index by ``good``.
    """

    def numbers(self, col: str, allow_missing: bool = False) -> Floats:
        """Return finite numbers (0 for a bad cell) and, if allowed, NaN for a missing one."""
        return read_numbers(self, col, allow_missing)

    def times(
        self, col: str, day_first: bool | None = None, unit: float = 1, in_order: bool = True
    ) -> Floats:
        """Return numbers as they are, or dates in ``unit`` seconds since 1970.

        With ``in_order`` none may go back and, if doubles would merge two distinct times, all are
        counted from the first.
        """
        return read_times(self, col, day_first, unit, in_order)

    def labels(self, col: str, allow_missing: bool = False) -> Floats:
        """Return 0 or 1 for 0/1, -1/1, false/true or no/yes and, if allowed, NaN if missing."""
        column = self.column(col)
        codes, names = factorize(column)
        values: Floats = np.array([*map(cells.label, names), np.nan])[codes]
        bad = np.isnan(values) & ((codes >= 0) | (not allow_missing))
        wanted = "a label (0 or 1, -1 or 1, true or false, yes or no)"
        self.reject(bad, col, lambda row: complaint(column.text(row), wanted))
        if len(zeros := np.flatnonzero((values == 0) & self.good)):
            # Beside 0, a label of -1 often means "unknown".
            cause = f"labels cannot mix -1 with the 0 of row {self.line(zeros[0])}"
            self.require(values != -1, col, cause)
        values[bad | (values == -1)] = 0.0
        return values

    def keys(self, col: str, allow_missing: bool = False) -> tuple[Ints, list[str]]:
        """Return codes into a list of names, in order of first appearance; -1 is missing."""
        return read_keys(self, col, allow_missing)

    def spellings(self, col: str) -> tuple[Ints, list[str]]:
        """As ``keys``, but with no check, for cells that are only shown or looked at."""
        return factorize(self.column(col))

    def has_numbers(self, col: str) -> bool:
        """Say whether any cell is a number."""
        values = self.column(col).values
        if values.dtype != cells.TEXT:
            return not np.isnan(np.ma.filled(values.astype(np.float64), np.nan)).all()
        return any(
            text not in cells.MISSING and cells.is_number(text) for text in cells.each(values)
        )
