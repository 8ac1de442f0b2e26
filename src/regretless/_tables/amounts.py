"""A column as numbers: its decimal mark, its signs, and totals among its rows."""

import numpy as np

from regretless._limits import MAX_MAGNITUDE
from regretless._tables import cells
from regretless._tables.checked import CheckedRows, complaint
from regretless._tables.distinct import missing
from regretless._tables.frame import Column, quoted
from regretless._types import Floats


def read_numbers(rows: CheckedRows, col: str, allow_missing: bool) -> Floats:
    column = rows.column(col)
    if column.values.dtype == cells.TEXT:
        values = column.spread(_parse(rows, column, col))
    else:
        values = np.ma.filled(column.values.astype(np.float64), np.nan)
    bad = ~(np.abs(values) <= MAX_MAGNITUDE)
    if allow_missing:
        bad &= ~missing(column, bad)

    def cause(row: int) -> str:
        text = column.text(row)
        if not np.isnan(values[row]):
            return f"{quoted(text)} is too large; the limit is {MAX_MAGNITUDE:g}"
        if cells.is_number(text):
            return f"{quoted(text)} does not fit the column's decimal mark (see --decimal)"
        return complaint(text, "a number")

    rows.reject(bad, col, cause)
    values[bad] = 0.0
    _reject_totals(rows, values, col)
    return values


def _parse(rows: CheckedRows, column: Column, col: str) -> Floats:
    texts, typed = column.values, column.typed
    spelled = texts if typed is None else np.where(typed, "", texts)
    mark = rows.request.options.decimal or _mark(rows, column, spelled, col)
    values, currencies = cells.numbers(spelled, mark)
    if typed is not None:
        values[typed] = cells.numbers(texts[typed], ".")[0]
    if len(currencies) > 1:
        signs = ", ".join(sorted(currencies))
        rows.note(f"column {col!r} mixes currencies ({signs}); none is converted")
    percent = np.strings.find(spelled, "%") >= 0
    if percent.any():
        percent &= ~np.isnan(values)
        bare = ~percent & (np.abs(values) > 0) & (spelled != "")
        odd = min(percent, bare, key=np.count_nonzero)
        cause = "either every number has a percent sign, or none has"
        rows.require(~column.spread(odd), col, cause)
    return values


def _mark(rows: CheckedRows, column: Column, texts: cells.Texts, col: str) -> str:
    """The decimal mark that the column shows or, failing that, the one beside it."""
    usual, beside = rows.frame.point_is_decimal, rows.frame.mark
    mark = cells.decimal_mark(texts, usual and beside != ",")
    if isinstance(mark, str):
        return mark
    row = int(np.argmax(column.spread(np.arange(len(texts))) == mark))
    text = column.text(row)
    if beside == "." or (beside and not usual):
        rows.note(
            f"read {quoted(text)} in column {col!r} as {cells.number(text, beside):g}, with "
            f"the decimal mark {beside!r} of the other columns; --decimal overrides it"
        )
        return beside
    raise rows.error(
        row,
        col,
        f"{quoted(text)} is {cells.number(text, '.'):g} with --decimal '.' but "
        f"{cells.number(text, ','):g} with --decimal ','; give one of them",
    )


def _reject_totals(rows: CheckedRows, values: Floats, col: str) -> None:
    """Among rows that look like totals, refuse those that do add up the rows above."""
    suspects = rows.frame.maybe_totals
    if not suspects:
        return
    ends = np.array(suspects)
    starts = np.concatenate([[0], ends[:-1] + 1])
    sums = np.concatenate([[0], np.nancumsum(np.where(rows.mask(suspects), 0, values))])
    totals = np.zeros(len(ends), dtype=bool)
    for start in (starts, 0):
        adds_up = np.isclose(values[ends], sums[ends] - sums[start], rtol=1e-4, atol=0)
        totals |= adds_up & (ends - start > 1) & (values[ends] != 0)
    cause = "this looks like a total of the rows above it"
    rows.reject(rows.mask(ends[totals].tolist()), col, lambda _: cause)
