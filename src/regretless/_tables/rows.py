"""Gathering rows of text into columns, without the rows that are not data."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from regretless._tables.cells import TEXT, common_mark
from regretless._tables.frame import Column, Frame, Request, fold, rows_phrase
from regretless._tables.layout import Layout, Row, fits, needed

Batch = tuple[Sequence[int], list[Row]]
"""Some rows, and before them the number that the user sees beside each."""

_TOTAL = r"(?:grand |sub-?)?totals?|sum|summe|gesamt(?:summe)?|totaal|totale|average|mean"
_IS_TOTAL = re.compile(rf"(?:{_TOTAL}) ?:?")
_MENTIONS_TOTAL = re.compile(rf"(?:{_TOTAL})\b.*|.* total:?")
_STEMS = ("tota", "\nsum", "\ngesamt", "\naverage", "\nmean")


class Typed(str):
    """The text of a cell that the file itself calls a number, so its mark is a point."""


def batch_size(width: int) -> int:
    """Return a number of rows that stays in the processor's cache."""
    return min(512, max(64, 200_000 // width))


def gather(batches: Iterable[Batch], layout: Layout, request: Request, typed: bool) -> Frame:
    """Read the rows below the header. If ``typed``, some cells may be ``Typed`` doubles."""
    keep = request.positions(layout.header)
    sieve = _Sieve(layout.header)
    line_parts = []
    texts: dict[int, list[np.ndarray]] = {i: [] for i in keep}
    flags: dict[int, list[bool]] = {i: [] for i in keep}
    for batch in batches:
        lines, rows = sieve.sift(*batch)
        line_parts.append(np.array(lines, dtype=np.int64))
        for i in keep:
            cells = [row[i] for row in rows]
            if typed:
                flags[i] += [type(cell) is Typed for cell in cells]
            texts[i].append(np.array(cells, dtype=TEXT))
    if not sieve.count:
        raise request.error("there is a header but no rows of data")

    frame = Frame(layout.header, {}, np.concatenate(line_parts), notices=list(layout.notices))
    frame.mark = common_mark(cell for cell in layout.cells if not isinstance(cell, Typed))
    size = sieve.finish(frame)
    for i in keep:
        marked = np.array(flags[i][:size]) if typed else None
        frame.columns[i] = Column(np.concatenate(texts.pop(i))[:size], typed=marked, floating=typed)
    return frame


class _Sieve:
    """Drops empty rows and repeated headers, and notes ragged rows and totals."""

    def __init__(self, header: Row) -> None:
        self.width, self.least = len(header), needed(header)
        self.names = [fold(name) for name in header[: self.least]]
        self.lead = _lead(header)
        first = next(filter(None, header), "").casefold()
        self.clues = (*_STEMS, "\ufeff", f"\n{first}\n")
        self.count = 0
        self.last: Row = []
        self.repeats: list[int] = []
        self.broken: dict[int, str] = {}
        self.totals: dict[int, str] = {}

    def sift(self, lines: Sequence[int], rows: list[Row]) -> Batch:
        if self._is_plain(rows):
            self.count += len(rows)
            self.last = rows[-1]
            return lines, rows
        kept_lines, kept = [], []
        for line, row in zip(lines, rows, strict=True):
            lead = _lead(row)
            if not lead:
                continue
            if lead == self.lead and list(map(_bare, row[: self.least])) == self.names:
                self.repeats.append(line)
                continue
            if _MENTIONS_TOTAL.fullmatch(lead):
                self.totals[self.count] = lead
            self.last = row
            if not fits(row, self.width, self.least):
                cells = f"{len(row)} cell{'s' * (len(row) != 1)}"
                self.broken[self.count] = f"the row has {cells}, but the table has {self.least}"
                row = []
            kept_lines.append(line)
            kept.append(row + [""] * (self.width - len(row)))
            self.count += 1
        return kept_lines, kept

    def _is_plain(self, rows: list[Row]) -> bool:
        """Clear a whole batch at once; only a batch in doubt is read row by row."""
        if set(map(len, rows)) != {self.width}:
            return False
        leads = [row[0].strip() or _lead(row) for row in rows]
        text = "\n".join(["", *leads, ""]).casefold()
        return all(leads) and not any(clue in text for clue in self.clues)

    def finish(self, frame: Frame) -> int:
        """Cut totals off the end of ``frame``, hand it the notes, and return its length."""
        if self.repeats:
            frame.notices.append(f"passed over a repeated header ({rows_phrase(self.repeats)})")
        size = self.count
        # A label that other rows share, such as a brand named Total, is data.
        labels = list(self.totals.values())
        while size > 1 and _IS_TOTAL.fullmatch(label := self.totals.get(size - 1, "")):
            if labels.count(label) > 1:
                break
            size -= 1
        if size < self.count:
            cut = rows_phrase(list(frame.lines[size:]))
            frame.notices.append(f"passed over a total below the table ({cut})")
        if inside := [int(frame.lines[row]) for row in self.totals if row < size]:
            frame.notices.append(
                "a row labelled like a total counts as data unless it adds up the rows above it "
                f"({rows_phrase(inside)})"
            )
        frame.lines = frame.lines[:size]
        frame.broken = {row: cause for row, cause in self.broken.items() if row < size}
        suspects = set(self.totals)
        if not self.last[0].strip() or any(_MENTIONS_TOTAL.fullmatch(fold(c)) for c in self.last):
            suspects.add(self.count - 1)
        frame.maybe_totals = sorted(row for row in suspects if row < size)
        return size


def _bare(cell: str) -> str:
    # Files that were joined end to end keep their byte-order marks.
    return fold(cell.lstrip("\ufeff"))


def _lead(row: Row) -> str:
    """Return a row's first filled cell."""
    return _bare(next(filter(str.strip, row), ""))
