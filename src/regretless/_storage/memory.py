"""A tuner's open asks and its latest outcomes, in bounded memory."""

from __future__ import annotations

import math
import threading
from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from regretless._core.spaces import dimensions
from regretless._decisions.open_asks import OpenAsks
from regretless._decisions.records import FORGOTTEN, Ask, Event, OldLog, Outcome, Receipt, Request
from regretless._decisions.settings import TunerSettings
from regretless._limits import MAX_REMEMBERED_TELLS
from regretless._storage import forks
from regretless._storage.contract import Given, Replica, Result

_KINDS = ("tell", "fail", "expire", "correct")
_HEAD = 6  # a report's id, value, kind, cell, probability and propensity; then three points


class MemoryStorage:
    """A settled ask is a row of numbers, without its distribution, its limits or its time.

    If outcomes have units, those end each such row, and each row of the old logs.
    """

    def __init__(self, settings: TunerSettings, remembered: dict[str, Any] | None = None) -> None:
        self.settings, kept = settings, remembered or {}
        self._axes, self._units = dimensions(settings.space), bool(settings.trade)
        self._asks: OpenAsks[Ask] = kept.get("asks") or OpenAsks(
            _HEAD + 3 * self._axes + self._units
        )
        self._requests: dict[int, Request] = kept.get("requests", {})  # of settled asks
        self._old = kept.get("old", array("d"))  # a point and a value for each row of the old logs
        self._old_requests: list[Request] = kept.get("old_requests", [])
        self._receipts: dict[str, tuple[bytes, list[int]]] = kept.get("receipts", {})
        self.lock = threading.Lock()
        forks.guard(self)

    def remembered(self) -> dict[str, Any]:
        return {
            "asks": self._asks,
            "old": self._old,
            "requests": self._requests,
            "old_requests": self._old_requests,
            "receipts": self._receipts,
        }

    def follow(self, replica: Replica) -> None:
        """Nobody else appends."""

    def transaction(self, write: bool) -> threading.Lock:
        return self.lock

    def call(self, work: Callable[[Given], Result], given: Given) -> Result:
        with self.lock:
            return work(given)

    def append(self, event: Event) -> None:
        if isinstance(event, Ask):
            # With a request, each ask has a distribution of its own, which nothing reads again.
            self._asks.issue(event._replace(distribution=FORGOTTEN) if event.request else event)
        elif isinstance(event, Outcome):
            ask = self._asks.open.get(event.id) or self.find(event.id)[0]
            report = report_of(ask, event)
            if self._units:
                report.append(event.units or 0.0)
            self._asks.close(ask.id, report)
            if ask.request is not None:
                self._keep_request(ask.id, ask.request)
        elif isinstance(event, OldLog):
            units = () if event.units is None else (event.units,)
            rows = np.column_stack([event.points, event.values, *units])
            self._old.frombytes(rows[-MAX_REMEMBERED_TELLS:].tobytes())
            del self._old[: -rows.shape[1] * MAX_REMEMBERED_TELLS]
            self._old_requests += event.requests or ()
            del self._old_requests[:-MAX_REMEMBERED_TELLS]

    def expect(self, ids: Iterable[int]) -> None:
        """All are at hand."""

    def find(self, id: int) -> tuple[Ask, Outcome | None]:
        ask = self._asks.open.get(id)
        return self._records(self._asks.report(id)) if ask is None else (ask, None)

    def next_open(self, start: int) -> Ask | None:
        return next(filter(None, map(self._asks.open.get, range(start, self._asks.next_id))), None)

    def receipt(self, key: str) -> Receipt | None:
        return Receipt(*self._receipts[key]) if key in self._receipts else None

    def keep_receipt(self, key: str, receipt: Receipt) -> None:
        self._receipts[key] = receipt.digest, receipt.ids
        if len(self._receipts) > 1.25 * MAX_REMEMBERED_TELLS:
            self._receipts = dict(list(self._receipts.items())[-MAX_REMEMBERED_TELLS:])

    def events(self) -> Iterator[Event]:
        yield from self._asks.open.values()
        reports = self._asks.reports()
        for report in reports[reports[:, 3] >= 0]:  # the first release's pickles had no cells
            yield from self._records(report.tolist())
        if self._old:
            d = self._axes
            rows = np.array(self._old).reshape(-1, d + 1 + self._units)
            units = rows[:, -1] if self._units else None
            yield OldLog(rows[:, :d], rows[:, d], self._old_requests[:] or None, units)

    def close(self) -> None:
        """There is nothing to release."""

    def before_fork(self) -> None:
        """The child gets a copy."""

    def _keep_request(self, id: int, request: Request) -> None:
        self._requests[id] = request
        if len(self._requests) > 1.5 * MAX_REMEMBERED_TELLS:  # so some have lost their reports
            ids = self._asks.reports()[:, 0].astype(np.int64).tolist()
            self._requests = {id: self._requests[id] for id in ids}

    def _records(self, report: list[float]) -> tuple[Ask, Outcome]:
        id, value, kind, cell, probability, propensity = report[:_HEAD]
        starts = range(_HEAD, _HEAD + 3 * self._axes, self._axes)
        point, action, used = (tuple(report[start : start + self._axes]) for start in starts)
        told = None if math.isnan(value) else value
        request, units = (
            self._requests.get(int(id)),
            report[-1] if self._units and told is not None else None,
        )
        return (
            Ask(
                int(id),
                point,
                int(cell),
                probability,
                FORGOTTEN,
                action,
                propensity,
                request=request,
            ),
            Outcome(
                int(id), _KINDS[int(kind)], told, None if used == action else used, None, units
            ),
        )


def report_of(ask: Ask, outcome: Outcome) -> list[float]:
    id, point, cell, probability, _, action, propensity, _, _, _, _ = ask
    _, kind, value, used, _, _ = outcome
    head = [id, math.nan if value is None else value, _KINDS.index(kind), cell, probability]
    return [*head, propensity, *point, *action, *(used or action)]
