"""Our learners by name, each set up for a game: losses in [0, 1] and a known number of rounds."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from regretless._core.spaces import Finite, Interval, Space, dimensions
from regretless._errors import InputError
from regretless._learners.cepom import CEPoM
from regretless._learners.cover import enclosing_radius
from regretless._learners.depom import DEPoM
from regretless._learners.fixed_share import FixedShare
from regretless._learners.hedge import Hedge
from regretless._learners.internal_exp3 import InternalExp3
from regretless._learners.quantile import QuantileHedge, TwoExperts
from regretless._learners.reductions import BlumMansour, StoltzLugosi
from regretless._learners.swap import Swap
from regretless._learners.tree_swap import TreeSwap
from regretless._learners.uniform import Uniform
from regretless._live.tuner import Tuner

Maker = Callable[[Space], Any]
"""Makes one player's learner."""

_COVER = 64  # about this many points; the paper's own cover grows with the rounds, past any use


class Seat(NamedTuple):
    space: Space
    rounds: int
    seed: int

    @property
    def eps(self) -> float | None:
        if isinstance(self.space, Finite):
            return None
        return enclosing_radius(self.space) / math.pow(_COVER, 1 / dimensions(self.space))


def _internal_exp3(seat: Seat) -> InternalExp3:
    eps = None if isinstance(seat.space, Interval) else seat.eps
    return InternalExp3(seat.space, seat.rounds, seat.seed, eps=eps)


_BUILDERS: dict[type, Callable[[Any], Any]] = {
    Swap: lambda seat: Swap(seat.space),
    Hedge: lambda seat: Hedge(seat.space, seat.rounds),
    DEPoM: lambda seat: DEPoM(seat.space, seat.rounds, eps=seat.eps),
    CEPoM: lambda seat: CEPoM(seat.space, seat.rounds),
    BlumMansour: lambda seat: BlumMansour(seat.space),
    StoltzLugosi: lambda seat: StoltzLugosi(seat.space),
    TreeSwap: lambda seat: TreeSwap(seat.space, seat.rounds),
    QuantileHedge: lambda seat: QuantileHedge(seat.space),
    FixedShare: lambda seat: FixedShare(seat.space, seat.rounds),
    TwoExperts: lambda seat: TwoExperts(),
    InternalExp3: _internal_exp3,
    Tuner: lambda seat: Tuner(seat.space, maximize=False, seed=seat.seed),
    Uniform: lambda seat: Uniform(seat.space),
}
NAMES = tuple(kind.__name__ for kind in _BUILDERS)


def build(learner: str | Maker, seat: Seat) -> Any:
    """One player's learner, from a name in any case, one of our classes, or a function."""
    for kind, builder in _BUILDERS.items():
        if learner is kind or (isinstance(learner, str) and _key(learner) == _key(kind.__name__)):
            return builder(seat)
    if isinstance(learner, str):
        raise InputError(f"there is no learner {learner!r}; choose from {', '.join(NAMES)}")
    if not callable(learner):
        raise TypeError(
            f"learner must be a name, or a function from a space to a learner, not {learner!r}"
        )
    return learner(seat.space)


def _key(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")
