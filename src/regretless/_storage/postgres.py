"""A store in PostgreSQL: connecting to it, taking turns at a tuner, and explaining its errors.

The tables lie in the connection's current schema. A writer holds an advisory lock on its tuner
alone, so different tuners are written at once.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from regretless._errors import InputError, StoreError
from regretless._storage import forks, locations
from regretless._storage.tables import (
    SCHEMA,
    STORE,
    VERSION,
    WAIT_SECONDS,
    NeedsTransaction,
    Row,
    damaged,
    too_new,
)

_LOCKS = int.from_bytes(b"RGLS")  # the first key of each advisory lock; the second is the tuner
# A URL may set others. With these, a server that has vanished is noticed within about 20 seconds.
_CONNECTING = {
    "application_name": "regretless",
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "20000",
}
# Every statement has an index for it. A plan made while a table was empty would scan it for long.
# A client that has vanished must not keep its tuner locked, and a commit must reach the disk.
_SESSION = """SET enable_seqscan = off; SET jit = off; SET extra_float_digits = 3;
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 2;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'"""
_MARKED = "SELECT 1 FROM pg_class WHERE relname = 'rl_format' AND pg_table_is_visible(oid)"


class _Connections:
    """The idle ones to one URL. All of a process's tuners share them, however many there are."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options, self.lock = options, threading.Lock()
        self._idle: list[psycopg.Connection[Row]] = []
        forks.guard(self, last=True)

    def begin(self, statement: str) -> psycopg.Connection[Row]:
        """A connection that has run ``statement``. One that broke while idle is replaced."""
        while True:
            with self.lock:
                idle = self._idle.pop() if self._idle else None
            connection = idle or psycopg.connect(**self._options, autocommit=True)
            try:
                if idle is None:
                    connection.execute(_SESSION)
                connection.execute(statement, prepare=False)
                return connection
            except BaseException:
                lost = connection.broken
                connection.close()
                if not (idle and lost):
                    raise

    def give_back(self, connection: psycopg.Connection[Row]) -> None:
        if connection.info.transaction_status == TransactionStatus.INTRANS:
            with suppress(psycopg.Error):
                connection.execute("ROLLBACK", prepare=False)
        if connection.info.transaction_status != TransactionStatus.IDLE:
            connection.close()
            return
        with self.lock:
            self._idle.append(connection)

    def before_fork(self) -> None:
        while self._idle:
            self._idle.pop().close()

    __del__ = before_fork


_shared: WeakValueDictionary[str, _Connections] = WeakValueDictionary()


class Postgres:
    """A ``Store``. It has a connection only during a transaction."""

    writable = True
    _connection: psycopg.Connection[Row]

    def __init__(self, url: str, patience: float = WAIT_SECONDS) -> None:
        self.name, self._patience = locations.shown(url), patience
        self._connections: _Connections | None = _shared.get(url) or _shared.setdefault(
            url, _Connections(_options(url))
        )
        self.lock = threading.Lock()
        forks.guard(self)

    def version(self) -> int:
        if not self.execute(_MARKED):
            return 0
        [(version,)] = self.execute("SELECT coalesce(max(version), 0) FROM rl_format")
        if version > VERSION:
            raise too_new(self, version)
        if version < 2:
            raise damaged(self, f"there is no format {version}")
        return int(version)

    def create_tables(self) -> None:
        for statement in SCHEMA:  # text is then ordered as SQLite and Python order it
            self.execute(statement.replace(" TEXT", ' TEXT COLLATE "C"'))

    def mark(self) -> None:
        self.execute("CREATE TABLE rl_format (version BIGINT PRIMARY KEY)")
        self.execute("INSERT INTO rl_format VALUES (?)", VERSION)

    def is_small(self) -> bool:
        return False

    def check_pages(self) -> None:
        """That is the server's job."""

    def execute(self, statement: str, *values: Any) -> list[Row]:
        cursor = self._connection.execute(_marked(statement), values, binary=True)
        return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []

    def insert_many(self, table: str, rows: Sequence[Row]) -> None:
        if len(rows) == 1:
            self.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", *rows[0])
            return
        with self._connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def claim(self, tuners: Sequence[int]) -> Sequence[int]:
        free = "SELECT id FROM unnest(?::int[]) id WHERE pg_try_advisory_xact_lock(?, id)"
        return [id for (id,) in self.execute(free, list(tuners), _LOCKS)]

    def commit_event(self, row: Row) -> None:
        raise NeedsTransaction  # one statement would read the log before it had the lock

    @contextmanager
    def transaction(self, write: bool, tuner: int | None = STORE) -> Iterator[Callable[[], object]]:
        """A writer's later statements see all that was committed before it got its lock."""
        begin = "BEGIN ISOLATION LEVEL " + ("READ COMMITTED" if write else "REPEATABLE READ")
        begin += f"; SET LOCAL lock_timeout = {1000 * self._patience:.0f}"
        if write and tuner is not None:
            begin += f"; SELECT pg_advisory_xact_lock({_LOCKS}, {tuner:d})"
        with self.lock:
            if (connections := self._connections) is None:
                raise StoreError(f"{self.name} has been closed")
            try:
                self._connection = connections.begin(begin)
                try:
                    yield self._commit
                finally:
                    connections.give_back(self._connection)
                    del self._connection
                return
            except psycopg.Error as error:
                explained = self._explained(error)
        raise explained  # here, as psycopg's error holds the connection, and so the password

    def close(self) -> None:
        with self.lock:
            self._connections = None

    def before_fork(self) -> None:
        """Between transactions it holds nothing."""

    def _commit(self) -> None:
        self._connection.execute("COMMIT", prepare=False)

    def _explained(self, error: psycopg.Error) -> StoreError:
        cause = " ".join((error.diag.message_primary or str(error)).split("\n")[0].split())
        if isinstance(error, psycopg.errors.LockNotAvailable):
            cause = f"others have kept it locked for {self._patience:g} seconds"
        elif isinstance(error, psycopg.errors.UndefinedTable | psycopg.IntegrityError):
            return damaged(self, cause)
        return StoreError(
            f"cannot use {self.name}: {cause}. Once that is put right, repeat the call"
        )


def _options(url: str) -> dict[str, Any]:
    """libpq's own messages about a URL quote parts of it, so none is passed on."""
    given = None
    if not locations.shown(url).endswith("://..."):
        with suppress(psycopg.Error, ValueError):
            given = conninfo_to_dict("postgresql://" + url.strip().partition("://")[2])
    if given is None:
        raise InputError(
            "the store's URL cannot be read. Its form is postgresql://USER:PASSWORD@HOST:PORT/"
            "DATABASE?OPTION=VALUE, as text, with any @ / % & or space in a part percent-encoded"
        )
    return _CONNECTING | given | {"client_encoding": "UTF8"}


@lru_cache(64)
def _marked(statement: str) -> str:
    return statement.replace("?", "%s")
