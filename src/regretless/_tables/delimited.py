"""Text with separators: choosing the separator, and splitting rows with their line numbers."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, chain, islice
from typing import TYPE_CHECKING

from regretless._tables.cells import is_number
from regretless._tables.frame import Frame, Request, is_position, quoted, rows_phrase
from regretless._tables.layout import SAMPLE_ROWS, Layout, Row, find_layout
from regretless._tables.rows import Batch, batch_size, gather

if TYPE_CHECKING:
    from _csv import Reader

_ONE_COLUMN = "\x1f"  # a separator that splits nothing
_DELIMITERS = ("\t", ";", "|", ",", " ", _ONE_COLUMN)  # the earlier wins a tie


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """The csv module stops at 131,072 characters, by a setting that the whole process shares."""
    usual = csv.field_size_limit(2**31 - 1)  # the most that Windows takes
    try:
        yield
    finally:
        csv.field_size_limit(usual)


@_cells_of_any_length()
def read_delimited(text: Iterator[str], request: Request) -> Frame:
    """Read lines that each end in a line feed."""
    sample = list(islice(text, 2 * SAMPLE_ROWS))
    given = request.options.delimiter
    if declared := re.fullmatch(r'"?sep=([^"\n])"?[,;\s]*', sample[0], re.IGNORECASE):
        given, sample[0] = given or declared[1], "\n"

    readings = {}
    for delimiter in (given,) if given else _DELIMITERS:
        rows, lines = _split_sample(sample, delimiter)
        if layout := find_layout(rows, lines, request):
            readings[delimiter] = layout, lines[layout.start] - 1
    if not readings:
        raise request.error("no row of a table was found in the first lines")
    delimiter = max(readings, key=lambda key: _merit(readings[key][0]))
    layout, skip = readings[delimiter]
    if not given and _may_be_one_column(layout, sample[skip:], request):
        if request.options.decimal is None:
            line = next(i for i in range(skip, len(sample)) if delimiter in sample[i].strip())
            raise request.error(
                f"{quoted(sample[line].strip())} may be one number or several; give "
                f"--delimiter {delimiter!r} for several, or --decimal ',' or '.' for one",
                line + 1,
            )
        delimiter = _ONE_COLUMN
        layout, skip = readings[delimiter]

    width = len(layout.header)
    swallowing: list[int] = []
    batches = _batches(chain(sample[skip:], text), delimiter, skip, width, swallowing, request)
    frame = gather(batches, layout, request, typed=False)
    frame.point_is_decimal = delimiter in ", "
    if swallowing:
        frame.notices.append(
            "a quoted cell holds lines that look like rows; check for a stray quote "
            f"({rows_phrase(swallowing)})"
        )
    return frame


def _merit(layout: Layout) -> tuple[int, bool, bool, bool]:
    return layout.found, layout.regular, len(layout.header) > 1, layout.numeric


def _may_be_one_column(layout: Layout, lines: list[str], request: Request) -> bool:
    """Say whether lines such as ``19,99`` were split with no header to vouch for it."""
    return (
        len(layout.header) > 1
        and not any(layout.header)
        and all(is_position(col) and int(col) == 1 for col in request.columns)
        and all(is_number(line) and "\t" not in line for line in lines if line.strip())
    )


def _reader(lines: Iterable[str], delimiter: str, strict: bool) -> "Reader":
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _split_sample(sample: list[str], delimiter: str) -> tuple[list[Row], list[int]]:
    """Return the rows, and the line on which each starts, followed by the next line."""
    reader = _reader(sample, delimiter, strict=False)
    rows, lines = [], [1]
    try:
        for row in reader:
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error:
        pass  # a poor separator loses on the rows so far; with a good one the fault is met again
    return rows, lines


def _batches(
    text: Iterable[str],
    delimiter: str,
    skip: int,
    width: int,
    swallowing: list[int],
    request: Request,
) -> Iterator[Batch]:
    reader = _reader(text, delimiter, strict=True)
    while True:
        first = skip + reader.line_num + 1
        rows: list[Row] = []
        try:
            rows.extend(islice(reader, batch_size(width)))
        except csv.Error as error:
            raise request.error(
                f"a quote is never closed, or text follows its closing quote ({error}); "
                'a quote inside a quoted cell is written ""',
                first + sum(map(_height, rows)),
            ) from None
        if not rows:
            return
        if skip + reader.line_num + 1 == first + len(rows):
            yield range(first, first + len(rows)), rows
            continue
        lines = list(accumulate(map(_height, rows[:-1]), initial=first))
        swallowing += [
            line
            for line, row in zip(lines, rows, strict=True)
            if any(0 < c.count("\n") * max(width - 1, 1) <= c.count(delimiter) for c in row)
        ]
        yield lines, rows


def _height(row: Row) -> int:
    return 1 + "".join(row).count("\n")
