"""Store format 2, in SQL that SQLite and PostgreSQL both run. docs/internals/store.md has more."""

from __future__ import annotations

import struct
import threading
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from regretless._errors import StoreError

VERSION = 2
WAIT_SECONDS = 60  # for a turn to write
STORE = -1  # in place of a tuner, the turn to make tables and to add tuners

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
    """CREATE TABLE rl_keys (
        tuner BIGINT NOT NULL, key TEXT NOT NULL, event BIGINT NOT NULL, digest BYTEA NOT NULL,
        ids TEXT NOT NULL, checksum BIGINT NOT NULL, PRIMARY KEY (tuner, key))""",
    """CREATE TABLE rl_pruned (
        tuner BIGINT PRIMARY KEY, event BIGINT NOT NULL, ask BIGINT NOT NULL,
        removed BIGINT NOT NULL, checksum BIGINT NOT NULL)""",
)


class NeedsTransaction(Exception):
    """A call could not be done in one statement. Nothing was written."""


class Database(Protocol):
    """What differs from one SQL database to another. ``name`` is for messages."""

    name: str
    writable: bool
    lock: threading.Lock  # held throughout a transaction

    def transaction(
        self, write: bool, tuner: int | None = STORE
    ) -> AbstractContextManager[Callable[[], object]]:
        """It gives the function that commits; otherwise all is undone.

        The writers of one ``tuner`` take turns. With None, the writer will ``claim`` its tuners.
        """

    def claim(self, tuners: Sequence[int]) -> Sequence[int]:
        """Take the turn at those of these tuners that are free, and return them."""

    def execute(self, statement: str, *values: Any) -> list[Row]:
        """Run a statement that has a ``?`` for each value."""

    def insert_many(self, table: str, rows: Sequence[Row]) -> None:
        """Add whole rows, in as few statements as may be."""

    def commit_event(self, row: Row) -> None:
        """With ``lock`` held and outside a transaction, add a row to ``rl_events`` and commit it.

        It raises ``NeedsTransaction`` if it would have to wait, or if the row is not the next.
        """

    def close(self) -> None: ...


class Store(Database, Protocol):
    """A database that may not have today's tables yet. These are called in a transaction."""

    def version(self) -> int:
        """The store's format, or 0 if there is none."""

    def create_tables(self) -> None: ...

    def mark(self) -> None:
        """Say that the tables are now those of today's format."""

    def is_small(self) -> bool:
        """Whether it can be checked whole at each opening."""

    def check_pages(self) -> None:
        """Have the database check its own structure."""


def too_new(database: Database, version: int) -> StoreError:
    return StoreError(
        f"{database.name} has format {version}, which is newer than {VERSION}; upgrade regretless"
    )


def damaged(database: Database, cause: str) -> StoreError:
    return StoreError(f"{database.name} is damaged ({cause}); restore a copy of it")


def insert(database: Database, table: str, *row: Any) -> None:
    database.insert_many(table, [checked(*row)])


def checked(*row: Any) -> Row:
    return *row, checksum(row)


def among(numbers: Iterable[int]) -> str:
    """The end of a condition. Whole numbers are written out, as the databases bind lists apart."""
    return f"IN ({','.join(map('{:d}'.format, numbers))})"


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
    text = b"None" if detail is None else detail.encode()
    data = b"".join((f"{tuner}{id}{kind}{ask}".encode(), number, draw or b"None", text))
    return tuner, id, kind, ask, value, draw, detail, zlib.crc32(data)
