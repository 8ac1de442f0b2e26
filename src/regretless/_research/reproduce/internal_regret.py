"""Sharma, "No Internal Regret with Non-convex Loss Functions" (AAAI 2024).

Every learner is built afresh for each horizon, with the paper's parameters, and every loss has a
range of width 1.
"""

from __future__ import annotations

import math

from regretless import adversaries
from regretless._learners.depom import DEPoM
from regretless._learners.hedge import Hedge
from regretless._learners.internal_exp3 import InternalExp3
from regretless._regret.dispersion import dispersion
from regretless._research.reproduce import step_losses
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
from regretless._research.reproduce.streams import (
    DENSITY,
    DISTANCES,
    JUMPS,
    STEPS,
    UNIT,
    distances,
    smoothed,
)

_SMOOTHED = "Smoothed jumps"


def _theorem_4(horizon: int, seed: int) -> Readings:
    learners = ((DEPoM(UNIT, horizon, lipschitz=1), each) for each in distances(horizon, seed))
    return worst(regrets(beside_baselines(*pair)) for pair in learners)


def _lemma_5(horizon: int, seed: int) -> Readings:
    losses = smoothed(horizon, seed)
    streams = {_SMOOTHED: losses, "Halving adversary": adversaries.halving(horizon, seed)}
    counts: Readings = {
        (Kind.WINDOW, name): dispersion(each, UNIT).count(horizon**-0.5)
        for name, each in streams.items()
    }
    return counts | regrets(beside_baselines(Hedge(UNIT, horizon), losses))


def _theorem_8(horizon: int, seed: int) -> Readings:
    return worst(
        regrets(beside_baselines(InternalExp3(UNIT, horizon, seed, lipschitz=1), losses))
        for losses in distances(horizon, seed)
    )


def _theorem_9(horizon: int, seed: int) -> Readings:
    return regrets(beside_baselines(InternalExp3(UNIT, horizon, seed), smoothed(horizon, seed)))


def _cover_bound(horizon: int) -> float:
    """2 sqrt(T ln N) + T L eps, for N = 3 R / eps, eps = 1 / (L T), L = 1 and R = 1/2."""
    return 2 * math.sqrt(horizon * math.log(1.5 * horizon)) + 1


def _window_bound(horizon: int) -> float:
    """A window's count for one jump exceeds its mean by at most 2 T D, for D as in Kolmogorov's
    test, and the Dvoretzky-Kiefer-Wolfowitz inequality gives E[D] <= sqrt(pi / (2 T)).
    """
    return JUMPS * (DENSITY + math.sqrt(2 * math.pi)) * math.sqrt(horizon)


def _bandit_rate(horizon: int) -> float:
    return math.pow(horizon, 2 / 3)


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
        method=f"{DISTANCES} The cover has eps = 1 / (L T), with L = 1 and radius R = 1/2. The "
        "constant is the one in the theorem's proof.",
        learner="DEPoM",
        horizons=doublings(32, 512),
        trial=_theorem_4,
        claims=(Claim(Kind.INTERNAL, Standing.PROVED, "2 sqrt(T ln 3RLT) + 1", _cover_bound),),
    ),
    Experiment(
        name="lemma-5",
        title="Jumps of bounded density are dispersed",
        method=f"{STEPS} The lemma gives the rate; the constant, which bounds the mean count, "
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
    *step_losses.THEOREM_6,
    step_losses.THEOREM_7,
    Experiment(
        name="theorem-8",
        title="Bandit feedback on Lipschitz losses",
        method=f"{DISTANCES} {_BANDIT}",
        learner="InternalExp3",
        horizons=doublings(512, 16384),
        trial=_theorem_8,
        claims=_BANDIT_CLAIMS,
    ),
    Experiment(
        name="theorem-9",
        title="Bandit feedback on step losses",
        method=f"{STEPS} There are T^(1/3) equal cells. {_BANDIT}",
        learner="InternalExp3",
        horizons=doublings(512, 16384),
        trial=_theorem_9,
        claims=_BANDIT_CLAIMS,
    ),
    *step_losses.THEOREM_11,
]
