"""Taking old, settled asks out of a store, in steps so short that other callers hardly wait.

Each step ends with a ``Pruned`` event and a snapshot, so no replay ever crosses a gap in the log.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from regretless._decisions.records import Event, Pruned
from regretless._errors import StoreError
from regretless._storage import ask_index
from regretless._storage.sql import SqlStorage
from regretless._storage.tables import among, insert, select

_STEP = 4096  # asks, or other rows, that one transaction removes
_BUDGET = "kind IN ('skip', 'top-up', 'renew')"


@dataclass
class Plan:
    """What can go, as of the moment when the log had ``seen`` events."""

    seen: int
    pruned_at: int
    before: int = 0  # the least ask that is not old
    horizon: int = 0  # the id of its event
    settled: list[int] = field(default_factory=list)
    open: int = 0  # old asks, which stay
    events: list[Event] = field(default_factory=list)  # those of the old asks, if wanted


def plan(storage: SqlStorage, before: int, made_before: float, with_events: bool) -> Plan:
    """In a transaction. Asks are old up to the first that either bound excludes."""
    found, old, settled = Plan(storage.seen, storage.pruned_at, horizon=storage.seen), 0, set()
    for rows in storage.strides(0, storage.seen):
        for row in rows:
            _, id, kind, ask = row[:4]
            if kind == "ask" and id < found.horizon:
                if ask >= before or storage.rows.time_of(row) >= made_before:
                    found.horizon = id
                else:
                    found.before, old = ask + 1, old + 1
            if ask is not None and ask < found.before:
                if kind != "ask":
                    settled.add(ask)
                if with_events:
                    found.events.append(storage.rows.event(row))
    found.settled, found.open = sorted(settled), old - len(settled)
    return found


def carry_out(storage: SqlStorage, found: Plan) -> int:
    """Return how many asks went. One with an event newer than the plan stays."""
    database, tuner, gone = storage.database, storage.tuner, 0
    if not found.settled:
        return 0
    for start in range(0, len(found.settled), _STEP):
        with _step(storage, found):
            asks = found.settled[start : start + _STEP]
            events = ask_index.events_of(database, tuner, asks, storage.seen)
            changed = {ask for id, ask in events.items() if id >= found.seen}
            ids = [id for id, ask in events.items() if ask not in changed]
            if asks := [ask for ask in asks if ask not in changed]:
                database.execute(
                    f"DELETE FROM rl_events WHERE tuner = ? AND id {among(ids)}", tuner
                )
                indexed = f"DELETE FROM rl_ask_index WHERE tuner = ? AND ask {among(asks)}"
                database.execute(indexed, tuner)
            _mark(storage, found, len(asks), len(ids))
        gone += len(asks)
    _drop_the_rest(storage, found)
    return gone


def _drop_the_rest(storage: SqlStorage, found: Plan) -> None:
    """Old keys, old events of the budget, and the arrays that no event refers to."""
    database, tuner = storage.database, storage.tuner
    with storage.transaction(False):
        arrays = {
            id for (id,) in database.execute("SELECT id FROM rl_arrays WHERE tuner = ?", tuner)
        }
        arrays -= _arrays_used(storage, 0)
        checked = storage.seen
        old = f"SELECT id FROM rl_events WHERE tuner = ? AND id < ? AND {_BUDGET}"
        events = [id for (id,) in database.execute(old, tuner, found.horizon)]
        old = "SELECT key FROM rl_keys WHERE tuner = ? AND event <= ? ORDER BY key"
        keys = [key for (key,) in database.execute(old, tuner, found.horizon)]
    while arrays or events or keys:
        with _step(storage, found):
            arrays -= _arrays_used(storage, checked)
            some = [arrays.pop() for _ in range(min(_STEP, len(arrays)))]
            for table, ids in (("rl_arrays", some), ("rl_events", events[:_STEP])):
                if ids:
                    database.execute(
                        f"DELETE FROM {table} WHERE tuner = ? AND id {among(ids)}", tuner
                    )
            if keys:
                old = "DELETE FROM rl_keys WHERE tuner = ? AND key BETWEEN ? AND ? AND event <= ?"
                database.execute(old, tuner, keys[0], keys[:_STEP][-1], found.horizon)
            _mark(storage, found, 0, len(events[:_STEP]))
            checked = storage.seen
        del events[:_STEP], keys[:_STEP]


def _arrays_used(storage: SqlStorage, start: int) -> set[int]:
    strides = storage.strides(start, storage.seen)
    return {id for rows in strides for row in rows for id in storage.rows.arrays_of(row)}


@contextmanager
def _step(storage: SqlStorage, found: Plan) -> Iterator[None]:
    with storage.transaction(True):
        if storage.pruned_at != found.pruned_at:
            raise StoreError(f"another caller is pruning this tuner of {storage.database.name}")
        yield
        found.pruned_at = storage.seen - 1


def _mark(storage: SqlStorage, found: Plan, asks: int, rows: int) -> None:
    database, tuner = storage.database, storage.tuner
    [(*_, before, removed)] = select(database, "rl_pruned", "tuner = ?", tuner) or [(0, 0)]
    database.execute("DELETE FROM rl_pruned WHERE tuner = ?", tuner)
    insert(database, "rl_pruned", tuner, storage.seen, max(before, found.before), removed + rows)
    storage.mark_pruned(Pruned(asks))
