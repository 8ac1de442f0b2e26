"""Fit every product's demand at once, by iteratively reweighted least squares.

Log mean units are a product's wandering level, its slope times a function of the price, an effect
of the period that all products share, and the features' effects. docs/internals/pricing.md has
the reasons.
"""

from __future__ import annotations

import numpy as np

from regretless._pricing.demand import Demand, box_cox, mean_units
from regretless._pricing.design import design, terms_of
from regretless._pricing.history import History
from regretless._pricing.levels import Levels, coming_level, likeliest_drift
from regretless._pricing.pooling import Belief, Evidence, follow, pool
from regretless._types import Floats, Ints

_SWEEPS = 9
_RETUNE = (2, 5)  # the sweeps that choose the drift of levels anew
_STEPS, _STRETCHES, _PERIODS = 32, 8, 1500  # at most: of a level, of a slope, of shared effects
_RECENT = 6.0  # periods; the reference price forgets at this pace
_NEAR = 0.2  # a row this far from the reference, in logs, counts half
_SHAPE, _SHAPE_SPREAD = 1.0, 1.0
_EFFECT_SPREAD = 0.3  # of a feature's effect on one product, as a share of that on all


def fit(history: History, cost: Floats) -> Demand:
    model = _Model(history, cost)
    for sweep in range(_SWEEPS):
        model.sweep(sweep)
    return model.demand()


