"""A store's tuners, for an event loop's callers."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from time import monotonic
from typing import TypeVar

from regretless._decisions.refusals import Overloaded, TooManyTuners
from regretless._decisions.settings import TunerSettings
from regretless._errors import StoreError
from regretless._limits import MAX_SERVED_TUNERS, MAX_WAITING_REPORTS
from regretless._live import listing
from regretless._live.engine import policy_for
from regretless._live.serving.scheduler import ROUNDS, Scheduler
from regretless._live.serving.threads import PATIENCE, Threads
from regretless._live.tuner import AnyTuner, tuner_on
from regretless._storage import sql
from regretless._storage.locations import Location
from regretless._storage.sql import SqlStorage
from regretless._storage.stores import absent, connect, current, find_or_add
from regretless._storage.tables import Store

Result = TypeVar("Result")
_FRESH = 1.0  # seconds for which a look at the store's health is trusted


class Service:
    """The store is made or migrated at once. ``memory`` is the bytes for loaded tuners."""

    def __init__(self, store: Location, memory: float) -> None:
        with closing(connect(store, True, PATIENCE)) as database:
            with current(database, True, False) as commit:
                assert commit
                commit()
            self.name = database.name
        self._threads = [Threads(store, count) for count in (ROUNDS, 2, 2, 1)]
        turns, self._chores, self._reports, self._probes = self._threads
        self.scheduler = Scheduler(turns, memory)
        self.call = self.scheduler.call
        self._reporting = 0
        self._probe: asyncio.Future[int] | None = None
        self._probed = -math.inf

    async def create(self, name: str, settings: TunerSettings) -> tuple[TunerSettings, bool]:
        """Make a tuner, or check that it has these settings. Also say whether it is new."""

        def work(database: Store) -> tuple[TunerSettings, bool]:
            policy_for(settings)  # it may refuse
            with database.transaction(True) as commit:
                new = sql.stored(database, name) is None
                if new and sql.count_tuners(database) >= MAX_SERVED_TUNERS:
                    raise TooManyTuners(f"the store has its limit of {MAX_SERVED_TUNERS:,} tuners")
                found = find_or_add(database, name, settings.given(), settings, write=True)
                assert found
                commit()
            return found[1], new

        return await self._chores.run(work)

    async def list(self, after: str | None, limit: int, figures: bool) -> listing.Listing:
        found = await self._chores.run(lambda store: listing.listed(store, after, limit, False))
        if not figures:
            return found
        entries = []
        for entry in found._entries:  # one at a time, so that loading them leaves threads free
            shown = await self.call(entry.name, _figures, 1)
            entries.append(entry._replace(figures=shown))
        return replace(found, _entries=entries)

    async def aside(self, name: str, work: Callable[[AnyTuner], Result]) -> Result:
        """For work that reads a whole log. It gets a copy of the tuner, so that calls go on."""

        def on_a_copy(database: Store) -> Result:
            with database.transaction(False):
                if (found := sql.stored(database, name)) is None:
                    raise absent(database, name)
            tuner = tuner_on(_Guest(database, *found), name)
            tuner._clocked = False  # or its deadlines would clash with those of the served one
            return work(tuner)

        if self._reporting >= MAX_WAITING_REPORTS:
            raise Overloaded("too many reports are waiting")
        self._reporting += 1
        try:
            await self.call(name, lambda tuner: tuner.n_open, 1)  # which applies the deadlines
            return await self._reports.run(on_a_copy)
        finally:
            self._reporting -= 1

    async def healthy(self) -> bool:
        """Whether the store answered, about a second ago at most."""
        if self._probe is None or (self._probe.done() and monotonic() - self._probed > _FRESH):
            self._probe, self._probed = self._probes.run(_count), monotonic()
        try:
            await asyncio.shield(self._probe)
        except StoreError:
            return False
        return True

    def close(self) -> None:
        for threads in self._threads:
            threads.close()


class _Guest(SqlStorage):
    def close(self) -> None:
        """The connection is borrowed."""


def _figures(tuner: AnyTuner) -> listing.Figures:
    with tuner._reading():
        return listing.figures_of(tuner._engine)


def _count(database: Store) -> int:
    with database.transaction(False):
        return sql.count_tuners(database)
