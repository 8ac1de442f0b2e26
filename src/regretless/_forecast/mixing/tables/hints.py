"""What looks wrong in a table of forecasts."""

import re
from collections.abc import Iterator

import numpy as np

from regretless._tables.frame import listing, quoted
from regretless._tables.series import repeated_dates
from regretless._tables.table import Table
from regretless._types import Floats, Ints

_LABELS = re.compile(r"(?:.*[ _])?(?:id|index|row|date|time|timestamp|year|week|day)")
_ORIGINS = re.compile(r"cutoff|(?:forecast|origin|reference|issue)[ _](?:date|time)")
_MODELS = re.compile(r"model(?:[ _](?:id|name))?")
_FAR = 10  # times the best column's mean error, and the rows needed to say so
_SAMPLE = 2000  # rows


def strangers(
    name: str, experts: list[str], forecasts: Floats, outcomes: Floats | None
) -> Iterator[str]:
    """Point out columns that were taken by default but may be no forecasts."""
    if suspects := [col for i, col in enumerate(experts) if _may_be_label(col, forecasts[:, i])]:
        yield (
            f"{name}: taken as a forecast, but looks like a row number, an id or a time: "
            f"{listing(suspects)}; if so, name it with --time, or list the others with --experts"
        )
    if outcomes is None or len(scored := np.flatnonzero(~np.isnan(outcomes))) < _FAR:
        return
    sample = scored[:: 1 + len(scored) // _SAMPLE]
    if far := [experts[i] for i in _far(forecasts[sample], outcomes[sample])]:
        yield (
            f"{name}: taken as a forecast, but never near the outcome: "
            f"{listing(far)}; --experts lists the columns to use"
        )


def _far(forecasts: Floats, outcomes: Floats) -> list[int]:
    """The columns far from the outcome, or of another size, in all but a few odd rows."""
    truth = _usual(outcomes)
    errors, dwarfed = {}, set()
    for i in np.flatnonzero(~np.isnan(forecasts).all(axis=0)).tolist():
        errors[i], sizes = _usual(abs(forecasts[:, i] - outcomes)), _usual(abs(forecasts[:, i]))
        if _FAR * sizes.max() < _usual(abs(outcomes)).min():
            dwarfed.add(i)
    near = max(_FAR * min(each.mean() for each in errors.values()), truth.std())
    return [i for i in errors if i in dwarfed or errors[i].min() > near]


def _usual(values: Floats) -> Floats:
    """Those present, less a tenth at each end."""
    ordered = np.sort(values[~np.isnan(values)])
    odd = (len(ordered) + 5) // 10
    return ordered[odd : len(ordered) - odd]


def leaks(table: Table, rows: Ints, outcomes: Floats, times: Floats | None) -> Iterator[str]:
    if (col := repeated_outcomes(table, rows, outcomes, times)) is not None:
        yield (
            f"{table.name}: rows repeat a date in column {quoted(col)} and its outcome, so the "
            "mix may learn an outcome before it forecasts it; name that column with --time, "
            "and that of the forecast's own date with --origin"
        )


def repeated_outcomes(
    table: Table, rows: Ints, outcomes: Floats, times: Floats | None
) -> str | None:
    """A column of dates which shows that an outcome is met again after it is learned."""
    clock = np.arange(len(rows)) if times is None else times
    for col in table.columns:
        if (codes := repeated_dates(table, col)) is None:
            continue
        order = np.lexsort((outcomes, codes[rows]))
        dates, values = codes[rows][order], outcomes[order]
        again = (dates[1:] >= 0) & (np.diff(dates) == 0) & (np.diff(values) == 0)
        # Outcomes that are often equal anyway, such as yes and no, show nothing.
        varied = len(np.unique(values)) > max(2, len(np.unique(dates)) / 2)
        if varied and 3 * np.count_nonzero(again & (np.diff(clock[order]) != 0)) >= len(rows):
            return col
    return None


def never_known(name: str, times: Floats, origins: Floats) -> Iterator[str]:
    """Point out origins that all come before the ``times`` of the outcomes."""
    if len(times) and origins.min() < origins.max() < times.min():
        yield (
            f"{name}: every --origin is before the first outcome's --time, so nothing is learned; "
            "the origin is when a forecast was made, and a count of steps ahead is a --horizon"
        )


def unused_origin(table: Table) -> Iterator[str]:
    """Point out a column whose name says that it holds the time at which a forecast was made."""
    for col in table.columns:
        if _ORIGINS.fullmatch(col.casefold()):
            yield (
                f"{table.name}: if column {quoted(col)} is when each forecast was made, name it "
                "with --origin; without that the mix may use outcomes that were not yet known"
            )


def long_form(table: Table) -> str:
    """Advice, if a column's name says that each row is one model's; else nothing."""
    for col in table.columns:
        if _MODELS.fullmatch(col.casefold()) and not table.has_numbers(col):
            return (
                f"if each row is the forecast of the model in column {quoted(col)}, give --model "
                "and --forecast"
            )
    return ""


def _may_be_label(col: str, values: Floats) -> bool:
    """Say whether these are whole numbers that count rows, always rise, or have a telling name."""
    if not np.array_equal(values, np.rint(values)):
        return False
    steps = np.diff(values)
    counts = len(steps) > 1 and (steps == 1).all()
    rises = len(steps) >= 20 and (steps > 0).all()
    return bool(counts or rises or _LABELS.fullmatch(col.casefold()))
