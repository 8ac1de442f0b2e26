"""How far strategies are from a Bayes-Nash equilibrium."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from regretless._errors import InputError
from regretless._games.check.strategies import Interim, interim
from regretless._games.model.bayesian import BayesianGame, one_each
from regretless._games.model.behaviour import Behaviour, from_function
from regretless._types import Floats
from regretless._validation import frozen


@dataclass(frozen=True)
class TypeDeviation:
    """A player of this ``type`` gains ``gain``, in the user's units, by playing ``action``."""

    type: float
    action: float
    gain: float


@dataclass(frozen=True, eq=False)
class BayesianCheck:
    """What each player gains if every type plays its best reply, as a share of the payoff range.

    ``gaps`` averages over the player's types, and ``gap`` is the largest of them. ``deviations``
    holds each player's type that gains most. ``payoffs`` are expected, in the user's units.

    ``kind`` is "exact" if every type and action was tried. Otherwise it is "searched": expectations
    are numerical, and a narrow peak can be missed.
    """

    gap: float
    kind: Literal["exact", "searched"]
    gaps: Floats
    payoffs: Floats
    deviations: tuple[TypeDeviation, ...] = field(repr=False)
    _interim: list[Interim] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "gap": self.gap,
            "kind": self.kind,
            "gaps": self.gaps.tolist(),
            "deviations": [dict(vars(each)) for each in self.deviations],
        }


def examine_strategies(game: BayesianGame, strategies: Sequence[Behaviour]) -> BayesianCheck:
    found, deviations = interim(game, strategies), []
    for own, prior, space, unit in zip(found, game._priors, game.spaces, game._units, strict=True):
        k = int((own.gains * (own.chances > 0)).argmax())
        worst, reply = prior.shown(own.positions[k]).item(), space._action(own.replies[k : k + 1])
        deviations.append(TypeDeviation(worst, reply, float(own.gains[k] * unit)))
    gaps = frozen(np.array([own.gap for own in found]))
    return BayesianCheck(
        gap=float(gaps.max()),
        kind="exact" if game._listed else "searched",
        gaps=gaps,
        payoffs=frozen(np.array([own.chances @ own.payoffs for own in found])),
        deviations=tuple(deviations),
        _interim=found,
    )


def read_strategies(game: BayesianGame, strategies: Any) -> list[Behaviour]:
    """Each is a function from types to actions, or one of a result's ``strategies``."""
    given = one_each(strategies, len(game.spaces), "strategies")
    if game._structure.symmetric and all(each is given[0] for each in given):
        return [_read(game, 0, given[0])] * len(given)
    return [_read(game, player, each) for player, each in enumerate(given)]


def _read(game: BayesianGame, player: int, strategy: Any) -> Behaviour:
    prior, space, name = game._priors[player], game.spaces[player], f"strategies[{player}]"
    if callable(strategy):
        return from_function(strategy, prior, space, name)
    if not isinstance(strategy, Behaviour):
        raise InputError(f"{name} must be a function from types to actions, or from a result")
    same_types = np.array_equal(strategy.cuts[[0, -1]], prior.knots[[0, -1]])
    if not same_types or (space._project(strategy.edges) != strategy.edges).any():
        raise InputError(f"{name} is for a player with other types or actions")
    return strategy
