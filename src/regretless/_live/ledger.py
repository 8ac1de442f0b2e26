"""Ask and tell, above any storage: check a call, append its events, and keep the counts.

Nothing here imports a policy, or with it Numba, so a command that needs none starts quickly.
"""

from __future__ import annotations

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regretless._decisions.open_asks import check_repeat
from regretless._decisions.records import (
    Ask,
    BudgetEvent,
    Decision,
    Distribution,
    Event,
    Limits,
    OldLog,
    Outcome,
    Receipt,
    Request,
)
from regretless._decisions.refusals import KeyReused, RowRefused
from regretless._errors import InputError, StoreError
from regretless._limits import MAX_MAGNITUDE
from regretless._live.arguments import below
from regretless._live.budget import Account, Budget
from regretless._live.contexts import Kinds, kinds_after
from regretless._live.draws import Draws, Window
from regretless._storage.arrays import digest, pack
from regretless._storage.contract import Storage
from regretless._storage.state import loads

VERSION = 1  # of Progress


@dataclass
class Progress:
    """``told`` and ``total`` include the ``expired`` asks, which have only an assumed outcome."""

    asks: int = 0
    told: int = 0
    failed: int = 0
    expired: int = 0
    warmed: int = 0  # rows of old logs
    total: float = 0.0
    proved: bool = True  # whether each outcome was the plain answer to the newest, unlimited ask
    first_open: int = 0  # no id below this is open
    old_logs: dict[bytes, None] = field(default_factory=dict)  # their digests
    kinds: Kinds = ()  # of the features
    usual_value: float | None = None  # a moving mean of what winning was worth to a bidder

    @property
    def open(self) -> int:
        return self.asks - self.told - self.failed


