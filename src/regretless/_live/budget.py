"""A ``Bidder``'s budget or a ``Pricer``'s stock: what is spent, reserved and left, and the pace.

It is derived from the events alone, so every process that has read them agrees on it. An ask is
charged to the period in which it was made, however late its outcome comes.
"""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace

from regretless._decisions.records import Ask, BudgetEvent, Outcome
from regretless._decisions.settings import TunerSettings

_ONE = 1 << 1074  # every double is a whole number of these parts, so that their sums are exact
_MARGIN = 30  # 2^-30 of what is committed is held back, for the rounding of the user's own sums
_DECAY = 1 - 1 / 500  # for each outcome, of the sums that give the recent share paid
_PRIOR = 10  # outcomes, at which that share is trusted by half


@dataclass
class Account:
    """The present period. ``added``, ``spent`` and ``reserved`` are in parts of ``_ONE``."""

    first_id: int = 0
    ends: float = 0.0  # in seconds since 1970, if periods are timed
    horizon: int | None = None
    asks: int = 0  # with those that were skipped
    open: int = 0
    added: int = 0
    spent: int = 0
    reserved: int = 0
    # These go on from one period to the next.
    skipped: int = 0
    outcomes: int = 0
    offered: float = 0.0
    paid: float = 0.0


class Budget:
    """Without an amount in the settings it only counts, and covers every ask."""

    def __init__(self, settings: TunerSettings, account: Account | None = None) -> None:
        self._settings, self._bidding = settings, settings.trade == "bid"
        self._base = _exact(settings.budget or 0.0)
        self.account = account or Account(horizon=settings.horizon)

    def copy(self) -> Budget:
        return Budget(self._settings, replace(self.account))

    @property
    def amount(self) -> float | None:
        """This period's, with its top-ups."""
        return None if self._settings.budget is None else (self._base + self.account.added) / _ONE

    @property
    def spent(self) -> float:
        return self.account.spent / _ONE

    @property
    def reserved(self) -> float:
        return self.account.reserved / _ONE

    @property
    def left(self) -> float | None:
        """It is below 0 if more was told than had been reserved."""
        return None if self._settings.budget is None else self._free() / _ONE

    def ceiling(self, least: float) -> float | None:
        """The greatest action that is covered, or None if not even ``least`` is."""
        if self._settings.budget is None:
            return math.inf
        free = self._free()
        if not self._bidding:
            return math.inf if free >= _ONE else None
        margin = (self.account.spent + self.account.reserved) >> _MARGIN
        if (free := free - margin) <= margin:  # or a range from 0 would go on bidding mere rounding
            return None
        most = free / _ONE
        if _exact(most) > free:
            most = math.nextafter(most, -math.inf)
        return most if most >= least else None

    def rate(self) -> float | None:
        """What is left for each ask left, if open asks cost what is expected and not their worst.

        Until there are outcomes to go by, an open ask is expected to keep to the pace.
        """
        account, amount = self.account, self.amount
        if amount is None or account.horizon is None or account.asks >= account.horizon:
            return None
        asks, unspent = account.horizon - account.asks, amount - self.spent
        trust = account.outcomes / (account.outcomes + _PRIOR)
        by_share = self.reserved * account.paid / account.offered if account.offered else 0.0
        by_pace = min(self.reserved, unspent * account.open / (account.open + asks))
        return max(0.0, unspent - trust * by_share - (1 - trust) * by_pace) / asks

    def renewal(self) -> BudgetEvent | None:
        """The event that starts a new period, if one is due."""
        period, asks = self._settings.period, self._settings.period_asks
        if period is not None and (now := time.time()) >= self.account.ends:
            return BudgetEvent("renew", now - now % period + period)
        return BudgetEvent("renew") if asks is not None and self.account.asks >= asks else None

    def apply(self, event: BudgetEvent, next_id: int) -> None:
        account = self.account
        if event.kind == "skip":
            account.asks += 1
            account.skipped += 1
        elif event.kind == "top-up":
            account.added += _exact(event.value)
            if event.asks:
                account.horizon = max(account.horizon or 0, account.asks) + event.asks
        else:
            account.first_id, account.ends = next_id, event.value
            account.horizon = self._settings.horizon
            account.asks = account.open = account.added = account.spent = account.reserved = 0

    def asked(self, ask: Ask) -> None:
        self.account.asks += 1
        self.account.open += 1
        self.account.reserved += _exact(self._worst(ask))

    def settled(self, ask: Ask, earlier: Outcome | None, outcome: Outcome) -> None:
        account, worst = self.account, self._worst(ask)
        cost, before = self._cost(ask, outcome), self._cost(ask, earlier)
        if earlier is None:
            account.outcomes += 1
            account.offered = _DECAY * account.offered + worst
            account.paid *= _DECAY
        account.paid = max(0.0, account.paid + cost - before)
        if ask.id >= account.first_id:
            account.spent += _exact(cost) - _exact(before)
            if earlier is None:
                account.open -= 1
                account.reserved -= _exact(worst)

    def _free(self) -> int:
        return self._base + self.account.added - self.account.spent - self.account.reserved

    def _worst(self, ask: Ask) -> float:
        return ask.action[0] if self._bidding else 1.0

    def _cost(self, ask: Ask, outcome: Outcome | None) -> float:
        if outcome is None or not outcome.units:
            return 0.0
        return (outcome.used or ask.action)[0] if self._bidding else outcome.units


def _exact(x: float) -> int:
    numerator, denominator = x.as_integer_ratio()
    return numerator << (1075 - denominator.bit_length())
