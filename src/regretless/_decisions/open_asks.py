"""Which ids exist, which are open, and what each was told."""

from __future__ import annotations

import math
from array import array
from typing import Generic, TypeVar

import numpy as np

from regretless._errors import InputError
from regretless._limits import MAX_OPEN_ASKS, MAX_REMEMBERED_TELLS
from regretless._types import Floats
from regretless._validation import count

Ticket = TypeVar("Ticket")
_NEWEST = 4096  # reports that are searched first, since most repeats are of recent ones


def check_issued(id: int, asks: int) -> None:
    if id >= asks:
        newest = f"the newest is {asks - 1}" if asks else "nothing has been asked yet"
        raise InputError(f"id {id} was never issued; {newest}")


def check_repeat(id: int, known: float | None, value: float | None, advice: str = "") -> None:
    """Refuse a second report that contradicts the first. None stands for a failed trial."""
    if value != known:
        was = "reported as failed" if known is None else f"told the value {known!r}"
        raise InputError(f"id {id} was already {was}{advice or ', and that cannot be changed'}")


class OpenAsks(Generic[Ticket]):
    """Ids count from 0. An open one holds a *ticket*: what a learner needs to credit its outcome.

    A settled one has a *report* of ``width`` numbers: the id, the value or NaN for a failure, and
    whatever else the owner keeps.

    Memory is bounded. Past ``MAX_OPEN_ASKS`` the oldest open id lapses. The last
    ``MAX_REMEMBERED_TELLS`` reports at least are kept, so that a repeat can be told from a
    contradiction. A report on any other old id is refused, since it cannot be checked.

    ``claim`` only looks and ``close`` cannot fail, so whatever may go wrong belongs between them.
    """

    _width = 2  # of those saved by the first release

    def __init__(self, width: int = 2) -> None:
        self.next_id = 0
        self.open: dict[int, Ticket] = {}
        self._oldest = 0  # no id below this is open
        self._reports = array("d")
        self._width = width

    def issue(self, ticket: Ticket) -> int:
        id = self.next_id
        self.open[id] = ticket
        self.next_id = id + 1
        while len(self.open) > MAX_OPEN_ASKS:
            self.open.pop(self._oldest, None)
            self._oldest += 1
        return id

    def record(self, values: Floats) -> None:
        """Issue an id for each of ``values``, already told."""
        ids = np.arange(self.next_id, self.next_id + len(values))
        self._reports.frombytes(np.column_stack([ids, values]).tobytes())
        self.next_id += len(values)
        self._forget()

    def claim(self, id: int, value: float | None) -> Ticket | None:
        """The ticket of an open id, or None for a repeat. A ``value`` of None is a failure."""
        if type(id) is not int or id < 0:
            id = count(id, "id", least=0)
        if id in self.open:
            return self.open[id]
        known = self.report(id)[1]
        check_repeat(id, None if math.isnan(known) else known, value)
        return None

    def close(self, id: int, report: list[float]) -> None:
        """Settle an id, or add a report that replaces its last."""
        self.open.pop(id, None)
        self._reports.fromlist(report)
        self._forget()

    def report(self, id: int) -> list[float]:
        """The latest report on an id that is not open."""
        check_issued(id, self.next_id)
        for start in (max(0, len(self._reports) - _NEWEST * self._width), 0):
            found = np.flatnonzero(np.frombuffer(self._reports)[start :: self._width] == id)
            if len(found):
                at = start + self._width * int(found[-1])
                return self._reports[at : at + self._width].tolist()
        raise InputError(
            f"id {id} is too old: it was settled over {MAX_REMEMBERED_TELLS:,} reports ago, or "
            f"lapsed behind {MAX_OPEN_ASKS:,} newer open asks. A store forgets nothing"
        )

    def reports(self) -> Floats:
        """All that are remembered, oldest first, a row each."""
        return np.array(self._reports).reshape(-1, self._width)

    def _forget(self) -> None:
        kept = self._width * MAX_REMEMBERED_TELLS
        if len(self._reports) > 1.25 * kept:  # in bulk, as it moves all the rest
            del self._reports[:-kept]
