"""One named tuner in a SQL database: its events, and a snapshot that shortens their replay."""

from __future__ import annotations

import json
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from regretless._core.spaces import dimensions
from regretless._decisions.records import Ask, Event, OldLog, Outcome, Pruned, Receipt
from regretless._decisions.settings import TunerSettings
from regretless._storage import ask_index
from regretless._storage.asks import Asks
from regretless._storage.contract import Given, Replica, Result
from regretless._storage.event_rows import EventRows
from regretless._storage.tables import (
    Database,
    NeedsTransaction,
    Row,
    checked,
    checked_event,
    damaged,
    insert,
    select,
)
from regretless._storage.writes import Writes, write

_STRIDE = 4096  # events read, or written, at once
_RECENT = 128  # open asks kept at hand, as most tells come soon and from the same caller
_DUE = -(2**63)
# Of each tuner: how many events it has, where it was last pruned, and the mark of its settings.
HEADS = """SELECT id, coalesce((SELECT max(id) + 1 FROM rl_events WHERE tuner = t.id), 0),
    coalesce((SELECT event FROM rl_pruned WHERE tuner = t.id), -1), checksum FROM rl_tuners t"""
_HEAD = f"{HEADS} WHERE id = ?"


def stored(database: Database, name: str) -> tuple[int, TunerSettings] | None:
    """The number and the settings of the tuner with this name, if there is one."""
    for tuner, _, settings in select(database, "rl_tuners", "name = ?", name):
        return tuner, TunerSettings.from_json(settings)
    return None


def names(database: Database) -> list[str]:
    return sorted(name for _, name, _ in select(database, "rl_tuners", "id >= 0"))


def count_tuners(database: Database) -> int:
    """Their numbers count up from 0."""
    return int(database.execute("SELECT coalesce(max(id) + 1, 0) FROM rl_tuners")[0][0])


def register(database: Database, name: str, settings: TunerSettings) -> int:
    """Add a tuner or replace its settings, and return its number."""
    found = database.execute("SELECT id FROM rl_tuners WHERE name = ?", name)
    tuner = int(found[0][0]) if found else count_tuners(database)
    database.execute("DELETE FROM rl_tuners WHERE id = ?", tuner)
    insert(database, "rl_tuners", tuner, name, settings.to_json())
    return tuner


