"""What every format is read into, and how a column that the user named is found in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless._errors import InputError
from regretless._tables.options import ReadOptions
from regretless._types import Bools, Ints

_LISTED = 20


@dataclass(frozen=True)
class Part:
    """Whole groups of a Parquet file: the ``rows`` in ``span`` whose ``by`` cell has a listed hash.

    ``size`` is the file's, in bytes, and ``groups`` has each group's number of rows.
    """

    path: str
    size: int
    by: str
    hashes: list[int]
    span: tuple[int, int]
    rows: int
    groups: dict[str, int]


class OtherFileError(OSError):
    """A part's path leads to no file or to another, as it may on another machine."""


@dataclass(frozen=True)
class Request:
    """What the caller asked for. ``name`` stands for the file in messages."""

    name: str
    columns: Sequence[str]
    options: ReadOptions
    keep_all: bool
    hints: Sequence[str] = ()  # names that help to find the header, but need not be in it
    part: Part | None = None  # of the file, in place of all

    def error(self, cause: str, row: int | None = None) -> InputError:
        where = self.name if row is None else f"{self.name}, row {row}"
        return InputError(f"{where}: {cause}")

    def position(self, header: Sequence[str], col: str) -> int:
        """Return the 0-based position of a name or, failing that, of a 1-based position."""
        alike = [i for i, name in enumerate(header) if name and fold(name) == fold(col)]
        found = [i for i in alike if header[i] == col.strip()] or alike
        if len(found) == 1:
            return found[0]
        if found:
            places = " and ".join(str(i + 1) for i in found)
            raise self.error(
                f"columns {places} are each named {col!r}; rename one, or give its position"
            )
        if is_position(col) and 1 <= int(col) <= len(header):
            return int(col) - 1
        if any(header):
            raise self.error(f"there is no column {col!r}; the columns are {listing(header)}")
        advice = "" if self.options.header is False else ", or --header if it does have one"
        raise self.error(
            f"there is no column {col!r}; the file has no header, so give a position "
            f"from 1 to {len(header)}{advice}"
        )

    def positions(self, header: Sequence[str]) -> list[int]:
        """Return the positions of the columns to keep."""
        named = sorted({self.position(header, col) for col in self.columns})
        return list(range(len(header))) if self.keep_all else named


@dataclass(frozen=True)
class Column:
    """Text, or numbers (masked where missing) if the format has typed columns."""

    values: NDArray[Any]
    index: Ints | None = None  # if given, row r holds values[index[r]]
    typed: Bools | None = None  # the text cells that the file itself calls numbers
    precision: type[np.floating] = np.float64  # of the numbers, as the file stored them
    floating: bool = False  # whether the typed cells were stored as doubles, and not as digits

    def spread(self, per_value: NDArray[Any]) -> NDArray[Any]:
        """Turn an array with one entry for each value into one with an entry for each row."""
        return per_value if self.index is None else per_value[self.index]

    def text(self, row: int) -> str:
        value = self.values[row if self.index is None else self.index[row]]
        return "" if value is np.ma.masked else str(value).strip()


@dataclass
class Frame:
    """The kept columns of a file. A row is an index into ``lines``."""

    header: list[str]  # empty names if the file has none
    columns: dict[int, Column]
    lines: Ints | range  # each row's number as the user sees it
    point_is_decimal: bool = True  # whether 1.234 needs no further evidence
    mark: str | None = None  # the decimal mark that the first rows show, in any column
    broken: dict[int, str] = field(default_factory=dict)  # rows with no usable cells, and why
    maybe_totals: list[int] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def fold(name: str) -> str:
    """Return the form in which names are compared."""
    return " ".join(name.split()).casefold()


def is_position(col: str) -> bool:
    return col.strip().isdecimal()


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(map(quoted, names[:_LISTED])) + more


def quoted(text: str) -> str:
    """Show a user's text in a message: short, on one line, and without control characters."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def rows_phrase(lines: Sequence[int]) -> str:
    if len(lines) == 1:
        return f"row {lines[0]}"
    return f"{len(lines):,} rows, first row {lines[0]}"
