"""Threads for the work that must not hold up the event loop, and their connections."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from regretless._storage.locations import Location
from regretless._storage.stores import connect
from regretless._storage.tables import Store

Result = TypeVar("Result")
PATIENCE = 5  # seconds for a lock; a caller over the network would rather hear of it and retry


class Threads:
    def __init__(self, store: Location, count: int) -> None:
        self._store, self._pool = store, ThreadPoolExecutor(count)
        self._idle: list[Store] = []

    def run(self, work: Callable[[Store], Result]) -> asyncio.Future[Result]:
        return asyncio.get_running_loop().run_in_executor(self._pool, self._run, work)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        for connection in self._idle:
            connection.close()

    def _run(self, work: Callable[[Store], Result]) -> Result:
        """On the connection used last: SQLite empties the cache of any other after a commit."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = connect(self._store, False, PATIENCE)
        try:
            return work(connection)
        finally:
            self._idle.append(connection)
