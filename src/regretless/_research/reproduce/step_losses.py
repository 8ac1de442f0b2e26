"""Theorems 6, 7 and 11 of Sharma (AAAI 2024), on step losses, under both readings.

In the density limit no learner has the root rate, and for the mass of a ball some have.
docs/internals/proofs.md has both arguments.
"""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable
from functools import partial

import numpy as np

from regretless import adversaries
from regretless._core.batches import PiecewiseBatch
from regretless._core.plays import Block, Plays, Stored
from regretless._core.support import Support
from regretless._learners import registry
from regretless._learners.ball_hedge import BallHedge, log_rules
from regretless._learners.base import replay
from regretless._learners.cepom import CEPoM
from regretless._learners.discretization import Smoothness
from regretless._regret.continuum import density_limit
from regretless._research.reproduce.design import (
    SWAP,
    UNIFORM,
    Claim,
    Experiment,
    Kind,
    Readings,
    Standing,
    beside_baselines,
    doublings,
    regrets,
    worst,
)
from regretless._research.reproduce.streams import DENSITY, JUMPS, STEPS, UNIT, smoothed
from regretless.problems import Problem, knapsack

Stream = Callable[[int, int], PiecewiseBatch]

_ITEMS, _CAPACITY = 10, 5.0
_KNAPSACK_PIECES = math.comb(_ITEMS, 2) + 1  # two items change places at most once
_DENSITY_RUNS = 5  # one narrow piece can make a run's density limit a hundred times the usual
_LUCK_RUNS = 8  # regret on fair coins varies as much as its mean
_RADII = (1 / 2, 1 / 8, 1 / 32)
_OTHERS = [name for name in registry.IN_ROUNDS if name not in ("TwoExperts", "CEPoM", "Uniform")]


def _seeds(horizon: int, seed: int, runs: int) -> list[int]:
    return [*map(int, np.random.SeedSequence([seed, horizon]).generate_state(runs))]


def _on_unit(packings: Problem) -> PiecewiseBatch:
    """Knapsacks worth up to 1, with rho as a share of its range and with losses in [0, 1]."""
    offsets, starts, values, slopes = packings._arrays
    return PiecewiseBatch(offsets, starts / packings.high, values + 1, slopes, packings._right)


def _edge_knapsacks(horizon: int, seed: int) -> PiecewiseBatch:
    return _on_unit(adversaries.edge_knapsack(horizon, seed))


def _random_knapsacks(horizon: int, seed: int) -> PiecewiseBatch:
    rng = np.random.default_rng(seed)
    # No weight is below 1, so this scale keeps a packing's value within 1.
    values = rng.random((horizon, _ITEMS)) / _CAPACITY
    weights = rng.uniform(1, _CAPACITY, (horizon, _ITEMS))
    return _on_unit(knapsack([(*items, _CAPACITY) for items in zip(values, weights, strict=True)]))


def _density_of(name: str, losses: PiecewiseBatch, seed: int) -> float:
    """A new learner's density limit, with any point spread over its one of T equal cells."""
    horizon = len(losses)
    learner = registry.build(name, space=UNIT, horizon=horizon, seed=seed, eps=horizon**-0.5)
    cells, blocks = Support.cells(np.linspace(0, 1, horizon + 1)), list[Block]()
    for block in learner._replay(losses):
        if (support := block.support()).atomic:
            homes = np.searchsorted(cells.lows[:, 0], support.lows[:, 0], "right") - 1
            masses = block.masses(np.arange(block.size))
            blocks.append(Stored(cells, masses @ (homes[:, None] == np.arange(horizon))))
        else:
            blocks.append(block)
    return density_limit(Plays(UNIT, blocks), losses).value


def _with_density(losses: PiecewiseBatch) -> Readings:
    runs = beside_baselines(CEPoM(UNIT, len(losses)), losses)
    limits: Readings = {
        (Kind.DENSITY, player): run.density_regret().value
        for player, run in runs.items()
        if player != SWAP
    }
    return limits | regrets(runs)


def _against_floor(stream: Stream, horizon: int, seed: int) -> Readings:
    first, *more = (stream(horizon, each) for each in _seeds(horizon, seed, _DENSITY_RUNS))
    readings = _with_density(first)
    limits = [readings[Kind.DENSITY, "CEPoM"], *(_density_of("CEPoM", each, seed) for each in more)]
    readings[Kind.DENSITY, "CEPoM"] = statistics.median(limits)
    return readings | {(Kind.DENSITY, name): _density_of(name, first, seed) for name in _OTHERS}


def _theorem_7(horizon: int, seed: int) -> Readings:
    streams = (adversaries.lower_bound(horizon, each) for each in _seeds(horizon, seed, _LUCK_RUNS))
    runs = [_with_density(losses) for losses in streams]
    readings = {series: sum(run[series] for run in runs) / len(runs) for series in runs[0]}
    own = Kind.DENSITY, "CEPoM"
    return readings | {own: statistics.median(run[own] for run in runs)}


def _cells(horizon: int) -> int:
    return math.ceil(math.sqrt(horizon))


def _with_mass(losses: PiecewiseBatch, pieces: int) -> Readings:
    horizon = len(losses)
    runs = beside_baselines(BallHedge(UNIT, horizon), losses)
    balls: Readings = {
        (Kind.BALL, player): max(runs[player].ball_regret(radius).value for radius in _RADII)
        for player in runs
        if player != UNIFORM
    }
    schedule = np.linspace(0, 1, _cells(horizon) + 1)
    runs["CEPoM"] = replay(CEPoM(UNIT, horizon, pieces=pieces, schedule=schedule), losses)
    return balls | regrets(runs)


