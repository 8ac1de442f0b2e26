"""``Pricer`` and ``Bidder``: tuners that know the shape of their outcome, and what it costs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Interval
from regretless._decisions.records import BudgetEvent, Decision, Outcome, Request
from regretless._decisions.settings import TunerSettings
from regretless._errors import InputError
from regretless._live import arguments
from regretless._live.base import BaseTuner, WarmStart
from regretless._live.budget import Budget
from regretless._storage.locations import Location
from regretless._types import Action, Floats
from regretless._validation import count, not_negative, numbers

if TYPE_CHECKING:
    from regretless._live.status import Status


class Keywords(TypedDict, total=False):
    """Those of ``Tuner`` that mean something to a ``Pricer`` or a ``Bidder``."""

    features: Iterable[str] | None
    seed: int | None
    store: Location | None
    name: str | None
    log_scale: bool
    value_range: tuple[float, float] | None
    deadline: float | None
    deadline_asks: int | None
    default_outcome: float | None


class _Trader(BaseTuner):
    """Its outcomes are told as units, from which the engine works out the profit."""

    @property
    def spent(self) -> float:
        """The units sold, or the bids paid, for the asks of this period."""
        return self._budget().spent

    @property
    def reserved(self) -> float:
        """The most that this period's open asks can cost: a unit each, or their bids."""
        return self._budget().reserved

    @property
    def left(self) -> float | None:
        """What is neither spent nor reserved, or None if there is no stock or budget."""
        return self._budget().left

    def top_up(self, amount: float, asks: int = 0, *, key: str | None = None) -> None:
        """Add to the stock or the budget. If that is renewed, this is for the present period.

        Args:
            amount: The units, or the money.
            asks: How many asks to add to the horizon. Past its end, they count from now.
            key: A call that repeats this text adds nothing.
        """
        event = BudgetEvent("top-up", not_negative(amount, "amount"), count(asks, "asks", least=0))
        if self._settings.budget is None:
            raise InputError(f"there is no {self._settings.resource} to top up: none was given")
        key = None if key is None else arguments.key(key)
        with self._transaction(True):
            if key and self._engine.repeated(key, event) is not None:
                return
            self._engine.renew()
            self._engine.record(event)
            if key:
                self._engine.keep_key(key, event, [])

    def _make(self, space: Interval, keywords: Keywords, **own: Any) -> None:
        given: dict[str, Any] = dict(keywords)
        store, name = given.pop("store", None), given.pop("name", None)
        for unknown in given.keys() - {*Keywords.__annotations__, "maximize", "mode"}:
            raise TypeError(f"{type(self).__name__}() takes no argument {unknown!r}")
        self._create(TunerSettings(space, trade=self._trade, **given, **own), store, name)

    def _budget(self) -> Budget:
        with self._reading():
            assert self._engine.budget
            return self._engine.budget.copy()

    def _id(self, id: int, name: str = "id") -> int:
        return count(id, name, least=-(2**63))

    def _settle(self, kind: str, id: int, units: float, x: ArrayLike | None = None) -> None:
        outcome = Outcome(self._id(id), kind, 0.0, self._used(x), None, units)
        if kind == "tell" and outcome.id >= 0:
            self._call(self._engine.report, outcome)
        else:
            self._report([outcome], after_deadlines=kind == "correct")

    def _settle_many(self, ids: Iterable[int], units: Floats, what: str, xs: Any) -> None:
        told = self._told(ids, units, what, xs)
        self._report(Outcome(id, "tell", 0.0, x, None, sold) for id, sold, x in told)

    def _profits(self, tried: Floats, units: Floats, values: Floats | None = None) -> Floats:
        profits = self._settings.profit(tried[:, 0], units, values)
        return numbers(profits, "the outcome of row")


