"""What an experiment is: a trial to repeat, and the claims to hold against it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from regretless._core.batches import Losses
from regretless._core.spaces import Space
from regretless._learners.base import Learner, replay
from regretless._learners.swap import Swap
from regretless._learners.uniform import Uniform
from regretless._regret.meter import Run

UNIFORM, SWAP = "Uniform play", "Swap"


class Kind(StrEnum):
    """What is measured. The page has one panel for each."""

    EXTERNAL = "external regret"
    INTERNAL = "internal regret"
    SWAP = "swap regret"
    DENSITY = "density-limit regret"
    BALL = "ball regret"
    QUANTILE = "quantile regret"
    PEAK = "peak regret"
    WINDOW = "window count"


class Standing(StrEnum):
    """What a claim's curve is worth."""

    PROVED = "proved bound"
    UNPROVED = "unproved figure"
    RATE = "rate"
    LOWER_RATE = "lower rate"
    FLOOR = "proved floor"


Series = tuple[Kind, str]
"""A kind of reading, and who it was taken on."""

Readings = dict[Series, float]


@dataclass(frozen=True)
class Claim:
    """The subject's ``kind`` of reading follows ``curve``, a function of the horizon.

    Only the slope of a rate's curve has meaning. A floor is under every player's mean, and grows
    faster than the rate that the source claims.
    """

    kind: Kind
    standing: Standing
    formula: str
    curve: Callable[[int], float]
    player: str | None = None
    """Whom this one claim is about, if not the subject."""

    @property
    def is_rate(self) -> bool:
        return self.standing in (Standing.RATE, Standing.LOWER_RATE)


@dataclass(frozen=True)
class Experiment:
    """``trial(horizon, seed)`` reads ``subject``, uniform play and ``Swap`` on the same losses.

    The first of the ``claims`` is the headline. ``learner`` is held against uniform play.
    """

    name: str
    title: str
    method: str
    learner: str
    horizons: tuple[int, ...]
    trial: Callable[[int, int], Readings]
    claims: tuple[Claim, ...]
    subject: str | None = None
    """Whom the claims are about, if not the learner."""

    def series(self, claim: Claim) -> Series:
        return claim.kind, claim.player or self.subject or self.learner


def doublings(first: int, last: int) -> tuple[int, ...]:
    """
    >>> doublings(16, 128)
    (16, 32, 64, 128)
    """
    return tuple(first << k for k in range(int(math.log2(last / first)) + 1))


def baselines(space: Space, losses: Losses, cells: int = 256) -> dict[str, Run]:
    """Uniform play and ``Swap``, which stand beside every learner."""
    return {UNIFORM: replay(Uniform(space, cells=cells), losses), SWAP: replay(Swap(space), losses)}


def beside_baselines(learner: Learner, losses: Losses) -> dict[str, Run]:
    """Uniform play gets as many cells as the learner has sources, to compare internal regret."""
    run = replay(learner, losses)
    sources = run.plays._largest_support(run.rounds)
    return {type(learner).__name__: run, **baselines(learner.space, losses, sources)}


def regrets(runs: Mapping[str, Run]) -> Readings:
    """The three regrets of each player's run."""
    return {
        (kind, player): value
        for player, run in runs.items()
        for kind, value in (
            (Kind.INTERNAL, run.regret.internal),
            (Kind.EXTERNAL, run.regret.external),
            (Kind.SWAP, run.regret.swap),
        )
    }


def worst(streams: Iterable[Readings]) -> Readings:
    """Each reading's largest value on several streams, since a bound is about the worst case."""
    each = list(streams)
    return {series: max(readings[series] for readings in each) for series in each[0]}
