"""Choose a value, see only its outcome, and do better next time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from numpy.typing import ArrayLike

from regretless._core.spaces import Box, Finite, Interval
from regretless._decisions.records import Decision, Outcome, whole
from regretless._decisions.settings import TunerSettings
from regretless._limits import MAX_MAGNITUDE
from regretless._live import arguments, old_pickles
from regretless._live.base import BaseTuner, WarmStart
from regretless._live.trading import Bidder, Pricer
from regretless._storage.locations import Location
from regretless._storage.stores import open_storage
from regretless._types import Floats
from regretless._validation import count, number, numbers

if TYPE_CHECKING:
    from regretless._learners.base import Bound
    from regretless._storage.sql import SqlStorage


class Tuner(BaseTuner):
    """Tune a number, up to three numbers or a choice from the outcomes of the values tried.

    ``ask`` draws a value and ``tell`` reports its outcome: late, out of order or never. Bad input
    is refused and changes nothing. Threads may share a tuner, and processes a store.

    Args:
        space: The values that may be tried.
        maximize: Whether higher outcomes are better.
        seed: Fixes the draws. Without it a new tuner draws its own, and a stored one keeps its own.
        store: An SQLite file, or a ``postgresql://`` URL. Each call is on disk before it returns,
            and opening the store again continues the run.
        name: Which of the store's tuners this is. By default it is ``"default"``.
        features: The names of what is known about each request, on an ``Interval`` or a ``Finite``.
            The first value of each fixes it as a number or as text.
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
        features: Iterable[str] | None = None,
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
            features,  # type: ignore[arg-type]
        )
        self._create(settings, store, name)

    @classmethod
    def open(cls, store: Location, name: str | None = None) -> Self:
        """Continue a stored tuner with its own settings. A ``Pricer`` or ``Bidder`` opens as such.

        Args:
            store: The file, or the URL.
            name: Which of its tuners.
        """
        storage = open_storage(store, name, {})
        return (
            cast(Self, tuner_on(storage, name))
            if storage.settings.trade
            else cls._of(storage, name)
        )

    def ask(
        self,
        context: Any = None,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
        *,
        key: str | None = None,
    ) -> Decision:
        """Draw a value. Many asks may be open; the seed and the id fix the random numbers.

        Args:
            context: A number or text for each feature, by name. One that is None, NaN or left out
                is missing.
            low: The least value allowed this time. In a ``Box``, one for each axis, or None.
            high: The greatest. The propensity is that of the draw within these limits.
            key: A call that repeats this text returns the same decision, and changes nothing.
        """
        if self._contextual or context is not None or key is not None:
            return self._ask([self._request(context)], low, high, key)[0]
        window = None if low is None and high is None else self._window(low, high)
        return self._call(self._engine.ask, window)

    def ask_many(
        self,
        n_or_contexts: Any,
        *,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
        key: str | None = None,
    ) -> list[Decision]:
        """Draw as that many calls of ``ask`` would, but in one transaction.

        Args:
            n_or_contexts: How many values; or a list of contexts, or a data frame of them.
            low: The least value allowed, as in ``ask``, for all of them.
            high: The greatest.
            key: A call that repeats this text returns the same decisions, and changes nothing.
        """
        return self._ask(self._batch(n_or_contexts), low, high, key)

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
        if not (isinstance(value, (float, int)) and -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE):
            value = number(value, "value")
        if type(id) is not int or id < 0:
            id = count(id, "id", least=0)
        settings, engine = self._settings, self._engine
        used = None if x is None else self._used(x)
        line = None if holds is None and slope == 0 else arguments.line(settings, holds, slope)
        self._call(
            engine.report, whole(Outcome, (id, "tell", float(value) + 0.0, used, line, None))
        )

    def tell_many(self, ids: Iterable[int], values: ArrayLike, xs: ArrayLike | None = None) -> None:
        """Report outcomes in one transaction, in order. If one is refused, none is kept.

        Args:
            ids: The decisions' ids.
            values: The outcome of each.
            xs: The value really used for each, if some were not the ones asked.
        """
        told = self._told(ids, numbers(values, "values", ndim=1), "values", xs)
        self._report(Outcome(id, "tell", value, x) for id, value, x in told)

    def correct(self, id: int, value: float) -> None:
        """Replace an ask's outcome, as after a refund. A store's log keeps both.

        Args:
            id: The id of a decision that has an outcome.
            value: The outcome that counts from now on.
        """
        outcome = Outcome(count(id, "id", least=0), "correct", number(value, "value") + 0.0)
        self._report([outcome], after_deadlines=True)

    def warm_start(self, xs: ArrayLike, values: ArrayLike, contexts: Any = None) -> WarmStart:
        """Learn from an old log. The same log again does nothing, so it is safe at every start.

        Rows whose value lies outside the range or the choices are left out, with a warning.

        Args:
            xs: The values tried, oldest first. Choices may be given by name.
            values: The outcome of each.
            contexts: The features of each, as a list of contexts or a data frame.
        """
        outcomes = numbers(values, "values", ndim=1)
        tried = self._tried(xs, outcomes, "values")
        return self._warm(tried, outcomes, self._requests(contexts, len(tried)))

    def propensities(self, xs: ArrayLike, contexts: Any = None) -> Floats:
        """The probability, or density, with which the next ask would draw each of ``xs``.

        It is 0 outside the space. ``evaluate`` uses this to try a tuner on a log.

        Args:
            xs: The values. Choices may be given by name.
            contexts: The features of each, as a list of contexts or a data frame.
        """
        actions = arguments.actions(self._settings, xs, "xs")
        return self._propensities(actions, self._requests(contexts, len(actions)))

    def bound(self) -> Bound | None:
        """The mode's proved bound on expected regret so far, in the outcomes' units.

        The proofs need each ask to be free of limits, used as drawn, and told once before the next.
        So this is None while an ask is open, and for good once that has not held. The default mode
        has no bound.
        """
        with self._reading():
            return self._engine.bound()

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "asks" in state:
            self._start(old_pickles.revive(state))
        else:
            super().__setstate__(state)


AnyTuner = Tuner | Pricer | Bidder
_CLASSES: dict[str | None, type[AnyTuner]] = {None: Tuner, "price": Pricer, "bid": Bidder}


def tuner_on(storage: SqlStorage, name: str | None, standby: bool = False) -> AnyTuner:
    return _CLASSES[storage.settings.trade]._of(storage, name, standby)


def tuner_with(
    settings: TunerSettings, store: Location | None = None, name: str | None = None
) -> AnyTuner:
    tuner: AnyTuner = object.__new__(_CLASSES[settings.trade])
    tuner._create(settings, store, name)
    return tuner
