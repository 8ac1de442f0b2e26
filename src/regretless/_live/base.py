"""What ``Tuner``, ``Pricer`` and ``Bidder`` share: their life in memory or in a store."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence, Sized
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Box, Finite, Interval
from regretless._decisions.records import Decision, OldLog, Outcome, Point, Request
from regretless._decisions.settings import TunerSettings
from regretless._errors import InputError
from regretless._limits import MAX_BATCH
from regretless._live import arguments
from regretless._live.contexts import context_of, contexts_of
from regretless._live.draws import Window
from regretless._live.propensities import propensities_of
from regretless._live.standby import Standby
from regretless._storage.contract import Storage
from regretless._storage.locations import Location
from regretless._storage.memory import MemoryStorage
from regretless._storage.stores import open_storage, tuner_names
from regretless._types import Action, Floats
from regretless._validation import count, within_limit

if TYPE_CHECKING:
    from regretless._live.engine import Engine
    from regretless._live.pruning import Pruning
    from regretless._live.status import Status
    from regretless._storage.sql import SqlStorage


@dataclass(frozen=True)
class WarmStart:
    """What became of an old log: how many rows were ``used``, and which were ``skipped``.

    ``skipped`` lists the rows, from 0, whose value lies outside the range or the choices. ``new``
    is False if the tuner had learnt the same rows before.
    """

    used: int
    skipped: tuple[int, ...]
    new: bool


class BaseTuner:
    """A subclass puts its own arguments into requests and outcomes."""

    _trade: ClassVar[str | None] = None

    @classmethod
    def open(cls, store: Location, name: str | None = None) -> Self:
        """Continue a stored tuner with the settings that it was made with.

        Args:
            store: The file, or the URL.
            name: Which of its tuners.
        """
        return cls._of(open_storage(store, name, {"trade": cls._trade}), name)

    @staticmethod
    def names(store: Location) -> list[str]:
        """The names of the tuners in a store, sorted.

        Args:
            store: The file, or the URL.
        """
        return tuner_names(store)

    @property
    def space(self) -> Finite | Interval | Box:
        return self._settings.space

    @property
    def maximize(self) -> bool:
        return self._settings.maximize

    @property
    def choices(self) -> tuple[str, ...]:
        """The names of the actions, if they were given."""
        return self._settings.choices

    @property
    def seed(self) -> int:
        """The seed given or drawn. A new tuner with it repeats this one's draws."""
        assert self._settings.seed is not None
        return self._settings.seed

    @property
    def n_told(self) -> int:
        """How many asks have an outcome, told or by default. Rows of old logs do not count."""
        with self._reading():
            return self._engine.progress.told

    @property
    def n_open(self) -> int:
        """How many asks have no outcome and have not failed."""
        with self._reading():
            return self._engine.progress.open

    @property
    def features(self) -> tuple[str, ...]:
        """The names that a context may have."""
        return self._settings.features

    def fail(self, id: int) -> None:
        """Close an ask that has no outcome, and learn nothing from it.

        A value that fails is not avoided. To have it avoided, tell a bad outcome instead.

        Args:
            id: The decision's id.
        """
        self._report([Outcome(self._id(id), "fail", None)])

    def recommend(self, context: Any = None) -> Action:
        """The best value so far, for when exploring is over.

        Args:
            context: The features of the request that it is for, as in ``ask``.
        """
        return self._recommend(self._request(context))

    def status(self, context: Any = None) -> Status:
        """The recommendation, how sure it is, the counts and the history.

        Args:
            context: The features of the request that the recommendation is for, as in ``ask``.
        """
        return self._status(self._request(context))

    def prune(
        self,
        keep: int | None = None,
        *,
        before: int | None = None,
        older_than: float | None = None,
        export: Location | None = None,
    ) -> Pruning:
        """Take old, settled asks out of the store. What they taught stays, and so do open asks.

        Give at least one of the first three. An ask goes only if each that is given allows it.

        Args:
            keep: How many of the newest asks stay.
            before: The least id that stays.
            older_than: Asks stay until they are so many seconds old.
            export: A new file, to which their outcomes are first written as ``Status.export`` does.
        """
        from regretless._live.pruning import prune

        return prune(self, keep, before, older_than, export)

    def close(self) -> None:
        """Release the store's file or connection. Nothing is lost without this."""
        self._engine.storage.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """All that a tuner in memory has learnt, without its lock and caches."""
        storage = self._engine.storage
        if not isinstance(storage, MemoryStorage):
            raise InputError("a tuner with a store is saved already; use Tuner.open on its path")
        with self._transaction(False):
            learnt, remembered = self._engine.learnt(), storage.remembered()
        return {"settings": self._settings.to_json(), "learnt": learnt, "remembered": remembered}

    def __setstate__(self, state: dict[str, Any]) -> None:
        settings = TunerSettings.from_json(state["settings"])
        self._start(_engine_on(MemoryStorage(settings, state["remembered"])))
        self._engine.resume(state["learnt"])

    @classmethod
    def _of(cls, storage: SqlStorage, name: str | None, standby: bool = False) -> Self:
        """On ``standby`` it can only ask and report, and either may raise ``PolicyNeeded``."""
        tuner = cls.__new__(cls)
        tuner._attach(storage, name, standby)
        return tuner

    def _create(self, settings: TunerSettings, store: Location | None, name: str | None) -> None:
        if store is not None:
            from regretless._live.engine import policy_for

            policy_for(settings)  # it may refuse, and then no file must be made
            self._attach(open_storage(store, name, settings.given(), settings), name)
        elif name is not None:
            raise InputError("a name tells the tuners in a store apart; give store= too")
        else:
            self._start(_engine_on(MemoryStorage(settings.seeded())))

    def _attach(self, storage: SqlStorage, name: str | None, standby: bool = False) -> None:
        label = os.path.basename(storage.database.name) + (f": {name}" if name else "")
        with ExitStack() as unless_started:
            unless_started.enter_context(closing(storage))
            engine = cast("Engine", Standby(storage)) if standby else _engine_on(storage)
            self._start(engine, label, storage.database.writable)
            unless_started.pop_all()

    def _start(self, engine: Engine, label: str | None = None, writable: bool = True) -> None:
        self._engine, self._settings = engine, engine.settings
        self._label, self._contextual = label or type(self).__name__, engine.settings.contextual
        self._transaction, self._call = engine.storage.transaction, engine.storage.call
        self._clocked = writable and bool(engine.settings.deadline or engine.settings.period)

    def _reading(self, write: bool = False) -> AbstractContextManager[object]:
        """A transaction, once overdue asks have their outcome and an ended period is renewed."""
        if self._clocked:
            with self._transaction(True):
                self._engine.expire()
                self._engine.renew()
        return self._transaction(write)

    def _kinds(self) -> dict[str, str | None]:
        """Whether each feature is a "number" or "text", for those who read them from text."""
        with self._transaction(False):
            return dict(zip(self.features, self._engine.progress.kinds, strict=True))

    def _window(self, low: ArrayLike | None, high: ArrayLike | None) -> Window | None:
        if low is None and high is None:
            return None
        return arguments.window(self._settings, self._engine.scale, low, high)

    def _request(self, context: Any, value: float | None = None) -> Request:
        return Request(context_of(self.features, context), value)

    def _requests(self, contexts: Any, rows: int | None = None) -> list[Request]:
        if contexts is None and rows is not None:
            return [self._request(None)] * rows
        return list(map(Request, contexts_of(self.features, contexts, rows)))

    def _batch(self, n_or_contexts: Any) -> list[Request]:
        if isinstance(n_or_contexts, Iterable) and getattr(n_or_contexts, "shape", None) != ():
            if isinstance(n_or_contexts, Sized):
                within_limit(len(n_or_contexts), MAX_BATCH, "asks in one call")
            return self._requests(n_or_contexts)
        within_limit(n := count(n_or_contexts, "n", least=0), MAX_BATCH, "asks in one call")
        return self._requests(None, n)

    def _ask(
        self,
        requests: Sequence[Request],
        low: ArrayLike | None,
        high: ArrayLike | None,
        key: str | None,
    ) -> list[Decision]:
        engine, window = self._engine, self._window(low, high)
        key = None if key is None else arguments.key(key)
        with self._transaction(True):
            if key and (earlier := engine.repeated(key, (requests, window))) is not None:
                return earlier
            if self._contextual:
                engine.kinds(requests)
                made = [engine.ask(window, each) for each in requests]
            else:
                made = [engine.ask(window) for _ in requests]
            if key and made:
                engine.keep_key(key, (requests, window), made)
            return made

    def _id(self, id: int, name: str = "id") -> int:
        return count(id, name, least=0)

    def _used(self, x: ArrayLike | None) -> Point | None:
        return None if x is None else arguments.used(self._settings, self._engine.scale, x, "x")

    def _told(
        self, ids: Iterable[int], told: Floats, what: str, xs: ArrayLike | None
    ) -> Iterable[tuple[int, float, Point | None]]:
        """The arguments of ``tell_many``, a row each."""
        within_limit(len(told), MAX_BATCH, "tells in one call")
        checked = [self._id(id, "each id") for id in ids]
        used: list[Any] = [None] * len(checked)
        if xs is not None:
            rows = arguments.actions(self._settings, xs, "xs")
            for row in np.flatnonzero(~self._engine.scale.holds(rows))[:1]:
                raise InputError(f"xs[{row}] is not in {self.space}")
            used = list(map(tuple, rows.tolist()))
        for name, size in ((what, len(told)), ("xs", len(used))):
            if size != len(checked):
                raise InputError(f"there are {len(checked):,} ids but {size:,} {name}")
        return zip(checked, (told + 0.0).tolist(), used, strict=True)

    def _report(self, outcomes: Iterable[Outcome], after_deadlines: bool = False) -> None:
        with self._reading(write=True) if after_deadlines else self._transaction(True):
            self._engine.report_many(outcomes)

    def _tried(self, xs: ArrayLike, told: Floats, what: str) -> Floats:
        tried = arguments.actions(self._settings, xs, "xs")
        if len(tried) != len(told):
            raise InputError(f"there are {len(tried):,} xs but {len(told):,} {what}")
        return tried

    def _warm(
        self, tried: Floats, values: Floats, requests: list[Request], units: Floats | None = None
    ) -> WarmStart:
        if not len(tried):
            return WarmStart(0, (), False)
        scale = self._engine.scale
        inside = scale.holds(tried)
        skipped = tuple(np.flatnonzero(~inside).tolist())
        if not inside.any():
            raise InputError(f"the old log cannot be used: its xs are not in {self.space}")
        if skipped:
            warnings.warn(
                f"left out {len(skipped):,} of {len(tried):,} rows, whose xs are not in "
                f"{self.space}; the first is row {skipped[0]}, counting from 0",
                stacklevel=3,
            )
        kept = [requests[row] for row in np.flatnonzero(inside)] if self._contextual else None
        sold = None if units is None else units[inside]
        with self._transaction(True):
            if self._contextual:
                self._engine.kinds(requests)
            new = self._engine.warm(OldLog(scale.points(tried[inside]), values[inside], kept, sold))
        return WarmStart(len(tried) - len(skipped), skipped, new)

    def _next(self, request: Request) -> Request | None:
        """Inside a transaction, the request as the next ask would have it."""
        self._engine.kinds([request])
        return self._engine.paced(request) if self._contextual else None

    def _recommend(self, request: Request) -> Action:
        with self._reading():
            return self._engine.recommend(self._next(request))

    def _propensities(self, actions: Floats, requests: Sequence[Request]) -> Floats:
        engine = self._engine
        with self._reading():
            if not self._contextual:
                return propensities_of(engine.policy.distribution(), engine.scale, actions)
            engine.kinds(requests)
            rows: dict[Request, list[int]] = {}
            for row, request in enumerate(requests):
                rows.setdefault(request, []).append(row)
            found = np.empty(len(actions))
            for request, alike in rows.items():
                distribution = engine.policy.distribution(None, engine.paced(request))
                found[alike] = propensities_of(distribution, engine.scale, actions[alike])
            return found

    def _status(self, given: Request) -> Status:
        from regretless._live.effects import effects
        from regretless._live.status import Status

        with self._reading():
            engine, request = self._engine, self._next(given)
            log = engine.log()
            return Status(
                self._label,
                log,
                engine.recommend(request),
                engine.curve(log, request),
                engine.policy.distribution(None, request),
                replace(engine.progress),
                request,
                effects(engine, log),
                engine.budget and engine.budget.copy(),
            )


def _engine_on(storage: Storage) -> Engine:
    from regretless._live.engine import Engine  # and with it Numba

    return Engine(storage)
