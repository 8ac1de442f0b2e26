"""Opening a store, which is made or migrated if need be, and a named tuner in it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from regretless._decisions.log import DecisionLog
from regretless._decisions.refusals import NoSuchTuner
from regretless._decisions.settings import TunerSettings
from regretless._errors import InputError, StoreError
from regretless._limits import MAX_NAME_LENGTH
from regretless._storage import ask_index, format_1, sql
from regretless._storage.locations import Location, scheme
from regretless._storage.sql import SqlStorage
from regretless._storage.sqlite import SqliteFile
from regretless._storage.tables import VERSION, WAIT_SECONDS, Database, Store
from regretless._validation import within_limit

DEFAULT_NAME = "default"
_NAMES_SHOWN = 8


def connect(location: Location, create: bool, patience: float = WAIT_SECONDS) -> Store:
    """With ``create``, an absent file is made. A writer waits ``patience`` seconds for its turn."""
    if (kind := scheme(location)) is None:
        return SqliteFile(location, create, patience)
    if kind not in ("postgresql", "postgres"):
        raise InputError(f"a store is a file's path or a postgresql:// URL, not a {kind}:// URL")
    try:
        from regretless._storage.postgres import Postgres
    except ImportError:
        raise StoreError(
            "a PostgreSQL store needs psycopg, from the postgres extra: in the clone of "
            "regretless, run pip install '.[postgres]'"
        ) from None
    return Postgres(os.fsdecode(location), patience)


def may_exist(location: Location) -> bool:
    return scheme(location) is not None or os.path.exists(location)


def open_storage(
    path: Location,
    name: str | None,
    given: Mapping[str, Any],
    new: TunerSettings | None = None,
    *,
    inspect: bool = False,
) -> SqlStorage:
    """The stored tuner, which must agree with ``given``; or if there is none, ``new``.

    To ``inspect`` is to check every page, however large the file. Then, or without the right to
    write, a file of format 1 is left as it is.
    """
    name = checked_name(name)
    with ExitStack() as unless_opened:
        store = unless_opened.enter_context(closing(connect(path, create=new is not None)))
        # Most calls find all in order, and so need not wait for a turn to write.
        for write in (False, True):
            with current(store, write, inspect) as commit:
                if commit is None:
                    if store.version() == 0 and new is None:
                        raise not_a_store(store)
                    continue
                if (found := find_or_add(store, name, given, new, write)) is None:
                    continue
                if not write and (inspect or store.is_small()):
                    ask_index.check(store, found[0])
                commit()
                unless_opened.pop_all()
                return SqlStorage(store, *found)
    raise AssertionError("a writer always finds or adds the tuner")


def find_or_add(
    database: Database, name: str, given: Mapping[str, Any], new: TunerSettings | None, write: bool
) -> tuple[int, TunerSettings] | None:
    """In a transaction, a tuner's number and settings; or None, if only a writer could say."""
    tuner, stored = sql.stored(database, name) or (None, None)
    settings = stored.reopened(given, database.name) if stored else new and new.seeded()
    if settings is None:
        raise absent(database, name)
    if tuner is None or settings != stored:
        return (sql.register(database, name, settings), settings) if write else None
    return tuner, settings


def stored_settings(path: Location, name: str | None) -> TunerSettings | None:
    """Those of a tuner, if there is such a store and it has one. Nothing is changed."""
    name = checked_name(name)
    if not may_exist(path):
        return None
    with closing(connect(path, create=False)) as store, store.transaction(False):
        if (version := store.version()) == VERSION:
            return (sql.stored(store, name) or (None, None))[1]
        return format_1.settings_of(store) if version and name == DEFAULT_NAME else None


def tuner_names(path: Location) -> list[str]:
    with closing(connect(path, create=False)) as store, store.transaction(False):
        version = store.version()
        return sql.names(store) if version == VERSION else [DEFAULT_NAME] if version else []


def read_log(path: Location, name: str | None = None) -> DecisionLog:
    """Read and check a tuner's history as it was at one moment. Others may go on writing."""
    with closing(open_storage(path, name, {}, inspect=True)) as storage, storage.transaction(False):
        return DecisionLog.of(storage.settings, storage.events())


@contextmanager
def current(store: Store, write: bool, inspect: bool) -> Iterator[Callable[[], object] | None]:
    """A transaction on today's tables; or None, if only a writer could bring them about."""
    with store.transaction(write) as commit:
        version = store.version()
        if not write and (inspect or version == 1 or store.is_small()):
            store.check_pages()
        if version == 1 and (inspect or not store.writable):
            assert isinstance(store, SqliteFile)
            store.work_on_a_copy()
        elif version < VERSION and not write:
            yield None
            return
        if version < VERSION:
            store.create_tables()
            if version == 1:
                format_1.migrate(store, DEFAULT_NAME)
            store.mark()
        yield commit


@contextmanager
def reading(location: Location) -> Iterator[Store]:
    """A store in today's format, for which a file of format 1 is copied into memory."""
    with closing(connect(location, create=False)) as store:
        with store.transaction(False):
            if (version := store.version()) == 0:
                raise not_a_store(store)
        if version < VERSION:
            with current(store, False, inspect=True) as commit:
                assert commit
                commit()
        yield store


def checked_name(name: str | None) -> str:
    if name is None:
        return DEFAULT_NAME
    if not isinstance(name, str):
        raise InputError(f"a tuner's name must be text, not {name!r}")
    within_limit(len(name), MAX_NAME_LENGTH, "characters in a tuner's name")
    if not name.strip() or not name.isprintable():
        raise InputError(f"a tuner's name must be printable and not blank: {name!r}")
    return str(name)


def not_a_store(database: Database) -> StoreError:
    return StoreError(f"{database.name} is not a regretless store")


def absent(database: Database, name: str) -> StoreError:
    found = database.execute(f"SELECT name FROM rl_tuners ORDER BY name LIMIT {_NAMES_SHOWN + 1}")
    listed = ", ".join(repr(each) for (each,) in found[:_NAMES_SHOWN])
    advice = f"; give the name of one of {listed}" + ", ..." * (len(found) > _NAMES_SHOWN)
    return NoSuchTuner(f"{database.name} has no tuner named {name!r}{advice if found else ''}")
