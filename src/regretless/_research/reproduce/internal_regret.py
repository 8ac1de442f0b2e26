"""Sharma, "No Internal Regret with Non-convex Loss Functions" (AAAI 2024).

Every learner is built afresh for each horizon, with the paper's parameters, and every loss has a
range of width 1.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from regretless import adversaries
from regretless._core.batches import PiecewiseBatch
from regretless._core.spaces import Interval
from regretless._learners.base import Learner, replay
from regretless._learners.cepom import CEPoM
from regretless._learners.depom import DEPoM
from regretless._learners.hedge import Hedge
from regretless._learners.internal_exp3 import InternalExp3
from regretless._regret.dispersion import dispersion
from regretless._regret.meter import Run
from regretless._research.reproduce.design import (
    SWAP,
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
from regretless.problems import knapsack

_UNIT = Interval(0, 1)
_JUMPS, _DENSITY = 2, 4.0
_ITEMS, _CAPACITY = 10, 5.0
_KNAPSACK_PIECES = math.comb(_ITEMS, 2) + 1  # two items change places at most once
_LUCK_RUNS = 8  # regret on fair coins varies as much as its mean
_SMOOTHED = "Smoothed jumps"


def _runs(learner: Learner, losses: PiecewiseBatch) -> dict[str, Run]:
    """Uniform play gets as many cells as the learner has sources, to compare internal regret."""
    run = replay(learner, losses)
    sources = run.plays._largest_support(run.rounds)
    return {type(learner).__name__: run, **baselines(learner.space, losses, sources)}


def _with_density(learner: CEPoM, losses: PiecewiseBatch) -> Readings:
    runs = _runs(learner, losses)
    length = learner._space.hi - learner._space.lo  # or a wider interval would seem to regret less
    limits: Readings = {
        (Kind.DENSITY, player): length * run.density_regret().value
        for player, run in runs.items()
        if player != SWAP
    }
    return limits | regrets(runs)


def _distances(horizon: int, seed: int) -> Iterator[PiecewiseBatch]:
    """|x - c|, for centres c that are steady, and for centres that move halfway through."""
    steady = np.random.default_rng([seed, horizon]).beta(2, 6, (horizon, 1))
    moving = np.where(np.arange(horizon)[:, None] < horizon // 2, steady, 1 - steady)
    for centres in (steady, moving):
        values, slopes = np.hstack([centres, -centres]), np.array([-1.0, 1.0])
        yield PiecewiseBatch._regular(centres, values, slopes, "right")


def _smoothed(horizon: int, seed: int) -> PiecewiseBatch:
    return adversaries.smoothed(horizon, seed, jumps=_JUMPS, density=_DENSITY)


def _theorem_4(horizon: int, seed: int) -> Readings:
    learners = ((DEPoM(_UNIT, horizon, lipschitz=1), each) for each in _distances(horizon, seed))
    return worst(regrets(_runs(*pair)) for pair in learners)


def _lemma_5(horizon: int, seed: int) -> Readings:
    losses = _smoothed(horizon, seed)
    streams = {_SMOOTHED: losses, "Halving adversary": adversaries.halving(horizon, seed)}
    counts: Readings = {
        (Kind.WINDOW, name): dispersion(each, _UNIT).count(horizon**-0.5)
        for name, each in streams.items()
    }
    return counts | regrets(_runs(Hedge(_UNIT, horizon), losses))


def _theorem_6(horizon: int, seed: int) -> Readings:
    streams = (_smoothed(horizon, seed), adversaries.lower_bound(horizon, seed))
    return worst(_with_density(CEPoM(_UNIT, horizon, pieces=_JUMPS + 1), each) for each in streams)


def _theorem_7(horizon: int, seed: int) -> Readings:
    seeds = np.random.SeedSequence([seed, horizon]).generate_state(_LUCK_RUNS)
    streams = (adversaries.lower_bound(horizon, int(each)) for each in seeds)
    runs = [_with_density(CEPoM(_UNIT, horizon, pieces=2), losses) for losses in streams]
    return {series: sum(run[series] for run in runs) / len(runs) for series in runs[0]}


def _theorem_8(horizon: int, seed: int) -> Readings:
    return worst(
        regrets(_runs(InternalExp3(_UNIT, horizon, seed, lipschitz=1), losses))
        for losses in _distances(horizon, seed)
    )


def _theorem_9(horizon: int, seed: int) -> Readings:
    return regrets(_runs(InternalExp3(_UNIT, horizon, seed), _smoothed(horizon, seed)))


def _theorem_11(horizon: int, seed: int) -> Readings:
    rng = np.random.default_rng([seed, horizon])
    # No weight is below 1, so this scale keeps a packing's value within 1.
    values = rng.random((horizon, _ITEMS)) / _CAPACITY
    weights = rng.uniform(1, _CAPACITY, (horizon, _ITEMS))
    losses = knapsack([(*items, _CAPACITY) for items in zip(values, weights, strict=True)])
    learner = CEPoM(losses.space, horizon, pieces=_KNAPSACK_PIECES, loss_range=(-1, 0))
    return _with_density(learner, losses)


def _step_claims(pieces: int) -> tuple[Claim, ...]:
    def curve(horizon: int) -> float:
        return 2 * math.sqrt(horizon * math.log(pieces * horizon))

    return (
        Claim(Kind.DENSITY, Standing.RATE, "sqrt(T ln KT)", curve),
        Claim(Kind.DENSITY, Standing.UNPROVED, "2 sqrt(T ln KT)", curve),
    )


def _cover_bound(horizon: int) -> float:
    """2 sqrt(T ln N) + T L eps, for N = 3 R / eps, eps = 1 / (L T), L = 1 and R = 1/2."""
    return 2 * math.sqrt(horizon * math.log(1.5 * horizon)) + 1


def _window_bound(horizon: int) -> float:
    """A window's count for one jump exceeds its mean by at most 2 T D, for D as in Kolmogorov's
    test, and the Dvoretzky-Kiefer-Wolfowitz inequality gives E[D] <= sqrt(pi / (2 T)).
    """
    return _JUMPS * (_DENSITY + math.sqrt(2 * math.pi)) * math.sqrt(horizon)


def _bandit_rate(horizon: int) -> float:
    return math.pow(horizon, 2 / 3)


_DISTANCES = (
    "The loss is |x - c| on [0, 1]. A reading is the worse of two streams: c from Beta(2, 6) "
    "throughout, and the same mirrored from halfway on."
)
_STEPS = (
    f"Step losses of 0 or 1 on [0, 1] have K = {_JUMPS + 1} pieces, whose chances of a loss run "
    f"from 0.2 to 0.8. Each jump has density kappa = {_DENSITY:g} on its own window."
)
_NO_CONSTANT = (
    "The theorem gives a rate. The unproved figure is the constant for finitely many actions, "
    "whose proof needs a bounded drift; a density is not bounded."
)
_BANDIT = (
    "InternalExp3 sees only the loss of the action it drew. Swap has full feedback here, so it is "
    "a yardstick and no rival. The rate and exploration schedules are the usual ones for finitely "
    "many actions. The theorem allows logarithmic factors on top of its rate."
)
_BANDIT_CLAIMS = (Claim(Kind.INTERNAL, Standing.RATE, "T^(2/3)", _bandit_rate),)

EXPERIMENTS = [
    Experiment(
        name="theorem-4",
        title="Internal regret on Lipschitz losses",
        method=f"{_DISTANCES} The cover has eps = 1 / (L T), with L = 1 and radius R = 1/2. The "
        "constant is the one in the theorem's proof.",
        learner="DEPoM",
        horizons=doublings(32, 512),
        trial=_theorem_4,
        claims=(Claim(Kind.INTERNAL, Standing.PROVED, "2 sqrt(T ln 3RLT) + 1", _cover_bound),),
    ),
    Experiment(
        name="lemma-5",
        title="Jumps of bounded density are dispersed",
        method=f"{_STEPS} The lemma gives the rate; the constant, which bounds the mean count, "
        "comes from the Dvoretzky-Kiefer-Wolfowitz inequality. The halving adversary breaks the "
        "lemma's condition, for contrast. The regrets are on the smoothed jumps.",
        learner="Hedge",
        subject=_SMOOTHED,
        horizons=doublings(64, 2048),
        trial=_lemma_5,
        claims=(
            Claim(Kind.WINDOW, Standing.PROVED, "(K-1) (kappa + 2.51) sqrt(T)", _window_bound),
        ),
    ),
    Experiment(
        name="theorem-6",
        title="Internal regret on step losses",
        method=f"{_STEPS} A reading is the worse of that stream and the fair coins of Theorem 7, "
        f"which also meet the conditions. {_NO_CONSTANT}",
        learner="CEPoM",
        horizons=doublings(16, 512),
        trial=_theorem_6,
        claims=_step_claims(_JUMPS + 1),
    ),
    Experiment(
        name="theorem-7",
        title="The lower bound on internal regret",
        method="Two sides of a random boundary have independent fair losses of 0 or 1, so there is "
        f"nothing to learn. A reading is the mean of {_LUCK_RUNS} streams. The theorem is about "
        "every learner, which a measurement can only illustrate. It is read in the density limit, "
        "since finer cells make the regret of one cell as small as one likes.",
        learner="CEPoM",
        horizons=doublings(8, 128),
        trial=_theorem_7,
        claims=(Claim(Kind.DENSITY, Standing.LOWER_RATE, "sqrt(T)", math.sqrt),),
    ),
    Experiment(
        name="theorem-8",
        title="Bandit feedback on Lipschitz losses",
        method=f"{_DISTANCES} {_BANDIT}",
        learner="InternalExp3",
        horizons=doublings(512, 16384),
        trial=_theorem_8,
        claims=_BANDIT_CLAIMS,
    ),
    Experiment(
        name="theorem-9",
        title="Bandit feedback on step losses",
        method=f"{_STEPS} There are T^(1/3) equal cells. {_BANDIT}",
        learner="InternalExp3",
        horizons=doublings(512, 16384),
        trial=_theorem_9,
        claims=_BANDIT_CLAIMS,
    ),
    Experiment(
        name="theorem-11",
        title="Tuning the greedy knapsack rule",
        method=f"Each round packs {_ITEMS} items by value / weight^rho, for rho in [0, 10]. Values "
        f"are uniform, and weights uniform from 1 to the capacity of {_CAPACITY:g}. The theorem "
        "names no algorithm, so the verdict is on CEPoM. The rate is "
        f"that of Theorem 6, with K = {_KNAPSACK_PIECES}. {_NO_CONSTANT}",
        learner="CEPoM",
        horizons=doublings(16, 256),
        trial=_theorem_11,
        claims=_step_claims(_KNAPSACK_PIECES),
    ),
]
