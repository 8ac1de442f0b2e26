"""Storage for a service: many tuners, few connections, and one commit for many calls.

A tuner's calls are *staged*: they run without a lock, and their rows wait in memory. One commit
then keeps the rows of every tuner whose log nobody else has touched meanwhile. So no lock is held
while a policy refits. The calls of any other tuner must be run again, *locked*.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, cast

from regretless._decisions.settings import TunerSettings
from regretless._storage.contract import Given, Replica, Result
from regretless._storage.sql import HEADS, SqlStorage
from regretless._storage.tables import Database, Row, among
from regretless._storage.writes import write

_RECENT = 4096  # open asks at hand: those of many connections' batches
_REPLAYED = 8  # events at a load, from which a snapshot costs less than their refits would again


class SettingsChanged(Exception):
    """Another caller has given the tuner a new deadline, so it must be loaded again."""


class Borrowed:
    """One tuner's ``Database``: for each turn, that of the thread which runs it."""

    writable = True
    _lender: Database

    def __init__(self, name: str) -> None:
        self.name, self.lock = name, threading.Lock()
        self._reading: ExitStack | None = None

    @contextmanager
    def lent(self, lender: Database, locked: bool) -> Iterator[None]:
        """Unless the caller takes a lock, the first statement begins a transaction that reads."""
        with ExitStack() as stack:
            self._lender, self._reading = lender, None if locked else stack
            yield

    def execute(self, statement: str, *values: Any) -> list[Row]:
        if stack := self._reading:
            self._reading = None
            stack.enter_context(self._lender.transaction(False))
        return self._lender.execute(statement, *values)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._lender, name)


class StagedStorage(SqlStorage):
    """A tuner's own transactions do nothing. Its calls run inside ``staged`` or ``locked``."""

    def __init__(self, borrowed: Borrowed, tuner: int, settings: TunerSettings) -> None:
        super().__init__(cast(Database, borrowed), tuner, settings)
        self._borrowed = borrowed
        self.head: Row = ()  # what the staged rows follow
        self.found_others = False  # whether the last locked turn began with others' events

    def follow(self, replica: Replica) -> None:
        self._replica = weakref.proxy(replica)
        self._catch_up()
        self._own_mark = self._mark
        self._slow_to_load = self.seen - self._saved >= _REPLAYED

    def transaction(self, write: bool) -> threading.Lock:  # type: ignore[override]
        return self._borrowed.lock

    def call(self, work: Callable[[Given], Result], given: Given) -> Result:
        return work(given)

    @contextmanager
    def staged(self, database: Database) -> Iterator[None]:
        with self._borrowed.lent(database, locked=False):
            if self._unsure:
                self._catch_up()
            self.head = self.tuner, self.seen, self.pruned_at, self._own_mark
            yield
            if self._slow_to_load and self._writes.events:
                self._slow_to_load = False
                self.snapshot_now()
            self._save_if_due()

    @contextmanager
    def locked(self, database: Database) -> Iterator[None]:
        known = self.head[1] if self._unsure and self.head else self.seen
        with self._borrowed.lent(database, locked=True), super().transaction(True):
            if self._mark != self._own_mark:
                raise SettingsChanged
            self.found_others, self.head = self.seen != known, ()
            yield

    def close(self) -> None:
        """It has no connection of its own."""

    def doubt(self) -> None:
        """The last turn was not kept, and what it read may have been newer than its replica."""
        self._unsure = True

    @property
    def size(self) -> int:
        """About how many bytes the tuner holds. The factors err high on those that were traced."""
        model, ask = 48_000, 600
        if self.settings.contextual:
            model, ask = 300_000 + 12_000 * len(self.settings.features), 2000
        since = min(self.seen - self._saved, self.seen)
        return max(model, 2 * self.snapshot_size) + 250 * since + ask * len(self._asks.recent)

    def _at_hand(self) -> int:
        return _RECENT

    def _make_room(self) -> None:
        """The rows must wait. The service limits how many a turn can make."""


def commit(database: Database, staged: Sequence[StagedStorage]) -> list[bool]:
    """Say of each whether its turn stands. A turn that wrote nothing may have been misled too."""
    tuners = [each.tuner for each in staged]
    writing = any(each._writes for each in staged)
    with database.transaction(writing, None) as finish:
        if writing:
            tuners = list(database.claim(tuners))
        heads = set(database.execute(f"{HEADS} WHERE id {among(tuners)}") if tuners else ())
        kept = [each.head in heads for each in staged]
        good = [each for each, stands in zip(staged, kept, strict=True) if stands]
        write(database, [each._writes for each in good])
        finish()
    for each in good:
        each._written()
        each._unsure = False
    return kept
