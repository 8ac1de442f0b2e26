"""Choose a value, see only its outcome, and do better next time."""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING, Any, Literal, Self

from numpy.typing import ArrayLike

from regretless._core.spaces import Box, Finite, Interval
from regretless._errors import InputError
from regretless._learners.asks import Decision
from regretless._learners.base import Bound
from regretless._limits import MAX_MAGNITUDE
from regretless._live.engine import Engine, Line
from regretless._live.memory import Memory
from regretless._live.settings import Settings
from regretless._types import Action
from regretless._validation import count, number, numbers

if TYPE_CHECKING:
    from regretless._live.store import Store


class Tuner:
    """Tune a number, up to three numbers or a choice from the outcomes of the values tried.

    ``ask`` draws a value and ``tell`` reports its outcome: late, out of order or never. With
    ``store``, the path of an SQLite file, each call is on disk before it returns, and opening the
    file again continues the run. Threads may share a tuner, and processes a store.

    The same ``seed`` gives the same draws. Without one, a new tuner draws its own and keeps it,
    and an existing store goes on with the one that it has.

    ``log_scale`` searches the logarithm of each axis. ``value_range`` refuses outcomes outside it.
    The ``mode`` sets the promise:

    - ``"default"`` is Thompson sampling that follows drift. Its regret is measured, not proved.
    - ``"swap"`` has a proved swap-regret bound, even against opponents that adapt.
    - ``"internal-exp3"`` is ``InternalExp3`` on equal cells.

    The last two need every outcome in ``value_range``, by default (0, 1), and cut each axis into
    ``cells`` equal parts.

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
        store: str | os.PathLike[str] | None = None,
        *,
        log_scale: bool = False,
        mode: Literal["default", "swap", "internal-exp3"] = "default",
        cells: int | None = None,
        value_range: tuple[float, float] | None = None,
    ) -> None:
        settings = Settings(space, maximize, seed, log_scale, mode, cells, value_range)
        self._start(Memory(settings) if store is None else _store(store, settings))

    @classmethod
    def open(cls, store: str | os.PathLike[str]) -> Self:
        """Continue an existing store with the settings that it was made with."""
        return cls._of(_store(store, None))

    @classmethod
    def _of(cls, books: Memory | Store) -> Self:
        tuner = cls.__new__(cls)
        tuner._start(books)
        return tuner

    def _start(self, books: Memory | Store) -> None:
        self._books, self._lock = books, threading.Lock()

    @property
    def space(self) -> Finite | Interval | Box:
        return self._books.settings.space

    @property
    def seed(self) -> int:
        """The seed given or drawn. A new tuner with it repeats this one's draws."""
        seed = self._books.settings.seed
        assert seed is not None
        return seed

    @property
    def n_told(self) -> int:
        """How many asks have an outcome. Repeats, failed trials and a warm start do not count."""
        with self._lock:
            return self._books.current()[0].told

    @property
    def n_open(self) -> int:
        """How many asks have been neither told nor failed."""
        with self._lock:
            engine, asks = self._books.current()
            return asks - engine.told - engine.failed

    def ask(self) -> Decision:
        """Draw a value. Many asks may be open; the seed and the id fix the random numbers."""
        with self._lock:
            return self._books.ask()

    def tell(
        self,
        id: int,
        value: float,
        *,
        holds: tuple[float | None, float | None] | None = None,
        slope: float = 0.0,
    ) -> None:
        """Report an ask's outcome. The same value again does nothing; an error changes nothing.

        On an ``Interval``, ``holds=(low, high)`` adds that every y between the two would have had
        the outcome ``value + slope * (y - x)``. An end of None is the end of the space. After a
        sale at the price x, that is ``tell(id, x, holds=(None, x), slope=1)``.
        """
        if not (isinstance(value, float | int) and -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE):
            value = number(value, "value")
        if type(id) is not int or id < 0:
            id = count(id, "id", least=0)
        line = None if holds is None and slope == 0 else self._line(holds, slope)
        with self._lock:
            self._books.report(id, float(value), line)

    def fail(self, id: int) -> None:
        """Close an ask that has no outcome, and learn nothing from it.

        A value that fails is not avoided. To have it avoided, tell a bad outcome instead. Keep it
        near the ordinary ones: a huge penalty hides the differences among them.
        """
        with self._lock:
            self._books.report(count(id, "id", least=0), None, None)

    def warm_start(self, xs: ArrayLike, values: ArrayLike) -> None:
        """Learn from an old log, oldest first: the values tried and the outcome of each.

        A store learns a log once, so a program may give the same one each time that it starts.
        """
        points, outcomes = self._books.settings.scale.points(xs), numbers(values, "values", ndim=1)
        if len(points) != len(outcomes):
            raise InputError(f"there are {len(points):,} xs but {len(outcomes):,} values")
        if len(points):
            with self._lock:
                self._books.warm(points, outcomes)

    def recommend(self) -> Action:
        """The best value so far, for when exploring is over."""
        with self._lock:
            return self._books.current()[0].recommend()

    def bound(self) -> Bound | None:
        """The mode's proved bound on expected regret so far, in the outcomes' units.

        The proofs need each ask told before the next. So this is None while an ask is open, and
        for good once one has failed or two have overlapped. The default mode has no bound.
        """
        with self._lock:
            engine, asks = self._books.current()
            return engine.policy.bound() if engine.told == asks and not engine.late else None

    def close(self) -> None:
        """Release the store's file. Nothing is lost without this."""
        with self._lock:
            self._books.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """All that a tuner in memory has learnt, without its lock and caches."""
        if not isinstance(self._books, Memory):
            raise InputError("a tuner with a store is saved already; use Tuner.open on its path")
        engine = self._books.engine
        return {
            "settings": self._books.settings.to_json(),
            "learnt": (engine.policy, engine.counts),
            "asks": self._books.asks,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        books = Memory(Settings.from_json(state["settings"]))
        books.engine, books.asks = Engine(books.settings, *state["learnt"]), state["asks"]
        self._start(books)

    def _line(self, holds: tuple[float | None, float | None] | None, slope: float) -> Line:
        space = self.space
        if holds is None:
            raise InputError("a slope needs the interval on which it holds")
        if not isinstance(space, Interval):
            raise InputError(f"an outcome can hold on an interval only in an Interval, not {space}")
        try:
            low, high = holds
        except (TypeError, ValueError):
            raise InputError(f"holds must be a low and a high end, not {holds!r}") from None
        return Line(
            space.lo if low is None or low == -float("inf") else number(low, "the low end"),
            space.hi if high is None or high == float("inf") else number(high, "the high end"),
            number(slope, "slope"),
        )


def _store(path: str | os.PathLike[str], settings: Settings | None) -> Store:
    from regretless._live.store import Store

    return Store(path, settings)
