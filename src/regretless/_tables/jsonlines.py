"""JSON Lines: one object on each line, whose keys name the columns.

Each line goes to the standard library. DuckDB's reader passes over blank lines uncounted, so it
could not name a bad row, and it rounds numbers with a fraction, so two ids could become one.
"""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from regretless._tables.cells import TEXT
from regretless._tables.frame import Column, Frame, Request
from regretless._tables.rows import Typed

_BATCH = 1_000
_DECODER = json.JSONDecoder(parse_float=Typed, parse_int=Typed, parse_constant=Typed)


def read_json_lines(text: Iterator[str], request: Request) -> Frame:
    """Read the objects. A key that an object lacks is a missing cell."""
    lines: list[int] = []
    broken: dict[int, str] = {}

    def records() -> Iterator[dict[str, Any]]:
        for number, line in enumerate(text, 1):
            if line.strip():
                try:
                    record = _DECODER.decode(line)
                except (ValueError, RecursionError):
                    record = None
                if not isinstance(record, dict):
                    broken[len(lines)], record = "the line is not one whole JSON object", {}
                lines.append(number)
                yield record

    stream = records()
    sample = list(islice(stream, None if request.keep_all else _BATCH))
    keys = list(dict.fromkeys(chain.from_iterable(sample)))
    if not keys:
        raise request.error("JSON is read only as JSON Lines: one whole object on each line")
    header = [key.strip() for key in keys]
    texts: dict[int, list[np.ndarray]] = {i: [] for i in request.positions(header)}
    typed: dict[int, list[bool]] = {i: [] for i in texts}
    while sample:
        for i, parts in texts.items():
            cells = [record.get(keys[i]) for record in sample]
            typed[i] += [type(cell) is Typed for cell in cells]
            try:
                parts.append(np.array(["" if c is None else str(c) for c in cells], dtype=TEXT))
            except (UnicodeError, TypeError):
                raise request.error(f"column {keys[i]!r} holds invalid Unicode") from None
        sample = list(islice(stream, _BATCH))
    columns = {i: Column(np.concatenate(texts[i]), typed=np.array(typed[i])) for i in texts}
    return Frame(header, columns, np.array(lines), broken=broken)
