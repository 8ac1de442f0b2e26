"""A tuner's open asks and its latest outcomes, in bounded memory."""

from __future__ import annotations

import math
import threading
from array import array
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from regretless._core.spaces import dimensions
from regretless._decisions.open_asks import OpenAsks
from regretless._decisions.records import FORGOTTEN, Ask, Event, OldLog, Outcome
from regretless._decisions.settings import TunerSettings
from regretless._limits import MAX_REMEMBERED_TELLS
from regretless._storage import forks
from regretless._storage.contract import Given, Replica, Result

_KINDS = ("tell", "fail", "expire", "correct")
_HEAD = 6  # a report's id, value, kind, cell, probability and propensity; then three points


class MemoryStorage:
    """A settled ask is a row of numbers, without its distribution, its limits or its time."""

    def __init__(self, settings: TunerSettings, remembered: dict[str, Any] | None = None) -> None:
        self.settings = settings
        self._axes = dimensions(settings.space)
        self._asks: OpenAsks[Ask] = OpenAsks(_HEAD + 3 * self._axes)
        self._old = array("d")  # a point and a value for each row of the old logs
        if remembered is not None:
            self._asks, self._old = remembered["asks"], remembered["old"]
        self.lock = threading.Lock()
        forks.guard(self)

    def remembered(self) -> dict[str, Any]:
        return {"asks": self._asks, "old": self._old}

    def follow(self, replica: Replica) -> None:
        """Nobody else appends."""

    def transaction(self, write: bool) -> threading.Lock:
        return self.lock

    def call(self, work: Callable[[Given], Result], given: Given) -> Result:
        with self.lock:
            return work(given)

    def append(self, event: Event) -> None:
        if isinstance(event, Ask):
            self._asks.issue(event)
        elif isinstance(event, Outcome):
            id = event.id
            self._asks.close(id, report_of(self._asks.open.get(id) or self.find(id)[0], event))
        else:
            self._old.frombytes(np.column_stack(event[:2])[-MAX_REMEMBERED_TELLS:].tobytes())
            del self._old[: -(self._axes + 1) * MAX_REMEMBERED_TELLS]

    def find(self, id: int) -> tuple[Ask, Outcome | None]:
        ask = self._asks.open.get(id)
        return self._records(self._asks.report(id)) if ask is None else (ask, None)

    def next_open(self, start: int) -> Ask | None:
        return next(filter(None, map(self._asks.open.get, range(start, self._asks.next_id))), None)

    def events(self) -> Iterator[Event]:
        yield from self._asks.open.values()
        reports = self._asks.reports()
        for report in reports[reports[:, 3] >= 0]:  # the first release's pickles had no cells
            yield from self._records(report.tolist())
        if self._old:
            rows = np.array(self._old).reshape(-1, self._axes + 1)
            yield OldLog(rows[:, :-1], rows[:, -1])

    def close(self) -> None:
        """There is nothing to release."""

    def before_fork(self) -> None:
        """The child gets a copy."""

    def _records(self, report: list[float]) -> tuple[Ask, Outcome]:
        id, value, kind, cell, probability, propensity = report[:_HEAD]
        starts = range(_HEAD, len(report), self._axes)
        point, action, used = (tuple(report[start : start + self._axes]) for start in starts)
        told = None if math.isnan(value) else value
        return (
            Ask(int(id), point, int(cell), probability, FORGOTTEN, action, propensity),
            Outcome(int(id), _KINDS[int(kind)], told, None if used == action else used),
        )


def report_of(ask: Ask, outcome: Outcome) -> list[float]:
    id, point, cell, probability, _, action, propensity, _, _, _ = ask
    _, kind, value, used, _, _ = outcome
    head = [id, math.nan if value is None else value, _KINDS.index(kind), cell, probability]
    return [*head, propensity, *point, *action, *(used or action)]
