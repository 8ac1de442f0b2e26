"""A tuner's books on disk: a log of asks and events, and a snapshot that shortens its replay."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from regretless._learners.asks import Decision, check_issued, check_repeat
from regretless._live.engine import Engine, Line
from regretless._live.policies.modes import new_policy
from regretless._live.policies.policy import Asked
from regretless._live.settings import Settings
from regretless._live.store_arrays import fetch, fetch_play, keep, pack, unpack
from regretless._live.store_file import StoreFile
from regretless._storage import state as _state
from regretless._types import Floats

SNAPSHOT_EVERY = 64  # events
_STRIDE = 4096  # events read at once


class Store:
    """Each call is one transaction, which first applies the events that others have added.

    The engine learns only from rows of the file, so it is the same in every process. Open asks are
    looked up when told; those never told cost neither memory nor time.
    """

    def __init__(self, path: str | os.PathLike[str], wanted: Settings | None) -> None:
        fresh = None if wanted is None else new_policy(wanted)  # may refuse; then no file is made
        self.file = StoreFile(path, wanted)
        self.settings = self.file.settings
        # Another release's policy may hold other things. Then its snapshot is passed over.
        start = _state.dumps(fresh or new_policy(self.settings))
        self._layout = hashlib.sha256(start).digest()[:16]
        self._engine: Engine | None = None
        self._applied = self._saved = 0  # events in the engine, and in the last snapshot seen
        try:
            self.current()
        except BaseException:
            self.close()
            raise

    def current(self) -> tuple[Engine, int]:
        """The engine, and the number of asks."""
        with self._session(write=False) as engine:
            return engine, self.file.next_id("asks")

    def ask(self) -> Decision:
        with self._session(write=True) as engine:
            (point, cell, _, play), decision = engine.draw(self.file.next_id("asks"))
            ids = [keep(self.file, array) for array in (play.lows, play.highs, play.probabilities)]
            self.file.insert("asks", decision.id, *ids, cell, pack(point), decision.propensity)
        return decision

    def report(self, id: int, value: float | None, line: Line | None) -> None:
        with self._session(write=True) as engine:
            asks = self.file.next_id("asks")
            check_issued(id, asks)
            if earlier := self.file.rows("events", "ask = ?", id):
                check_repeat(id, earlier[0][3], value)
                return
            kind = "fail" if value is None else "late" if id < asks - 1 else "tell"
            detail = None if line is None else pack(line)
            self.file.insert("events", self._applied, kind, id, value, detail)
            self._apply(engine, self._applied + 1)

    def warm(self, points: Floats, values: Floats) -> bool:
        """Learn a log, and say whether it was new."""
        with self._session(write=True) as engine:
            detail = pack([keep(self.file, np.column_stack([points, values]))])
            if self.file.rows("events", "ask IS NULL AND detail = ?", detail):
                return False
            self.file.insert("events", self._applied, "warm", None, None, detail)
            self._apply(engine, self._applied + 1)
            self._save(engine)
        return True

    def close(self) -> None:
        self.file.close()

    @contextmanager
    def _session(self, *, write: bool) -> Iterator[Engine]:
        # Unless the transaction commits, the engine may be ahead of the file, and is dropped.
        engine, self._engine = self._engine, None
        with self.file.transaction(write=write):
            events = self.file.next_id("events")
            if engine is None or not 0 <= events - self._applied <= SNAPSHOT_EVERY:
                engine = self._restore(events)
            self._apply(engine, events)
            yield engine
            if write and self._applied - self._saved >= SNAPSHOT_EVERY:
                self._save(engine)
        self._engine = engine

    def _restore(self, events: int) -> Engine:
        for id, layout, *counts, policy in self.file.rows("snapshots", "1"):
            if id > events:
                raise self.file.damaged("rows of events are missing")
            if layout == self._layout:
                self._applied = self._saved = id
                return Engine(self.settings, _state.loads(policy), counts)
        self._applied = self._saved = 0
        return Engine(self.settings, new_policy(self.settings))

    def _save(self, engine: Engine) -> None:
        self.file.connection.execute("DELETE FROM snapshots")
        learnt = *engine.counts, _state.dumps(engine.policy)
        self.file.insert("snapshots", self._applied, self._layout, *learnt)
        self._saved = self._applied

    def _apply(self, engine: Engine, stop: int) -> None:
        while self._applied < stop:
            events = self.file.span("events", self._applied, min(stop, self._applied + _STRIDE))
            for _, kind, ask, value, detail in events:
                if kind == "warm":
                    log = fetch(self.file, int(unpack(detail)[0]))
                    log = log.reshape(-1, max(1, len(self.settings.scale.axes)) + 1)
                    engine.warm(log[:, :-1].copy(), log[:, -1].copy())
                else:
                    line = None if detail is None else Line(*unpack(detail).tolist())
                    engine.learn(self._asked(ask), value, line, kind == "late")
            self._applied += len(events)

    def _asked(self, id: int) -> Asked:
        _, *ids, cell, point, _ = self.file.row("asks", id)
        play = fetch_play(self.file, ids, {})
        return Asked(tuple(unpack(point).tolist()), cell, play.probabilities.item(cell), play)
