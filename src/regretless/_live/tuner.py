"""Choose a value, see only its outcome, and do better next time."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Box, Finite, Interval
from regretless._decisions.records import Decision, OldLog, Outcome
from regretless._decisions.settings import TunerSettings
from regretless._errors import InputError
from regretless._learners.base import Bound
from regretless._limits import MAX_BATCH, MAX_MAGNITUDE
from regretless._live import arguments, old_pickles
from regretless._live.draws import Window
from regretless._live.engine import Engine
from regretless._live.policies.modes import new_policy
from regretless._live.propensities import propensities_of
from regretless._storage.memory import MemoryStorage
from regretless._storage.stores import open_storage, tuner_names
from regretless._types import Action, Floats
from regretless._validation import count, number, numbers, within_limit

if TYPE_CHECKING:
    from regretless._live.status import Status
    from regretless._storage.sql import SqlStorage

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class WarmStart:
    """What became of an old log: how many rows were ``used``, and which were ``skipped``.

    ``skipped`` lists the rows, from 0, whose value lies outside the range or the choices. ``new``
    is False if the tuner had learnt the same rows before.
    """

    used: int
    skipped: tuple[int, ...]
    new: bool


class Tuner:
    """Tune a number, up to three numbers or a choice from the outcomes of the values tried.

    ``ask`` draws a value and ``tell`` reports its outcome: late, out of order or never. Bad input
    is refused and changes nothing. Threads may share a tuner, and processes a store.

    Args:
        space: The values that may be tried.
        maximize: Whether higher outcomes are better.
        seed: Fixes the draws. Without it a new tuner draws its own, and a stored one keeps its own.
        store: An SQLite file. Each call is on disk before it returns, and opening the file again
            continues the run.
        name: Which of the store's tuners this is. By default it is ``"default"``.
        log_scale: Search the logarithm of each axis.
        mode: The algorithm, and so the promise. docs/live.md compares the three.
        cells: In the two proved modes, the number of equal parts of each axis.
        value_range: Outcomes outside it are refused. In the proved modes it is (0, 1) by default.
        choices: A name for each action of a ``Finite``, for reports and the command line.
        deadline: The seconds after which an open ask counts as ``default_outcome``.
        deadline_asks: The number of newer asks after which it does.
        default_outcome: The outcome of an ask that passes its deadline, until a real one is told.

    >>> with Tuner(Interval(0, 10), seed=0) as tuner:
    ...     for _ in range(300):
    ...         decision = tuner.ask()
    ...         tuner.tell(decision.id, -abs(decision.x - 3))
    ...     round(tuner.recommend()), tuner.n_told
    (3, 300)
    """

    def __init__(
        self,
        space: Finite | Interval | Box,
        maximize: bool = True,
        seed: int | None = None,
        store: Location | None = None,
        name: str | None = None,
        *,
        log_scale: bool = False,
        mode: Literal["default", "swap", "internal-exp3"] = "default",
        cells: int | None = None,
        value_range: tuple[float, float] | None = None,
        choices: Iterable[str] = (),
        deadline: float | None = None,
        deadline_asks: int | None = None,
        default_outcome: float | None = None,
    ) -> None:
        settings = TunerSettings(
            space,
            maximize,
            seed,
            log_scale,
            mode,
            cells,
            value_range,
            choices,  # type: ignore[arg-type]
            deadline,
            deadline_asks,
            default_outcome,
        )
        if store is not None:
            new_policy(settings)  # it may refuse, and then no file must be made
            self._attach(open_storage(store, name, settings.given(), settings), name)
        elif name is not None:
            raise InputError("a name tells the tuners in a store apart; give store= too")
        else:
            self._start(Engine(MemoryStorage(settings.seeded())))

    @classmethod
    def open(cls, store: Location, name: str | None = None) -> Self:
        """Continue a stored tuner with the settings that it was made with.

        Args:
            store: The file.
            name: Which of its tuners.
        """
        return cls._of(open_storage(store, name, {}), name)

    @staticmethod
    def names(store: Location) -> list[str]:
        """The names of the tuners in a store, sorted.

        Args:
            store: The file.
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

    def ask(self, *, low: ArrayLike | None = None, high: ArrayLike | None = None) -> Decision:
        """Draw a value. Many asks may be open; the seed and the id fix the random numbers.

        Args:
            low: The least value allowed this time. In a ``Box``, one for each axis, or None.
            high: The greatest. The propensity is that of the draw within these limits.
        """
        window = None if low is None and high is None else self._window(low, high)
        return self._call(self._engine.ask, window)

    def ask_many(
        self, n: int, *, low: ArrayLike | None = None, high: ArrayLike | None = None
    ) -> list[Decision]:
        """Draw as ``n`` calls of ``ask`` would, but in one transaction.

        Args:
            n: How many values.
            low: The least value allowed, as in ``ask``, for all of them.
            high: The greatest.
        """
        within_limit(n := count(n, "n", least=0), MAX_BATCH, "asks in one call")
        window = None if low is None and high is None else self._window(low, high)
        with self._transaction(True):
            return [self._engine.ask(window) for _ in range(n)]

    def tell(
        self,
        id: int,
        value: float,
        x: ArrayLike | None = None,
        *,
        holds: tuple[float | None, float | None] | None = None,
        slope: float = 0.0,
    ) -> None:
        """Report an ask's outcome, also after its deadline. The same value again does nothing.

        Args:
            id: The decision's id.
            value: The outcome.
            x: The value really used, such as a rounded price, if it was not the one asked.
            holds: On an ``Interval``, a low and a high end between which every y would have had
                the outcome ``value + slope * (y - x)``. None is the end of the space. After a sale
                at the price x, that is ``tell(id, x, holds=(None, x), slope=1)``.
            slope: How the outcome rises where it holds.
        """
        if not (isinstance(value, float | int) and -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE):
            value = number(value, "value")
        if type(id) is not int or id < 0:
            id = count(id, "id", least=0)
        settings, engine = self._settings, self._engine
        used = None if x is None else arguments.used(settings, engine.scale, x, "x")
        line = None if holds is None and slope == 0 else arguments.line(settings, holds, slope)
        self._call(engine.report, Outcome(id, "tell", float(value) + 0.0, used, line))

    def tell_many(self, ids: Iterable[int], values: ArrayLike, xs: ArrayLike | None = None) -> None:
        """Report outcomes in one transaction, in order. If one is refused, none is kept.

        Args:
            ids: The decisions' ids.
            values: The outcome of each.
            xs: The value really used for each, if some were not the ones asked.
        """
        outcomes = (numbers(values, "values", ndim=1) + 0.0).tolist()
        within_limit(len(outcomes), MAX_BATCH, "tells in one call")
        checked = [count(id, "each id", least=0) for id in ids]
        used: list[Any] = [None] * len(checked)
        if xs is not None:
            rows = arguments.actions(self._settings, xs, "xs")
            for row in np.flatnonzero(~self._engine.scale.holds(rows))[:1]:
                raise InputError(f"xs[{row}] is not in {self.space}")
            used = list(map(tuple, rows.tolist()))
        for what, given in (("values", outcomes), ("xs", used)):
            if len(given) != len(checked):
                raise InputError(f"there are {len(checked):,} ids but {len(given):,} {what}")
        told = zip(checked, outcomes, used, strict=True)
        with self._transaction(True):
            self._engine.report_many(Outcome(id, "tell", value, x) for id, value, x in told)

    def correct(self, id: int, value: float) -> None:
        """Replace an ask's outcome, as after a refund. A store's log keeps both.

        Args:
            id: The id of a decision that has an outcome.
            value: The outcome that counts from now on.
        """
        outcome = Outcome(count(id, "id", least=0), "correct", number(value, "value") + 0.0)
        with self._reading(write=True):
            self._engine.report(outcome)

    def fail(self, id: int) -> None:
        """Close an ask that has no outcome, and learn nothing from it.

        A value that fails is not avoided. To have it avoided, tell a bad outcome instead.

        Args:
            id: The decision's id.
        """
        outcome = Outcome(count(id, "id", least=0), "fail", None)
        with self._transaction(True):
            self._engine.report(outcome)

    def warm_start(self, xs: ArrayLike, values: ArrayLike) -> WarmStart:
        """Learn from an old log. The same log again does nothing, so it is safe at every start.

        Rows whose value lies outside the range or the choices are left out, with a warning.

        Args:
            xs: The values tried, oldest first. Choices may be given by name.
            values: The outcome of each.
        """
        tried, outcomes = arguments.actions(self._settings, xs, "xs"), numbers(values, "values", 1)
        if len(tried) != len(outcomes):
            raise InputError(f"there are {len(tried):,} xs but {len(outcomes):,} values")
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
                stacklevel=2,
            )
        with self._transaction(True):
            new = self._engine.warm(OldLog(scale.points(tried[inside]), outcomes[inside]))
        return WarmStart(len(tried) - len(skipped), skipped, new)

    def recommend(self) -> Action:
        """The best value so far, for when exploring is over."""
        with self._reading():
            return self._engine.recommend()

    def propensities(self, xs: ArrayLike) -> Floats:
        """The probability, or density, with which the next ask would draw each of ``xs``.

        It is 0 outside the space. ``evaluate`` uses this to try a tuner on a log.

        Args:
            xs: The values. Choices may be given by name.
        """
        actions = arguments.actions(self._settings, xs, "xs")
        with self._reading():
            return propensities_of(self._engine.policy.distribution(), self._engine.scale, actions)

    def bound(self) -> Bound | None:
        """The mode's proved bound on expected regret so far, in the outcomes' units.

        The proofs need each ask to be free of limits, used as drawn, and told once before the next.
        So this is None while an ask is open, and for good once that has not held. The default mode
        has no bound.
        """
        with self._reading():
            return self._engine.bound()

    def status(self) -> Status:
        """The recommendation, how sure it is, the counts and the history."""
        from regretless._live.status import Status

        with self._reading():
            engine = self._engine
            log = engine.log()
            learnt = engine.recommend(), engine.curve(log), engine.policy.distribution()
            return Status(self._label, log, *learnt, replace(engine.progress))

    def close(self) -> None:
        """Release the store's file. Nothing is lost without this."""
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
        if "asks" in state:
            self._start(old_pickles.revive(state))
            return
        settings = TunerSettings.from_json(state["settings"])
        self._start(Engine(MemoryStorage(settings, state["remembered"])))
        self._engine.resume(state["learnt"])

    @classmethod
    def _of(cls, storage: SqlStorage, name: str | None) -> Self:
        tuner = cls.__new__(cls)
        tuner._attach(storage, name)
        return tuner

    def _attach(self, storage: SqlStorage, name: str | None) -> None:
        label = os.path.basename(storage.database.name) + (f": {name}" if name else "")
        with ExitStack() as unless_started:
            unless_started.enter_context(closing(storage))
            self._start(Engine(storage), label, storage.database.writable)
            unless_started.pop_all()

    def _start(self, engine: Engine, label: str = "Tuner", writable: bool = True) -> None:
        self._engine, self._settings, self._label = engine, engine.settings, label
        self._transaction, self._call = engine.storage.transaction, engine.storage.call
        self._expires = writable and engine.settings.deadline is not None

    def _reading(self, write: bool = False) -> AbstractContextManager[object]:
        """A transaction, once the asks that are past their deadline have their outcome."""
        if self._expires:
            with self._transaction(True):
                self._engine.expire()
        return self._transaction(write)

    def _window(self, low: ArrayLike | None, high: ArrayLike | None) -> Window:
        return arguments.window(self._settings, self._engine.scale, low, high)
