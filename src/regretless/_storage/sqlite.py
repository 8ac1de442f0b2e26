"""A store's SQLite file: connecting to it, taking turns at it, and explaining its errors.

It has a write-ahead log, so a commit waits for the disk once, and readers never hold up a writer.
"""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from regretless._errors import InputError, StoreError
from regretless._storage import forks
from regretless._storage.file_locks import FileLocks, ticket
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

_APPLICATION_ID = int.from_bytes(b"RGLS")
_SYNCHRONOUS = "EXTRA"  # without a log, deleting the journal is the commit; only this waits for it
_PAGE_BYTES = 1024  # a commit writes whole pages, and most add one short row
_LOG_PAGES = 4000  # folded into the file at once: as many bytes as SQLite's defaults give
_BETWEEN_LOOKS = 0.001  # seconds for which a lone caller trusts that nobody waits for a turn
_BUSY = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL
# Few sizes, so that each statement is prepared once. Before 3.32, one could have 999 values.
_ROWS_AT_ONCE = (512, 100, 32) if sqlite3.sqlite_version_info >= (3, 32) else (100, 32)
_CHECKED_BYTES = 4 << 20  # checking every page of a larger file would make opening it slow
# The id is null, and so refused, unless it is the next one. A 0 stands for None, because sqlite3
# seeks an adapter for None and for bytes, but binds a number or a bytearray at once.
_APPEND_IF_NEXT = """INSERT INTO rl_events VALUES (?,
    (SELECT CASE id + 1 WHEN ? THEN id + 1 END FROM rl_events
        WHERE tuner = ? ORDER BY id DESC LIMIT 1),
    ?, ?, ?, nullif(?, 0), nullif(?, 0), ?)"""


