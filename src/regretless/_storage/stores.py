"""Opening a named tuner in a store, which is made or migrated if need be."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from regretless._decisions.log import DecisionLog
from regretless._decisions.settings import TunerSettings
from regretless._errors import InputError, StoreError
from regretless._limits import MAX_NAME_LENGTH
from regretless._storage import ask_index, format_1, sql
from regretless._storage.sql import SqlStorage
from regretless._storage.sqlite import VERSION, SqliteFile
from regretless._validation import within_limit

Location = str | os.PathLike[str]
DEFAULT_NAME = "default"
_NAMES_SHOWN = 8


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
    name = _checked(name)
    with ExitStack() as unless_opened:
        file = unless_opened.enter_context(closing(SqliteFile(path, create=new is not None)))
        # Most calls find all in order, and so need not wait for a turn to write.
        for write in (False, True):
            with _current(file, write, inspect) as commit:
                if commit is None:
                    if file.version() == 0 and new is None:
                        raise StoreError(f"{file.name} is not a regretless store")
                    continue
                tuner, stored = sql.stored(file, name) or (None, None)
                settings = stored.reopened(given, file.name) if stored else new and new.seeded()
                if settings is None:
                    raise _absent(file, name)
                if tuner is None or settings != stored:
                    if not write:
                        continue
                    tuner = sql.register(file, name, settings)
                commit()
                unless_opened.pop_all()
                return SqlStorage(file, tuner, settings)
    raise AssertionError("a writer always finds or adds the tuner")


def stored_settings(path: Location, name: str | None) -> TunerSettings | None:
    """Those of a tuner, if there is such a store and it has one. Nothing is changed."""
    name = _checked(name)
    if not os.path.exists(path):
        return None
    with closing(SqliteFile(path, create=False)) as file, file.transaction(False):
        if (version := file.version()) == VERSION:
            return (sql.stored(file, name) or (None, None))[1]
        return format_1.settings_of(file) if version and name == DEFAULT_NAME else None


def tuner_names(path: Location) -> list[str]:
    with closing(SqliteFile(path, create=False)) as file, file.transaction(False):
        version = file.version()
        return sql.names(file) if version == VERSION else [DEFAULT_NAME] if version else []


def read_log(path: Location, name: str | None = None) -> DecisionLog:
    """Read and check a tuner's history as it was at one moment. Others may go on writing."""
    with closing(open_storage(path, name, {}, inspect=True)) as storage, storage.transaction(False):
        return DecisionLog.of(storage.settings, storage.events())


@contextmanager
def _current(file: SqliteFile, write: bool, inspect: bool) -> Iterator[Callable[[], object] | None]:
    """A transaction on today's tables; or None, if only a writer could bring them about."""
    with file.transaction(write) as commit:
        version = file.version()
        if not write and (inspect or version == 1 or file.is_small()):
            file.check_pages()
            if version == VERSION:
                ask_index.check(file)
        if version == 1 and (inspect or not file.writable):
            file.work_on_a_copy()
        elif version < VERSION and not write:
            yield None
            return
        if version < VERSION:
            file.create_tables()
            if version == 1:
                format_1.migrate(file, DEFAULT_NAME)
            file.mark()
        yield commit


def _checked(name: str | None) -> str:
    if name is None:
        return DEFAULT_NAME
    if not isinstance(name, str):
        raise InputError(f"a tuner's name must be text, not {name!r}")
    within_limit(len(name), MAX_NAME_LENGTH, "characters in a tuner's name")
    if not name.strip() or not name.isprintable():
        raise InputError(f"a tuner's name must be printable and not blank: {name!r}")
    return str(name)


def _absent(file: SqliteFile, name: str) -> StoreError:
    names = sql.names(file)
    listed = ", ".join(map(repr, names[:_NAMES_SHOWN])) + ", ..." * (len(names) > _NAMES_SHOWN)
    return StoreError(f"{file.name} has no tuner named {name!r}; give the name of one of {listed}")
