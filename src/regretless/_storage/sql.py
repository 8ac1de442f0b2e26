"""One named tuner in a SQL database: its events, and a snapshot that shortens their replay."""

from __future__ import annotations

import json
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from regretless._core.spaces import dimensions
from regretless._decisions.open_asks import check_issued
from regretless._decisions.records import Ask, Event, Line, OldLog, Outcome
from regretless._decisions.settings import TunerSettings
from regretless._storage.arrays import Arrays
from regretless._storage.contract import Replica
from regretless._storage.tables import Database, Row, damaged, insert, select

_STRIDE = 4096  # events read at once
_RECENT = 128  # open asks kept at hand, as most tells come soon and from the same caller
_LAST_ID = 2**63 - 1
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def stored(database: Database, name: str) -> tuple[int, TunerSettings] | None:
    """The number and the settings of the tuner with this name, if there is one."""
    for tuner, _, settings in select(database, "rl_tuners", "name = ?", name):
        return tuner, TunerSettings.from_json(settings)
    return None


def names(database: Database) -> list[str]:
    return sorted(name for _, name, _ in select(database, "rl_tuners", "id >= 0"))


def register(database: Database, name: str, settings: TunerSettings) -> int:
    """Add a tuner or replace its settings, and return its number."""
    [(tuner,)] = database.execute("SELECT id FROM rl_tuners WHERE name = ?", name) or (
        database.execute("SELECT coalesce(max(id) + 1, 0) FROM rl_tuners")
    )
    database.execute("DELETE FROM rl_tuners WHERE id = ?", tuner)
    insert(database, "rl_tuners", tuner, name, settings.to_json())
    return int(tuner)


