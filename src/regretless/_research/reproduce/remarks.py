"""Remarks 1, 3 and 4 of Sharma (AAAI 2024), which the paper states without proof or algorithm."""

from __future__ import annotations

import math
from functools import cache

from regretless import adversaries
from regretless._learners.base import replay
from regretless._learners.cover import greedy_cover
from regretless._learners.depom import DEPoM
from regretless._learners.discretization import coarse_eps
from regretless._learners.implicit_exploration import chance_margin
from regretless._learners.internal_exp3 import InternalExp3
from regretless._learners.reductions import BlumMansour
from regretless._research.reproduce.design import (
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
from regretless._research.reproduce.streams import DISTANCES, UNIT, distances

_DIMENSIONS = (1, 2, 3)
_CONFIDENCE = 0.99
_EXPLICIT = "InternalExp3, no confidence"


@cache
def _coarse_cover(horizon: int) -> tuple[float, int]:
    """Its radius, and its number of points."""
    eps = coarse_eps(UNIT, horizon, 1.0)
    return eps, len(greedy_cover(UNIT, eps))


def _remark_1(horizon: int, seed: int) -> Readings:
    return worst(
        regrets(
            beside_baselines(BlumMansour(UNIT, horizon=horizon, lipschitz=1), losses)
            | {"DEPoM": replay(DEPoM(UNIT, horizon, eps=_coarse_cover(horizon)[0]), losses)}
        )
        for losses in distances(horizon, seed)
    )


def _swap_bound(horizon: int) -> float:
    eps, n = _coarse_cover(horizon)
    return math.sqrt(n * horizon * math.log(n)) + horizon * eps


def _remark_3(horizon: int, seed: int) -> Readings:
    def read(dimensions: int) -> Readings:
        losses = adversaries.sloped(horizon, seed, dimensions=dimensions, jumps=1, density=1)
        learner = DEPoM(losses.space, horizon, eps=math.sqrt(dimensions / horizon))
        return regrets(beside_baselines(learner, losses))

    return worst(map(read, _DIMENSIONS))


def _remark_4(horizon: int, seed: int) -> Readings:
    def new(confidence: float | None) -> InternalExp3:
        return InternalExp3(UNIT, horizon, seed, lipschitz=1, confidence=confidence)

    *_, moving = distances(horizon, seed)
    return regrets(
        beside_baselines(new(_CONFIDENCE), moving) | {_EXPLICIT: replay(new(None), moving)}
    )


def _likely_bound(horizon: int) -> float:
    """The learner's own, with the sum of its rates replaced by an integral."""
    eps, n = _coarse_cover(horizon)
    if n == 1:
        return horizon * eps
    first_rate = math.sqrt(2 * math.log(n) / n)
    rate = first_rate / math.sqrt(horizon + 1)
    expected = math.log(n * (n - 1)) / rate + (n + 1) * first_rate * math.sqrt(horizon)
    return expected + chance_margin(n, horizon, rate, 1 - _CONFIDENCE) + horizon * eps


def _root(horizon: int) -> float:
    return math.sqrt(horizon * math.log(horizon))


def _two_thirds(horizon: int) -> float:
    return math.pow(horizon, 2 / 3) * math.sqrt(math.log(horizon))


EXPERIMENTS = [
    Experiment(
        name="remark-1",
        title="Blum-Mansour on a cover",
        method=f"{DISTANCES} The cover has N points and eps = (1.5 / T)^(1/3). DEPoM plays the "
        "same cover here; theorem-4 has it on its own, at T = 512 on the same losses.",
        learner="BlumMansour",
        horizons=doublings(512, 8192),
        trial=_remark_1,
        claims=(
            Claim(Kind.SWAP, Standing.RATE, "T^(2/3) sqrt(ln T)", _two_thirds),
            Claim(Kind.SWAP, Standing.PROVED, "sqrt(N T ln N) + T eps", _swap_bound),
        ),
    ),
    Experiment(
        name="remark-3",
        title="Sloped losses with jumps, in up to three dimensions",
        method="A loss is a cone of slope 1/2 on the unit box, with a jump of 1/2 at a random "
        "plane of density 1. A reading is the worst of one, two and three dimensions. The cover "
        "has eps = sqrt(d / T), for which we prove the rate. The best targets are searched for, "
        "so a reading may be a little low.",
        learner="DEPoM",
        horizons=doublings(16, 128),
        trial=_remark_3,
        claims=(Claim(Kind.INTERNAL, Standing.RATE, "sqrt(T ln T)", _root),),
    ),
    Experiment(
        name="remark-4",
        title="A bandit bound that holds with high probability",
        method="The loss is |x - c| on [0, 1], with c from Beta(2, 6), mirrored from halfway on. "
        f"InternalExp3 has confidence={_CONFIDENCE}, and so explores implicitly, on Theorem 8's "
        "cover. The bound is ours. It is on each single run and all swaps at once, and may fail in "
        "one run of a hundred. Swap has full feedback, so it is a yardstick and no rival.",
        learner="InternalExp3",
        horizons=doublings(512, 16384),
        trial=_remark_4,
        claims=(
            Claim(Kind.INTERNAL, Standing.RATE, "T^(2/3) sqrt(ln T)", _two_thirds),
            Claim(Kind.INTERNAL, Standing.PROVED, "at 99% confidence", _likely_bound),
        ),
    ),
]
