"""One refit of the contextual policy: from the evidence so far to each model's posterior."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtr

from regretless._live.policies import delays
from regretless._live.policies.contextual import archive, terms
from regretless._live.policies.contextual.demand import Demand
from regretless._live.policies.contextual.encoding import Encoding
from regretless._live.policies.contextual.levels import Category
from regretless._live.policies.contextual.noise import Even, Noise, Sales, Scatter
from regretless._live.policies.contextual.posterior import Posterior
from regretless._live.policies.contextual.regression import Learnt, Regression, Rows
from regretless._live.policies.contextual.shapes import Move, Shape
from regretless._live.policies.evidence import ID, LOSS, POINT, WEIGHT, Evidence, Weighed
from regretless._live.policies.thompson import tallies
from regretless._types import Bools, Floats

LEAST_ROWS, LEAST_SALES_ROWS = 24, 4  # before the first fit
LEAST_SHARE = 0.03  # of play, for the model that is behind
OWNERS = 8192  # asks for which it is known whose choice they were
LEAST_CHANGE = 0.2  # in the mean error; any model that is not exact makes smaller ones
NEW_SHAPE = 10.0  # the log odds at which the past is dropped
_COLD_STEPS = 10
_REST = 3  # refits
_SEED_NOISE = 0.01  # the variance of one model's best actions around the truth
_CHANGES_KEPT = 20


@dataclass
class Fit:
    """All that the policy has learnt. A row's point is its action, and then its context.

    A model's value v stands for the loss ``frame[0] - frame[1] * v``. With two models, ``share`` of
    play goes to the first, and ``owners`` has its part in each recent ask, by id. ``changes`` are
    as in ``Curve``, and each starts a period. Asks before ``since`` are forgotten.
    """

    evidence: Evidence
    archive: Floats
    texts: Bools
    learnt: list[Learnt]
    owners: Floats
    encoding: Encoding | None = None
    posteriors: list[Posterior] = field(default_factory=list)
    frame: tuple[float, float] = (0.0, 0.0)
    share: float = 0.5
    changes: tuple[tuple[int, bool], ...] = ()
    since: float = -1.0
    restarted: int = 64  # the asks by the first model's last restart
    paced: bool = False  # whether any ask has had a budget to pace
    turn: int = 0
    count: int = 0  # of rows fitted, since the last change
    worth: float = 0.0

    @classmethod
    def first(cls, shapes: list[Shape], features: int, first_id: int) -> Fit:
        evidence, learnt = Evidence.empty(1 + features, first_id), map(Learnt.first, shapes)
        owners = np.full(OWNERS * (len(shapes) - 1), np.nan)
        return cls(evidence, evidence.rows, np.zeros(features, bool), list(learnt), owners)

    @property
    def period(self) -> float:
        """The key of the present period, which is a level like any other."""
        return -2.0 - (self.changes[-1][0] if self.changes else -1)

    @property
    def leader(self) -> int:
        return int(len(self.learnt) > 1 and self.share < 0.5)

    def refitted(self, shapes: list[Shape]) -> Fit:
        """A new fit. This one stays as it is."""
        fit = replace(self, evidence=replace(self.evidence), learnt=list(self.learnt))
        fit._refit(shapes)
        return fit

    def heads(self, contexts: Floats) -> Floats:
        """For each context, each of the leading model's heads in each draw."""
        assert self.encoding is not None
        rows = np.empty((len(contexts), len(self.texts) + 1))
        rows[:, :-1], rows[:, -1] = contexts, self.period
        return self.posteriors[self.leader].heads(rows, self.encoding.columns(rows))

    def _refit(self, shapes: list[Shape]) -> None:
        evidence = self.evidence
        evidence.update()
        self.archive = archive.with_late(self.archive, evidence)
        weighed = evidence.weigh()
        rows, counts = evidence.rows, weighed.counts
        if surplus := evidence.surplus(weighed):
            self.archive = archive.with_surplus(self.archive, evidence, weighed, surplus)
            rows, counts = rows[surplus:], counts[surplus:]
        counts = np.concatenate([self.archive[:, WEIGHT], counts])
        rows = np.concatenate([self.archive, rows])
        rows[:, WEIGHT] = counts
        self.turn += 1
        self._learn(shapes, rows[counts > 1e-3], weighed, searching=True)

    def _learn(self, shapes: list[Shape], rows: Floats, weighed: Weighed, searching: bool) -> None:
        rows = rows[rows[:, ID].searchsorted(self.since) :]
        losses, counts = np.ascontiguousarray(rows[:, [LOSS, WEIGHT]].T)
        values = delays.capped(losses, np.zeros(len(rows)), weighed.centre, weighed.reach)
        rarity = tallies.rarity(values, counts)
        scarcity = rarity if weighed.blank else 1.0
        start = self.changes[-1][0] if self.changes else -1
        present = int(rows[:, ID].searchsorted(start))
        before, self.count, self.worth = self.count, len(rows) - present, counts.sum() / scarcity
        noise = self._noise(shapes, weighed, values, counts, rarity)
        if noise is None:
            self.posteriors = []
            return
        cold = not self.posteriors or len(rows) > 2 * (before + present) + 64
        if len(shapes) > 1 and searching:
            self._compare(shapes, rows, values, counts)
        # A model that is clearly behind is fitted only now and then, and the encoding waits for it.
        behind = abs(self.share - 0.5) > 0.45 and self.worth > 200
        resting = behind and searching and not cold and self.turn % _REST
        resting = resting and all(each.own.any() for each in self.learnt)
        table, posteriors = self._rows(shapes, rows, not resting), dict(enumerate(self.posteriors))
        fits: dict[int, Regression] = {}
        for k in [self.leader] if resting else reversed(range(len(shapes))):
            fresh = len(rows) > 64 and (cold or not self.learnt[k].own.any())
            if fits and (fresh or len(rows) <= 64):
                self.learnt[k] = _seeded(shapes[k], table, fits[1].best_actions())
            fits[k] = Regression(shapes[k], self.learnt[k], table, noise)
            self.learnt[k] = fits[k].fit(_COLD_STEPS if fresh else shapes[k].steps)
            posteriors[k] = fits[k].posterior(self.turn)
        if behind:
            posteriors[1 - self.leader] = posteriors[1 - self.leader].few()
        self.posteriors, leader = [posteriors[k] for k in range(len(shapes))], fits[self.leader]
        if 4 * present > self.count and leader.odds_of_change(present) > NEW_SHAPE:
            self.changes, self.since = (*self.changes[:-1], (start, True)), start
            self.learnt, self.share = list(map(Learnt.first, shapes)), 0.5
            self._learn(shapes, rows, weighed, searching=False)
        elif searching and not math.isnan(found := _change(leader, rows, present, rarity)):
            self.changes = (*self.changes, (math.ceil(found), False))[-_CHANGES_KEPT:]
            self._learn(shapes, rows, weighed, searching=False)

    def _noise(
        self, shapes: list[Shape], weighed: Weighed, values: Floats, counts: Floats, rarity: float
    ) -> Noise | None:
        """It also sets the frame. None means that there is nothing to fit yet."""
        if isinstance(shapes[0], Demand):
            units = (-weighed.centre - weighed.reach * values).clip(0)
            self.frame = 0.0, float(units.max(initial=0)) or 1.0
            return Sales(units / self.frame[1], counts) if len(units) >= LEAST_SALES_ROWS else None
        if not len(values):
            return None
        mean = float(np.average(values, weights=counts))
        spread = math.sqrt(np.average((values - mean) ** 2, weights=counts))
        spread /= math.sqrt(rarity) if weighed.blank else 1.0
        level, unit = weighed.centre + weighed.reach * mean, weighed.reach * spread
        if len(values) < LEAST_ROWS or unit < 1e-150:
            self.frame = level, 0.0
            return None
        # Weights are in the frame's units, so it stays while it roughly suits the outcomes.
        was, then = self.frame
        if not (then / 32 < unit < 8 * then and abs(level - was) < 16 * max(unit, then)):
            self.learnt, self.frame = list(map(Learnt.first, shapes)), (level, unit)
        elif self.worth < 200 and (weighed.blank or unit > then):
            self.frame = level, unit
        gains = (self.frame[0] - weighed.centre - weighed.reach * values) / self.frame[1]
        return Scatter(gains, counts, rarity)

    def _rows(self, shapes: list[Shape], rows: Floats, anew: bool) -> Rows:
        starts = np.array([-1, *(id for id, _ in self.changes)])
        periods = -2.0 - starts[(starts.searchsorted(rows[:, ID], "right") - 1).clip(0)]
        contexts = np.column_stack([rows[:, POINT + 1 :], periods])
        texts = np.append(self.texts, True)
        if anew or self.encoding is None:
            self.encoding = Encoding.of(contexts, texts)
        encoded = self.encoding.columns(contexts)
        relevance = self.learnt[self.leader].relevance(len(texts))
        tried = terms.candidates(self.encoding, encoded, relevance, self.turn // 2)
        if self.turn % 2 and self.worth > 500:  # pairs are most of the work
            tried = [term for term in tried if term[0] != terms.PAIR]
        used = {term for each in self.learnt for _, term in each.weights}
        heads = max(shape.families[-1].heads.stop for shape in shapes)
        texts[-1] = periods[0] != self.period
        categories = [Category.of(j, contexts[:, j], heads) for j in np.flatnonzero(texts).tolist()]
        columns = terms.Columns(sorted({*tried, *used}), encoded)
        return Rows(rows[:, POINT].copy(), columns, categories, len(texts) - 1, self.worth)

    def _compare(self, shapes: list[Shape], rows: Floats, values: Floats, counts: Floats) -> None:
        """Give each model the chance that its own recent choices had the better outcomes.

        The first can settle on a wrong curve, so it starts again when it is clearly behind.
        """
        asks, ids = self.evidence.asks, rows[:, ID]
        recent = (ids >= max(asks - OWNERS, (ids[0] + ids[-1]) / 2)) & (ids % 1 == 0)
        first = self.owners[ids[recent].astype(np.int64) % OWNERS]
        known = ~np.isnan(first)
        first, gains, counts = first[known], -values[recent][known], counts[recent][known]
        if len(first) < 32:
            return
        gains -= np.average(gains, weights=counts)
        contrast = first / (first @ counts + 1) - (1 - first) / ((1 - first) @ counts + 1)
        variance = np.average(gains**2, weights=counts) * (contrast**2 @ counts)
        lead = float(contrast * counts @ gains) / math.sqrt(variance + 1e-300)
        self.share = min(max(float(ndtr(lead)), LEAST_SHARE), 1 - LEAST_SHARE)
        if lead < -2 and asks >= min(2 * self.restarted, self.restarted + OWNERS):
            self.learnt[0], self.restarted = Learnt.first(shapes[0]), asks


def _seeded(shape: Shape, rows: Rows, best: Floats) -> Learnt:
    """A start in which the curve moves as the ``best`` actions do."""
    move, noise = Move(), Even(best, _SEED_NOISE)
    found, first = Regression(move, Learnt.first(move), rows, noise).fit(2), Learnt.first(shape)
    weights = {group: each for group, each in found.weights.items() if group[0] == 0}
    effects = {j: (keys, each, _firsts(shape)) for j, (keys, each, _) in found.effects.items()}
    variances = {group: found.variances[group] for group in weights}
    return replace(first, weights=weights, variances=variances, effects=effects)


def _firsts(shape: Shape) -> Floats:
    return np.array([family.variance for family in shape.families])


def _change(fit: Regression, rows: Floats, present: int, rarity: float) -> float:
    """The id from which the model's errors lean one way, or NaN."""
    slopes, weights = (each[present:] for each in fit.pull())
    rows = rows[present:].copy()
    counts, rows[:, WEIGHT] = rows[:, WEIGHT].copy(), 1.0
    errors = slopes * np.sqrt(counts / weights)
    start = tallies.change(1, np.zeros(len(rows), np.int64), rows, errors, counts, rarity)
    if math.isnan(start):
        return start
    later, errors = rows[:, ID] >= start, fit.errors()[present:]
    means = [errors[part] @ counts[part] / (counts[part].sum() + 1) for part in (later, ~later)]
    return start if abs(means[0] - means[1]) > LEAST_CHANGE else math.nan