class SqlStorage:
    """Each transaction first applies the events that others have added.

    So the replica is the same in every process. Open asks are looked up when told; those never
    told cost neither memory nor time.
    """

    def __init__(self, database: Database, tuner: int, settings: TunerSettings) -> None:
        self.database, self._tuner, self.settings = database, tuner, settings
        self._axes = dimensions(settings.space)
        self._arrays = Arrays(database, tuner, self._axes)
        self._replica: Replica | None = None
        self._recent: dict[int, Ask] = {}  # appended here, and still open
        self._seen = self._saved = 0  # events in the replica, and in the last snapshot seen
        self._unsure = True  # whether the replica and the arrays may hold what the database lacks

    def follow(self, replica: Replica) -> None:
        # The replica holds this. A cycle would keep the file open after its tuner has gone.
        self._replica, self._unsure = weakref.proxy(replica), True
        with self.transaction(False):  # a long replay must not keep writers waiting
            pass

    @contextmanager
    def transaction(self, write: bool) -> Iterator[None]:
        with self.database.transaction(write) as commit:
            self._catch_up()
            yield
            replica = self._replica
            if write and replica and self._seen - self._saved >= replica.snapshot_every:
                self._save(replica)
            commit()
            self._unsure = False

    def append(self, event: Event) -> None:
        self._unsure = True
        insert(self.database, "rl_events", self._tuner, self._seen, *self._row(event))
        self._seen += 1
        if isinstance(event, Outcome):
            self._recent.pop(event.id, None)
        elif isinstance(event, Ask):
            self._recent[event.id] = event
            self._recent.pop(event.id - _RECENT, None)
        else:  # an old log may be long, so a snapshot is due at once
            self._saved = -_LAST_ID

    def find(self, id: int) -> tuple[Ask, Outcome | None]:
        if id in self._recent:
            return self._recent[id], None
        # Asked for the whole rows at once, SQLite would scan the events and not use the index.
        ids = "SELECT id FROM rl_events WHERE tuner = ? AND ask = ?"
        rows = self._select(f"id IN ({ids}) ORDER BY id", self._tuner, min(id, _LAST_ID))
        rows = [row for row in rows if row[1] < self._seen]
        if not rows:
            check_issued(id, self._next("ask"))
        if not rows or rows[0][2] != "ask":
            raise damaged(self.database, "rows of rl_events are missing")
        return self._ask(rows[0]), _outcome(rows[-1]) if len(rows) > 1 else None

    def next_open(self, start: int) -> Ask | None:
        found = self.database.execute(
            "SELECT ask FROM rl_events WHERE tuner = ? AND ask >= ? "
            "GROUP BY ask HAVING count(*) = 1 ORDER BY ask LIMIT 1",
            self._tuner,
            start,
        )
        return self.find(found[0][0])[0] if found else None

    def events(self) -> Iterator[Event]:
        return self._events(0, self._seen)

    def close(self) -> None:
        self.database.close()

    def _catch_up(self) -> None:
        stop, replica = self._next("id"), self._replica
        if stop == self._seen and not self._unsure:
            return
        self._recent.clear()
        if self._unsure:
            self._arrays = Arrays(self.database, self._tuner, self._axes)
        if replica is None:
            self._seen = stop
        else:
            lost = self._unsure or not 0 < stop - self._seen <= replica.snapshot_every
            self._unsure = True
            if lost:
                self._restore(replica, stop)
            for event in self._events(self._seen, stop):
                replica.apply(event)
                self._seen += 1
        self._unsure = False

    def _restore(self, replica: Replica, events: int) -> None:
        start, snapshot = 0, None
        for _, id, version, state in select(
            self.database, "rl_snapshots", "tuner = ?", self._tuner
        ):
            if id > events:
                raise damaged(self.database, "rows of rl_events are missing")
            if version == replica.version:  # or it is passed over, and the whole log is learnt
                start, snapshot = id, state
        replica.restore(snapshot)
        self._seen = self._saved = start

    def _save(self, replica: Replica) -> None:
        self._unsure = True
        self.database.execute("DELETE FROM rl_snapshots WHERE tuner = ?", self._tuner)
        snapshot = self._seen, replica.version, replica.snapshot()
        insert(self.database, "rl_snapshots", self._tuner, *snapshot)
        self._saved = self._seen

    def _next(self, column: str) -> int:
        query = f"SELECT max({column}) FROM rl_events WHERE tuner = ?"
        [(last,)] = self.database.execute(query, self._tuner)
        return 0 if last is None else int(last) + 1

    def _select(self, where: str, *values: int) -> list[Row]:
        return select(self.database, "rl_events", f"tuner = ? AND {where}", self._tuner, *values)

    def _events(self, start: int, stop: int) -> Iterator[Event]:
        for first in range(start, stop, _STRIDE):
            last = min(stop, first + _STRIDE)
            rows = self._select("id >= ? AND id < ? ORDER BY id", first, last)
            if len(rows) != last - first:
                raise damaged(self.database, "rows of rl_events are missing")
            yield from map(self._event, rows)

    def _row(self, event: Event) -> Row:
        """The columns ``kind``, ``ask``, ``value`` and ``detail``."""
        if isinstance(event, Outcome):
            id, kind, value, used, line = event
            return kind, id, value, _detail(used=used, line=line) if used or line else None
        if isinstance(event, OldLog):
            return "warm", None, None, _detail(rows=self._arrays.keep(np.column_stack(event)))
        detail = _detail(
            action=event.action,
            point=event.point,
            cell=event.cell,
            probability=event.probability,
            distribution=self._arrays.keep_distribution(event.distribution),
            limits=event.limits,
            time=event.time,
        )
        return "ask", event.id, event.propensity, detail

    def _event(self, row: Row) -> Event:
        if row[2] == "warm":
            rows = self._arrays.fetch(json.loads(row[5])["rows"]).reshape(-1, self._axes + 1)
            return OldLog(rows[:, :-1].copy(), rows[:, -1].copy())
        return self._ask(row) if row[2] == "ask" else _outcome(row)

    def _ask(self, row: Row) -> Ask:
        *_, id, propensity, text = row
        detail = json.loads(text)
        limits = detail.get("limits")
        return Ask(
            id,
            tuple(detail["point"]),
            detail["cell"],
            detail["probability"],
            self._arrays.distribution(*detail["distribution"]),
            tuple(detail["action"]),
            propensity,
            detail["time"],
            limits and (tuple(limits[0]), tuple(limits[1])),
        )


def _outcome(row: Row) -> Outcome:
    *_, kind, id, value, text = row
    detail: Mapping[str, Any] = json.loads(text) if text else {}
    used, line = detail.get("used"), detail.get("line")
    return Outcome(id, kind, value, used and tuple(used), line and Line(*line))


def _detail(**parts: object) -> str | None:
    given = {name: part for name, part in parts.items() if part is not None}
    return _to_json(given) if given else None
