"""An event as the columns ``kind``, ``ask``, ``value``, ``draw`` and ``detail``, and back."""

from __future__ import annotations

import json
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from regretless._decisions.records import (
    Ask,
    BudgetEvent,
    Distribution,
    Event,
    Line,
    OldLog,
    Outcome,
    Pruned,
    Request,
)
from regretless._storage.arrays import Arrays, pack, unpack
from regretless._storage.tables import Database, Row
from regretless._storage.writes import Writes

_BUDGET_KINDS = ("skip", "top-up", "renew")
_INLINE = -1  # in place of the id of the probabilities, which then end the draw


class EventRows:
    """What every ask has is packed in ``draw``, which is quick. What only some have is JSON.

    Like its ``Arrays``, it must not outlive a failed transaction.
    """

    def __init__(self, database: Database, tuner: int, axes: int, writes: Writes) -> None:
        self.arrays, self._axes = Arrays(database, tuner, axes, writes), axes
        self._last: Distribution | None = None  # that of the last request
        self._draw = struct.Struct(f"<4q{2 + 2 * axes}d")

    def row(self, event: Event) -> Row:
        """It also stores the event's arrays."""
        if isinstance(event, Outcome):
            id, kind, value, used, line, units = event
            if used is None and line is None and units is None:
                return kind, id, value, None, None
            return kind, id, value, None, _detail(used=used, line=line, units=units)
        if isinstance(event, Ask):
            id, point, cell, probability, distribution, action, propensity, time = event[:8]
            limits, request, skipped = event[8:]
            if request is None or distribution is self._last:
                arrays, own = self.arrays.keep_distribution(distribution), b""
            else:  # most likely no other ask will have these probabilities
                arrays = [*self.arrays.keep_corners(distribution), _INLINE]
                self._last, own = distribution, pack(distribution.probabilities)
            draw = self._draw.pack(*arrays, cell, probability, time, *point, *action) + own
            if limits is None and request is None:
                return "ask", id, propensity, draw, None
            detail = _detail(limits=limits, request=request, skipped=skipped or None)
            return "ask", id, propensity, draw, detail
        if isinstance(event, BudgetEvent):
            return (
                event.kind,
                None,
                event.value,
                None,
                _detail(asks=event.asks) if event.asks else None,
            )
        if isinstance(event, Pruned):
            return "prune", None, None, None, _detail(asks=event.asks)
        rows = self.arrays.keep(np.column_stack(event[:2]))
        sold = None if event.units is None else self.arrays.keep(event.units)
        return "warm", None, None, None, _detail(rows=rows, requests=event.requests, units=sold)

    def event(self, row: Row) -> Event:
        if row[2] == "warm":
            return self._old_log(_parts(row[-1]))
        if row[2] == "prune":
            return Pruned(_parts(row[-1])["asks"])
        if row[2] in _BUDGET_KINDS:
            return BudgetEvent(row[2], row[4], _parts(row[-1]).get("asks", 0))
        return self.ask(row) if row[2] == "ask" else self.outcome(row)

    def ask(self, row: Row) -> Ask:
        *_, id, propensity, draw, text = row
        numbers = self._draw.unpack_from(draw)
        lows, highs, shares, cell, probability, time = numbers[:6]
        if shares == _INLINE:
            own, corners = unpack(draw[self._draw.size :]), self.arrays.corners
            distribution = Distribution(corners(lows), corners(highs), own)
        else:
            distribution = self.arrays.distribution(lows, highs, shares)
        point, action = numbers[6 : 6 + self._axes], numbers[6 + self._axes :]
        detail = _parts(text)
        ends, request = detail.get("limits"), detail.get("request")
        limits = ends and (tuple(ends[0]), tuple(ends[1]))
        rest = limits, request and _request(*request), detail.get("skipped", 0)
        return Ask(id, point, cell, probability, distribution, action, propensity, time, *rest)

    def outcome(self, row: Row) -> Outcome:
        *_, kind, id, value, _, text = row
        detail = _parts(text)
        used, line = detail.get("used"), detail.get("line")
        return Outcome(
            id, kind, value, used and tuple(used), line and Line(*line), detail.get("units")
        )

    def time_of(self, ask: Row) -> float:
        return float(self._draw.unpack_from(ask[5])[5])

    def arrays_of(self, row: Row) -> Sequence[int]:
        """The ids of the arrays that an event refers to."""
        if row[2] == "warm":
            return [id for part, id in _parts(row[-1]).items() if part in ("rows", "units")]
        return self._draw.unpack_from(row[5])[:3] if row[2] == "ask" else ()

    def _old_log(self, detail: Mapping[str, Any]) -> OldLog:
        rows = self.arrays.fetch(detail["rows"]).reshape(-1, self._axes + 1)
        requests = [_request(*each) for each in detail.get("requests", ())] or None
        units = self.arrays.fetch(detail["units"]) if "units" in detail else None
        return OldLog(rows[:, :-1].copy(), rows[:, -1].copy(), requests, units)


def _request(context: list[Any], value: float | None, rate: float | None) -> Request:
    return Request(tuple(context), value, rate)


def _detail(**parts: object) -> str:
    given = {name: part for name, part in parts.items() if part is not None}
    return json.dumps(given, separators=(",", ":"))


def _parts(detail: str | None) -> Mapping[str, Any]:
    return json.loads(detail) if detail else {}
