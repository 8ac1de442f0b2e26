"""Finding the table among a file's first rows: its header, its width and where data starts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from regretless._tables.cells import MISSING, is_number, label
from regretless._tables.dates import is_moment
from regretless._tables.frame import Request, fold, is_position, rows_phrase

Row = list[str]
SAMPLE_ROWS = 100
_SAMPLE_COLUMNS = 30


@dataclass(frozen=True)
class Layout:
    """One reading of a sample of rows."""

    header: list[str]  # empty names if there is none
    start: int  # the index in the sample at which data starts
    found: int  # how many of the user's names the header has
    regular: bool  # whether most rows are as wide as the header
    numeric: bool  # whether the cells hold nothing but numbers
    notices: list[str]
    cells: list[str]  # some cells of the first rows of data


def find_layout(rows: Sequence[Row], lines: Sequence[int], request: Request) -> Layout | None:
    """Return the best reading of ``rows``, or None if they are all empty."""
    used = [i for i, row in enumerate(rows) if _filled(row)]
    if not used:
        return None
    width = Counter(len(rows[i]) for i in reversed(used)).most_common(1)[0][0]
    # A number is never looked for as a name: any data row might hold it.
    asked = [*request.columns, *request.hints]
    names = {fold(col) for col in asked if not is_position(col)}
    if request.options.header is False:
        names = set()
    hits = {i: len(names.intersection(map(fold, rows[i]))) if names else 0 for i in used}
    found = max(hits.values())
    if found:
        top = max(used, key=lambda i: (hits[i], _filled(rows[i]) > 1, fits(rows[i], width)))
    else:
        usual = Counter(_filled(rows[i]) for i in reversed(used)).most_common(1)[0][0]
        top = next((i for i in used if not _is_title(rows[i], width, usual)), used[0])

    first, below = rows[top], [rows[i] for i in used if i > top]
    has_header = request.options.header
    notices = []
    if titles := [lines[i] for i in used if i < top]:
        notices.append(f"passed over text above the table ({rows_phrase(titles)})")
    if has_header is None:
        has_header = bool(found) or _is_header(first, below, asked)
        if has_header and not found:
            notices.append(f"took row {lines[top]} as the header; --no-header reads it as data")
        elif not has_header:  # names may be numbers too, such as years or ticker codes
            notices.append(f"took row {lines[top]} as data; --header reads it as the header")

    header = [cell.strip() for cell in first] if has_header else [""] * width
    body = below if has_header else [first, *below]
    fitting = sum(fits(row, len(header), needed(header)) for row in body)
    cells = [cell for row in body[:20] for cell in row[:_SAMPLE_COLUMNS]]
    numeric = not found and all(cell in MISSING or is_number(cell) for cell in cells)
    regular = 2 * fitting >= len(body)
    return Layout(header, top + has_header, found, regular, numeric, notices, cells)


def needed(header: Row) -> int:
    """Return how many cells a row must have: a separator may trail the header alone."""
    return max((i + 1 for i, name in enumerate(header) if name), default=len(header))


def fits(row: Row, width: int, least: int | None = None) -> bool:
    """Say whether a row has the table's width, but for trailing separators."""
    return len(row) >= (least or width) and not _filled(row[width:])


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _is_title(row: Row, width: int, usual: int) -> bool:
    sparse = len(row) != width or _filled(row) == 1 < usual
    return sparse and not all(is_number(cell) for cell in row if cell.strip())


def _is_value(cell: str) -> bool:
    # A letter such as t or y may be a label, but more often names a column.
    return is_number(cell) or (len(cell.strip()) > 1 and label(cell) in (0, 1))


def _is_header(first: Row, below: list[Row], columns: Sequence[str]) -> bool:
    """Judge a first row that has none of the user's names."""
    cells = [cell.strip() for cell in first]
    asked = [int(col) - 1 for col in columns if is_position(col)]
    if any(i >= len(cells) and str(i + 1) in cells for i in asked):
        return True  # a name such as 2024
    words = [i for i, cell in enumerate(cells) if cell not in MISSING and not _is_value(cell)]
    if not any(map(_is_value, cells)):
        return bool(words)
    # Some cells are values, so only a word above a column of values or dates shows a header.
    if asked and len(asked) == len(columns):
        words = [i for i in words if i in asked]
    return any(
        not kind(cells[i]) and 2 * sum(kind(row[i]) for row in below if i < len(row)) > len(below)
        for i in words[:_SAMPLE_COLUMNS]
        for kind in (_is_value, is_moment)
    )
