"""A served tuner's turn: load it if need be, and run the calls that have been waiting for it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from regretless._decisions.refusals import NoSuchTuner
from regretless._errors import InputError, StoreError
from regretless._live.serving.rehearsal import rehearse
from regretless._live.tuner import AnyTuner, tuner_on
from regretless._storage import sql
from regretless._storage.staging import Borrowed, SettingsChanged, StagedStorage
from regretless._storage.tables import Database

if TYPE_CHECKING:
    from asyncio import Future

_WARY = 64  # turns that take the lock, after one that met another process's events


@dataclass(eq=False, slots=True)
class Call:
    """``work`` may run more than once. Only its last ``result`` or ``error`` is kept and shown."""

    work: Callable[[AnyTuner], Any]
    weight: int
    reply: Future[Any]
    result: Any = None
    error: Exception | None = None


@dataclass(eq=False, slots=True)
class Slot:
    """A tuner and its calls. One thread at a time has the turn; the event loop adds to ``waiting``.

    Only the event loop uses ``busy``, ``weight`` and ``size``.
    """

    name: str
    waiting: deque[Call] = field(default_factory=deque)
    calls: list[Call] = field(default_factory=list)  # those of the turn
    loaded: tuple[AnyTuner, StagedStorage] | None = None
    wary: int = 0
    busy: bool = False
    weight: int = 0
    size: int = 0

    def take_turn(self, database: Database) -> StagedStorage | None:
        """Return the storage if its rows are staged. Otherwise ``calls`` have their answers."""
        self.calls = [self.waiting.popleft() for _ in range(len(self.waiting))]
        try:
            tuner, storage = self.loaded = self.loaded or self._load(database)
        except Exception as error:
            self.fail(error)
            return None
        locked = self.wary > 0
        try:
            with storage.locked(database) if locked else storage.staged(database):
                self._run(tuner, storage)
        except SettingsChanged:
            self.loaded = None
            self._again()
        except Exception as error:
            if not locked:  # it may only have read rows that its replica had not seen
                self.clashed()
            elif isinstance(error, StoreError):
                self.fail(error)
            else:
                self._blame(error)
        else:
            if not locked:
                return storage
            self.wary = _WARY if storage.found_others else self.wary - 1
        return None

    def clashed(self) -> None:
        """Have the staged calls run again, with the lock."""
        self.wary = 1
        self._again()

    def fail(self, error: Exception) -> None:
        self._doubt()
        for call in self.calls:
            call.error = error

    def _load(self, database: Database) -> tuple[AnyTuner, StagedStorage]:
        borrowed = Borrowed(database.name)
        with borrowed.lent(database, locked=False):
            if (found := sql.stored(borrowed, self.name)) is None:
                raise NoSuchTuner(f"there is no tuner named {self.name!r}")
            storage = StagedStorage(borrowed, *found)
            rehearse(found[1].mode, found[1].trade, bool(found[1].features))
            return tuner_on(storage, self.name), storage

    def _run(self, tuner: AnyTuner, storage: StagedStorage) -> None:
        """After a refusal that has changed nothing, the other calls go on."""
        for call in self.calls:
            seen = storage.seen
            try:
                call.result, call.error = call.work(tuner), None
            except Exception as error:
                call.error = error
                refused = isinstance(error, InputError) and not isinstance(error, StoreError)
                if not refused or storage.seen != seen:
                    raise

    def _blame(self, error: Exception) -> None:
        """Fail the call that broke off half done. The others are run again without it."""
        culprits = [call for call in self.calls if call.error is error] or self.calls
        self.calls = [call for call in self.calls if call not in culprits]
        self._again()
        self.calls = culprits
        self.fail(error)

    def _again(self) -> None:
        self._doubt()
        self.waiting.extendleft(reversed(self.calls))
        self.calls = []

    def _doubt(self) -> None:
        if self.loaded:
            self.loaded[1].doubt()
