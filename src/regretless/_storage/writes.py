"""The rows that a transaction has made so far. They reach the database together, at its end."""

from __future__ import annotations

from collections.abc import Sequence

from regretless._storage import ask_index
from regretless._storage.tables import Database, Row, among


class Writes:
    """One tuner's rows, with their checksums. Arrays are under their digests."""

    def __init__(self) -> None:
        self.events: list[Row] = []
        self.arrays: dict[bytes, Row] = {}
        self.keys: dict[str, Row] = {}
        self.snapshot: Row | None = None

    def __bool__(self) -> bool:
        return bool(self.events or self.snapshot or self.keys)

    def clear(self) -> None:
        self.events, self.arrays, self.keys, self.snapshot = [], {}, {}, None


def write(database: Database, writes: Sequence[Writes]) -> None:
    """In a transaction. However many tuners there are, each table takes one insertion."""
    snapshots = {each.snapshot[0]: each.snapshot for each in writes if each.snapshot}
    if snapshots:
        database.execute(f"DELETE FROM rl_snapshots WHERE tuner {among(snapshots)}")
    tables = {
        "rl_arrays": [row for each in writes for row in each.arrays.values()],
        "rl_events": [row for each in writes for row in each.events],
        "rl_keys": [row for each in writes for row in each.keys.values()],
        "rl_snapshots": list(snapshots.values()),
    }
    for table, rows in tables.items():
        if rows:
            database.insert_many(table, rows)
    for each in writes:
        if each.events:
            (tuner, start, *_), count = each.events[0], len(each.events)
            ask_index.add_blocks(database, tuner, start, start + count)
