"""The cells of a payoff table: one number, or a pair such as "3, 5"."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence

from regretless._limits import MAX_MAGNITUDE
from regretless._tables.cells import common_mark, is_number, number
from regretless._tables.frame import Request, quoted
from regretless._tables.rows import Typed

# The earlier wins, so that "1,5; 2,5" has decimal commas and "1/2, 1/3" has fractions.
_BETWEEN = [re.compile(each) for each in (";", r"\|", r",\s", r"\\", r"\s/\s", r"\s+", ",", "/")]
_BRACKETS = re.compile(r"[(\[](.*)[)\]]", re.DOTALL)
_LONGEST = 200  # characters


def is_payoff(text: str) -> bool:
    parts = text.split("/")
    return len(text) <= _LONGEST and len(parts) <= 2 and all(map(is_number, parts))


def pair(cell: str, separators: Sequence[re.Pattern[str]] = _BETWEEN) -> list[str] | None:
    """The two numbers of a cell that has two."""
    if len(cell) > _LONGEST:
        return None
    inner = match[1].strip() if (match := _BRACKETS.fullmatch(cell)) else cell
    for between in separators:
        parts = [part.strip() for part in between.split(inner)]
        # The 000 of "1,000" is no payoff.
        if len(parts) == 2 and all(map(is_payoff, parts)) and not re.match(r"0\d", parts[1]):
            return parts
    return None


def separators(cells: Sequence[str]) -> Sequence[re.Pattern[str]]:
    """The one that splits every pair, if any does: beside "3/3", the cell "1,5/4" is 1.5 and 4."""
    return next(([each] for each in _BETWEEN if all(pair(c, [each]) for c in cells)), _BETWEEN)


def rejoined(cells: list[str], delimiter: str) -> list[str]:
    """Mend pairs that the file's separator has split, such as "(3" and "5)"."""
    mended: list[str] = []
    for cell in cells:
        first = mended[-1] if mended else ""
        open_pair = first.startswith(("(", "[")) and not re.search(r"[)\]]", first)
        if open_pair or (delimiter == " " and first.endswith((",", ";"))):
            mended[-1] += delimiter + cell
        else:
            mended.append(cell)
    return mended


class Numbers:
    """Reads payoffs with the one decimal mark that the whole table shows."""

    def __init__(self, texts: Iterable[str], request: Request) -> None:
        spelled = (part for text in texts if type(text) is not Typed for part in text.split("/"))
        self._request, self._mark = request, request.options.decimal or common_mark(spelled)

    def read(self, text: str, row: int) -> float:
        values = [self._plain(part, row) for part in text.split("/")] if "/" in text else None
        if values is None:
            value = self._plain(text, row)
        else:
            value = values[0] / values[1] if len(values) == 2 and values[1] else math.nan
        if not abs(value) <= MAX_MAGNITUDE:
            cause = f"{quoted(text)} is not a payoff" if text else "a payoff is missing"
            if math.isnan(value) and is_number(text):
                cause = f"{quoted(text)} does not fit the table's decimal mark (see --decimal)"
            raise self._request.error(cause, row)
        return value

    def _plain(self, text: str, row: int) -> float:
        if self._mark and type(text) is not Typed:
            return number(text, self._mark)
        point, comma = number(text, "."), number(text, ",")
        if "," in text and point != comma and not math.isnan(point + comma):
            raise self._request.error(
                f"{quoted(text)} is {point:g} with --decimal '.' but {comma:g} with "
                "--decimal ','; give one of them",
                row,
            )
        return point
