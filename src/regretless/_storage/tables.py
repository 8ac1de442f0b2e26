"""Store format 2, in SQL that SQLite and PostgreSQL both run. docs/internals/store.md has more."""

from __future__ import annotations

import struct
import threading
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from regretless._errors import StoreError

Row = tuple[Any, ...]
_double = struct.Struct("<d").pack

# Every row, but for those of the index, ends in a checksum of its other columns.
SCHEMA = (
    """CREATE TABLE rl_tuners (
        id BIGINT PRIMARY KEY, name TEXT NOT NULL UNIQUE, settings TEXT NOT NULL,
        checksum BIGINT NOT NULL)""",
    """CREATE TABLE rl_events (
        tuner BIGINT NOT NULL, id BIGINT NOT NULL, kind TEXT NOT NULL, ask BIGINT,
        value DOUBLE PRECISION, draw BYTEA, detail TEXT, checksum BIGINT NOT NULL,
        PRIMARY KEY (tuner, id))""",
    """CREATE TABLE rl_ask_index (
        tuner BIGINT NOT NULL, ask BIGINT NOT NULL, event BIGINT NOT NULL,
        PRIMARY KEY (tuner, ask, event))""",
    """CREATE TABLE rl_arrays (
        tuner BIGINT NOT NULL, id BIGINT NOT NULL, digest BYTEA NOT NULL, data BYTEA NOT NULL,
        checksum BIGINT NOT NULL, PRIMARY KEY (tuner, id), UNIQUE (tuner, digest))""",
    """CREATE TABLE rl_snapshots (
        tuner BIGINT PRIMARY KEY, id BIGINT NOT NULL, version TEXT NOT NULL, state BYTEA NOT NULL,
        checksum BIGINT NOT NULL)""",
)


class NeedsTransaction(Exception):
    """A call could not be done in one statement. Nothing was written."""


class Database(Protocol):
    """What differs from one SQL database to another. ``name`` is for messages."""

    name: str
    writable: bool
    lock: threading.Lock  # held throughout a transaction

    def transaction(self, write: bool) -> AbstractContextManager[Callable[[], object]]:
        """Writers take turns. It gives the function that commits; otherwise all is undone."""

    def execute(self, statement: str, *values: Any) -> list[Row]:
        """Run a statement that has a ``?`` for each value."""

    def commit_one(self, statement: str, values: Row) -> None:
        """With ``lock`` held and outside a transaction, run a statement and commit it.

        It raises ``NeedsTransaction`` if it would have to wait, or would break a constraint.
        """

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


def checked_event(tuner: int, id: int, columns: Row) -> Row:
    """A row of ``rl_events`` with its ``checksum``, which is quicker when the types are known."""
    kind, ask, value, draw, detail = columns
    number = b"None" if value is None else _double(value + 0.0)
    data = f"{tuner}{id}{kind}{ask}".encode() + number + (draw or b"None") + f"{detail}".encode()
    return tuner, id, kind, ask, value, draw, detail, zlib.crc32(data)