class SqlStorage:
    """Each transaction first applies the events that others have added, and writes its own last.

    So the replica is the same in every process. Open asks are looked up when told; those never
    told cost neither memory nor time.

    A caller that was alone at its last transaction assumes that it still is. Its ``call`` is then a
    single statement, which the database refuses if the assumption was wrong.
    """

    def __init__(self, database: Database, tuner: int, settings: TunerSettings) -> None:
        self.database, self.tuner, self.settings = database, tuner, settings
        self._replica: Replica | None = None
        self.seen = self._saved = 0  # events in the replica, and in the last snapshot seen
        self.snapshot_size = 0
        self.pruned_at = -1  # the event that marks the last pruning
        self._mark = 0  # of the settings that the database has now
        self._unsure = True  # whether the replica and the arrays may hold what the database lacks
        self._alone_until = 0  # events; below this a call is tried without a transaction
        self._trying = False  # whether that is going on
        self._forget()

    def follow(self, replica: Replica) -> None:
        # The replica holds this. A cycle would keep the file open after its tuner has gone.
        self._replica, self._unsure = weakref.proxy(replica), True
        with self.transaction(False):  # a long replay must not keep writers waiting
            pass

    @contextmanager
    def transaction(self, write: bool) -> Iterator[None]:
        with self.database.transaction(write, self.tuner) as commit:
            self._alone_until, known = 0, self.seen
            self._catch_up()
            alone = known == self.seen
            yield
            if write:
                self._save_if_due()
                self.flush()
            commit()
            self._unsure, replica = False, self._replica
            if alone and replica and self.database.writable and not self.settings.timed:
                # The event that ends a block of the index, or brings a snapshot, is not alone.
                block = self.seen - self.seen % ask_index.BLOCK + ask_index.BLOCK
                self._alone_until = min(block, self._saved + replica.snapshot_every) - 1

    def call(self, work: Callable[[Given], Result], given: Given) -> Result:
        with self.database.lock:
            if self.seen < self._alone_until and not self._unsure:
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
        self._unsure, rows, tuner, id = True, self.rows, self.tuner, self.seen
        if self._trying:
            if type(event) is Ask and event.distribution is not rows.arrays.newest:
                raise NeedsTransaction
            self.database.commit_event(checked_event(tuner, id, rows.row(event)))
        else:
            if len(self._writes.events) >= _STRIDE:
                self._make_room()
            self._writes.events.append(row := checked_event(tuner, id, rows.row(event)))
            if row[3] is not None:
                self._asks.unwritten.setdefault(row[3], []).append(row[:-1])
            elif isinstance(event, OldLog):  # it may be long
                self.snapshot_now()
        self.seen = id + 1
        self._asks.passed(event)

    def expect(self, ids: Iterable[int]) -> None:
        self._asks.expect(ids, self._stored)

    def find(self, id: int) -> tuple[Ask, Outcome | None]:
        if ask := self._asks.recent.get(id):
            return ask, None
        if self._trying:
            raise NeedsTransaction
        return self._asks.find(id, self._stored)

    def next_open(self, start: int) -> Ask | None:
        return self._asks.next_open(start, self._stored)

    def receipt(self, key: str) -> Receipt | None:
        if row := self._writes.keys.get(key):
            return Receipt(row[3], json.loads(row[4]))
        found = select(self.database, "rl_keys", "tuner = ? AND key = ?", self.tuner, key)
        return Receipt(found[0][3], json.loads(found[0][4])) if found else None

    def keep_receipt(self, key: str, receipt: Receipt) -> None:
        ids = json.dumps(receipt.ids, separators=(",", ":"))
        self._writes.keys[key] = checked(self.tuner, key, self.seen, receipt.digest, ids)

    def events(self) -> Iterator[Event]:
        return (self.rows.event(row) for rows in self.strides(0, self._stored) for row in rows)

    def close(self) -> None:
        self.database.close()

    def snapshot_now(self) -> None:
        """Have this transaction, or the next that writes, end with a snapshot."""
        self._saved, self._alone_until = _DUE, 0

    def mark_pruned(self, event: Pruned) -> None:
        """End a transaction that has removed rows. Arrays that were known may be among them."""
        self.append(event)
        self.flush()
        self._forget()
        self.snapshot_now()

    def flush(self) -> None:
        """Write the rows made so far. A transaction does so as it ends."""
        if self._writes:
            write(self.database, [self._writes])
            self._written()

    def strides(self, start: int, stop: int) -> Iterator[list[Row]]:
        """The rows of all events, or of a span that starts after the last pruning."""
        absent = 0  # how many rows may yet be found wanting
        if start <= self.pruned_at:
            [(*_, absent)] = select(self.database, "rl_pruned", "tuner = ?", self.tuner)
        while start < stop:
            span = f"tuner = ? AND id >= ? AND id < ? ORDER BY id LIMIT {_STRIDE}"
            rows = select(self.database, "rl_events", span, self.tuner, start, stop)
            following = rows[-1][1] + 1 if rows else stop
            if (absent := absent - (following - start - len(rows))) < 0:
                raise damaged(self.database, "rows of rl_events are missing")
            if rows:
                yield rows
            start = following

    @property
    def _stored(self) -> int:
        return self.seen - len(self._writes.events)

    def _at_hand(self) -> int:
        return _RECENT

    def _make_room(self) -> None:
        self.flush()

    def _written(self) -> None:
        self._writes.clear()
        self._asks.forget_rows()

    def _forget(self) -> None:
        self._writes = Writes()
        self.rows = EventRows(
            self.database, self.tuner, dimensions(self.settings.space), self._writes
        )
        self._asks = Asks(self.database, self.tuner, self.rows, self._at_hand())

    def _catch_up(self) -> None:
        if not (head := self.database.execute(_HEAD, self.tuner)):
            raise damaged(self.database, "rows of rl_tuners are missing")
        [(_, stop, pruned_at, self._mark)], replica = head, self._replica
        self._asks.forget_rows()
        if stop == self.seen and not self._unsure:
            self.pruned_at = pruned_at
            return
        lost = self._unsure or pruned_at >= self.seen
        self._unsure, self.pruned_at = True, pruned_at
        if replica is None:
            self._forget()
            self.seen = stop
        else:
            if lost or not 0 < stop - self.seen <= replica.snapshot_every:
                self._restore(replica, stop)
            for rows in self.strides(self.seen, stop):
                self._asks.expect_outcomes(rows)
                for event in map(self.rows.event, rows):
                    replica.apply(event)
                    self.seen += 1
                    self._asks.passed(event)
                self._asks.forget_rows()
        self._unsure = False

    def _restore(self, replica: Replica, events: int) -> None:
        start, snapshot = 0, None
        for _, id, version, state in select(self.database, "rl_snapshots", "tuner = ?", self.tuner):
            if id > events:
                raise damaged(self.database, "rows of rl_events are missing")
            # Another version's is passed over, if there is a whole log to learn instead.
            if replica.accepts(version) or self.pruned_at >= 0:
                start, snapshot = id, state
        if start <= self.pruned_at:
            raise damaged(self.database, "rows of rl_snapshots are missing")
        self._forget()
        self.seen = self._saved = start
        self.snapshot_size = len(snapshot or b"")
        replica.restore(snapshot)

    def _save_if_due(self) -> None:
        if (replica := self._replica) and self.seen - self._saved >= replica.snapshot_every:
            self._unsure = True
            snapshot = self.seen, replica.version, replica.snapshot()
            self._writes.snapshot, self._saved = checked(self.tuner, *snapshot), self.seen
            self.snapshot_size = len(snapshot[2])
