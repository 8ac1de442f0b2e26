"""Whose turn it is: queues that are bounded, commits that are shared, and tuners kept in memory.

A *round* is one thread's work: the turns of the tuners that are ready, and then one commit. Calls
that arrive meanwhile wait for the next, so groups grow with the load. Threads only get in each
other's way, so there is one round at a time, unless it is held up by a refit, a load or a lock.
"""

from __future__ import annotations

import asyncio
import math
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic
from typing import TypeVar

from regretless._decisions.refusals import Overloaded, TunerOverloaded
from regretless._limits import MAX_WAITING, MAX_WAITING_FOR_ONE
from regretless._live.serving.threads import Threads
from regretless._live.serving.turns import Call, Slot
from regretless._live.tuner import AnyTuner
from regretless._storage.staging import StagedStorage, commit
from regretless._storage.tables import Database

Item = TypeVar("Item")
ROUNDS = 8  # at once
_HELD_UP = 0.003  # seconds in one turn
_LONGEST = 0.01  # seconds after which a round commits, though more tuners are ready
_GROUP = 256  # tuners in one commit; PostgreSQL has room for some thousands of locks
_LEAST_WEIGHT = 40  # a call costs about as much as so many rows of a batch


class _Round:
    since = math.inf  # when its present turn began, if it is in one


class Scheduler:
    """All but ``_work`` runs in the event loop. Idle tuners are dropped past ``memory``."""

    def __init__(self, threads: Threads, memory: float) -> None:
        self._threads, self._memory = threads, memory
        self.slots: OrderedDict[str, Slot] = OrderedDict()  # the least recently used first
        self.weight = self.size = 0
        self.counts: Counter[str] = Counter()
        self._ready: deque[Slot] = deque()
        self._staged: deque[tuple[Slot, StagedStorage]] = deque()
        self._done: deque[Slot] = deque()
        self._rounds: set[_Round] = set()
        self._soon = self._watching = False

    def call(self, name: str, work: Callable[[AnyTuner], Item], rows: int) -> asyncio.Future[Item]:
        """The result of ``work`` on this tuner, once all that it did or saw is on disk."""
        weight, slot = max(rows, _LEAST_WEIGHT), self.slots.get(name)
        if slot and slot.weight + weight > MAX_WAITING_FOR_ONE:
            raise TunerOverloaded(f"too many calls are waiting for the tuner {name!r}")
        if self.weight + weight > MAX_WAITING:
            raise Overloaded("too many calls are waiting")
        if slot is None:
            slot = self.slots[name] = Slot(name)
        loop = asyncio.get_running_loop()
        slot.waiting.append(call := Call(work, weight, loop.create_future()))
        slot.weight += weight
        self.weight += weight
        if not slot.busy:
            slot.busy = True
            self._ready.append(slot)
            if not self._soon:  # after the other requests that have arrived with this one
                self._soon = True
                loop.call_soon(self._advance)
        return call.reply

    def _advance(self) -> None:
        self._soon = False
        for slot in _drained(self._done):
            self._answer(slot)
        if not (self._ready or self._staged or self._rounds):
            return
        held_up = monotonic() - _HELD_UP
        free = len(self._rounds) < ROUNDS and all(each.since < held_up for each in self._rounds)
        if free and (self._ready or self._staged):
            self._rounds.add(round := _Round())
            working = self._threads.run(lambda database: self._work(round, database))
            working.add_done_callback(lambda done: self._ended(round, done))
        if not self._watching:
            self._watching = True
            asyncio.get_running_loop().call_later(_HELD_UP, self._watch)

    def _watch(self) -> None:
        self._watching = False
        self._advance()

    def _ended(self, round: _Round, done: asyncio.Future[Counter[str]]) -> None:
        self._rounds.remove(round)
        if isinstance(error := done.exception(), Exception):  # its thread could not connect
            for slot in _drained(self._ready):
                slot.calls = list(_drained(slot.waiting))
                slot.fail(error)
                self._done.append(slot)
        else:
            self.counts.update(done.result())
        self._advance()

    def _work(self, round: _Round, database: Database) -> Counter[str]:
        counts, start = Counter[str](), monotonic()
        for slot in _drained(self._ready):
            round.since, counts["loads"] = monotonic(), counts["loads"] + (slot.loaded is None)
            if storage := slot.take_turn(database):
                self._staged.append((slot, storage))
            else:
                counts["locked_turns"] += slot.loaded is not None
                self._done.append(slot)
            if len(self._staged) >= _GROUP or monotonic() - start > _LONGEST:
                break
        round.since = math.inf
        if group := list(_drained(self._staged)):
            try:
                kept = commit(database, [storage for _, storage in group])
                counts.update(commits=1, clashes=kept.count(False))
                for (slot, _), stands in zip(group, kept, strict=True):
                    if not stands:
                        slot.clashed()
            except Exception as error:
                for slot, _ in group:
                    slot.fail(error)
            self._done.extend(slot for slot, _ in group)
        return counts

    def _answer(self, slot: Slot) -> None:
        for call in slot.calls:
            slot.weight -= call.weight
            self.weight -= call.weight
            if call.reply.cancelled():
                continue
            if call.error is None:
                call.reply.set_result(call.result)
            else:
                call.reply.set_exception(call.error)
        size = slot.loaded[1].size if slot.loaded else 0
        self.size += size - slot.size
        slot.calls, slot.size, slot.busy = [], size, bool(slot.waiting)
        self.slots.move_to_end(slot.name)
        if slot.busy:
            self._ready.append(slot)
        elif slot.loaded is None:
            del self.slots[slot.name]
        while self.size > self._memory:
            idle = next((each for each in self.slots.values() if not each.busy), slot)
            if idle is slot:  # the newest stays, however large
                break
            self.size -= self.slots.pop(idle.name).size


def _drained(items: deque[Item]) -> Iterator[Item]:
    """Other threads may take from it too."""
    with suppress(IndexError):
        while True:
            yield items.popleft()
