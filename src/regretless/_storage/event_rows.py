"""An event as the columns ``kind``, ``ask``, ``value``, ``draw`` and ``detail``, and back."""

from __future__ import annotations

import json
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from regretless._decisions.records import Ask, Event, Line, OldLog, Outcome
from regretless._storage.arrays import Arrays
from regretless._storage.tables import Database, Row


class EventRows:
    """What every ask has is packed in ``draw``, which is quick. What only some have is JSON.

    Like its ``Arrays``, it must not outlive a failed transaction.
    """

    def __init__(self, database: Database, tuner: int, axes: int) -> None:
        self.arrays, self._axes = Arrays(database, tuner, axes), axes
        self._draw = struct.Struct(f"<4q{2 + 2 * axes}d")

    def row(self, event: Event) -> Row:
        """It also stores the event's arrays."""
        if isinstance(event, Ask):
            id, point, cell, probability, distribution, action, propensity, time, limits, _ = event
            arrays = self.arrays.keep_distribution(distribution)
            draw = self._draw.pack(*arrays, cell, probability, time, *point, *action)
            return "ask", id, propensity, draw, limits and _detail(limits=limits)
        if isinstance(event, OldLog):
            return (
                "warm",
                None,
                None,
                None,
                _detail(rows=self.arrays.keep(np.column_stack(event[:2]))),
            )
        id, kind, value, used, line, _ = event
        return kind, id, value, None, _detail(used=used, line=line) if used or line else None

    def event(self, row: Row) -> Event:
        if row[2] == "warm":
            rows = self.arrays.fetch(json.loads(row[-1])["rows"]).reshape(-1, self._axes + 1)
            return OldLog(rows[:, :-1].copy(), rows[:, -1].copy())
        return self.ask(row) if row[2] == "ask" else self.outcome(row)

    def ask(self, row: Row) -> Ask:
        *_, id, propensity, draw, text = row
        numbers = self._draw.unpack(draw)
        distribution, (cell, probability, time) = (
            self.arrays.distribution(*numbers[:3]),
            numbers[3:6],
        )
        point, action = numbers[6 : 6 + self._axes], numbers[6 + self._axes :]
        corners = _parts(text).get("limits")
        limits = corners and (tuple(corners[0]), tuple(corners[1]))
        return Ask(id, point, cell, probability, distribution, action, propensity, time, limits)

    def outcome(self, row: Row) -> Outcome:
        *_, kind, id, value, _, text = row
        detail = _parts(text)
        used, line = detail.get("used"), detail.get("line")
        return Outcome(id, kind, value, used and tuple(used), line and Line(*line))


def _detail(**parts: object) -> str:
    given = {name: part for name, part in parts.items() if part is not None}
    return json.dumps(given, separators=(",", ":"))


def _parts(detail: str | None) -> Mapping[str, Any]:
    return json.loads(detail) if detail else {}
