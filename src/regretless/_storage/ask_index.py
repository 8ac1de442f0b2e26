"""Finding the events of an ask, without an index that every commit would have to write.

Events are added to ``rl_ask_index`` a block at a time. The few after the last block are scanned.
"""

from __future__ import annotations

from collections.abc import Sequence

from regretless._storage.tables import Database, Row, among, damaged, select

BLOCK = 128  # events; part of the format
_AT_ONCE = 4096  # asks in one statement
_INDEXED = "FROM rl_ask_index WHERE tuner = ?"
_SPAN = "FROM rl_events WHERE tuner = ? AND id >= ? AND id < ? AND ask IS NOT NULL"


def add_blocks(database: Database, tuner: int, start: int, stop: int) -> None:
    """Index the blocks that the events from ``start`` to ``stop`` have filled."""
    if (first := start - start % BLOCK) < (last := stop - stop % BLOCK):
        statement = f"INSERT INTO rl_ask_index SELECT tuner, ask, id {_SPAN}"
        database.execute(statement, tuner, first, last)


def events_of(database: Database, tuner: int, asks: Sequence[int], stop: int) -> dict[int, int]:
    """The id of each of these asks' events before ``stop``, with the id of its ask."""
    wanted = among(asks)
    return dict(
        database.execute(
            f"SELECT event, ask {_INDEXED} AND ask {wanted} AND event < ? "
            f"UNION ALL SELECT id, ask {_SPAN} AND ask {wanted}",
            *(tuner, stop, *_tail(tuner, stop)),
        )
    )


def rows_of(database: Database, tuner: int, asks: Sequence[int], stop: int) -> dict[int, list[Row]]:
    """Each ask's events before ``stop``, in order."""
    found: dict[int, list[Row]] = {ask: [] for ask in asks}
    distinct = list(found)
    for start in range(0, len(distinct), _AT_ONCE):
        # Two statements, as no planner can take either for a scan of the whole log.
        if ids := events_of(database, tuner, distinct[start : start + _AT_ONCE], stop):
            where = f"tuner = ? AND id {among(ids)} ORDER BY id"
            for row in select(database, "rl_events", where, tuner):
                if row[3] != ids[row[1]]:
                    raise damaged(database, "a row of rl_ask_index has changed")
                found[row[3]].append(row)
    return found


def open_asks(database: Database, tuner: int, start: int, events: int, most: int) -> list[int]:
    """The first asks from ``start`` on that have no outcome, if the log has so many ``events``."""
    tail = _tail(tuner, events)
    alone, first = "AND ask >= ? GROUP BY ask HAVING count(*) = 1", "ORDER BY ask LIMIT ?"
    found = database.execute(
        f"SELECT ask {_INDEXED} {alone} AND ask NOT IN (SELECT ask {_SPAN}) {first}",
        *(tuner, start, *tail, most),
    )
    if len(found) < most:
        statement = f"SELECT ask {_SPAN} {alone} AND min(kind) = 'ask' {first}"
        found += database.execute(statement, *tail, start, most - len(found))
    return [ask for (ask,) in found]


def check(database: Database, tuner: int) -> None:
    """The index has no checksums. It is compared with the events."""
    sums = "SELECT count(*), sum(ask), sum({})".format
    [(last,)] = database.execute("SELECT max(id) FROM rl_events WHERE tuner = ?", tuner)
    stop = _tail(tuner, 0 if last is None else last + 1)[1]
    if database.execute(f"{sums('event')} {_INDEXED}", tuner) != database.execute(
        f"{sums('id')} {_SPAN}", tuner, 0, stop
    ):
        raise damaged(database, "rl_ask_index does not match rl_events")


def _tail(tuner: int, stop: int) -> tuple[int, int, int]:
    return tuner, stop - stop % BLOCK, stop
