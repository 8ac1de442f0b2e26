"""CSV that a spreadsheet can open without running any of the user's text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"(?![+-]\d*\.?\d+(?:[eE][+-]?\d+)?$)(?:\s*[=+\-@]|[\t\r])")


def inert(text: str) -> str:
    """Put an apostrophe before text that would be taken for a formula.

    >>> inert("=1+1"), inert("-2.5")
    ("'=1+1", '-2.5')
    """
    return f"'{text}" if _FORMULA.match(text) else text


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
