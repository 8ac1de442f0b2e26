"""Fitting a shape: Gauss-Newton steps to the posterior mode, and normal draws around it.

Each group of weights has a prior variance of its own, which follows the evidence by MacKay's rule.
So a useless feature's weights shrink to nothing, and its terms then leave the model.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from regretless._live.policies.contextual import levels, normal
from regretless._live.policies.contextual.levels import Category
from regretless._live.policies.contextual.noise import Noise, Pull
from regretless._live.policies.contextual.posterior import DRAWS, Posterior
from regretless._live.policies.contextual.shapes import CENTRES, Shape, Slopes, values_of
from regretless._live.policies.contextual.terms import PAIR, SHARES, Columns, Term, factors, wires
from regretless._types import Floats

MOST_WEIGHTS = 240  # of numeric features' terms
GROWTH = 100.0  # the most that the prior variance of a feature's effects may grow by
FLOOR = 3.0  # the least is the first, times this over the rows' worth
OPEN_MINDED = 100.0  # while the rows are worth less, a term needs no evidence to be in the model
SETTLED = 8.0  # the gain in log density below which a step is the last
BAR = 3.0  # the z-score with which a term enters later
KEEP = 0.02  # below this share of its first prior variance, a term must be well measured to stay
Group = tuple[int, Term]
"""A term in a family of heads."""


@dataclass
class Learnt:
    """Where the next fit starts. ``effects`` has each category's keys, effects and variances.

    The ``idle`` groups have not earned their place.
    """

    own: Floats
    bands: Floats
    weights: dict[Group, Floats] = field(default_factory=dict)
    variances: dict[Group, float] = field(default_factory=dict)
    effects: dict[int, tuple[Floats, Floats, Floats]] = field(default_factory=dict)
    idle: tuple[Group, ...] = ()

    @classmethod
    def first(cls, shape: Shape) -> Learnt:
        sizes, variances, _ = np.transpose(shape.bands)
        return cls(np.zeros(int(sizes.sum())), variances.copy())

    def relevance(self, features: int) -> Floats:
        found = np.zeros(features)
        for (_, (_, j, k)), weights in self.weights.items():
            found[[j, k]] += float((weights**2).sum())
        return found


class Rows(NamedTuple):
    """What is fitted. One category may be the ``period``. Rare outcomes have less ``worth``."""

    actions: Floats
    columns: Columns
    categories: list[Category]
    period: int
    worth: float


class Regression:
    def __init__(self, shape: Shape, learnt: Learnt, rows: Rows, noise: Noise) -> None:
        self._shape, self._rows, self._noise = shape, rows, noise
        self._sizes = np.array([each.heads.stop - each.heads.start for each in shape.families])
        self._count = shape.families[-1].heads.stop  # of heads
        self._firsts = np.array([each.variance for each in shape.families])
        self._floor = min(1.0, FLOOR / max(rows.worth, 1.0))
        self._own, self._bands, self._idle = learnt.own, learnt.bands, learnt.idle
        self._weights, self._variances = dict(learnt.weights), dict(learnt.variances)
        unseen = np.empty(0), np.empty((0, self._count)), self._firsts
        known = [learnt.effects.get(each.feature, unseen) for each in rows.categories]
        self._effects = [c.carried(*k[:2]) for c, k in zip(rows.categories, known, strict=True)]
        self._spreads = [each[2] for each in known]
        self._gained = 0.0
        self._found: Slopes | None = None  # these two are kept until the heads or own weights move
        self._pull: Pull | None = None
        self._roots = [np.empty(0)] * len(known)
        self._heads = self._heads_of(self._weights)
        for category, effects in zip(rows.categories, self._effects, strict=True):
            self._heads += effects.T.take(category.rows, axis=1)

    def fit(self, steps: int) -> Learnt:
        if not self._own.any():
            self._start_curve()
        for step in range(steps):
            self._gained = 0.0
            if step % 2 == 0:
                self._choose_terms()
            for k in range(len(self._effects)):
                self._step_levels(k)
            self._step_weights()
            if self._gained < SETTLED:
                break
        parts = zip(self._rows.categories, self._effects, self._spreads, strict=True)
        effects = {each.feature: (each.keys, found[:-1], v) for each, found, v in parts}
        return Learnt(self._own, self._bands, self._weights, self._variances, effects, self._idle)

    def best_actions(self) -> Floats:
        """For each row's context, the centre of the cell that the fit likes best."""
        curves = self._shape.curves(self._own[:, None]).repeat(self._heads.shape[1], axis=0)
        return np.asarray(CENTRES[values_of(self._shape, self._heads, curves).argmax(axis=1)])

    def pull(self) -> Pull:
        return self._linearised()[1]

    def errors(self) -> Floats:
        return self._noise.errors(self._linearised()[0].mean)

    def posterior(self, turn: int) -> Posterior:
        """Each ``turn`` has other draws."""
        shape, own = self._shape, len(self._own)
        mode = self._flat()
        draws = mode[:, None] + shape.temper * self._root.T @ normal.draws(len(mode), turn)
        wiring = [np.empty((3, 0), np.int64)]
        for family, term in self._weights:
            span = shape.families[family].heads
            wiring.append(wires(term, span.start, span.stop))
        heads = self._count
        keys, effects, others = [np.empty(0)], [np.empty((0, heads, DRAWS))], []
        for k, category in enumerate(self._rows.categories):
            mean = self._effects[k]
            normals = normal.draws(mean.size, turn + 7 * k + 1).reshape(*mean.shape, DRAWS)
            normals *= shape.temper
            keys.append(category.keys)
            roots = self._roots[k].swapaxes(1, 2)
            errors = roots @ normals[:-1].reshape(len(roots), -1, DRAWS)
            effects.append(mean[:-1, :, None] + errors.reshape(-1, heads, DRAWS))
            others.append(np.sqrt(self._spreads[k].repeat(self._sizes))[:, None] * normals[-1])
        order = np.argsort(np.concatenate(keys))
        table = [np.concatenate(effects)[order], np.reshape(others, (-1, heads, DRAWS))]
        return Posterior(
            np.ascontiguousarray(shape.curves(draws[:own])),
            np.concatenate(wiring, axis=1),
            draws[own:].copy(),
            np.array([each.feature for each in self._rows.categories], np.int64),
            np.concatenate(keys)[order],
            np.concatenate(table).astype(np.float32),
        )

    def odds_of_change(self, first: int) -> float:
        """The log odds that the rows from ``first`` on have weights and effects of their own."""
        found, (slopes, weights) = self._linearised()
        design = self._design(found, np.sqrt(weights))[:, first:]
        slopes, weights = slopes[first:], weights[first:]
        gradient = design @ (slopes / np.sqrt(weights))
        odds = normal.log_odds(
            (design @ design.T).astype(np.float64)[None], gradient[None], self._priors()
        )
        by_head = np.ascontiguousarray(found.heads[:, first:])
        for each, spread in zip(self._rows.categories, self._spreads, strict=True):
            if each.feature != self._rows.period:
                sums = levels.sums(len(each.keys), each.rows[first:], by_head, slopes, weights)
                odds = max(odds, normal.log_odds(*sums, spread.repeat(self._sizes)))
        return odds

    def _linearised(self) -> tuple[Slopes, Pull]:
        if self._found is None:
            self._found = self._shape.slopes(self._rows.actions, self._heads, self._own)
        if self._pull is None:
            self._pull = self._noise.pull(self._found)
        return self._found, self._pull

    def _heads_of(self, weights: dict[Group, Floats]) -> Floats:
        columns = self._rows.columns
        heads = np.zeros((self._count, len(self._rows.actions)))
        for (family, term), each in weights.items():
            values, single = columns.values[columns.spans[term]], each.astype(np.float32)
            # With one column, the plain product is the same and far quicker.
            heads[self._shape.families[family].heads] += (
                single @ values if len(values) > 1 else single * values
            )
        return heads

    def _start_curve(self) -> None:
        """While the curve is flat, the heads that move it have no slope."""
        found, pull = self._linearised()
        priors, by_own = self._priors()[: len(self._own)], found.own().astype(np.float64)
        root = normal.root((by_own * pull.weights) @ by_own.T, priors)
        move = root.T @ (root @ (by_own @ pull.slopes))
        self._search(
            lambda share: (self._heads, share * move),
            lambda share: float((share * move) ** 2 @ (1 / priors)),
        )

    def _choose_terms(self) -> None:
        """Keep the terms that would explain most, each tried alone on what the others leave."""
        columns, scored = self._rows.columns, []
        if not columns.terms:
            return
        found, pull = self._linearised()
        gradients = ((found.heads * pull.slopes).astype(np.float32) @ columns.values.T).astype(
            float
        )
        precisions = (
            (found.heads**2 * pull.weights).astype(np.float32) @ columns.squares.T
        ).astype(float) + 1e-12
        for (family, term), weights in self._weights.items():
            place = self._shape.families[family].heads, columns.spans[term]
            gradients[place] += precisions[place] * weights
        for family, (heads, first, rich) in enumerate(self._shape.families):
            g, p = gradients[heads], precisions[heads]
            squares, sums, norms = (
                np.add.reduceat(each.sum(axis=0), columns.starts) for each in (g**2, p, p**2)
            )
            scores, variances = (squares - sums) / np.sqrt(2 * norms), (squares - sums) / norms
            for term, score, variance in zip(
                columns.terms, scores.tolist(), variances.tolist(), strict=True
            ):
                if rich or term[0] != PAIR:
                    scored.append((-score, (family, term), variance, first * SHARES[term[0]]))
        room, kept = MOST_WEIGHTS, {}
        for against, group, variance, first in sorted(scored):
            shape = self._sizes.item(group[0]), factors(group[1]).shape[1]
            earned = group not in self._idle if group in self._weights else -against > BAR
            if math.prod(shape) <= room and (earned or self._rows.worth < OPEN_MINDED):
                room -= math.prod(shape)
                kept[group] = self._weights[group] if group in self._weights else np.zeros(shape)
                variance = min(max(variance, first * self._floor**0.5), first)
                self._variances.setdefault(group, variance)
        if dropped := {group: each for group, each in self._weights.items() if group not in kept}:
            self._heads, self._found, self._pull = self._heads - self._heads_of(dropped), None, None
        self._weights = dict(sorted(kept.items()))
        self._variances = {group: self._variances[group] for group in self._weights}

    def _step_levels(self, k: int) -> None:
        category, effects = self._rows.categories[k], self._effects[k]
        found, pull = self._linearised()
        size, starts = len(category.keys), np.cumsum(self._sizes) - self._sizes
        information, target = levels.sums(size, category.rows, found.heads, *pull)
        target += np.einsum("kab,kb->ka", information, effects[:-1].reshape(target.shape))
        floor = 0.3 if category.feature == self._rows.period else self._floor
        for again in (False, True):
            priors = self._spreads[k].repeat(self._sizes)
            each = priors[None].repeat(size, axis=0).reshape(target.shape)
            roots = self._roots[k] = levels.roots(information, each)
            best = np.einsum("kab,ka->kb", roots, np.einsum("kab,kb->ka", roots, target))
            best = best.reshape(size, -1)
            if not again:
                left = np.einsum("kab,kab->kb", roots, roots).reshape(size, -1).sum(axis=0)
                used = size - left / priors
                squares, used = (np.add.reduceat(x, starts) for x in ((best**2).sum(axis=0), used))
                limits = floor * self._firsts, GROWTH * self._firsts
                self._spreads[k] = normal.prior_variance(squares, used, size * self._sizes).clip(
                    *limits
                )
        move = np.vstack([best, effects[-1]]) - effects
        change = move.T.take(category.rows, axis=1)
        share = self._search(
            lambda share: (self._heads + share * change, self._own),
            lambda share: float(((effects + share * move) ** 2 / priors).sum()),
        )
        self._effects[k] = effects + share * move

    def _step_weights(self) -> None:
        found, pull = self._linearised()
        roots, now = np.sqrt(pull.weights), self._flat()
        design = self._design(found, roots)
        information = (design @ design.T).astype(np.float64)
        information.flat[:: len(information) + 1] *= 1 + 2e-5
        target = design @ (pull.slopes / roots).astype(np.float32) + information @ now
        priors = self._priors()
        self._root = normal.root(information, priors)
        best = self._root.T @ (self._root @ target)
        self._reweigh(best, 1 - np.einsum("ab,ab->b", self._root, self._root) / priors)
        move, own = best - now, len(self._own)
        change = self._heads_of(self._grouped(move[own:]))
        share = self._search(
            lambda share: (self._heads + share * change, self._own + share * move[:own]),
            lambda share: float((now + share * move) ** 2 @ (1 / priors)),
        )
        self._weights = self._grouped(now[own:] + share * move[own:])

    def _search(
        self, moved: Callable[[float], tuple[Floats, Floats]], penalty: Callable[[float], float]
    ) -> float:
        """Move heads and own weights by the largest share of a step that raises the posterior."""
        least = self._noise.misfit(self._linearised()[0].mean) + penalty(0) / 2
        for share in (1.0, 0.5, 0.25, 0.1, 0.03):
            tried = moved(share)
            found = self._shape.slopes(self._rows.actions, *tried)
            if (gain := least - self._noise.misfit(found.mean) - penalty(share) / 2) > 0:
                (self._heads, self._own), self._found, self._pull = tried, found, None
                self._gained += gain
                return share
        return 0.0

    def _reweigh(self, best: Floats, used: Floats) -> None:
        sizes, bands = self._group_sizes(), len(self._bands)
        starts = np.cumsum(sizes) - sizes
        squares, used = np.add.reduceat(best**2, starts), np.add.reduceat(used, starts)
        _, first, growth = np.transpose(self._shape.bands)
        fitted = np.minimum((squares[:bands] + first) / (used[:bands] + 1), growth * first)
        self._bands = np.where(growth > 1, fitted, first)
        first = np.array([self._firsts[f] * SHARES[term[0]] for f, term in self._weights])
        fitted = normal.prior_variance(squares, used, sizes)[bands:].clip(
            self._floor * first, GROWTH * first
        )
        self._variances = dict(zip(self._weights, fitted.tolist(), strict=True))
        idle = (fitted < KEEP * first) & (used < 0.5 + 0.15 * sizes)[bands:]
        idle |= fitted <= 1.5 * self._floor * first
        self._idle = tuple(compress(self._weights, idle))

    def _design(self, found: Slopes, scales: Floats) -> Floats:
        """The slope of each row's mean by each weight, times ``scales``."""
        columns, by_head, at = self._rows.columns, found.heads * scales, len(self._own)
        design = np.empty((self._group_sizes().sum(), len(scales)), np.float32)
        by_head = by_head.astype(np.float32)
        np.multiply(found.own(), scales.astype(np.float32), out=design[:at])
        for (family, term), weights in self._weights.items():
            block = design[at : at + weights.size].reshape(*weights.shape, -1)
            slopes = by_head[self._shape.families[family].heads, None]
            np.multiply(slopes, columns.values[columns.spans[term]], out=block)
            at += weights.size
        return design

    def _group_sizes(self) -> np.ndarray:
        bands = [size for size, _, _ in self._shape.bands]
        return np.array(bands + [weights.size for weights in self._weights.values()])

    def _priors(self) -> Floats:
        return np.array([*self._bands, *self._variances.values()]).repeat(self._group_sizes())

    def _flat(self) -> Floats:
        return np.concatenate([self._own, *(each.ravel() for each in self._weights.values())])

    def _grouped(self, flat: Floats) -> dict[Group, Floats]:
        found, at = {}, 0
        for group, weights in self._weights.items():
            found[group], at = (
                flat[at : at + weights.size].reshape(weights.shape),
                at + weights.size,
            )
        return found
