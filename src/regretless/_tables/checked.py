"""Keeping count of a table's bad rows, and naming the place of each fault."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from regretless._errors import InputError
from regretless._tables import cells
from regretless._tables.frame import Column, Frame, Request, quoted
from regretless._types import Bools, Ints


class CheckedRows:
    """A bad cell raises ``InputError``. With ``skip_bad_rows`` it clears its row in ``good``."""

    def __init__(self, frame: Frame, request: Request) -> None:
        self.name = request.name
        self.good: Bools = np.ones(len(frame.lines), dtype=bool)
        self.frame = frame
        self.request = request
        self._notices = list(frame.notices)
        self.first_skipped: tuple[int, str] | None = None
        self._positions = {col: i for i, col in self._unique_names().items()}
        self.reject(self.mask(list(frame.broken)), None, frame.broken.__getitem__)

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
        if self.first_skipped and self.request.part is None:  # parts are counted together
            notices.append(skipped_notice(self.skipped, len(self), self.first_skipped[1]))
        return [f"{self.name}: {notice}" for notice in notices]

    def position(self, col: str) -> int:
        """Return the 0-based place of a column in the file."""
        if col in self._positions:
            return self._positions[col]
        return self.request.position(self.frame.header, col)

    def heading(self, col: str) -> str | None:
        """Return a column's name as written, or None if the file has no header."""
        return self.frame.header[self.position(col)] if any(self.frame.header) else None

    def column(self, col: str) -> Column:
        return self.frame.columns[self.position(col)]

    def text(self, row: int, col: str) -> str:
        """Return one cell as text."""
        return self.column(col).text(row)

    def line(self, row: int) -> int:
        """Return the number that the user sees beside a row."""
        return int(self.frame.lines[row])

    def lines(self) -> Ints:
        """Return ``line`` of every row."""
        lines = self.frame.lines
        return np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines

    def note(self, notice: str) -> None:
        self._notices.append(notice)

    def error(self, row: int, col: str | None, cause: str) -> InputError:
        """A fault that leaving the row out would not mend."""
        return InputError(f"{self.name}, {self._where(row, col)}: {cause}")

    def require(self, ok: Bools, col: str | None, cause: str) -> None:
        """Apply the caller's own rule. ``cause`` states it: "a weight must be positive"."""
        if col is None:
            self.reject(~ok, None, lambda _: cause)
        else:
            column = self.column(col)
            self.reject(~ok, col, lambda row: f"{cause} (found {quoted(column.text(row))})")

    def reject(self, bad: Bools, col: str | None, cause: Callable[[int], str]) -> None:
        """Refuse or skip the ``bad`` rows. ``cause`` is asked about the first of them."""
        bad = bad & self.good
        if not bad.any():
            return
        row = int(np.argmax(bad))
        message = f"{self._where(row, col)}: {cause(row)}"
        hopeless = np.array_equal(bad, self.good)
        if not self.request.options.skip_bad_rows:
            advice = "" if hopeless else "; --skip-bad-rows leaves such rows out"
            raise InputError(f"{self.name}, {message}{advice}")
        if hopeless:
            raise InputError(f"{self.name}, {message}; no good row is left")
        self.good &= ~bad
        found = self.line(row), message
        self.first_skipped = min(self.first_skipped or found, found)

    def mask(self, rows: list[int]) -> Bools:
        mask = np.zeros(len(self), dtype=bool)
        mask[rows] = True
        return mask

    def _unique_names(self) -> dict[int, str]:
        header = self.frame.header
        own = {name for name, count in Counter(header).items() if name and count == 1}
        return {i: header[i] if header[i] in own else str(i + 1) for i in self.frame.columns}

    def _where(self, row: int, col: str | None) -> str:
        where = f"row {self.frame.lines[row]}"
        if col is None:
            return where
        name = self.frame.header[self.position(col)]
        return f"{where}, column {quoted(name) if name else self.position(col) + 1}"


def skipped_notice(skipped: int, rows: int, first: str) -> str:
    return f"skipped {skipped:,} bad row{'s' * (skipped > 1)} of {rows:,}; the first is {first}"


def complaint(text: str, wanted: str) -> str:
    if not text:
        return f"the cell is empty, but {wanted} is needed"
    if text in cells.MISSING:
        return f"{quoted(text)} marks a missing value, but {wanted} is needed"
    return f"{quoted(text)} is not {wanted}"
