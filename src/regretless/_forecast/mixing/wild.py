"""The cells that the screen found wild, and the sentences that name them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.screening import REAL, WILD_OUTCOME
from regretless._types import Floats

Found = dict[tuple[int, int], float]
"""A value for each row and column."""

_NAMED = 3  # cells of a column
_COLUMNS = 10


@dataclass(frozen=True)
class WildCell:
    """A cell that ``mix`` did not believe. ``expert`` is its column, or None for an outcome."""

    row: int
    expert: str | None
    value: float


def record(found: Found, findings: Floats) -> None:
    """Take in what ``sift`` found."""
    for row, column, value in findings[1 : 1 + int(findings[0, 0])].tolist():
        if column == REAL:
            while found and next(reversed(found))[0] >= row:
                found.popitem()
        else:
            found[int(row), int(column)] = value


def wild_cells(found: Found, names: Sequence[str]) -> tuple[WildCell, ...]:
    return tuple(
        WildCell(row, None if column == WILD_OUTCOME else names[column], value)
        for (row, column), value in sorted(found.items())
    )


def describe(
    cells: Iterable[WildCell],
    loss: Loss,
    place: Callable[[WildCell], str] = lambda cell: f"row {cell.row}",
    outcome: str | None = None,
    noun: str = "column",
) -> tuple[str, ...]:
    """A sentence for each column. ``outcome`` names that column, and an expert is a ``noun``."""
    columns = defaultdict(list)
    for cell in cells:
        columns[cell.expert].append(cell)
    notices, fault = [], "is far out of line, and was set aside"
    if loss.name == "log":
        fault = "gave no chance to what happened"
    for expert, own in list(columns.items())[:_COLUMNS]:
        name = outcome if expert is None else expert
        places = ", ".join(f"{cell.value:.10g} in {place(cell)}" for cell in own[:_NAMED])
        more = f" and {len(own) - _NAMED:,} more" if len(own) > _NAMED else ""
        column = "the outcome" if name is None else f"{noun if expert else 'column'} {name!r}"
        notices.append(f"{column} {fault}: {places}{more}")
    if len(columns) > _COLUMNS:
        notices.append(f"there are such cells in {len(columns):,} columns in all")
    return tuple(notices)
