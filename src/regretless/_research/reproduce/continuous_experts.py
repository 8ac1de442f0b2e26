"""The eight cells of the table in the post "Continuous Online Learning" (2023).

Time is discrete or continuous, the horizon known or not, and regret is against the best expert or
a quantile. All figures are in the post's units: gains in [-1, 1], or of volatility 1.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regretless._core.spaces import Finite
from regretless._learners.base import replay
from regretless._learners.continuous import ContinuousHedge, ContinuousQuantile
from regretless._learners.hedge import Hedge
from regretless._learners.quantile import QuantileHedge, quantile_constant
from regretless._regret.comparators import quantile_rank
from regretless._regret.meter import Run, measure
from regretless._research.reproduce.design import (
    Claim,
    Experiment,
    Kind,
    Readings,
    Standing,
    baselines,
    doublings,
    regrets,
    worst,
)
from regretless._research.simulate.simulation import simulate
from regretless._types import Floats

_EXPERTS, _EPS = 40, 0.1
_SPACE = Finite(_EXPERTS)
_RANK = quantile_rank(_EPS, _EXPERTS)
_STEPS = 32  # in one unit of continuous time
_PATHS = 4  # for each seed and kind of correlation

_DISCRETE = (
    f"{_EXPERTS} experts gain 1 or -1. A reading is the worst of three streams: fair coins "
    f"throughout, and fair coins until the last quarter, when only the {_RANK} leading, or the "
    f"{_RANK} trailing, experts win."
)
_CONTINUOUS = (
    f"{_EXPERTS} experts follow Brownian motions, at {_STEPS} steps a unit of time; the bound is "
    f"proved in the limit of small steps. A reading is the worst of {2 * _PATHS} paths, half with "
    "independent experts and half with the leader moving against the rest. Without drift every "
    "player has the same mean regret, so learning can show only in the worst path."
)


@dataclass(frozen=True)
class _Cell:
    continuous: bool
    quantile: bool
    anytime: bool

    @property
    def learner(self) -> str:
        names = (("Hedge", "QuantileHedge"), ("ContinuousHedge", "ContinuousQuantile"))
        return names[self.continuous][self.quantile]

    def trial(self, horizon: int, seed: int) -> Readings:
        streams = _brownian if self.continuous else _coins
        return worst(self._read(gains, horizon) for gains in streams(horizon, seed))

    def _run(self, gains: Floats, horizon: int) -> Run:
        known = None if self.anytime else horizon
        if self.continuous:
            rule = ContinuousQuantile(_SPACE) if self.quantile else ContinuousHedge(_SPACE, known)
            return measure(rule.replay(gains, 1 / _STEPS).weights, -gains)
        if self.quantile:
            return replay(QuantileHedge(_SPACE, loss_range=(-1, 1)), -gains)
        return replay(Hedge(_SPACE, known, loss_range=(-1, 1)), -gains)

    def _read(self, gains: Floats, horizon: int) -> Readings:
        runs = {self.learner: self._run(gains, horizon), **baselines(_SPACE, -gains)}
        readings = regrets(runs)
        rival = np.sort(gains.cumsum(axis=0), axis=1)[:, -_RANK if self.quantile else -1]
        times = np.arange(1, len(gains) + 1) * horizon / len(gains)
        for player, run in runs.items():
            del readings[Kind.INTERNAL, player]  # the post does not treat it
            if self.quantile:
                readings[Kind.QUANTILE, player] = run.quantile_regret(_EPS)
            if self.anytime:
                scaled = (rival + run.round_losses.cumsum()) * np.sqrt(horizon / times)
                # The first few steps of a grid are far from the continuous limit.
                readings[Kind.PEAK, player] = float(scaled[times >= 1].max())
        return readings

    def _claims(self) -> tuple[Claim, ...]:
        kind = Kind.PEAK if self.anytime else Kind.QUANTILE if self.quantile else Kind.EXTERNAL

        def root(standing: Standing, formula: str, constant: float) -> Claim:
            return Claim(kind, standing, formula, lambda horizon: constant * math.sqrt(horizon))

        if self.quantile:
            leading = 2 * math.sqrt(2 * math.log(1 / _EPS))
            return (
                Claim(kind, Standing.PROVED, "2 lambda((1-eps)/eps) sqrt(T)", _quantile_bound),
                root(Standing.UNPROVED, "2 sqrt(2 T ln(1/eps))", leading),
            )
        if self.anytime:
            return (root(Standing.PROVED, "2 sqrt(T ln n)", 2 * math.sqrt(math.log(_EXPERTS))),)
        return (root(Standing.PROVED, "sqrt(2 T ln n)", math.sqrt(2 * math.log(_EXPERTS))),)

    def experiment(self) -> Experiment:
        time = "continuous" if self.continuous else "discrete"
        setting = "anytime" if self.anytime else "fixed"
        when = "at every time" if self.anytime else "at a known horizon"
        rule = (
            f"The regret is against the expert at eps = {_EPS}, and the learner needs no horizon. "
            "The unproved figure is the post's, which is the bound's leading term as eps shrinks."
            if self.quantile
            else f"The rate is {'sqrt(ln n / t)' if self.anytime else 'sqrt(2 ln n / T)'}; the "
            "smaller one that the post prints does not prove its constant."
        )
        return Experiment(
            name=f"{time}-{setting}{'-quantile' * self.quantile}",
            title=f"{'Quantile regret' if self.quantile else 'Regret'} {when}, in {time} time",
            method=f"{_CONTINUOUS if self.continuous else _DISCRETE} {rule}",
            learner=self.learner,
            horizons=doublings(4, 64) if self.continuous else doublings(128, 4096),
            trial=self.trial,
            claims=self._claims(),
        )


def _quantile_bound(horizon: int) -> float:
    return 2 * quantile_constant(_EXPERTS, _EPS) * math.sqrt(horizon)


def _coins(horizon: int, seed: int) -> Iterator[Floats]:
    """Fair coins use up a bound's variance term, and the late winners its other term."""
    fair = np.random.default_rng([seed, horizon]).choice([-1.0, 1.0], (horizon, _EXPERTS))
    yield fair
    turn = 3 * horizon // 4
    order = np.argsort(fair[:turn].sum(axis=0), kind="stable")
    for winners in (order[-_RANK:], order[:_RANK]):
        gains = fair.copy()
        gains[turn:] = -1.0
        gains[turn:, winners] = 1.0
        yield gains


def _brownian(horizon: int, seed: int) -> Iterator[Floats]:
    seeds = np.random.SeedSequence([seed, horizon]).generate_state(2)
    correlations: tuple[float | str, ...] = (0.0, "leader")
    for correlation, own_seed in zip(correlations, seeds, strict=True):
        paths = simulate(
            ContinuousHedge(_SPACE),  # the gains do not depend on the learner
            paths=_PATHS,
            steps=_STEPS * horizon,
            horizon=horizon,
            correlation=correlation,
            seed=int(own_seed),
        ).gains
        assert paths is not None
        yield from np.diff(paths, axis=1)


EXPERIMENTS = [_Cell(*cell).experiment() for cell in itertools.product((False, True), repeat=3)]