class Pricer(_Trader):
    """Tune a price from the units sold at it, knowing that demand falls as the price rises.

    An outcome is ``(price - cost) * units``. With a stock, each open ask reserves one unit, and
    prices are paced so that the stock lasts the horizon. All else is as for ``Tuner``.

    Args:
        space: The prices that may be tried.
        cost: What each unit sold costs.
        stock: The units on hand. When no whole unit is left, an ask's ``x`` is None.
        horizon: The number of asks that the stock should last. Without one, or past it, the stock
            is only a cap.
        period: Renew the stock after each so many seconds, counted from midnight UTC of 1970.
        period_asks: Or after each so many asks, which is then the horizon by default.
        keywords: ``features``, ``seed``, ``store``, ``name``, ``log_scale``, ``value_range``,
            ``deadline`` and ``deadline_asks``. At its deadline an ask has sold nothing.

    >>> pricer = Pricer(Interval(1, 10), stock=2, seed=0)
    >>> for _ in range(2):
    ...     pricer.tell(pricer.ask().id, 1)
    >>> pricer.left, pricer.ask().x
    (0.0, None)
    """

    _trade = "price"

    def __init__(
        self,
        space: Interval,
        cost: float = 0,
        stock: float | None = None,
        horizon: int | None = None,
        *,
        period: float | None = None,
        period_asks: int | None = None,
        **keywords: Unpack[Keywords],
    ) -> None:
        pacing = {"horizon": horizon, "period": period, "period_asks": period_asks}
        self._make(space, keywords, cost=cost, budget=stock, **pacing)

    def ask(
        self,
        context: Any = None,
        low: float | None = None,
        high: float | None = None,
        *,
        key: str | None = None,
    ) -> Decision:
        """Draw a price. It is None if the stock has no unit left to reserve.

        Args:
            context: A number, text or None for each feature, by name.
            low: The least price allowed this time.
            high: The greatest.
            key: A call that repeats this text returns the same decision, and changes nothing.
        """
        return self._ask([self._request(context)], low, high, key)[0]

    def ask_many(
        self,
        n_or_contexts: Any,
        *,
        low: float | None = None,
        high: float | None = None,
        key: str | None = None,
    ) -> list[Decision]:
        """Draw as that many calls of ``ask`` would, but in one transaction.

        Args:
            n_or_contexts: How many prices; or a list of contexts, or a data frame of them.
            low: The least price allowed, for all of them.
            high: The greatest.
            key: A call that repeats this text returns the same decisions, and changes nothing.
        """
        return self._ask(self._batch(n_or_contexts), low, high, key)

    def tell(self, id: int, units: float, x: float | None = None) -> None:
        """Report the units sold, which may be 0. A sale past the stock is recorded too.

        Args:
            id: The decision's id.
            units: How many were sold.
            x: The price really charged, if it was not the one asked.
        """
        self._settle("tell", id, not_negative(units, "units"), x)

    def tell_many(self, ids: Iterable[int], units: ArrayLike, xs: ArrayLike | None = None) -> None:
        """Report sales in one transaction, in order. If one is refused, none is kept.

        Args:
            ids: The decisions' ids.
            units: How many each sold.
            xs: The price really charged for each, if some were not the ones asked.
        """
        self._settle_many(ids, _amounts(units, "units"), "units", xs)

    def correct(self, id: int, units: float) -> None:
        """Replace the units that an ask sold. Those that are returned go back into the stock.

        Args:
            id: The id of a decision that has an outcome.
            units: The units that count from now on.
        """
        self._settle("correct", id, not_negative(units, "units"))

    def warm_start(self, xs: ArrayLike, units: ArrayLike, contexts: Any = None) -> WarmStart:
        """Learn from old offers, as ``Tuner.warm_start`` does. They take nothing from the stock.

        Args:
            xs: The prices offered, oldest first, with those that sold nothing.
            units: How many each sold.
            contexts: The features of each, as a list of contexts or a data frame.
        """
        sold = _amounts(units, "units")
        tried = self._tried(xs, sold, "units")
        return self._warm(
            tried, self._profits(tried, sold), self._requests(contexts, len(sold)), sold
        )

    def propensities(self, xs: ArrayLike, contexts: Any = None) -> Floats:
        """The density with which the next ask would draw each of ``xs``, if there is stock for it.

        Args:
            xs: The prices.
            contexts: The features of each, as a list of contexts or a data frame.
        """
        actions = arguments.actions(self._settings, xs, "xs")
        return self._propensities(actions, self._requests(contexts, len(actions)))


