"""Store format 2, in SQL that SQLite and PostgreSQL both run. docs/internals/store.md has more."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from regretless._errors import StoreError

Row = tuple[Any, ...]
_double = struct.Struct("<d").pack

# Every row ends in a checksum of its other columns.
SCHEMA = (
    """CREATE TABLE rl_tuners (
        id BIGINT PRIMARY KEY, name TEXT NOT NULL UNIQUE, settings TEXT NOT NULL,
        checksum BIGINT NOT NULL)""",
    """CREATE TABLE rl_events (
        tuner BIGINT NOT NULL, id BIGINT NOT NULL, kind TEXT NOT NULL, ask BIGINT,
        value DOUBLE PRECISION, detail TEXT, checksum BIGINT NOT NULL, PRIMARY KEY (tuner, id))""",
    "CREATE INDEX rl_events_of_ask ON rl_events (tuner, ask, id)",
    """CREATE TABLE rl_arrays (
        tuner BIGINT NOT NULL, id BIGINT NOT NULL, digest BYTEA NOT NULL, data BYTEA NOT NULL,
        checksum BIGINT NOT NULL, PRIMARY KEY (tuner, id), UNIQUE (tuner, digest))""",
    """CREATE TABLE rl_snapshots (
        tuner BIGINT PRIMARY KEY, id BIGINT NOT NULL, version TEXT NOT NULL, state BYTEA NOT NULL,
        checksum BIGINT NOT NULL)""",
)


class Database(Protocol):
    """What differs from one SQL database to another. ``name`` is for messages."""

    name: str
    writable: bool

    def transaction(self, write: bool) -> AbstractContextManager[Callable[[], object]]:
        """Writers take turns. It gives the function that commits; otherwise all is undone."""

    def execute(self, statement: str, *values: Any) -> list[Row]:
        """Run a statement that has a ``?`` for each value."""

    def close(self) -> None: ...


def damaged(database: Database, cause: str) -> StoreError:
    return StoreError(f"{database.name} is damaged ({cause}); restore a copy of it")


def insert(database: Database, table: str, *row: Any) -> None:
    database.execute(f"INSERT INTO {table} VALUES ({'?, ' * len(row)}?)", *row, checksum(row))


def select(database: Database, table: str, where: str, *values: Any) -> list[Row]:
    """Checked rows, without their checksums. ``where`` is never a user's text."""
    found = database.execute(f"SELECT * FROM {table} WHERE {where}", *values)
    if any(checksum(row[:-1]) != row[-1] for row in found):
        raise damaged(database, f"a row of {table} has changed")
    return [row[:-1] for row in found]


def checksum(row: Row) -> int:
    """Adding 0.0 drops the sign of a zero, as SQLite does."""
    parts = [
        _double(x + 0.0) if isinstance(x, float) else x if type(x) is bytes else str(x).encode()
        for x in row
    ]
    return zlib.crc32(b"".join(parts))
