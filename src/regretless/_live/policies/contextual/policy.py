"""Thompson sampling with features: each posterior draw votes for a cell, given the context."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from regretless._core.spaces import Finite
from regretless._decisions.records import Ask, Distribution, Limits, Request
from regretless._decisions.scale import Scale
from regretless._live.policies.contextual.ballot import Ballot, Margin
from regretless._live.policies.contextual.demand import Demand
from regretless._live.policies.contextual.encoding import Encoding, key_of
from regretless._live.policies.contextual.fit import OWNERS, Fit
from regretless._live.policies.contextual.posterior import DRAWS, Posterior
from regretless._live.policies.contextual.regression import Learnt
from regretless._live.policies.contextual.shapes import CENTRES, Linear, Shape, Shift, values_of
from regretless._live.policies.contextual.trade import Trade
from regretless._live.policies.contextual.values import CELLS
from regretless._live.policies.evidence import POINT, Evidence
from regretless._live.policies.protocol import Observation
from regretless._live.policies.schedule import Schedule
from regretless._types import Floats, Ints

__all__ = ["Contextual", "Findings", "Forecast", "Trade"]

FIRST_EXPLORE, LEAST_EXPLORE = 0.1, 0.002  # the share played evenly: in round 1, and in the end
SURE_WORTH = 200.0  # normal outcomes
_PACED = 256  # recent asks on which spending is forecast
_TOGETHER = 32  # requests in one step of a forecast, so that their draws stay in the cache
_FINE = 4  # points to a cell at which demand is fitted
_PLAIN = Request()
_STAIR = np.repeat([1.0, 0.0], CELLS)  # its slices allow the lowest cells


class Forecast(NamedTuple):
    """For each request and cell, the mean loss and its standard error; and each best cell."""

    lows: Floats
    highs: Floats
    means: Floats
    errors: Floats
    chosen: Ints


class Findings(NamedTuple):
    """As in ``Curve``. For a trade, ``cap`` and ``blank`` are in units sold, negated."""

    sure: bool
    cap: tuple[float, float]
    changes: tuple[tuple[int, bool], ...]
    unanswered: int
    blank: float


@dataclass
class ContextualState:
    """``fit`` holds the attributes of a ``Fit``, as plain containers."""

    fit: dict[str, Any]
    schedule: dict[str, Any]
    pace: Floats | None


class Contextual:
    """With a ``trade`` it models demand, and otherwise the outcome itself.

    A refit that is due is made when it is first wanted, and kept when an ask uses it.
    """

    version, snapshot_every = 2, 2048

    _next: tuple[Fit, Floats | None] | None
    _ballot: tuple[Fit, Ballot] | None
    _shown: tuple[Fit, Limits | None, Request, Distribution] | None  # by the ballot's last step

    def __init__(
        self, scale: Scale, features: int, trade: Trade | None = None, first_id: int = 0
    ) -> None:
        self._trade, self._bidding = trade, bool(trade and trade.bidding)
        self._shapes: list[Shape]
        if isinstance(scale.space, Finite):
            self._lows = self._highs = np.arange(float(scale.space.n))[:, None]
            self._shapes, self._prices = [Linear(scale.space.n)], np.zeros(scale.space.n)
        else:
            edges = np.arange(CELLS + 1)[:, None] / CELLS
            self._lows, self._highs = edges[:-1], edges[1:]
            self._prices = scale.actions(CENTRES[:, None])[:, 0].copy()
            self._edges = scale.actions(edges)[:, 0].tolist()
            least = min(trade.cost, self._edges[-2]) if trade else 0.0
            self._profitable = (np.array(self._edges[:-1]) >= least).astype(np.float64)
            fine = scale.actions((np.arange(_FINE * CELLS)[:, None] + 0.5) / (_FINE * CELLS))[:, 0]
            self._shapes = [Demand(fine, trade.bidding)] if trade else [Shift(), Linear(0)]
        self._last_row: tuple[Request | None, list[float], list[int]] = None, [], []
        self._ones = np.ones(len(self._lows))
        self._even = Distribution(self._lows, self._highs, self._ones / len(self._ones))
        self._last_limits: tuple[Limits | None, Floats] = None, self._ones
        fit = Fit.first(self._shapes, features + self._bidding, first_id)
        self._adopt(fit, None, Schedule())

    @property
    def state(self) -> ContextualState:
        fit = self._fit
        plain = {
            "evidence": vars(fit.evidence),
            "learnt": list(map(vars, fit.learnt)),
            "encoding": fit.encoding and tuple(fit.encoding),
            "posteriors": list(map(tuple, fit.posteriors)),
        }
        return ContextualState(vars(fit) | plain, vars(self._schedule), self._pace)

    @state.setter
    def state(self, state: ContextualState) -> None:
        plain = state.fit
        parts: dict[str, Any] = {
            "evidence": Evidence(**plain["evidence"]),
            "learnt": [Learnt(**each) for each in plain["learnt"]],
            "encoding": plain["encoding"] and Encoding(*plain["encoding"]),
            "posteriors": [Posterior(*each) for each in plain["posteriors"]],
        }
        self._adopt(Fit(**plain | parts), state.pace, Schedule(**state.schedule))

    def distribution(
        self, limits: Limits | None = None, request: Request | None = None
    ) -> Distribution:
        request = request or _PLAIN
        fit, pace = self._current()
        if self._shown and self._shown[0] is fit and self._shown[1:3] == (limits, request):
            return self._shown[3]
        margin, allowed = self._stakes(request, pace)
        if limits is not None:
            inside = self._inside(limits)
            allowed = inside * allowed if inside @ allowed else inside
        if fit.posteriors:
            if self._ballot is None or self._ballot[0] is not fit:
                self._ballot = fit, self._ballot_of(fit)
            chances = self._ballot[1].chances(self._row(request), margin, allowed)
        else:
            chances = allowed / allowed.sum()
        if limits is not None:  # the draw will cut each cell to its share in them
            chances = chances / np.where(inside > 0, inside, 1)
            chances /= chances.sum()
        distribution = Distribution(self._lows, self._highs, chances)
        self._shown = fit, limits, request, distribution
        return distribution

    def asked(self, ask: Ask) -> None:
        request = ask.request or _PLAIN
        if self._schedule.due:
            self._refit()
        fit, schedule = self._fit, self._schedule
        if len(fit.owners):
            fit.owners[ask.id % OWNERS] = self._owner(ask, request)
        if request.rate is not None and not fit.paced:
            fit.paced, schedule.asks = True, min(schedule.asks, 1)
        fit.evidence.asks += 1
        fit.evidence.asked += ask.point
        fit.evidence.asked += self._noted(request)
        schedule.asks -= 1
        self._next = None

    def learn(self, ask: Ask, seen: Observation) -> None:
        loss = self._loss(seen)
        self._tell(ask, loss, seen.point)
        self._schedule.told(loss - self._schedule.usual)

    def failed(self, ask: Ask) -> None:
        self._tell(ask, math.nan, ask.point)

    def correct(self, ask: Ask, old: Observation, new: Observation) -> None:
        context = self._row(ask.request or _PLAIN)
        before, after = ((self._loss(each), (*each.point, *context)) for each in (old, new))
        self._fit.evidence.correct(ask.id, before, after)
        self._schedule.told(after[0] - before[0])
        self._next = None

    def warm(
        self,
        points: Floats,
        losses: Floats,
        requests: Sequence[Request] | None = None,
        units: Floats | None = None,
    ) -> None:
        contexts = [self._noted(each) for each in requests or [_PLAIN] * len(points)]
        rows = np.column_stack([points, np.reshape(contexts, (len(points), len(self._fit.texts)))])
        # Only so many rows are kept, and a log may be sorted by anything.
        order = np.random.RandomState(0).permutation(len(rows))
        losses = losses if units is None else 0.0 - units
        self._fit.evidence.add_log(rows[order], losses[order])
        self._schedule.tells, self._next = 0, None
        self._refit()

    def recommend(self, request: Request | None = None) -> Floats:
        best = self.forecast([request or _PLAIN]).chosen[0]
        return np.asarray((self._lows[best] + self._highs[best]) / 2)

    def forecast(self, requests: Sequence[Request]) -> Forecast:
        fit, pace = self._current()
        shape = len(requests), len(self._ones)
        means, errors = np.full(shape, fit.frame[0]), np.full(shape, np.inf)
        chosen = np.empty(len(requests), np.int64)
        for start in range(0, len(requests), _TOGETHER):
            part = slice(start, start + _TOGETHER)
            margins, masks = zip(
                *(self._stakes(each, pace) for each in requests[part]), strict=True
            )
            allowed = np.array(masks) > 0
            if not fit.posteriors:  # the middle one
                chosen[part] = (2 * allowed.cumsum(axis=1) < allowed.sum(axis=1)[:, None]).sum(
                    axis=1
                )
                continue
            mean, spread = self._moments(fit, requests[part])
            worths = self._worths(margins)
            unit = fit.frame[1] * self._worths([self._stakes(x, None)[0] for x in requests[part]])
            means[part] -= unit * mean
            errors[part] = abs(unit) * spread / self._shapes[fit.leader].temper
            cautious = mean * worths - spread * abs(worths) / 2
            chosen[part] = np.where(allowed, cautious, -np.inf).argmax(axis=1)
        return Forecast(self._lows, self._highs, means, errors, chosen)

    def findings(self) -> Findings:
        fit = self._current()[0]
        evidence = Evidence(**vars(fit.evidence))
        evidence.update()
        weighed = evidence.weigh()
        cap = weighed.centre - weighed.reach, weighed.centre + weighed.reach
        sure = bool(fit.posteriors and weighed.reach and fit.worth >= SURE_WORTH)
        return Findings(sure, cap, fit.changes, evidence.unanswered(weighed), weighed.centre)

    def bound(self) -> None:
        """Nothing is proved."""

    def _ballot_of(self, fit: Fit) -> Ballot:
        assert fit.encoding
        shares = (fit.share, 1 - fit.share) if len(self._shapes) > 1 else (1.0,)
        explore = max(LEAST_EXPLORE, FIRST_EXPLORE / math.sqrt(1 + fit.worth))
        draws = fit.posteriors, fit.encoding, fit.period
        return Ballot(self._shapes, *draws, self._prices, shares, explore)

    def _owner(self, ask: Ask, request: Request) -> float:
        """The first model's part in the votes for the cell asked."""
        if not self._fit.posteriors:
            return math.nan
        self.distribution(ask.limits, request)
        assert self._ballot
        votes = self._ballot[1].votes
        first, second = votes.item(0, ask.cell), votes.item(1, ask.cell)
        return first / (first + second) if first + second else math.nan

    def _inside(self, limits: Limits) -> Floats:
        """The share of each cell that lies within the limits, beside the largest share."""
        if limits != self._last_limits[0]:
            inside = self._even.within(limits).probabilities
            self._last_limits = limits, inside / inside.max()
        return self._last_limits[1]

    def _stakes(self, request: Request, pace: Floats | None) -> tuple[Margin, Floats]:
        """What a model's value is worth, and the cells in which a sale is no loss."""
        if self._trade is None:
            return (1.0, 0.0), self._ones
        dual, value = 0.0, request.value or 0.0
        if pace is not None and request.rate is not None:
            dual = float(np.interp(request.rate, pace[0], pace[1]))
        allowed = self._profitable
        if self._bidding:
            above = CELLS - max(1, bisect_right(self._edges, value) - 1)
            allowed = _STAIR[above : above + CELLS]
        return self._trade.margin(value, dual), allowed

    def _worths(self, margins: Sequence[Margin]) -> Floats:
        bases, slopes = np.array(margins).T[..., None]
        return np.asarray(bases + slopes * self._prices)

    def _moments(self, fit: Fit, requests: Sequence[Request]) -> tuple[Floats, Floats]:
        """For each request and cell, the mean and the deviation of the leading model's draws."""
        shape, curves = self._shapes[fit.leader], fit.posteriors[fit.leader].curves
        heads = fit.heads(np.array([self._row(each) for each in requests]))
        values = np.array([values_of(shape, each, curves) for each in heads])
        mean = np.einsum("rsk->rk", values) / len(curves)
        values -= mean[:, None]
        return mean, np.sqrt(np.einsum("rsk,rsk->rk", values, values) / len(curves))

    def _current(self) -> tuple[Fit, Floats | None]:
        if not self._schedule.due:
            return self._fit, self._pace
        if self._next is None:
            fit = self._fit.refitted(self._shapes)
            self._next = fit, self._paced(fit)
        return self._next

    def _paced(self, fit: Fit) -> Floats | None:
        if self._trade is None or not fit.posteriors or not len(fit.evidence.rows):
            return None
        if not fit.paced:
            return None
        contexts = fit.evidence.rows[-_PACED:, POINT + 1 :]
        asks = np.arange(max(DRAWS, len(contexts)))
        contexts, draws = contexts[asks % len(contexts)], asks % DRAWS
        heads, curves = fit.heads(contexts)[asks, :, draws].T, fit.posteriors[0].curves[draws]
        units = fit.frame[1] * values_of(self._shapes[0], heads, curves)
        values = np.nan_to_num(contexts[:, -1]) if self._bidding else np.zeros(len(contexts))
        return self._trade.pace(self._prices, units, values.clip(0))

    def _refit(self) -> None:
        told, shown, ballot = self._fit.evidence.told, self._shown, self._ballot
        losses = told[1 :: 4 + len(self._fit.texts)]
        fit, pace = self._current()
        tells = max(4, fit.count // 8, (fit.count - 1000) // 4, min(len(fit.archive) // 64, 128))
        asks = max(16, 2 * tells, min(fit.evidence.asks // 8, 2048))
        self._adopt(fit, pace, self._schedule.after(losses, tells, asks, alert=3.0))
        self._shown, self._ballot = shown, ballot

    def _adopt(self, fit: Fit, pace: Floats | None, schedule: Schedule) -> None:
        self._fit, self._pace, self._schedule = fit, pace, schedule
        self._next = self._shown = self._ballot = None

    def _tell(self, ask: Ask, loss: float, point: tuple[float, ...]) -> None:
        evidence = self._fit.evidence
        evidence.told += (ask.id, loss, evidence.asks, *point, *self._row(ask.request or _PLAIN))
        self._next = None

    def _loss(self, seen: Observation) -> float:
        return 0.0 - (seen.units or 0.0) if self._trade else seen.loss

    def _noted(self, request: Request) -> list[float]:
        """The request's row, having noted which of its features are texts."""
        row = self._row(request)
        for j in self._last_row[2]:
            self._fit.texts[j] = True
        return row

    def _row(self, request: Request) -> list[float]:
        if request is self._last_row[0]:  # one round needs it three times
            return self._last_row[1]
        row: list[Any] = list(request.context)
        texts = []
        for j, each in enumerate(row):
            if type(each) is float:
                continue
            if type(each) is str:
                row[j] = key_of(j, each)
                texts.append(j)
            elif each is None:
                row[j] = math.nan
        if short := len(self._fit.texts) - len(row):
            row += [math.nan] * short
        if self._bidding and request.value is not None:
            row[-1] = request.value
        self._last_row = request, row, texts
        return row
