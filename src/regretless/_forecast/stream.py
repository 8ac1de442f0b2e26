"""What ``Calibrator`` and ``IntervalTracker`` share: a flat state, and a note for each open row."""

import numpy as np

from regretless._errors import InputError
from regretless._limits import MAX_MAGNITUDE
from regretless._types import Floats
from regretless._validation import count, numbers

_NUMPY = frozenset({np.float64, np.float32, np.int64, np.int32, np.bool_})
_PLAIN = frozenset({float, int, bool})


def scalar(value: object, name: str) -> float:
    """One finite number, or NaN for a missing one. The usual types are spared an array."""
    if type(value) is float and -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE:
        return value
    plain = float(value) if type(value) in _NUMPY else value  # type: ignore[arg-type]
    if type(plain) in _PLAIN and abs(plain) <= MAX_MAGNITUDE:  # type: ignore[arg-type]
        return float(plain)  # type: ignore[arg-type]
    return float(numbers(value, name, ndim=0, allow_missing=True))  # type: ignore[arg-type]


class Stream:
    """Rows are numbered from 0 as they are opened, and may be closed in any order."""

    def __init__(self, state: Floats, note_size: int) -> None:
        self._state = state
        self._blank = np.zeros(note_size)
        self._rows = 0
        self._open: dict[int, Floats] = {}
        self._oldest = 0  # no open row is older; a dict is slow to find its first after deletions

    @property
    def rows(self) -> int:
        """How many rows it has predicted, which is the number of the next."""
        return self._rows

    @property
    def open(self) -> tuple[int, ...]:
        """The rows that wait for ``update``, oldest first."""
        return tuple(self._open)

    def _begin(self) -> Floats:
        """Open a row, and return its blank note."""
        note = self._open[self._rows] = self._blank.copy()
        self._rows += 1
        return note

    def _close(self, row: int | None) -> Floats:
        """Close this row, or else the oldest, and return its note."""
        if row is not None:
            if (row := count(row, "row", least=0)) not in self._open:
                raise InputError(f"row {row} is not open")
            return self._open.pop(row)
        if not self._open:
            raise InputError("no row is open: call predict first")
        while self._oldest not in self._open:
            self._oldest += 1
        return self._open.pop(self._oldest)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} after {self._rows:,} rows, {len(self._open):,} open>"