def _coarse(period: Ints, most: int) -> Ints:
    """Number runs of periods from 0, so that there are at most ``most``, and the last is whole."""
    width = -(-(int(period.max()) + 1) // most)
    back = (period.max() - period) // width
    return np.asarray(back.max() - back)


def least_squares_above_zero(gram: Floats, pull: Floats) -> Floats:
    """Two coefficients, neither negative, from the normal equations ``gram @ x = pull``."""
    scales = gram.diagonal() ** -0.5  # the two may differ by many orders of magnitude
    free = scales * np.linalg.lstsq(gram * np.outer(scales, scales), pull * scales, rcond=None)[0]
    if (free >= 0).all():
        return np.asarray(free)
    alone = np.maximum(pull, 0) / gram.diagonal()
    return np.asarray(alone * (np.arange(2) == (alone * pull).argmax()))


class _Model:
    def __init__(self, history: History, cost: Floats) -> None:
        self.history, self.product = history, history.product
        products, rows = len(history.keys), len(history.price)
        logs, age = np.log(history.price), history.age
        span = np.maximum.reduceat(age, history.starts)[self.product]
        recent = np.exp(-age / np.maximum(_RECENT, span / 16))
        self.reference = history.mean(logs, recent)
        self.ratio = logs - self.reference[self.product]
        # Early prices, since later ones may come from this model and would echo its beliefs.
        self.usual = history.mean(logs, 2 * age >= span)
        self.cost_share = np.minimum(cost / np.exp(self.usual), 1)
        width = np.maximum(_NEAR, 2 * np.sqrt(history.mean(self.ratio**2, recent)))
        self.nearness = 1 / (1 + (self.ratio / width[self.product]) ** 2)

        step = _coarse(history.period, _STEPS)
        self.grid = products, int(step.max()) + 1
        self.cells = self.product * self.grid[1] + step
        stretch = _coarse(history.period, _STRETCHES)
        self.stretches = int(stretch.max()) + 1, products
        self.stretch_cells = stretch * products + self.product
        self.period = _coarse(history.period, _PERIODS)
        self.terms = terms_of(history.features)
        self.columns = design(self.terms, history.features, rows)

        # In units of the smallest sale, so that grams and kilograms give one answer.
        sales = history.units[history.units > 0]
        self.unit = float(sales.min()) if len(sales) else 1.0
        self.units = history.units / self.unit
        floor = history.by_row(0.05 / history.sizes)
        self.least, self.least_log = floor / 20, np.log(floor / 20)  # of a row's mean
        average = history.mean(self.units, self.nearness)[self.product]
        sold = (history.sizes > 2) & (history.total(self.units) > 0)
        self.informative = self.nearness * sold[self.product]  # about the noise
        self.offers = 0 < len(sales) < rows and bool((sales == 1).all())
        self.level: Floats = np.log(average + floor)
        if self.offers:
            self.level -= np.log(1 - average + floor)
        self.slope = Belief(np.zeros(products), np.ones(products), np.zeros(products))
        self.shape, self.drift, self.confounding = _SHAPE, 0.1, 0.0
        self.price = box_cox(self.ratio, self.shape)  # what each row's slope multiplies
        self.season = np.zeros(self.period.max() + 1)
        self.season_variance = 0.01 if rows >= 3 * len(self.season) > 3 else 1e-12
        self.effect = np.zeros(len(self.terms))
        self.own_effects = np.zeros((products, len(self.terms)))
        self.noise, self.noise_scale = np.array([1.0, 0.1]), np.ones(products)
        self.past_slopes: Floats | float = 0.0  # each row's slope then, less today's

    def explained(self) -> Floats:
        """Each row's log mean, but for its level."""
        total = self.history.by_row(self.slope.mean)
        total += self.past_slopes
        total *= self.price
        total += self.season.take(self.period)
        for k, column in enumerate(self.columns):
            total += self.history.by_row(self.effect[k] + self.own_effects[:, k]) * column
        return total

    def mean(self, lift: Floats | float = 0.0) -> Floats:
        logs = np.maximum(self.level + self.explained(), self.least_log) + lift
        mean = mean_units(logs, self.offers)
        return np.minimum(mean, 1 - self.least) if self.offers else mean

    def sweep(self, number: int) -> None:
        mean = self.mean()
        if self.offers:
            precision = mean * (1 - mean)
            error = (self.units - mean) / precision
        else:
            if number:
                self._fit_noise(mean)
            noise = (self.noise[0] + self.noise[1] * mean) * self.history.by_row(self.noise_scale)
            precision, error = mean / noise, self.units / mean - 1
        # A row far above its mean pulls no harder than one a few deviations above it.
        error = np.minimum(error, 3 + 4 / precision + 4 / np.sqrt(precision))
        weights = self.nearness * precision
        working = self.level + error
        working -= (middle := self.history.by_row(self.history.mean(working, weights)))
        if number in _RETUNE and self.grid[1] > 1:
            self.drift = likeliest_drift(self.cells, self.grid, weights, working)
        self.levels = Levels(self.cells, self.grid, weights, self.drift)
        target = working + self.explained()
        raw = np.vstack([self.price, self.columns])
        free = np.array([self.levels.remove(column) for column in raw])
        common = self._fit_shared(raw, free, self.levels.remove(working))
        left = self.levels.remove(target - self.explained())
        self._fit_products(raw, free, left, common)
        if 2 <= number < _SWEEPS - 2:
            self._fit_shape(free[0], self.levels.remove(target - self.explained()))
        self.level = self.levels.smooth(target - self.explained()).take(self.cells) + middle

    def _fit_noise(self, mean: Floats) -> None:
        """The variance is a * mean + b * mean ** 2, times a factor for each product."""
        history, rows = self.history, self.history.sizes
        used = np.minimum(
            1.5 + self.drift * np.sqrt(history.total(self.levels.weights)) / 2, rows / 2
        )
        ratio = self.noise[0] + self.noise[1] * mean  # of the variance to the mean
        squares = (self.units - mean) ** 2 / mean * history.by_row(rows / (rows - used))
        squares = np.minimum(squares, 30 * ratio * (1 + ratio / mean))
        counts = self.informative * np.minimum(mean, 1)
        weights = counts / ratio**2
        weighted = weights * mean
        # Two made-up rows keep a very short history from looking free of noise.
        made_up = np.maximum(self.noise, [1, 0.05]) ** -2.0
        gram = np.diag(np.add(made_up, [weights.sum(), weighted @ mean]))
        gram[0, 1] = gram[1, 0] = weighted.sum()
        pull = np.add(made_up * [1, 0.05], [weights @ squares, weighted @ squares])
        self.noise = np.maximum(least_squares_above_zero(gram, pull), [0.05, 1e-5])
        squares /= self.noise[0] + self.noise[1] * mean
        self.noise_scale = (history.total(squares * counts) + 40) / (history.total(counts) + 40)

    def _fit_shared(self, raw: Floats, free: Floats, left: Floats) -> float:
        """Move the periods' and features' effects, with all slopes together.

        Returns the precision with which the history measures that common move.
        """
        weights, periods = self.levels.weights, len(self.season)
        mass = np.bincount(self.period, weights, periods) + 1 / self.season_variance
        links = np.array([np.bincount(self.period, weights * each, periods) for each in free])
        pull = (
            np.bincount(self.period, weights * left, periods) - self.season / self.season_variance
        )
        gram = (free * weights) @ raw.T - (links / mass) @ links.T
        gram += np.diag([0, *np.ones(len(self.effect))])
        known = gram[0, 0] - gram[0, 1:] @ np.linalg.solve(gram[1:, 1:], gram[1:, 0])
        gram[0, 0] = max(gram[0, 0], 0) + 0.5
        score = raw @ (weights * left) - links @ (pull / mass) - np.append(0, self.effect)
        move = np.linalg.solve(gram, score)
        self.effect += move[1:]
        self.season += (pull - move @ links) / mass
        self.slope = self.slope._replace(mean=self.slope.mean + move[0])
        if self.season_variance > 1e-12:
            self.season_variance = max(float(np.mean(self.season**2 + 1 / mass)), 1e-6)
        return max(float(known), 1e-9)

    def _fit_products(self, raw: Floats, free: Floats, left: Floats, common: float) -> None:
        """Each product's slope, allowing for features that act on it more or less than on all."""
        history, weights = self.history, self.levels.weights
        left = left + self.levels.remove(self.past_slopes * raw[0])
        # What a product's features could explain of its prices is no evidence about its slope.
        price, shifts = free[0].copy(), []
        prior = (_EFFECT_SPREAD * self.effect) ** -2.0 if self.effect.all() else 1e12 + self.effect
        for k in range(len(self.effect)):
            mass = history.total(weights * free[k + 1] * raw[k + 1]) + prior[k]
            pull = history.total(weights * raw[k + 1] * left) - prior[k] * self.own_effects[:, k]
            self.own_effects[:, k] += pull / mass
            left = left - history.by_row(pull / mass) * free[k + 1]
            shifts.append(history.total(weights * raw[k + 1] * price) / mass)
            price -= history.by_row(shifts[-1]) * free[k + 1]
        precision = np.maximum(history.total(weights * price * raw[0]), 0)
        slope = self.slope.mean
        whole = Evidence(history.total(weights * raw[0] * left) + precision * slope, precision)
        self.confounding = max(1 / common - 1 / max(precision.sum(), 1e-9), 0)
        scale = np.exp(self.shape * (self.reference - self.usual))
        prior_belief = pool(whole, scale, self.cost_share)
        stretches = self._by_stretch(whole, price, left)
        spread = np.full(len(slope), prior_belief.mean.var() + prior_belief.variance.mean())
        vague = Belief(np.full(len(slope), prior_belief.mean.mean()), spread, spread)
        self.evidence, past = follow(stretches, vague)
        self.slope = pool(self.evidence, scale, self.cost_share)
        self.past_slopes = past.take(self.stretch_cells)
        for k, shift in enumerate(shifts):
            self.own_effects[:, k] -= shift * (prior_belief.mean - slope)
        self.centre = history.mean(self.ratio, weights * price**2 + 1e-300)

    def _by_stretch(self, whole: Evidence, price: Floats, left: Floats) -> Evidence:
        """Share out each product's evidence among the stretches of time that it comes from."""
        shape, cells, weighted = self.stretches, self.stretch_cells, self.levels.weights * price
        mass, pull = (
            np.bincount(cells, weighted * each, shape[0] * shape[1]).reshape(shape)
            for each in (price, left)
        )
        share = mass / np.maximum(mass.sum(axis=0), 1e-300)
        score = share * whole.score + pull - share * pull.sum(axis=0)
        return Evidence(score, share * whole.precision)

    def _fit_shape(self, free: Floats, left: Floats) -> None:
        """One Gauss-Newton step, on the part of the bend that no slope could stand in for."""
        history, weights, price = self.history, self.levels.weights, self.price
        change = (box_cox(self.ratio, self.shape + 0.01) - price) / 0.01
        raw = history.by_row(self.slope.mean) * change
        bend = self.levels.remove(raw)
        along = history.total(weights * bend * price) / (
            history.total(weights * free * price) + 1e-9
        )
        weighted = weights * (bend - history.by_row(along) * free)
        score = weighted @ left - (self.shape - _SHAPE) / _SHAPE_SPREAD**2
        step = score / (max(float(weighted @ raw), 0) + _SHAPE_SPREAD**-2)
        self.shape = float(np.clip(self.shape + np.clip(step, -1, 1), -1, 3))
        self.price = box_cox(self.ratio, self.shape)

    def _coming_level(self) -> Floats:
        steady = self.history.mean(self.level, self.levels.weights)
        mean = self.mean(steady[self.product] - self.level)
        weights = self.nearness / (self.noise[0] + self.noise[1] * mean)
        sums, mass = (
            np.bincount(self.cells, weights * each, self.grid[0] * self.grid[1]).reshape(self.grid)
            for each in (self.units, mean)
        )
        return steady + coming_level(np.asarray(sums, float), np.asarray(mass, float))

    def demand(self) -> Demand:
        season = self.season - self.season.mean()
        persistence = np.clip(season[1:] @ season[:-1] / max(season @ season, 1e-300), 0, 1)
        level = self._coming_level() + self.season.mean() + persistence * season[-1]
        curve = level[self.product] + self.slope.mean[self.product] * self.price
        surprise = (1 - persistence**2) * season.var()
        return Demand(
            offers=self.offers,
            reference=np.exp(self.reference),
            shape=self.shape,
            level=level + np.log(self.unit),
            level_variance=np.minimum(self.levels.last_variance() + surprise, 1),
            slope=self.slope,
            evidence=self.evidence,
            confounding=self.confounding,
            centre=self.centre,
            terms=self.terms,
            effects=self.effect + self.own_effects,
            adjusted=self.history.units * mean_units(curve, self.offers) / self.mean(),
        )
