"""Telling a sales history from a log of what each buyer would pay."""

import re

from regretless._tables.frame import fold, quoted
from regretless._tables.table import Table

_UNITS = re.compile(
    r"(?<![a-z])(?:units|qty|quantity|quantities|sold|volume|demand)(?![a-z])|sales$"
)
_VALUES = re.compile(r"value|valuation|wtp|willing")


def sales_hint(table: Table, value: str) -> list[str]:
    """A notice, if the table counts units and the column of values is not named as such."""
    header = table.frame.header
    units = [name for name in header if _UNITS.search(fold(name))]
    if not units or _VALUES.search(fold(table.heading(value) or "")):
        return []
    return [
        f"{table.name} looks like a sales history, since it has the column {quoted(units[0])}. "
        "'tune price' takes each row for one buyer and the most they would pay, so its answer "
        "would mislead; use 'regretless price FILE --price COL --units COL'"
    ]