class Bidder(_Trader):
    """Tune a first-price bid from wins and losses, knowing that a higher bid wins more often.

    An outcome is ``(value - bid) * won``. With a budget, each open ask reserves its bid, and bids
    are paced so that the budget lasts the horizon. All else is as for ``Tuner``.

    Args:
        space: The bids that may be tried.
        budget: The most that winning bids may add up to. No bid is above what is left, and when
            that cannot cover any, an ask's ``x`` is None.
        horizon: The number of asks that the budget should last. Without one, or past it, the budget
            is only a cap.
        period: Renew the budget after each so many seconds, counted from midnight UTC of 1970.
        period_asks: Or after each so many asks, which is then the horizon by default.
        keywords: ``features``, ``seed``, ``store``, ``name``, ``log_scale``, ``value_range``,
            ``deadline`` and ``deadline_asks``. At its deadline an ask has lost.

    >>> bidder = Bidder(Interval(1, 10), budget=50, horizon=100, seed=0)
    >>> for _ in range(100):
    ...     decision = bidder.ask(value=8)
    ...     bidder.tell(decision.id, decision.x is not None and decision.x > 3)
    >>> 0 < bidder.spent <= 50
    True
    """

    _trade = "bid"

    def __init__(
        self,
        space: Interval,
        budget: float | None = None,
        horizon: int | None = None,
        *,
        period: float | None = None,
        period_asks: int | None = None,
        **keywords: Unpack[Keywords],
    ) -> None:
        pacing = {"horizon": horizon, "period": period, "period_asks": period_asks}
        self._make(space, keywords, budget=budget, **pacing)

    def ask(
        self,
        context: Any = None,
        value: float | None = None,
        low: float | None = None,
        high: float | None = None,
        *,
        key: str | None = None,
    ) -> Decision:
        """Draw a bid that the budget covers. It is None if there is no such bid.

        Args:
            context: A number, text or None for each feature, by name.
            value: What winning is worth, in the bid's units. It must be given.
            low: The least bid allowed this time.
            high: The greatest.
            key: A call that repeats this text returns the same decision, and changes nothing.
        """
        if value is None:
            raise InputError(_NEEDS_VALUE)
        return self._ask([self._request(context, _worth(value))], low, high, key)[0]

    def ask_many(
        self,
        n_or_contexts: Any,
        values: ArrayLike | None = None,
        *,
        low: float | None = None,
        high: float | None = None,
        key: str | None = None,
    ) -> list[Decision]:
        """Draw as that many calls of ``ask`` would, but in one transaction.

        Args:
            n_or_contexts: How many bids; or a list of contexts, or a data frame of them.
            values: What winning each is worth, or one number for all. They must be given.
            low: The least bid allowed, for all of them.
            high: The greatest.
            key: A call that repeats this text returns the same decisions, and changes nothing.
        """
        return self._ask(_valued(self._batch(n_or_contexts), values), low, high, key)

    def tell(self, id: int, won: bool, x: float | None = None) -> None:
        """Report whether a bid won. One that did is paid in full.

        Args:
            id: The decision's id.
            won: True or False, or 1 or 0.
            x: The bid really made, if it was not the one asked. Only the one asked was reserved.
        """
        self._settle("tell", id, _won(won), x)

    def tell_many(self, ids: Iterable[int], won: ArrayLike, xs: ArrayLike | None = None) -> None:
        """Report auctions in one transaction, in order. If one is refused, none is kept.

        Args:
            ids: The decisions' ids.
            won: Whether each won.
            xs: The bid really made in each, if some were not the ones asked.
        """
        self._settle_many(ids, _wins(won), "entries in won", xs)

    def correct(self, id: int, won: bool) -> None:
        """Replace whether a bid won. A win that is taken back returns its bid to the budget.

        Args:
            id: The id of a decision that has an outcome.
            won: What counts from now on.
        """
        self._settle("correct", id, _won(won))

    def warm_start(
        self, xs: ArrayLike, won: ArrayLike, contexts: Any = None, values: ArrayLike | None = None
    ) -> WarmStart:
        """Learn from old auctions, as ``Tuner.warm_start`` does. They take nothing from the budget.

        Args:
            xs: The bids made, oldest first, with those that lost.
            won: Whether each won.
            contexts: The features of each, as a list of contexts or a data frame.
            values: What winning each was worth, or one number for all. They must be given.
        """
        wins = _wins(won)
        tried = self._tried(xs, wins, "entries in won")
        requests = _valued(self._requests(contexts, len(wins)), values)
        profits = self._profits(tried, wins, np.array([each.value for each in requests]))
        return self._warm(tried, profits, requests, wins)

    def recommend(self, context: Any = None, value: float | None = None) -> Action:
        """The best bid so far at the present pace, for when exploring is over. It reserves nothing.

        Args:
            context: The features of the request that it is for, as in ``ask``.
            value: What winning is worth. By default, the mean of recent values.
        """
        return self._recommend(self._request(context, _worth(value)))

    def status(self, context: Any = None, value: float | None = None) -> Status:
        """The recommendation, how sure it is, the budget, the counts and the history.

        Args:
            context: The features of the request that the recommendation is for, as in ``ask``.
            value: What winning it is worth. By default, the mean of recent values.
        """
        return self._status(self._request(context, _worth(value)))

    def propensities(
        self, xs: ArrayLike, contexts: Any = None, values: ArrayLike | None = None
    ) -> Floats:
        """The density with which the next ask would draw each of ``xs``, if all are covered.

        Args:
            xs: The bids.
            contexts: The features of each, as a list of contexts or a data frame.
            values: What winning each is worth, or one number for all. They must be given.
        """
        actions = arguments.actions(self._settings, xs, "xs")
        return self._propensities(actions, _valued(self._requests(contexts, len(actions)), values))