def _mass_moved(streams: tuple[Stream, ...], pieces: int, horizon: int, seed: int) -> Readings:
    (own,) = _seeds(horizon, seed, 1)
    return worst(_with_mass(stream(horizon, own), pieces) for stream in streams)


def _root(pieces: int, horizon: int) -> float:
    return 2 * math.sqrt(horizon * math.log(pieces * horizon))


def _density_claims(formula: str, floor: Callable[[int], float]) -> tuple[Claim, ...]:
    return (
        Claim(Kind.DENSITY, Standing.RATE, "sqrt(T ln KT)", partial(_root, 2)),
        Claim(Kind.DENSITY, Standing.FLOOR, formula, floor),
    )


def _mass_claims(formula: str, pieces: int) -> tuple[Claim, ...]:
    return (
        Claim(Kind.BALL, Standing.RATE, formula, partial(_root, pieces)),
        Claim(Kind.INTERNAL, Standing.RATE, formula, partial(_root, pieces), "CEPoM"),
    )


def _ball_bound(horizon: int) -> float:
    n = _cells(horizon)
    between = Smoothness(JUMPS, DENSITY, 0.0).cost(horizon, 1 / (2 * n), math.log(n))
    return math.sqrt(horizon * log_rules(n)) + between


_FLOOR = (
    "Regret is read as the paper defines it, in the density limit. The floor is ours. It holds for "
    "the mean regret of any learner whatever, so the claimed rate cannot. Every learner for an "
    "interval is set against it. Play on points has an infinite density limit, so each point is "
    "first spread over its one of T equal cells. That limit has heavy tails, so CEPoM's reading is "
    f"the median of {_DENSITY_RUNS} streams."
)
_MASS = (
    "Regret is read as in the paper's Lemma 1, with no division by the radius. Ball regret is the "
    "largest at radii of 1/2, 1/8 and 1/32 of the interval. BallHedge, which is ours, is proved to "
    "have the rate at every radius. CEPoM has a fixed schedule of sqrt(T) equal cells, and its "
    "internal regret is that of one cell."
)

THEOREM_6 = [
    Experiment(
        name="theorem-6",
        title="Step losses, in the density limit",
        method="A threshold is hidden in [0, 1]. Each round draws a uniform point, and an action "
        "loses 1 if the point lies between it and the threshold. So a loss has K = 2 pieces, and "
        f"its jump has density 1. {_FLOOR}",
        learner="CEPoM",
        horizons=doublings(16, 256),
        trial=partial(_against_floor, adversaries.hidden_threshold),
        claims=_density_claims("T / (4 ln 4(T+1))", lambda t: t / (4 * math.log(4 * (t + 1)))),
    ),
    Experiment(
        name="theorem-6-mass",
        title="Step losses, for the mass moved",
        method=f"{STEPS} A reading is the worse of that stream and the hidden threshold. {_MASS}",
        learner="BallHedge",
        horizons=doublings(128, 4096),
        trial=partial(_mass_moved, (smoothed, adversaries.hidden_threshold), JUMPS + 1),
        claims=(
            *_mass_claims("sqrt(T ln KT)", JUMPS + 1),
            Claim(Kind.BALL, Standing.PROVED, "sqrt(T ln M) + jumps in a cell", _ball_bound),
        ),
    ),
]
THEOREM_7 = Experiment(
    name="theorem-7",
    title="The lower bound on internal regret",
    method="Two sides of a random boundary have independent fair losses of 0 or 1, so there is "
    f"nothing to learn. A reading is the mean of {_LUCK_RUNS} streams, or for CEPoM's density "
    "limit, which has heavy tails, their median. The theorem is about "
    "every learner, which a measurement can only illustrate. It is read in the density limit, "
    "since finer cells make the regret of one cell as small as one likes.",
    learner="CEPoM",
    horizons=doublings(8, 128),
    trial=_theorem_7,
    claims=(Claim(Kind.DENSITY, Standing.LOWER_RATE, "sqrt(T)", math.sqrt),),
)
THEOREM_11 = [
    Experiment(
        name="theorem-11",
        title="The greedy knapsack rule, in the density limit",
        method="Each round packs three items by value / weight^rho, for rho in [0, 10]. Their "
        "values are independent, and the value packed has K = 2 pieces. The best rho is 10 on "
        f"average, but a quarter of the rounds favour a lower one. {_FLOOR}",
        learner="CEPoM",
        horizons=doublings(16, 256),
        trial=partial(_against_floor, _edge_knapsacks),
        claims=_density_claims("T / (14 ln 4T + 60)", lambda t: t / (14 * math.log(4 * t) + 60)),
    ),
    Experiment(
        name="theorem-11-mass",
        title="The greedy knapsack rule, for the mass moved",
        method=f"Each round packs {_ITEMS} items by value / weight^rho, for rho in [0, 10]. Values "
        f"are uniform, and weights uniform from 1 to the capacity of {_CAPACITY:g}, so K = "
        f"{_KNAPSACK_PIECES}. A reading is the worse of that stream and theorem-11's. K is "
        f"fixed, so the rate is that of sqrt(T ln T). {_MASS}",
        learner="BallHedge",
        horizons=doublings(128, 4096),
        trial=partial(_mass_moved, (_random_knapsacks, _edge_knapsacks), _KNAPSACK_PIECES),
        claims=_mass_claims("sqrt(T ln T)", 1),
    ),
]
