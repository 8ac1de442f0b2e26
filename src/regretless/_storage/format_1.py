"""Turning a store of format 1, which held one tuner, into format 2."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from regretless._core.spaces import dimensions
from regretless._decisions.records import Ask, Distribution, Event, Line, OldLog, Outcome
from regretless._decisions.settings import TunerSettings
from regretless._storage.arrays import unpack
from regretless._storage.sql import SqlStorage, register
from regretless._storage.tables import Database, Row, damaged, select
from regretless._types import Floats, Ints

_TABLES = ("settings", "arrays", "asks", "events", "snapshots")
_STRIDE = 4096  # rows read at once


def settings_of(database: Database) -> TunerSettings:
    return TunerSettings.from_json(_row(database, "settings", 0)[1])


def migrate(database: Database, name: str) -> None:
    """Move the old tables' rows to the new ones, within the caller's transaction."""
    settings = settings_of(database)
    storage = SqlStorage(database, register(database, name, settings), settings)
    for event in _events(database, settings):
        storage.append(event)
    storage.flush()
    for table in _TABLES:
        database.execute(f"DROP TABLE {table}")


def _events(database: Database, settings: TunerSettings) -> Iterator[Event]:
    axes, scale, now = dimensions(settings.space), settings.scale, time.time()

    @lru_cache(8)
    def array(id: int, columns: int = 0) -> Floats:
        numbers = unpack(_row(database, "arrays", id)[2])
        return numbers.reshape(-1, columns) if columns else numbers

    def asks() -> Iterator[Ask]:
        for id, lows, highs, shares, cell, packed, propensity in _scan(database, "asks"):
            drawn = Distribution(array(lows, axes), array(highs, axes), array(shares))
            point, probability = tuple(unpack(packed).tolist()), drawn.probabilities.item(cell)
            yield Ask(id, point, cell, probability, drawn, scale.action(point), propensity, now)

    waiting, issued = asks(), 0
    places = _asks_before(database)
    for (_, kind, id, value, detail), due in zip(_scan(database, "events"), places, strict=True):
        for _ in range(issued, issued := due):
            yield next(waiting)
        if kind == "warm":
            rows = array(int(unpack(detail)[0]), axes + 1)
            yield OldLog(rows[:, :-1], rows[:, -1])
        else:
            line = None if detail is None else Line(*unpack(detail).tolist())
            yield Outcome(id, "fail" if kind == "fail" else "tell", value, None, line)
    yield from waiting


def _asks_before(database: Database) -> Ints:
    """How many asks most likely came before each event, which format 1 did not record.

    A ``tell`` was of the newest ask, which fixes the count. A ``late`` one followed a newer ask.
    A warm start's array was numbered after the distributions before it. Between these, as many
    asks are taken to be open as were made from the first distribution, before any was told.
    """
    shares = np.fromiter((row[3] for row in _scan(database, "asks")), np.int64)
    newest, asks = np.maximum.accumulate(shares), len(shares)
    backlog = int(np.append(shares != shares[:1], True).argmax())
    rows, settled = [], 0
    for _, kind, id, _, detail in _scan(database, "events"):
        if kind == "warm":
            rows.append((0, asks, int(np.searchsorted(newest, unpack(detail)[0]))))
        else:
            fewest = id + 1 + (kind == "late")
            rows.append((fewest, fewest if kind == "tell" else asks, settled + backlog))
            settled += 1
    least, most, likely = np.array(rows, np.int64).reshape(-1, 3).T
    saved = database.execute("SELECT id FROM snapshots WHERE id > ?", len(rows))
    if saved or (least > asks).any():
        raise damaged(database, "rows of asks or events are missing")
    most = np.minimum.accumulate(most[::-1])[::-1]
    return np.maximum.accumulate(np.maximum(least, np.minimum(likely, most)))


def _scan(database: Database, table: str) -> Iterator[Row]:
    [(stop,)] = database.execute(f"SELECT coalesce(max(id) + 1, 0) FROM {table}")
    for start in range(0, stop, _STRIDE):
        yield from _span(database, table, start, min(stop, start + _STRIDE))


def _row(database: Database, table: str, id: int) -> Row:
    return _span(database, table, id, id + 1)[0]


def _span(database: Database, table: str, start: int, stop: int) -> list[Row]:
    rows = select(database, table, "id >= ? AND id < ? ORDER BY id", start, stop)
    if len(rows) != stop - start:
        raise damaged(database, f"rows of {table} are missing")
    return rows