_NEEDS_VALUE = "a Bidder needs the value of winning each auction"


def _worth(value: float | None) -> float | None:
    return None if value is None else not_negative(value, "value")


def _valued(requests: Sequence[Request], values: ArrayLike | None) -> list[Request]:
    if values is None:
        raise InputError(_NEEDS_VALUE)
    given = numbers(values, "values")
    worths = _amounts(given if given.ndim else np.full(len(requests), given), "values").tolist()
    if len(worths) != len(requests):
        raise InputError(f"there are {len(requests):,} auctions but {len(worths):,} values")
    return [Request(each.context, value) for each, value in zip(requests, worths, strict=True)]


def _amounts(given: ArrayLike, name: str) -> Floats:
    amounts = numbers(given, name, ndim=1) + 0.0
    for row in np.flatnonzero(amounts < 0)[:1]:
        raise InputError(f"{name}[{row}] cannot be negative, but is {amounts[row]:g}")
    return amounts


def _won(won: Any) -> float:
    if not isinstance(won, int | float | np.number | np.bool_) or won not in (0, 1):
        raise InputError(f"won must be True or False, or 1 or 0; not {won!r:.60}")
    return float(won) + 0.0


def _wins(won: ArrayLike) -> Floats:
    wins = numbers(won, "won", ndim=1) + 0.0
    for row in np.flatnonzero((wins != 0) & (wins != 1))[:1]:
        raise InputError(f"won[{row}] must be True or False, or 1 or 0; not {wins[row]:g}")
    return wins
