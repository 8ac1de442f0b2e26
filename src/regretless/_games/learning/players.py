"""Each player's learner, set up for a game: losses in [0, 1] and a known number of rounds."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, cast

from regretless._core.spaces import Finite, Interval, Space, dimensions
from regretless._errors import InputError
from regretless._learners import registry
from regretless._learners.cover import enclosing_radius
from regretless._live.tuner import Tuner

Maker = Callable[[Space], Any]
"""Makes one player's learner."""

NAMES = (*registry.IN_ROUNDS, "Tuner")
_COVER = 64  # about this many points; the paper's own cover grows with the rounds, past any use


def new_learner(learner: str | Maker, space: Space, rounds: int, seed: int) -> Any:
    """One player's learner, from a name in any case, one of our classes, or a function."""
    name = _name(learner)
    if name == "Tuner":
        return Tuner(cast(Any, space), maximize=False, seed=seed)  # it refuses a Ball itself
    if name:
        # On an interval InternalExp3 has cells of its own, and needs no cover.
        own_cells = name == "InternalExp3" and isinstance(space, Interval)
        eps = None
        if not (own_cells or isinstance(space, Finite)):
            eps = enclosing_radius(space) / math.pow(_COVER, 1 / dimensions(space))
        return registry.build(name, space=space, horizon=rounds, seed=seed, eps=eps)
    if isinstance(learner, str):
        raise InputError(f"there is no learner {learner!r}; choose from {', '.join(NAMES)}")
    if not callable(learner):
        raise TypeError(
            f"learner must be a name, or a function from a space to a learner, not {learner!r}"
        )
    return learner(space)


def _name(learner: object) -> str | None:
    """Which of ``NAMES`` is meant, if any."""
    if isinstance(learner, str):
        key = learner.lower().replace("-", "").replace("_", "")
        return next((name for name in NAMES if name.lower() == key), None)
    classes = {name: registry.learner_class(name) for name in registry.IN_ROUNDS} | {"Tuner": Tuner}
    return next((name for name, each in classes.items() if each is learner), None)
