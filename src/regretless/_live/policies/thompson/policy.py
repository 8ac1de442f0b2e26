"""The default policy: Thompson sampling on cells that shrink around the optimum."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regretless._core.spaces import Finite, Space, dimensions
from regretless._decisions.records import Ask, Distribution, Limits, Request
from regretless._live.policies.evidence import Evidence
from regretless._live.policies.protocol import Observation
from regretless._live.policies.schedule import Schedule
from regretless._live.policies.thompson.curve import best_point
from regretless._live.policies.thompson.fit import Fit
from regretless._live.policies.thompson.periods import Periods
from regretless._live.policies.thompson.stretches import Stretches
from regretless._types import Floats


@dataclass
class ThompsonState:
    """Each field holds the attributes of the class that it is named for."""

    fit: dict[str, Any]
    evidence: dict[str, Any]
    periods: dict[str, Any]
    stretches: dict[str, Any] | None
    schedule: dict[str, Any]


class Thompson:
    """Play each cell about as often as a Gaussian posterior says that it is the best.

    A refit that is due is made when a distribution is wanted, and kept when an ask uses it.
    Asks before ``first_id`` were made by another policy, and may still be told.
    """

    version, snapshot_every = 2, 1024

    _latest: Fit | None
    _shown: tuple[Fit, Limits | None, Distribution] | None

    def __init__(self, space: Space, first_id: int = 0) -> None:
        arms = space.n if isinstance(space, Finite) else 0
        self._adopt(Fit.first(0 if arms else dimensions(space), arms, first_id), Schedule())

    @property
    def state(self) -> ThompsonState:
        fit = dict(vars(self._fit))
        evidence, periods, stretches = map(fit.pop, ("evidence", "periods", "stretches"))
        parts = vars(evidence), vars(periods), stretches and vars(stretches)
        return ThompsonState(fit, *parts, vars(self._schedule))

    @state.setter
    def state(self, state: ThompsonState) -> None:
        fit = Fit(
            **state.fit,
            evidence=Evidence(**state.evidence),
            periods=Periods(**state.periods),
            stretches=Stretches(**state.stretches) if state.stretches else None,
        )
        self._adopt(fit, Schedule(**state.schedule))

    def distribution(
        self, limits: Limits | None = None, request: Request | None = None
    ) -> Distribution:
        fit = self.latest() if self._schedule.due else self._fit
        if self._shown is None or self._shown[0] is not fit or self._shown[1] != limits:
            self._shown = fit, limits, _distribution(fit, limits)
        return self._shown[2]

    def asked(self, ask: Ask) -> None:
        if self._schedule.due:
            fit, shown = self.latest(), self._shown
            self._refit(fit)
            self._shown = shown
        fit, schedule = self._fit, self._schedule
        fit.evidence.asks += 1
        fit.evidence.asked += ask.point
        if ask.limits:
            fit.limited = True
        if fit.stretches:
            fit.stretches.asked(ask.point[0])
        schedule.asks -= 1
        self._latest = None

    def learn(self, ask: Ask, seen: Observation) -> None:
        (point, loss, revealed, _), fit, schedule = seen, self._fit, self._schedule
        evidence = fit.evidence
        evidence.told += (ask.id, loss, evidence.asks, *point)
        if fit.stretches:
            if ask.id >= fit.stretches.first:
                fit.stretches.add(ask.point[0], seen)
        elif revealed:  # without this round, which was picked for revealing
            fit.stretches = Stretches(evidence.asks, loss)
        schedule.told(loss - schedule.usual)
        self._latest = None

    def failed(self, ask: Ask) -> None:
        evidence = self._fit.evidence
        evidence.told += (ask.id, math.nan, evidence.asks, *ask.point)
        self._latest = None

    def correct(self, ask: Ask, old: Observation, new: Observation) -> None:
        self._fit.evidence.correct(ask.id, (old.loss, old.point), (new.loss, new.point))
        self._fit.stretches = None  # what the old outcome revealed cannot be taken back
        self._schedule.told(new.loss - old.loss)
        self._adopt(self._fit, self._schedule)

    def warm(
        self,
        points: Floats,
        losses: Floats,
        requests: Sequence[Request] | None = None,
        units: Floats | None = None,
    ) -> None:
        self._fit.evidence.add_log(points, losses)
        self._refit(self._fit.refitted())

    def recommend(self, request: Request | None = None) -> Floats:
        return best_point(self.latest())

    def bound(self) -> None:
        """Nothing is proved."""

    def latest(self) -> Fit:
        """A fit to all that has been told."""
        if self._latest is None:
            self._latest = self._fit.refitted()
        return self._latest

    def _refit(self, fit: Fit) -> None:
        losses = self._fit.evidence.told[1 :: 3 + max(1, fit.axes)]
        most, least = max(256, len(fit.evidence.rows) // 16), max(1, len(fit.lows) // 512)
        parts = 6 if fit.periods.start < 0 else 12
        tells = max(least, min(int(fit.count - 16) // parts, most))
        asks = max(16, 2 * tells, min(fit.evidence.asks // parts, 2 * most))
        self._adopt(fit, self._schedule.after(losses, tells, asks, math.inf if least > 32 else 2.5))

    def _adopt(self, fit: Fit, schedule: Schedule) -> None:
        self._fit, self._schedule = fit, schedule
        self._latest = self._shown = None


def _distribution(fit: Fit, limits: Limits | None) -> Distribution:
    """Within limits, the best cell there wins. The draw will cut each cell to its share in them."""
    if limits is None:
        return Distribution(fit.lows, fit.highs, fit.chances())
    even = Distribution(fit.lows, fit.highs, fit.volumes())
    allowed = even.within(limits).probabilities / even.probabilities
    allowed /= allowed.max()
    chances = fit.chances(allowed) / np.where(allowed > 0, allowed, 1)
    return Distribution(fit.lows, fit.highs, chances / chances.sum())
