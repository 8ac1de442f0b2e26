"""The store's SQLite file: its format, its transactions and its checked rows.

It uses a rollback journal, not a write-ahead log. Between calls the one file is then the whole
store, which can be copied, and opening or closing it writes nothing.
"""

from __future__ import annotations

import os
import sqlite3
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from regretless._errors import InputError, StoreError
from regretless._live.settings import Settings

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"RGLS")
_WAIT_SECONDS = 60
_SYNCHRONOUS = "EXTRA"  # deleting the journal is the commit, and only EXTRA waits for that
_CHECKED_BYTES = 4 << 20  # checking every page of a larger file would make opening it slow
_TABLES = {
    "settings": "json TEXT",
    "arrays": "digest BLOB UNIQUE, data BLOB",
    "asks": "lows INTEGER, highs INTEGER, probabilities INTEGER, cell INTEGER, point BLOB, "
    "propensity REAL",
    "events": "kind TEXT, ask INTEGER UNIQUE, value REAL, detail BLOB",
    "snapshots": "layout BLOB, told INTEGER, failed INTEGER, warmed INTEGER, late INTEGER, "
    "policy BLOB",
}
Row = tuple[Any, ...]


class StoreFile:
    """Every table has an ``id`` first and a ``checksum`` of the row last.

    With ``wanted``, a file that is absent or empty is made, and any other must match.
    """

    _connected = False

    def __init__(self, path: str | os.PathLike[str], wanted: Settings | None) -> None:
        self.name = os.fsdecode(path)
        if self.name in ("", ":memory:") or "\0" in self.name:
            raise InputError(f"a store needs a file's name, not {self.name!r}")
        self._path = Path(os.path.realpath(self.name))
        if os.path.exists(self._path) and not os.path.isfile(self._path):
            raise StoreError(f"{self.name} is not a file")
        if wanted is None and not os.path.exists(self._path):
            raise StoreError(f"there is no store at {self.name}")
        if not os.path.isdir(self._path.parent):
            raise StoreError(f"cannot make {self.name}: there is no folder {self._path.parent}")
        with self._explained():
            if os.path.exists(f"{self._path}-wal"):  # a writer would fold it into the file
                with closing(sqlite3.connect(f"{self._path.as_uri()}?mode=ro", uri=True)) as peek:
                    self._identify(peek)
            self._connect("rw" if wanted is None else "rwc")
        try:
            self.settings = self._open(wanted)
        except BaseException:
            self.close()
            raise

    def _connect(self, mode: str) -> None:
        self.connection = sqlite3.connect(
            f"{self._path.as_uri()}?mode={mode}",
            timeout=_WAIT_SECONDS,
            isolation_level=None,  # Python begins no transaction of its own
            check_same_thread=False,  # the tuner holds a lock
            uri=True,
        )
        self._process = os.getpid()
        self._connected = True
        try:
            self.connection.execute(f"PRAGMA synchronous = {_SYNCHRONOUS}")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._connected:
            self._connected = False
            self.connection.close()

    def __del__(self) -> None:
        self.close()  # or Python 3.13 and later would warn

    def _open(self, wanted: Settings | None) -> Settings:
        if wanted is not None:
            with self.transaction(write=False):
                empty = self._empty()
            if empty:
                with self.transaction(write=True):
                    if self._empty():  # or another process was quicker
                        self._create(wanted.seeded())
        with self.transaction(write=False):
            self._identify(self.connection)
            settings = Settings.from_json(self.row("settings", 0)[1])
            if wanted is not None and (differences := settings.differences(wanted)):
                raise StoreError(f"{self.name} was made with {'; '.join(differences)}")
            if self._path.stat().st_size <= _CHECKED_BYTES:
                self.check_pages()
        return settings

    def _empty(self) -> bool:
        self.connection.execute("PRAGMA schema_version").fetchall()  # undoes a killed write
        return self._path.stat().st_size == 0

    def _create(self, settings: Settings) -> None:
        self.connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        self.connection.execute(f"PRAGMA user_version = {VERSION}")
        for table, columns in _TABLES.items():
            self.connection.execute(
                f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {columns}, checksum INTEGER)"
            )
        self.insert("settings", 0, settings.to_json())

    def _identify(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA application_id").fetchall() != [(_APPLICATION_ID,)]:
            raise StoreError(f"{self.name} is not a regretless store")
        [(version,)] = connection.execute("PRAGMA user_version").fetchall()
        if version > VERSION:
            raise StoreError(
                f"{self.name} has format {version}, which is newer than {VERSION}; "
                "upgrade regretless"
            )
        if version != VERSION:
            raise self.damaged(f"there is no format {version}")

    def check_pages(self) -> None:
        """Have SQLite check the structure of the whole file."""
        [(verdict,)] = self.connection.execute("PRAGMA integrity_check(1)").fetchall()
        if verdict != "ok":
            raise self.damaged(verdict.splitlines()[-1])

    def damaged(self, cause: str) -> StoreError:
        return StoreError(f"{self.name} is damaged ({cause}); restore a copy of it")

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        """All or nothing. A writer takes the lock before it reads, so that it cannot deadlock."""
        if not self._connected:
            raise StoreError(f"{self.name} has been closed")
        with self._explained():
            if self._process != os.getpid():  # a connection must not cross a fork
                self.close()
                self._connect("rw")
            try:
                self.connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
                self.connection.execute("COMMIT")
            finally:
                if self.connection.in_transaction:
                    with suppress(sqlite3.Error):  # the journal remains, for the next reader
                        self.connection.execute("ROLLBACK")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            raise self.damaged("its text cannot be read") from None
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise StoreError(f"{self.name} is not a regretless store, or is damaged") from None
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT):
                raise self.damaged(str(error)) from None
            raise StoreError(
                f"cannot use {self.name}: {error}. Once that is put right, repeat the call"
            ) from None

    def insert(self, table: str, *row: Any) -> None:
        marks = "?, " * len(row)
        self.connection.execute(f"INSERT INTO {table} VALUES ({marks}?)", (*row, _checksum(row)))

    def rows(self, table: str, where: str, *values: Any) -> list[Row]:
        """Checked rows, without their checksums. ``where`` is never a user's text."""
        query = f"SELECT * FROM {table} WHERE {where} ORDER BY id"
        found = self.connection.execute(query, values).fetchall()
        for row in found:
            if _checksum(row[:-1]) != row[-1]:
                raise self.damaged(f"row {row[0]} of {table} has changed")
        return [row[:-1] for row in found]

    def span(self, table: str, start: int, stop: int) -> list[Row]:
        """The rows with ids from ``start`` up to ``stop``, all of which must exist."""
        found = self.rows(table, "id >= ? AND id < ?", start, stop)
        if len(found) != stop - start:
            raise self.damaged(f"rows of {table} are missing")
        return found

    def row(self, table: str, id: int) -> Row:
        return self.span(table, id, id + 1)[0]

    def next_id(self, table: str) -> int:
        [(last,)] = self.connection.execute(f"SELECT max(id) FROM {table}").fetchall()
        return 0 if last is None else int(last) + 1


def _checksum(row: Row) -> int:
    total = 0
    for item in row:
        if isinstance(item, float):
            item = struct.pack("<d", item + 0.0)  # SQLite drops the sign of zero
        total = zlib.crc32(item if isinstance(item, bytes) else str(item).encode(), total)
    return total
