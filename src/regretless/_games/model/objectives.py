"""What ``solve`` maximises or minimises, whichever way it was given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._games.model.game import Game
from regretless._games.model.payoffs import Formula, evaluate
from regretless._types import Floats
from regretless._validation import numbers

ObjectiveLike = str | ArrayLike | Formula
_PREFIXES = {"best": False, "max": False, "worst": True, "min": True}


class Objective(NamedTuple):
    """``at`` gives its value at each player's points. Entropy, which is not linear, has none."""

    name: str
    minimize: bool
    at: Callable[[Sequence[Floats]], Floats] | None

    def worth(self, points: Sequence[Floats]) -> Floats:
        """Its values, scaled to [0, 1] so that 1 is the most wanted."""
        assert self.at is not None
        values = -self.at(points) if self.minimize else self.at(points)
        return np.ascontiguousarray((values - values.min()) / (np.ptp(values) or 1.0))

    def value(self, points: Sequence[Floats], weights: Floats) -> float:
        return float((-np.log(weights) if self.at is None else self.at(points)) @ weights)


def read_objective(game: Game, objective: ObjectiveLike, minimize: bool = False) -> Objective:
    if isinstance(objective, str):
        prefix, _, rest = objective.partition("-")
        if prefix in _PREFIXES:
            if minimize and not _PREFIXES[prefix]:
                raise InputError(f"the objective {objective!r} cannot be minimised")
            objective, minimize = rest, _PREFIXES[prefix]
        return _named(game, objective, minimize)
    if callable(objective):
        return _formula(game, "objective", minimize, objective)
    if not game.finite:
        raise InputError("on a continuum the objective must be a name or a callable, not an array")
    table, shape = numbers(objective, "objective"), game._array.shape[1:]
    if table.shape != shape:
        raise InputError(f"the objective must have shape {shape}, not {table.shape}")
    return _formula(game, "objective", minimize, lambda *actions: table[actions])


def _named(game: Game, name: str, minimize: bool) -> Objective:
    if name == "welfare":
        return Objective(name, minimize, lambda points: game._at(points).sum(axis=0))
    if name in game._measures:
        return _formula(game, name, minimize, game._measures[name])
    if name != "entropy":
        known = ", ".join([*game.objectives, *["entropy"] * game.finite])
        raise InputError(f"this game has no objective {name!r}; it has {known}")
    if minimize:
        raise InputError("entropy can only be maximised")
    if not game.finite:
        raise InputError("entropy needs a finite game; a built-in one takes a number of points")
    return Objective(name, minimize, None)


def _formula(game: Game, name: str, minimize: bool, formula: Formula) -> Objective:
    return Objective(
        name, minimize, lambda at: evaluate(formula, game.spaces, at, 1, "objective")[0]
    )
