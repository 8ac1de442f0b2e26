"""A small file as plain rows of text, for tables that are laid out by hand and have no columns."""

import csv
import re
from typing import NamedTuple

from regretless._tables.frame import Request
from regretless._tables.source import WORKBOOKS, text_lines

_DELIMITERS = ("\t", ";", "|", ",", " ")


class Line(NamedTuple):
    """A row that is not empty. ``number`` is the one that an editor or a spreadsheet shows."""

    number: int
    cells: list[str]


def sheets(data: bytes, request: Request) -> dict[str, list[Line]] | None:
    """A workbook's sheets that are not empty, or None if this is no workbook."""
    if not data.startswith(WORKBOOKS):
        return None
    from regretless._tables.workbook import cell_text, read_sheets

    found = {
        name: _filled([Line(k, list(map(cell_text, row))) for k, row in enumerate(rows, 1)])
        for name, rows in read_sheets(data, request).items()
    }
    return {name: lines for name, lines in found.items() if lines}


def splittings(data: bytes, request: Request) -> dict[str, list[Line]]:
    """The text's rows by each separator that it may have, the likeliest first."""
    lines = [line.lstrip("\ufeff") for line in text_lines(data, request)]
    given = request.options.delimiter
    if lines and (declared := re.fullmatch(r'"?sep=([^"\n])"?[,;\s]*', lines[0], re.IGNORECASE)):
        given, lines[0] = given or declared[1], "\n"
    found, failure = {}, None
    for delimiter in [given] if given else _DELIMITERS:
        text = (" ".join(line.split()) + "\n" for line in lines) if delimiter == " " else lines
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            found[delimiter] = _filled([Line(reader.line_num, row) for row in reader])
        except csv.Error as error:
            failure = request.error(f"a quote is out of place ({error})", reader.line_num)
    split = {mark: rows for mark, rows in found.items() if any(len(r.cells) > 1 for r in rows)}
    if failure and not split:
        raise failure
    return split or dict([found.popitem()])


def _filled(lines: list[Line]) -> list[Line]:
    # A typed number has no space around it, and must keep its class.
    tidy = (
        Line(number, [cell if cell == cell.strip() else cell.strip() for cell in cells])
        for number, cells in lines
    )
    return [line for line in tidy if any(line.cells)]
