"""Ask and tell, above any storage: check a call, append its events, and show them to the policy."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regretless._decisions.log import DecisionLog
from regretless._decisions.open_asks import check_repeat
from regretless._decisions.records import FORGOTTEN, Ask, Decision, Event, OldLog, Outcome
from regretless._errors import InputError
from regretless._learners.base import Bound
from regretless._live.arguments import reveal
from regretless._live.draws import Draws, Window
from regretless._live.policies.modes import new_policy
from regretless._live.policies.protocol import Observation, Policy
from regretless._live.policies.thompson.curve import Curve, curve
from regretless._live.policies.thompson.policy import Thompson
from regretless._storage.arrays import digest, pack
from regretless._storage.contract import Storage
from regretless._storage.state import dumps, loads
from regretless._types import Action

_VERSION = 1  # of Progress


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

    @property
    def open(self) -> int:
        return self.asks - self.told - self.failed


class Engine:
    """The storage's ``Replica``. Its methods are called inside a transaction.

    All that it has learnt is in ``progress`` and the policy's state, and comes from events alone.
    """

    policy: Policy

    def __init__(self, storage: Storage) -> None:
        self.storage, self.settings = storage, storage.settings
        self.scale, self._draws = self.settings.scale, Draws(self.settings)
        self._sign = -1.0 if self.settings.maximize else 1.0
        self.restore(None)
        self.version = f"{_VERSION}.{self.policy.version}"
        self.snapshot_every = self.policy.snapshot_every
        storage.follow(self)

    def ask(self, window: Window | None) -> Decision:
        if self.settings.deadline is not None:
            self.expire()
        distribution = self.policy.distribution(window.limits if window else None)
        ask = self._draws.draw(self.progress.asks, distribution, window)
        self.storage.append(ask)
        self.progress.asks += 1
        self.policy.asked(ask)
        if self.settings.deadline_asks is not None:
            self.expire()
        return Decision(ask.id, self.scale.shown(ask.action), ask.propensity)

    def report(self, outcome: Outcome) -> None:
        ask, earlier = self.storage.find(outcome.id)
        if news := self._checked(ask, earlier, outcome):
            self.storage.append(news)
            self._learn(ask, earlier, news)

    def report_many(self, outcomes: Iterable[Outcome]) -> None:
        """All are checked before any is appended."""
        accepted: dict[int, tuple[Ask, Outcome | None, Outcome]] = {}
        for outcome in outcomes:
            known = accepted.get(outcome.id)
            ask, earlier = (known[0], known[2]) if known else self.storage.find(outcome.id)
            if news := self._checked(ask, earlier, outcome):
                accepted[news.id] = ask, earlier, news
        for ask, earlier, news in accepted.values():
            self.storage.append(news)
            self._learn(ask, earlier, news)

    def warm(self, log: OldLog) -> bool:
        """Learn an old log, and say whether it was new."""
        self.settings.check_value(float(log.values.min()))
        self.settings.check_value(float(log.values.max()))
        if self.settings.mode != "default":
            self.policy.warm(log.points, log.values)  # which refuses, and says why
        if _digest(log) in self.progress.old_logs:
            return False
        self.storage.append(log)
        self.apply(log)
        return True

    def expire(self) -> None:
        """Give every ask that is past its deadline the default outcome, oldest first."""
        settings, progress = self.settings, self.progress
        last_time = time.time() - (settings.deadline or np.inf)
        last_id = progress.asks - 1 - (settings.deadline_asks or np.inf)
        while ask := self.storage.next_open(progress.first_open):
            progress.first_open = ask.id
            if ask.time > last_time and ask.id > last_id:
                return
            assumed = Outcome(ask.id, "expire", settings.default_outcome)
            self.storage.append(assumed)
            self._learn(ask, None, assumed)
        progress.first_open = progress.asks

    def recommend(self) -> Action:
        return self.scale.shown(self.scale.action(tuple(self.policy.recommend().tolist())))

    def bound(self) -> Bound | None:
        progress = self.progress
        return self.policy.bound() if progress.proved and progress.told == progress.asks else None

    def log(self) -> DecisionLog:
        return DecisionLog.of(self.settings, self.storage.events())

    def curve(self, log: DecisionLog) -> Curve:
        """What the default's model makes of the outcomes. For another mode, it reads the log."""
        model = self.policy if isinstance(self.policy, Thompson) else self._relearnt(log)
        return curve(model.latest(), self.policy.recommend())

    def apply(self, event: Event) -> None:
        progress = self.progress
        if isinstance(event, Ask):
            progress.asks += 1
            self.policy.asked(event)
        elif isinstance(event, Outcome):
            self._learn(*self.storage.find(event.id), event)
        else:
            self.policy.warm(event.points, self._sign * event.values, *event[2:])
            progress.warmed += len(event.values)
            progress.old_logs[_digest(event)] = None

    def learnt(self) -> dict[str, Any]:
        state = vars(self.policy.state)
        return {"version": self.version, "progress": vars(self.progress), "policy": state}

    def resume(self, learnt: dict[str, Any]) -> None:
        """Take up what a new engine of any version had ``learnt``.

        Another version's policy is replaced by one that learns the remembered rows as an old log.
        """
        self.progress = Progress(**learnt["progress"])
        if learnt["version"] == self.version:
            self.policy.state = type(self.policy.state)(**learnt["policy"])
            return
        self.policy = self._relearnt(self.log())

    def snapshot(self) -> bytes:
        return dumps(self.learnt())

    def restore(self, snapshot: bytes | None) -> None:
        self.progress, self.policy = Progress(), new_policy(self.settings)
        if snapshot is not None:
            self.resume(loads(snapshot))

    def _relearnt(self, log: DecisionLog) -> Thompson:
        policy = Thompson(self.settings.space, self.progress.asks)
        points = np.concatenate([log.old.points, self.scale.points(log.used)])
        if len(points):
            policy.warm(points, self._sign * np.concatenate([log.old.values, log.values]))
        return policy

    def _checked(self, ask: Ask, earlier: Outcome | None, outcome: Outcome) -> Outcome | None:
        """The event to append, or None for a repeat."""
        id, kind, value, used, line, _ = outcome
        if value is not None and self.settings.value_range is not None:
            self.settings.check_value(value)
        if line is not None and not line.low <= (x := (used or ask.action)[0]) <= line.high:
            raise InputError(
                f"the interval from {line.low!r} to {line.high!r} must hold the x used, {x!r}"
            )
        if used == ask.action:
            outcome = outcome._replace(used=None)
        if kind == "correct":
            if earlier is None or earlier.value is None:
                was = "is still open; tell it" if earlier is None else "was reported as failed"
                raise InputError(f"id {id} has no outcome to correct: it {was}")
            if ask.cell < 0:
                raise InputError(f"id {id} was told under a release that did not keep its value")
            same = earlier.value == value and earlier.kind != "expire"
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
        check_repeat(id, earlier.value, value, advice)
        if used is not None and outcome.used != earlier.used:
            raise InputError(f"id {id} was already told, with another x")
        return None

    def _learn(self, ask: Ask, earlier: Outcome | None, outcome: Outcome) -> None:
        progress = self.progress
        id, kind, value, used, line, units = outcome
        if value is None:
            progress.failed += 1
            self.policy.failed(ask)
            return
        plain = used is None and line is None and units is None
        seen = Observation(ask.point, self._sign * value) if plain else self._seen(ask, outcome)
        if earlier is None:
            self.policy.learn(ask, seen)
            progress.told += 1
            progress.total += value
            if kind != "tell" or id != progress.asks - 1 or used or ask.limits:
                progress.proved = False
                progress.expired += kind == "expire"
            return
        assert earlier.value is not None
        old = self._seen(ask, earlier._replace(line=None))
        if old != seen:  # memory keeps no more of a settled ask than this, so no policy gets more
            self.policy.correct(Ask(*ask[:4], FORGOTTEN, request=ask.request), old, seen)
        progress.total += value - earlier.value
        progress.expired -= earlier.kind == "expire"
        progress.proved = False

    def _seen(self, ask: Ask, outcome: Outcome) -> Observation:
        _, _, value, used, line, units = outcome
        assert value is not None
        loss, point = self._sign * value, ask.point
        if used is not None:
            point = tuple(self.scale.points(np.array([used]))[0].tolist())
        if line is None:
            return Observation(point, loss, None, units)
        revealed = reveal(self.scale, point[0], loss, line.low, line.high, self._sign * line.slope)
        return Observation(point, loss, revealed)


def _digest(log: OldLog) -> bytes:
    return digest(pack(np.column_stack(log[:2])))
