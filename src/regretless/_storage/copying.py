"""Copying tuners from one store to another, row by row."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import closing

from regretless._decisions.settings import TunerSettings
from regretless._errors import StoreError
from regretless._storage import ask_index, sql
from regretless._storage.locations import Location
from regretless._storage.sql import SqlStorage
from regretless._storage.stores import absent, checked_name, connect, current, reading
from regretless._storage.tables import Database, Row, checked, checked_event, select

# Each table, its second column, a value below all of that column's, and the rows read at once.
_TABLES = (
    ("rl_arrays", "id", -1, 256),
    ("rl_keys", "key", "", 4096),
    ("rl_snapshots", "id", -1, 1),
    ("rl_pruned", "event", -1, 1),
)


def copy_store(source: Location, target: Location, names: Iterable[str] | None = None) -> list[str]:
    """Copy a store's tuners into another, such as a SQLite file's into PostgreSQL.

    Each goes on there exactly as it would have. The copy is of one moment, and is kept whole or not
    at all. The source is not changed. It returns the names copied.

    Args:
        source: A file, or a ``postgresql://`` URL.
        target: Another. It is made if need be, and must have no tuner of any of these names.
        names: Which tuners. By default, all.
    """
    given = [names] if isinstance(names, str) else names
    wanted = None if given is None else sorted(set(map(checked_name, given)))
    with reading(source) as old:
        with old.transaction(False):
            known = sql.names(old)
            for name in set(wanted or ()).difference(known):
                raise absent(old, name)
        copied = known if wanted is None else wanted
        with closing(connect(target, create=True)) as new, current(new, True, False) as commit:
            assert commit
            for name in sorted(set(sql.names(new)).intersection(copied)):
                raise StoreError(
                    f"{new.name} has a tuner named {name!r} already; nothing was copied"
                )
            first = sql.count_tuners(new)
            # A generator, so that each store's errors arise within its own transaction only.
            with closing(_read(old, copied, first)) as parts:
                for table, rows in parts:
                    new.insert_many(table, rows)
            for tuner, events, *_ in new.execute(f"{sql.HEADS} WHERE id >= ?", first):
                ask_index.add_blocks(new, tuner, 0, events)
            commit()
    return copied


def _read(old: Database, names: list[str], first: int) -> Generator[tuple[str, list[Row]]]:
    """Checked rows of each table, with the tuners numbered from ``first``."""
    with old.transaction(False):
        for new, name in enumerate(names, first):
            [(tuner, _, settings)] = select(old, "rl_tuners", "name = ?", name)
            yield "rl_tuners", [checked(new, name, settings)]
            storage = SqlStorage(old, tuner, TunerSettings.from_json(settings))
            [(_, events, storage.pruned_at, _)] = old.execute(f"{sql.HEADS} WHERE id = ?", tuner)
            for rows in storage.strides(0, events):
                yield "rl_events", [checked_event(new, row[1], row[2:]) for row in rows]
            for table, column, last, most in _TABLES:
                where = f"tuner = ? AND {column} > ? ORDER BY {column} LIMIT {most}"
                while rows := select(old, table, where, tuner, last):
                    yield table, [checked(new, *row[1:]) for row in rows]
                    last = rows[-1][1]
