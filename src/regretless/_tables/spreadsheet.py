"""CSV that a spreadsheet can open without running any of the user's text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from regretless._tables.cells import MISSING

DECISION_COLUMNS = ("id", "action", "outcome", "propensity")  # those of a store's export
_FORMULA = re.compile(r"(?![+-]\d*\.?\d+(?:[eE][+-]?\d+)?$)(?:\s*[=+\-@]|[\t\r])")


def inert(text: str) -> str:
    """Put an apostrophe before text that would be taken for a formula, or for a missing cell.

    Text that looks as if this had been done gets one more, so that ``original`` can undo it.

    >>> inert("=1+1"), inert("'=1+1"), inert("NA"), inert("-2.5"), inert("'tis")
    ("'=1+1", "''=1+1", "'NA", '-2.5', "'tis")
    """
    return f"'{text}" if _guarded(text) else text


def original(text: str) -> str:
    """Undo ``inert``."""
    return text.removeprefix("'") if _guarded(text) else text


def is_export(header: Iterable[str]) -> bool:
    """Say whether a table is a store's export. Another's apostrophes are its own text."""
    return set(DECISION_COLUMNS) <= set(header)


def _guarded(text: str) -> bool:
    bare = text.lstrip("'")
    return bool(bare and (bare in MISSING or _FORMULA.match(bare)))


def csv_text(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    """Numbers keep every digit, and NaN is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(inert, header))
    writer.writerows(
        [inert(cell) if isinstance(cell, str) else cell if cell == cell else "" for cell in row]
        for row in rows
    )
    return text.getvalue()