class Ledger(ABC):
    """The storage's ``Replica``. Its methods are called inside a transaction.

    All that it knows is in ``progress`` and the budget's account, and comes from events alone. A
    subclass says what to draw from, and is shown each event.
    """

    version: str
    snapshot_every: int
    budget: Budget | None

    def __init__(self, storage: Storage) -> None:
        self.storage, self.settings = storage, storage.settings
        self.scale, self._draws = self.settings.scale, Draws(self.settings)
        self._sign = -1.0 if self.settings.maximize else 1.0
        self.restore(None)
        storage.follow(self)

    def ask(self, window: Window | None, request: Request | None = None) -> Decision:
        if self.settings.deadline is not None:
            self.expire()
        if request is not None and (budget := self.budget):
            self.renew()
            most = budget.ceiling(window.low[0] if window else self.scale.axes[0][0])
            if most is None:
                return self._skip()
            window, request = below(self.settings, self.scale, window, most), self.paced(request)
        distribution = self._distribution(window.limits if window else None, request)
        ask = self._draws.draw(self.progress.asks, distribution, window, request)
        if request is not None and self._skipped:
            ask = ask._replace(skipped=self._skipped)
        self.storage.append(ask)
        self.progress.asks += 1
        self._asked(ask)
        if request is not None:
            self._requested(ask, request)
        if self.settings.deadline_asks is not None:
            self.expire()
        return Decision(ask.id, self.scale.shown(ask.action), ask.propensity)

    def repeated(self, key: str, arguments: object) -> list[Decision] | None:
        """What the call with this key returned, if there was one."""
        if (receipt := self.storage.receipt(key)) is None:
            return None
        if receipt.digest != _digest_of(arguments):
            raise KeyReused(f"the key {key!r} was first used with other arguments")
        self.storage.expect(receipt.ids)
        return list(map(self._decided, receipt.ids))

    def keep_key(self, key: str, arguments: object, decisions: Sequence[Decision]) -> None:
        receipt = Receipt(_digest_of(arguments), [each.id for each in decisions])
        self.storage.keep_receipt(key, receipt)

    def kinds(self, requests: Sequence[Request]) -> Kinds:
        """Those of the features after these requests, which must agree with the ones so far."""
        return kinds_after(self.settings.features, self.progress.kinds, requests)

    def paced(self, request: Request) -> Request:
        """The request as the next ask would have it. A bidder's value is by default a usual one."""
        if self.budget is None:
            return request
        value, usual = request.value, self.progress.usual_value
        if value is None and self.settings.trade == "bid":
            value = self.scale.axes[0][1] if usual is None else usual
        return Request(request.context, value, self.budget.rate())

    def renew(self) -> None:
        if self.budget and (renewal := self.budget.renewal()):
            self.record(renewal)

    def record(self, event: BudgetEvent) -> None:
        self.storage.append(event)
        self.apply(event)

    def report(self, outcome: Outcome) -> None:
        ask, earlier = self.storage.find(outcome.id)
        if news := self._checked(ask, earlier, outcome):
            self.storage.append(news)
            self._learn(ask, earlier, news)

    def report_many(self, outcomes: Iterable[Outcome]) -> None:
        """All are checked before any is appended."""
        accepted: dict[int, tuple[Ask, Outcome | None, Outcome]] = {}
        given, row = list(outcomes), 0
        self.storage.expect(each.id for each in given)
        try:
            for row, outcome in enumerate(given):  # noqa: B007
                if outcome.id < 0:
                    self._check_skipped(outcome)
                    continue
                known = accepted.get(outcome.id)
                ask, earlier = (known[0], known[2]) if known else self.storage.find(outcome.id)
                if news := self._checked(ask, earlier, outcome):
                    accepted[news.id] = ask, earlier, news
        except StoreError:
            raise
        except InputError as error:
            refusal = RowRefused(str(error))
            refusal.row = row
            raise refusal from None
        for ask, earlier, news in accepted.values():
            self.storage.append(news)
            self._learn(ask, earlier, news)

    def expire(self) -> None:
        """Give every ask that is past its deadline the default outcome, oldest first."""
        settings, progress = self.settings, self.progress
        last_time = time.time() - (settings.deadline or np.inf)
        # Skipped asks count as newer ones, or asks that reserve all that is left would never end.
        last = progress.asks + self._skipped - 1 - (settings.deadline_asks or np.inf)
        while ask := self.storage.next_open(progress.first_open):
            progress.first_open = ask.id
            if ask.time > last_time and ask.id + ask.skipped > last:
                return
            units = 0.0 if settings.trade else None
            assumed = Outcome(ask.id, "expire", settings.default_outcome, units=units)
            self.storage.append(assumed)
            self._learn(ask, None, assumed)
        progress.first_open = progress.asks

    def apply(self, event: Event) -> None:
        progress = self.progress
        if isinstance(event, Ask):
            progress.asks += 1
            self._asked(event)
            if event.request is not None:
                self._requested(event, event.request)
        elif isinstance(event, Outcome):
            self._learn(*self.storage.find(event.id), event)
        elif isinstance(event, BudgetEvent):
            assert self.budget
            self.budget.apply(event, progress.asks)
        elif isinstance(event, OldLog):
            self._warmed(event)
            progress.warmed += len(event.values)
            progress.old_logs[digest_of_log(event)] = None
            self._note(event.requests or ())

    def resume(self, learnt: dict[str, Any]) -> None:
        """Take up what an engine of any version had ``learnt``."""
        self.progress = Progress(**learnt["progress"])
        if self.budget:
            self.budget.account = Account(**learnt["account"])

    def restore(self, snapshot: bytes | None) -> None:
        self.progress = Progress(kinds=(None,) * len(self.settings.features))
        self.budget = Budget(self.settings) if self.settings.trade else None
        if snapshot is not None:
            self.resume(loads(snapshot))

    @abstractmethod
    def accepts(self, version: str) -> bool: ...

    @abstractmethod
    def snapshot(self) -> bytes: ...

    @abstractmethod
    def _distribution(self, limits: Limits | None, request: Request | None) -> Distribution: ...

    @abstractmethod
    def _asked(self, ask: Ask) -> None: ...

    @abstractmethod
    def _settled(self, ask: Ask, earlier: Outcome | None, outcome: Outcome) -> None: ...

    @abstractmethod
    def _warmed(self, log: OldLog) -> None: ...

    @property
    def _skipped(self) -> int:
        return self.budget.account.skipped if self.budget else 0

    def _skip(self) -> Decision:
        """Such asks have ids of their own, from -1 down, and the policy never hears of them."""
        self.record(BudgetEvent("skip"))
        decision = Decision(-self._skipped, None, 1.0)  # type: ignore[arg-type]
        if self.settings.deadline_asks is not None:
            self.expire()
        return decision

    def _decided(self, id: int) -> Decision:
        if id < 0:
            return Decision(id, None, 1.0)  # type: ignore[arg-type]
        ask = self.storage.find(id)[0]
        return Decision(id, self.scale.shown(ask.action), ask.propensity)

    def _check_skipped(self, outcome: Outcome) -> None:
        if -outcome.id > self._skipped:
            raise InputError(f"id {outcome.id} was never issued")
        if outcome.units:
            resource = self.settings.resource
            raise InputError(
                f"id {outcome.id} had no x, as the {resource} could not cover one; tell only 0"
            )

    def _requested(self, ask: Ask, request: Request) -> None:
        self._note([request])
        if self.budget:
            self.budget.asked(ask)

    def _note(self, requests: Sequence[Request]) -> None:
        progress = self.progress
        if None in progress.kinds:
            progress.kinds = self.kinds(requests)
        for _, value, _ in requests:
            if value is not None:
                usual = value if progress.usual_value is None else progress.usual_value
                progress.usual_value = usual + (value - usual) / 100

    def _checked(self, ask: Ask, earlier: Outcome | None, outcome: Outcome) -> Outcome | None:
        """The event to append, or None for a repeat. If it has units, they give its value."""
        id, kind, value, used, line, units = outcome
        if units is not None:
            assert ask.request
            x = (earlier.used if earlier and kind == "correct" else used) or ask.action
            value = self.settings.profit(x[0], units, ask.request.value)
            if abs(value) > MAX_MAGNITUDE:
                raise InputError(f"{units:g} units bring an outcome past {MAX_MAGNITUDE:g}")
            outcome = outcome._replace(value=value)
        if value is not None and self.settings.value_range is not None:
            self.settings.check_value(value)
        if line is not None and not line.low <= (at := (used or ask.action)[0]) <= line.high:
            raise InputError(
                f"the interval from {line.low!r} to {line.high!r} must hold the x used, {at!r}"
            )
        if used == ask.action:
            outcome = outcome._replace(used=None)
        if kind == "correct":
            if earlier is None or earlier.value is None:
                was = "is still open; tell it" if earlier is None else "was reported as failed"
                raise InputError(f"id {id} has no outcome to correct: it {was}")
            if ask.cell < 0:
                raise InputError(f"id {id} was told under a release that did not keep its value")
            same = (earlier.value, earlier.units) == (value, units) and earlier.kind != "expire"
            return None if same else outcome._replace(used=earlier.used)
        if earlier is None:
            return outcome
        if earlier.kind == "expire":
            if value is None:
                raise InputError(
                    f"id {id} passed its deadline and counts as {earlier.value!r}; only a real "
                    "outcome can replace that"
                )
            return outcome
        advice = "; use correct to replace it" * (None not in (value, earlier.value))
        known, now = (earlier.units, units) if self.budget else (earlier.value, value)
        check_repeat(id, known, now, advice)
        if used is not None and outcome.used != earlier.used:
            raise InputError(f"id {id} was already told, with another x")
        return None

    def _learn(self, ask: Ask, earlier: Outcome | None, outcome: Outcome) -> None:
        progress = self.progress
        id, kind, value, used, _, _ = outcome
        if self.budget:
            self.budget.settled(ask, earlier, outcome)
        self._settled(ask, earlier, outcome)
        if value is None:
            progress.failed += 1
        elif earlier is None:
            progress.told += 1
            progress.total += value
            if kind != "tell" or id != progress.asks - 1 or used or ask.limits:
                progress.proved = False
                progress.expired += kind == "expire"
        else:
            assert earlier.value is not None
            progress.total += value - earlier.value
            progress.expired -= earlier.kind == "expire"
            progress.proved = False


def _digest_of(arguments: object) -> bytes:
    return digest(json.dumps(arguments).encode())


def digest_of_log(log: OldLog) -> bytes:
    units = b"" if log.units is None else pack(log.units)
    requests = json.dumps(log.requests).encode() if log.requests else b""
    return digest(pack(np.column_stack(log[:2])) + units + requests)
