"""Which columns of a file are experts, and what they hold."""

import re
from collections.abc import Iterator

import numpy as np

from regretless._cli.mix.command import Settings
from regretless._errors import InputError
from regretless._io.frame import listing, quoted
from regretless._io.series import find_series
from regretless._io.table import Table, read_table
from regretless._types import Floats

_LABELS = re.compile(r"(?:.*[ _])?(?:id|index|row|date|time|timestamp|year|week|day)")
_FAR = 10  # times the best column's mean error, and the rows needed to say so


def open_table(file: str, settings: Settings) -> tuple[Table, list[str], list[str]]:
    """Return the table, its experts' columns, and notices of the columns left out."""
    others = [col for col in (settings.outcome, settings.time) if col is not None]
    table = read_table(file, others, settings.reading, keep_all=True)
    by_place = {table.position(col): col for col in table.columns}
    taken = [table.position(col) for col in others]
    if len(set(taken)) < len(taken):
        raise InputError("--outcome and --time name the same column")
    if settings.experts:
        # A name may itself hold a comma.
        parts = ([each] if each in table.columns else each.split(",") for each in settings.experts)
        places = [table.position(col) for part in parts for col in part]
        for place in places:
            if place in taken:
                raise InputError(f"--experts: column {quoted(by_place[place])} is given twice")
            taken.append(place)
        return table, [by_place[place] for place in places], []

    experts, notices = find_series(table, taken)
    if not experts:
        raise InputError(
            f"{table.name}: no column of numbers is left to be an expert; --experts lists them"
        )
    return table, experts, notices


def read_cells(
    table: Table, experts: list[str], settings: Settings
) -> tuple[Floats, Floats | None]:
    """Return the forecasts and outcomes of every row, good or not."""
    loss, outcome = settings.loss_name, settings.outcome
    chances = loss in ("log", "brier")

    def read(col: str) -> Floats:
        values = table.numbers(col, allow_missing=True)
        if chances:
            table.require(~((values < 0) | (values > 1)), col, "a probability must lie in [0, 1]")
        return values

    outcomes = None
    if outcome is not None:
        in_words = chances and not table.has_numbers(outcome)
        outcomes = table.labels(outcome, allow_missing=True) if in_words else read(outcome)
        if loss == "percentage":
            table.require(outcomes != 0, outcome, "the percentage loss cannot divide by zero")
    forecasts = np.column_stack([read(col) for col in experts])
    awake = ~np.isnan(forecasts).all(axis=1)
    table.require(np.asarray(awake), None, "no expert is awake: every forecast is missing")
    return forecasts, outcomes


def strangers(
    name: str, experts: list[str], forecasts: Floats, outcomes: Floats | None
) -> Iterator[str]:
    """Point out columns that were taken by default but may be no forecasts."""
    if suspects := [col for i, col in enumerate(experts) if _may_be_label(col, forecasts[:, i])]:
        yield (
            f"{name}: taken as a forecast, but looks like a row number, an id or a time: "
            f"{listing(suspects)}; if so, name it with --time, or list the others with --experts"
        )
    if outcomes is None:
        return
    errors = np.ma.masked_invalid(np.abs(forecasts - outcomes[:, None]))
    nearest, typical = errors.min(axis=0), errors.mean(axis=0).min()
    spread = np.ma.masked_invalid(outcomes).std()
    far = np.flatnonzero(np.ma.filled((nearest > _FAR * typical) & (nearest > spread), False))
    if len(far) and len(outcomes) >= _FAR:
        yield (
            f"{name}: taken as a forecast, but never near the outcome: "
            f"{listing([experts[i] for i in far])}; --experts lists the columns to use"
        )


def _may_be_label(col: str, values: Floats) -> bool:
    """Say whether these are whole numbers that count rows, always rise, or have a telling name."""
    if not np.array_equal(values, np.rint(values)):
        return False
    steps = np.diff(values)
    counts = len(steps) > 1 and (steps == 1).all()
    rises = len(steps) >= 20 and (steps > 0).all()
    return bool(counts or rises or _LABELS.fullmatch(col.casefold()))
