"""One named tuner in a SQL database: its events, and a snapshot that shortens their replay."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from regretless._core.spaces import dimensions
from regretless._decisions.open_asks import check_issued
from regretless._decisions.records import Ask, Event, OldLog, Outcome
from regretless._decisions.settings import TunerSettings
from regretless._storage import ask_index
from regretless._storage.contract import Given, Replica, Result
from regretless._storage.event_rows import EventRows
from regretless._storage.tables import (
    Database,
    NeedsTransaction,
    checked_event,
    damaged,
    insert,
    select,
)

_STRIDE = 4096  # events read at once
_RECENT = 128  # open asks kept at hand, as most tells come soon and from the same caller
_LAST_ID = 2**63 - 1
_APPEND = "INSERT INTO rl_events VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
# The key refuses this if another caller has appended. If the log has shrunk, the id is null.
_APPEND_IF_NEXT = """INSERT INTO rl_events VALUES (
    ?, (SELECT id + 1 FROM rl_events WHERE id = ? - 1 AND tuner = ?), ?, ?, ?, ?, ?, ?)"""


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

    A caller that was alone at its last transaction assumes that it still is. Its ``call`` is then a
    single statement, which the database refuses if the assumption was wrong.
    """

    def __init__(self, database: Database, tuner: int, settings: TunerSettings) -> None:
        self.database, self._tuner, self.settings = database, tuner, settings
        self._axes = dimensions(settings.space)
        self._rows = EventRows(database, tuner, self._axes)
        self._replica: Replica | None = None
        self._recent: dict[int, Ask] = {}  # those that are still open
        self._seen = self._saved = 0  # events in the replica, and in the last snapshot seen
        self._unsure = True  # whether the replica and the arrays may hold what the database lacks
        self._alone_until = 0  # events; below this a call is tried without a transaction
        self._trying = False  # whether that is going on

    def follow(self, replica: Replica) -> None:
        # The replica holds this. A cycle would keep the file open after its tuner has gone.
        self._replica, self._unsure = weakref.proxy(replica), True
        with self.transaction(False):  # a long replay must not keep writers waiting
            pass

    @contextmanager
    def transaction(self, write: bool) -> Iterator[None]:
        with self.database.transaction(write) as commit:
            self._alone_until, known = 0, self._seen
            self._catch_up()
            alone = known == self._seen
            yield
            replica = self._replica
            if write and replica and self._seen - self._saved >= replica.snapshot_every:
                self._save(replica)
            commit()
            self._unsure = False
            if alone and replica and self.database.writable and not self.settings.timed:
                # The event that ends a block of the index, or brings a snapshot, is not alone.
                block = self._seen - self._seen % ask_index.BLOCK + ask_index.BLOCK
                self._alone_until = min(block, self._saved + replica.snapshot_every) - 1

    def call(self, work: Callable[[Given], Result], given: Given) -> Result:
        with self.database.lock:
            if self._seen < self._alone_until and not self._unsure:
                try:
                    self._trying = True
                    result = work(given)
                    self._unsure = False
                    return result
                except NeedsTransaction:
                    self._unsure = False
                finally:
                    self._trying = False
        with self.transaction(True):
            return work(given)

    def append(self, event: Event) -> None:
        self._unsure, rows = True, self._rows
        if self._trying and type(event) is Ask and event.distribution is not rows.arrays.newest:
            raise NeedsTransaction
        row = checked_event(self._tuner, self._seen, rows.row(event))
        if self._trying:
            self.database.commit_one(_APPEND_IF_NEXT, (*row[:2], self._tuner, *row[2:]))
        else:
            self.database.execute(_APPEND, *row)
        self._passed(event)
        if not self._seen % ask_index.BLOCK:
            ask_index.add_block(self.database, self._tuner, self._seen)
        if isinstance(event, OldLog):  # it may be long, so a snapshot is due at once
            self._saved = -_LAST_ID

    def find(self, id: int) -> tuple[Ask, Outcome | None]:
        if id in self._recent:
            return self._recent[id], None
        if self._trying:
            raise NeedsTransaction
        rows = ask_index.rows_of(self.database, self._tuner, min(id, _LAST_ID), self._seen)
        if not rows:
            newest = "tuner = ? AND kind = 'ask' ORDER BY id DESC LIMIT 1"
            found = select(self.database, "rl_events", newest, self._tuner)
            check_issued(id, found[0][3] + 1 if found else 0)
        if not rows or rows[0][2] != "ask":
            raise damaged(self.database, "rows of rl_events are missing")
        return self._rows.ask(rows[0]), self._rows.outcome(rows[-1]) if len(rows) > 1 else None

    def next_open(self, start: int) -> Ask | None:
        if start in self._recent:
            return self._recent[start]
        id = ask_index.next_open(self.database, self._tuner, start, self._seen)
        return None if id is None else self.find(id)[0]

    def events(self) -> Iterator[Event]:
        return self._events(0, self._seen)

    def close(self) -> None:
        self.database.close()

    def _catch_up(self) -> None:
        stop, replica = ask_index.count_events(self.database, self._tuner), self._replica
        if stop == self._seen and not self._unsure:
            return
        if self._unsure:
            self._rows = EventRows(self.database, self._tuner, self._axes)
        if replica is None:
            self._recent.clear()
            self._seen = stop
        else:
            lost = self._unsure or not 0 < stop - self._seen <= replica.snapshot_every
            self._unsure = True
            if lost:
                self._restore(replica, stop)
            for event in self._events(self._seen, stop):
                replica.apply(event)
                self._passed(event)
        self._unsure = False

    def _passed(self, event: Event) -> None:
        self._seen += 1
        if isinstance(event, Ask):
            self._recent[event.id] = event
            self._recent.pop(event.id - _RECENT, None)
        elif isinstance(event, Outcome):
            self._recent.pop(event.id, None)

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
        self._recent.clear()
        self._seen = self._saved = start

    def _save(self, replica: Replica) -> None:
        self._unsure = True
        self.database.execute("DELETE FROM rl_snapshots WHERE tuner = ?", self._tuner)
        snapshot = self._seen, replica.version, replica.snapshot()
        insert(self.database, "rl_snapshots", self._tuner, *snapshot)
        self._saved = self._seen

    def _events(self, start: int, stop: int) -> Iterator[Event]:
        for first in range(start, stop, _STRIDE):
            last = min(stop, first + _STRIDE)
            span = "tuner = ? AND id >= ? AND id < ? ORDER BY id"
            rows = select(self.database, "rl_events", span, self._tuner, first, last)
            if len(rows) != last - first:
                raise damaged(self.database, "rows of rl_events are missing")
            yield from map(self._rows.event, rows)
