"""Finding the events of an ask, without an index that every commit would have to write.

Events are added to ``rl_ask_index`` a block at a time. The few after the last block are scanned.
"""

from __future__ import annotations

from regretless._storage.tables import Database, Row, damaged, select

BLOCK = 128  # events; part of the format
_INDEXED = "FROM rl_ask_index WHERE tuner = ?"
_SPAN = "FROM rl_events WHERE tuner = ? AND id >= ? AND id < ? AND ask IS NOT NULL"


def add_block(database: Database, tuner: int, stop: int) -> None:
    """Index the block of events that ends before ``stop``."""
    statement = f"INSERT INTO rl_ask_index SELECT tuner, ask, id {_SPAN}"
    database.execute(statement, tuner, stop - BLOCK, stop)


def rows_of(database: Database, tuner: int, ask: int, stop: int) -> list[Row]:
    """The ask's events before ``stop``, in order."""
    ids = (
        f"SELECT event {_INDEXED} AND ask = ? AND event < ? UNION ALL SELECT id {_SPAN} AND ask = ?"
    )
    values = tuner, tuner, ask, stop, *_tail(tuner, stop), ask
    rows = select(database, "rl_events", f"tuner = ? AND id IN ({ids}) ORDER BY id", *values)
    if any(row[3] != ask for row in rows):
        raise damaged(database, "a row of rl_ask_index has changed")
    return rows


def next_open(database: Database, tuner: int, start: int, events: int) -> int | None:
    """The least ask from ``start`` on that has no outcome, if the log has this many ``events``."""
    tail = _tail(tuner, events)
    alone = "AND ask >= ? GROUP BY ask HAVING count(*) = 1"
    found = database.execute(
        f"SELECT ask {_INDEXED} {alone} AND ask NOT IN (SELECT ask {_SPAN}) ORDER BY ask LIMIT 1",
        *(tuner, start, *tail),
    ) or database.execute(
        f"SELECT ask {_SPAN} {alone} AND min(kind) = 'ask' ORDER BY ask LIMIT 1", *tail, start
    )
    return int(found[0][0]) if found else None


def check(database: Database) -> None:
    """The index has no checksums. It is compared with the events, of all the tuners."""
    sums = "SELECT count(*), sum(ask), sum({})".format
    for (tuner,) in database.execute("SELECT id FROM rl_tuners"):
        stop = _tail(tuner, count_events(database, tuner))[1]
        if database.execute(f"{sums('event')} {_INDEXED}", tuner) != database.execute(
            f"{sums('id')} {_SPAN}", tuner, 0, stop
        ):
            raise damaged(database, "rl_ask_index does not match rl_events")


def count_events(database: Database, tuner: int) -> int:
    [(last,)] = database.execute("SELECT max(id) FROM rl_events WHERE tuner = ?", tuner)
    return 0 if last is None else int(last) + 1


def _tail(tuner: int, stop: int) -> tuple[int, int, int]:
    return tuner, stop - stop % BLOCK, stop
