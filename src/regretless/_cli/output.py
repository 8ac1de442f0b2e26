"""Results to standard output; notices and errors to standard error. No text is read as markup."""

import json
import math
import sys
from collections.abc import Mapping
from typing import Any, TextIO

from rich.cells import cell_len

from regretless._errors import InputError
from regretless._pages.text import Grid, printable


def show(*parts: str | Grid) -> None:
    """Print lines and tables. An empty string is an empty line."""
    lines = []
    for part in parts:
        lines += _align(part) if isinstance(part, Grid) else [printable(part)]
    _result("\n".join(lines))


def show_json(result: Mapping[str, Any]) -> None:
    """Print one JSON object. JSON has no infinity or NaN, so these become null."""
    _result(json.dumps(_finite(result), indent=2, allow_nan=False))


def notice(message: str) -> None:
    """Tell the user something that is not a result."""
    _write(sys.stderr, f"note: {printable(message)}")


def error(message: str) -> None:
    """Say, in one line, why the command stops."""
    _write(sys.stderr, f"error: {printable(message)}")


def _result(text: str) -> None:
    try:
        _write(sys.stdout, text)
    except BrokenPipeError:
        raise
    except OSError as failure:
        sys.stdout = None  # or Python would try the write again as it exits
        raise InputError(f"cannot write to standard output: {failure.strerror}") from None


def _write(stream: TextIO | None, text: str) -> None:
    if stream is not None:
        encoding = stream.encoding or "utf-8"
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding) + "\n")
        stream.flush()


def _align(grid: Grid) -> list[str]:
    """Pad, but never wrap or cut: a number that has lost digits would be a wrong answer.

    Rich measures the cells. Its own tables take a millisecond a row, too long for 200,000 groups.
    """
    rows = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])

    def pad(column: int, cell: str) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return cell + room if column in grid.words else room + cell

    return ["  ".join(pad(*cell) for cell in enumerate(row)).rstrip() for row in rows]


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