class SqliteFile:
    """A ``Store``. With ``create``, an absent file is made, empty."""

    _connection: sqlite3.Connection | None = None
    _locks: FileLocks | None = None
    _next_look = 0.0
    _cursor: sqlite3.Cursor  # for ``commit_event``, while there are locks

    def __init__(
        self, path: str | os.PathLike[str], create: bool, patience: float = WAIT_SECONDS
    ) -> None:
        self.name, self._patience = os.fsdecode(path), patience
        if self.name in ("", ":memory:") or "\0" in self.name:
            raise InputError(f"a store needs a file's name, not {self.name!r}")
        self._path = Path(os.path.realpath(self.name))
        exists = os.path.exists(self._path)
        if exists and not os.path.isfile(self._path):
            raise StoreError(f"{self.name} is not a file")
        if not exists and not create:
            raise StoreError(f"there is no store at {self.name}")
        if not os.path.isdir(self._path.parent):
            raise StoreError(f"cannot make {self.name}: there is no folder {self._path.parent}")
        self.writable = not exists or all(
            os.access(each, os.W_OK) for each in (self._path, self._path.parent)
        )
        self._mode = "rw" if exists else "rwc"
        self._closed = self._copied = False
        self.lock = threading.Lock()
        forks.guard(self)
        if exists and os.path.exists(f"{self._path}-wal"):
            # A writer would fold the log into the file, which may be another program's.
            self._mode = "ro"
            with closing(self), self.transaction(False):
                self.version()
            self._mode, self._closed = "rw", False

    def version(self) -> int:
        if self._path.stat().st_size == 0:
            return 0
        if self.execute("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise StoreError(f"{self.name} is not a regretless store")
        [(version,)] = self.execute("PRAGMA user_version")
        if version > VERSION:
            raise too_new(self, version)
        if version < 1:
            raise damaged(self, f"there is no format {version}")
        return int(version)

    def create_tables(self) -> None:
        """Small rows are kept in the order of their key, which spares each commit a page."""
        for statement in SCHEMA:
            small = statement.split()[2] in ("rl_events", "rl_ask_index", "rl_keys")
            self.execute(statement + " WITHOUT ROWID" * small)

    def mark(self) -> None:
        self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        self.execute(f"PRAGMA user_version = {VERSION}")

    def is_small(self) -> bool:
        return self._path.stat().st_size <= _CHECKED_BYTES

    def check_pages(self) -> None:
        [(verdict,)] = self.execute("PRAGMA integrity_check(1)")
        if verdict != "ok":
            raise damaged(self, verdict.splitlines()[-1])

    def work_on_a_copy(self) -> None:
        """In a transaction, go over to a copy in memory, which nobody else can see."""
        assert self._connection is not None
        copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._connection.backup(copy)
        self._disconnect()
        self._connection, self._copied, self.writable = copy, True, False
        self.execute("BEGIN")

    def execute(self, statement: str, *values: Any) -> list[Row]:
        assert self._connection is not None
        return self._connection.execute(statement, values).fetchall()

    def insert_many(self, table: str, rows: Sequence[Row]) -> None:
        """Not by ``executemany``, which gives up Python's lock for each row, and waits for it."""
        marks, start = f"({','.join('?' * len(rows[0]))})", 0
        while left := len(rows) - start:
            size = next((size for size in _ROWS_AT_ONCE if size <= left), left)
            values = chain.from_iterable(rows[start : start + size])
            self.execute(f"INSERT INTO {table} VALUES {','.join([marks] * size)}", *values)
            start += size

    def claim(self, tuners: Sequence[int]) -> Sequence[int]:
        return tuners

    def commit_event(self, row: Row) -> None:
        if self._locks is None:
            raise NeedsTransaction
        if (now := time.monotonic()) > self._next_look:
            if not self._locks.is_first():
                raise NeedsTransaction
            self._next_look = now + _BETWEEN_LOOKS
        tuner, id, kind, ask, value, draw, detail, checksum = row
        draw = bytearray(draw) if draw else 0
        values = tuner, id, tuner, kind, ask, value, draw, detail or 0, checksum
        try:
            self._cursor.execute(_APPEND_IF_NEXT, values)
        except sqlite3.Error as error:
            if _code(error) in (*_BUSY, sqlite3.SQLITE_CONSTRAINT):
                raise NeedsTransaction from None
            raise self._explained(error) from None

    @contextmanager
    def transaction(self, write: bool, tuner: int | None = STORE) -> Iterator[Callable[[], object]]:
        """A writer takes SQLite's lock, on all tuners, before it reads, so that it cannot deadlock.

        SQLite itself is never left to wait, as a fork would have to wait with it.
        """
        if write and not self.writable:
            raise StoreError(f"cannot write to {self.name}: it, or its folder, is read-only")
        place, start, queued = ticket(), time.monotonic(), False
        try:
            while True:
                with self.lock:
                    try:
                        if self._begin(write, place):
                            if queued and self._locks is not None:
                                self._locks.leave(place)
                            yield self._commit
                            return
                        if write and self._locks is not None:
                            queued = True
                            self._locks.join(place)
                    finally:
                        self._end()
                waited = time.monotonic() - start
                if waited > self._patience:
                    cause = f"others have kept it locked for {self._patience:g} seconds"
                    raise self._unusable(cause)
                time.sleep(min(0.01, 5e-5 + waited / 16))
        except BaseException as error:
            with self.lock:
                if self._locks is not None:
                    self._locks.leave(place)
            if isinstance(error, sqlite3.Error | UnicodeDecodeError | PermissionError):
                raise self._explained(error) from None
            raise

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._disconnect()

    def before_fork(self) -> None:
        """A child that so much as closed an inherited connection could damage the file."""
        if not self._copied:
            self._disconnect()

    def __del__(self) -> None:
        self._disconnect()  # or Python 3.13 and later would warn

    def _begin(self, write: bool, place: int) -> bool:
        """Start a transaction, unless it is somebody else's turn."""
        if self._closed:
            raise StoreError(f"{self.name} has been closed")
        try:
            if self._locks is None and not self._copied:
                self._connect()
            if write and self._locks is not None and not self._locks.is_first(place):
                return False
            self.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
            if not write:
                self.execute("PRAGMA schema_version")  # takes the lock, and undoes a killed write
        except sqlite3.OperationalError as error:
            if _code(error) not in _BUSY:
                raise
            return False
        return True

    def _commit(self) -> None:
        self.execute("COMMIT")

    def _end(self) -> None:
        if self._connection is not None and self._connection.in_transaction:
            with suppress(sqlite3.Error):  # what was not committed is ignored by the next reader
                self.execute("ROLLBACK")
        if not (self.writable or self._copied):
            self._disconnect()  # it may have been opened as if it could not change

    def _connect(self) -> None:
        """Connect if need be, and give a store of today's format its write-ahead log."""
        if self._connection is None:
            self._connection = sqlite3.connect(
                f"{self._path.as_uri()}?{self._access()}",
                timeout=0,
                isolation_level=None,  # Python begins no transaction of its own
                check_same_thread=False,  # threads hold the lock
                uri=True,
            )
            self._mode = self._mode.removesuffix("c")
            self.execute(f"PRAGMA page_size = {_PAGE_BYTES}")  # only an empty file heeds this
        self.execute(f"PRAGMA synchronous = {_SYNCHRONOUS}")
        marks = self.execute("SELECT * FROM pragma_application_id, pragma_user_version")
        if marks == [(_APPLICATION_ID, VERSION)]:
            change = " = WAL" * (self.writable and self._mode != "ro")
            if self.execute(f"PRAGMA journal_mode{change}") == [("wal",)]:
                self.execute("PRAGMA schema_version")  # opens the log
                self.execute(f"PRAGMA wal_autocheckpoint = {_LOG_PAGES}")
                self._cursor, self._locks = self._connection.cursor(), FileLocks(self._path)

    def _access(self) -> str:
        if self.writable:
            return f"mode={self._mode}"
        with self._path.open("rb") as file:
            logged = file.read(19)[18:] == b"\2"
        # A reader would have to make the log, and either cannot or would leave it behind.
        return "immutable=1" if logged and not os.path.exists(f"{self._path}-wal") else "mode=ro"

    def _disconnect(self) -> None:
        connection, locks, self._connection, self._locks = self._connection, self._locks, None, None
        if locks is not None:
            locks.release()
            del self._cursor  # after an error it holds a statement, which keeps the file open
        if connection is not None:
            connection.close()
        if locks is not None:
            locks.close()

    def _explained(self, error: Exception) -> StoreError:
        if isinstance(error, UnicodeDecodeError):
            return damaged(self, "its text cannot be read")
        if isinstance(error, PermissionError):
            return self._unusable(str(error.strerror))
        if _code(error) == sqlite3.SQLITE_NOTADB:
            return StoreError(f"{self.name} is not a regretless store, or is damaged")
        if _code(error) in (
            sqlite3.SQLITE_CORRUPT,
            sqlite3.SQLITE_ERROR,
            sqlite3.SQLITE_CONSTRAINT,
        ):
            return damaged(self, str(error))
        return self._unusable(str(error))

    def _unusable(self, cause: str) -> StoreError:
        return StoreError(
            f"cannot use {self.name}: {cause}. Once that is put right, repeat the call"
        )


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)) & 0xFF
