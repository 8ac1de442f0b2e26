"""A stored tuner's asks: the open ones that are at hand, and the lookup of all others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from regretless._decisions.open_asks import check_issued
from regretless._decisions.records import Ask, Event, Outcome
from regretless._errors import InputError
from regretless._storage import ask_index
from regretless._storage.event_rows import EventRows
from regretless._storage.tables import Database, Row, damaged, select

_LAST_ID = 2**63 - 1
_MOST_OLD = 256  # open asks that are read at once for a deadline


class Asks:
    """It is shown every event from some point on. ``stored`` is how many the database has so far.

    The open ones among the ``newest`` asks are in ``recent``, as most tells come soon. A deadline
    wants the oldest open ones, which are read a page at a time.
    """

    def __init__(self, database: Database, tuner: int, rows: EventRows, newest: int) -> None:
        self._database, self._tuner, self._rows, self._newest = database, tuner, rows, newest
        self.recent: dict[int, Ask] = {}
        self._first, self._next = _LAST_ID, 0  # the ids of the asks that it has been shown
        self._old: dict[int, Ask] = {}  # all that are open among the ids of the page
        self._page, self._page_size = range(0), 1
        self._fetched: dict[int, list[Row]] = {}
        self.unwritten: dict[int, list[Row]] = {}

    def passed(self, event: Event) -> None:
        if type(event) is Ask:
            id = event.id
            self.recent[id], self._next = event, id + 1
            self.recent.pop(id - self._newest, None)
            if id < self._first:
                self._first = id
        elif type(event) is Outcome:
            self.recent.pop(event.id, None)
            if self._old:
                self._old.pop(event.id, None)

    def expect(self, ids: Iterable[int], stored: int) -> None:
        """Read in one go those that ``find`` would look up one by one."""
        absent = [id for id in ids if id not in self.recent and 0 <= id <= _LAST_ID]
        if absent:
            self._fetched = ask_index.rows_of(self._database, self._tuner, absent, stored)

    def expect_outcomes(self, rows: Sequence[Row]) -> None:
        """The same, for the outcomes among rows that are about to be shown."""
        coming, wanted, newest = set(), [], 0
        for _, _, kind, id, *_ in rows:
            if kind == "ask":
                coming.add(newest := id)
            elif id is not None:
                if id not in coming or id <= newest - self._newest:
                    wanted.append(id)
                coming.discard(id)
        self.expect(wanted, rows[-1][1] + 1)

    def forget_rows(self) -> None:
        """Once the database has changed, or may have."""
        self._fetched, self.unwritten = {}, {}

    def find(self, id: int, stored: int) -> tuple[Ask, Outcome | None]:
        if ask := self.recent.get(id) or self._old.get(id):
            return ask, None
        if (known := self._fetched.get(id)) is None:
            [known] = ask_index.rows_of(
                self._database, self._tuner, [min(id, _LAST_ID)], stored
            ).values()
        rows = [row for row in known if row[1] < stored] + self.unwritten.get(id, [])
        if not rows:
            self._explain(id)
        if not rows or rows[0][2] != "ask":
            raise damaged(self._database, "rows of rl_events are missing")
        return self._rows.ask(rows[0]), self._rows.outcome(rows[-1]) if len(rows) > 1 else None

    def next_open(self, start: int, stored: int) -> Ask | None:
        while start < max(self._first, self._next - self._newest):
            if start not in self._page:
                self._read_page(start, stored)
            for id, ask in self._old.items():
                if id >= start:
                    return ask
            if not self._page:
                return None
            start = self._page.stop
        return next(filter(None, map(self.recent.get, range(start, self._next))), None)

    def _read_page(self, start: int, stored: int) -> None:
        most, self._page_size = self._page_size, min(4 * self._page_size, _MOST_OLD)
        ids = ask_index.open_asks(self._database, self._tuner, start, stored, most)
        stop = ids[-1] + 1 if ids else start
        found = ask_index.rows_of(self._database, self._tuner, ids, stored)
        rows = [each for id, each in found.items() if id not in self.unwritten]
        if len(ids) < most:
            rows += [each for id, each in self.unwritten.items() if id >= start]
            stop = max(stop, self._next)
        self._old = {each[0][3]: self._rows.ask(each[0]) for each in rows if each[-1][2] == "ask"}
        self._page = range(start, stop)

    def _explain(self, id: int) -> None:
        """Refuse an id that has no rows, unless it should have them."""
        pruned = select(self._database, "rl_pruned", "tuner = ?", self._tuner)
        if id < (before := pruned[0][2] if pruned else 0):
            raise InputError(f"id {id} was settled, and has since been pruned from the store")
        newest = "tuner = ? AND kind = 'ask' ORDER BY id DESC LIMIT 1"
        found = [] if self._next else select(self._database, "rl_events", newest, self._tuner)
        check_issued(id, max(found[0][3] + 1 if found else self._next, before))
