"""Spreadsheets: choosing the sheet, and reading its cells as text."""

import io
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from regretless._tables.frame import Frame, Request, fold, listing, quoted
from regretless._tables.layout import SAMPLE_ROWS, find_layout
from regretless._tables.rows import Typed, gather


def read_workbook(data: bytes, request: Request) -> Frame:
    """Read the sheet that was asked for, or else the only one with the user's columns."""
    sheets, layouts = read_sheets(data, request), {}
    for name, rows in sheets.items():
        sample = [list(map(cell_text, row)) for row in rows[: 2 * SAMPLE_ROWS]]
        if layout := find_layout(sample, range(1, len(sample) + 1), request):
            layouts[name] = layout
    if not layouts:
        raise request.error("the sheet is empty")
    most = max(layout.found for layout in layouts.values())
    name, *others = (name for name, layout in layouts.items() if layout.found == most)
    if others:
        raise request.error(f"choose one of the sheets {listing([name, *others])} with --sheet")

    layout = layouts[name]
    texts = (list(map(cell_text, row)) for row in sheets[name][layout.start :])
    numbers = range(layout.start + 1, len(sheets[name]) + 1)
    batches = (
        (numbers[i : i + 512], list(islice(texts, 512))) for i in range(0, len(numbers), 512)
    )
    frame = gather(batches, layout, request, typed=True)
    frame.point_is_decimal = False  # a number kept as text was typed or pasted by someone
    if len(layouts) > 1:
        frame.notices.insert(0, f"read the sheet {quoted(name)}; --sheet chooses another")
    return frame


def read_sheets(data: bytes, request: Request) -> dict[str, list[list[Any]]]:
    """The cells of the sheet that was asked for, or else of every sheet."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = _candidates(book.sheet_names, request)
        return {name: _cells(book.get_sheet_by_name(name)) for name in names}
    except CalamineError as error:
        raise request.error(f"this is not a workbook that can be read ({error})") from None


def _cells(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged down several rows holds for each of them."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _candidates(names: list[str], request: Request) -> list[str]:
    wanted = request.options.sheet
    if wanted is None:
        return names
    for keys in (map(fold, names), map(str, range(1, len(names) + 1))):
        if found := [name for key, name in zip(keys, names, strict=True) if key == fold(wanted)]:
            return found
    raise request.error(f"there is no sheet {wanted!r}; the sheets are {listing(names)}")


def cell_text(cell: object) -> str:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return Typed(repr(cell).removesuffix(".0"))
    return str(cell)
