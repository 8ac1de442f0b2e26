"""A ``Game`` seen as a Bayesian one, which is how independent mixes are found and checked."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Finite, Region
from regretless._errors import InputError
from regretless._games.model.bayesian import BayesianGame, one_each
from regretless._games.model.behaviour import Behaviour, from_pieces, read_mix
from regretless._games.model.game import Game
from regretless._games.model.private_values import PrivateValues
from regretless._types import Floats

_DIGITS = 6
_MOST_ENTRIES = 1 << 23  # in a joint distribution: its joint actions times the players


def bayesian_form(game: Game) -> BayesianGame:
    """Each of the game's players is one type of one of this form's, in order."""
    if any(isinstance(space, Region) for space in game.spaces):
        raise InputError("a mix over ranges needs actions that are single numbers")
    return game.bayesian if isinstance(game, PrivateValues) else _OneType(game)


class _OneType(BayesianGame):
    def __init__(self, game: Game) -> None:
        def payoffs(_: Any, actions: Any) -> Floats:
            return game._at([each[:, None] for each in actions])

        self._game = game
        super().__init__(payoffs, [Finite(1)] * len(game.spaces), game.spaces)

    def _extremes(self) -> tuple[Floats, Floats]:
        return self._game._lows.copy(), self._game._lows + self._game.ranges


def read_mixes(form: BayesianGame, mixes: Sequence[ArrayLike]) -> list[Behaviour]:
    """The form's strategies, from a user's mix for each of the game's players."""
    types = [len(prior.knots) - 1 for prior in form._priors]
    given = one_each(mixes, sum(types), "mixes")
    groups = np.split(np.arange(len(given)), np.cumsum(types)[:-1])
    return [
        from_pieces(prior.knots, [read_mix(given[k], space, f"mixes[{k}]") for k in players])
        for prior, space, players in zip(form._priors, form.spaces, groups, strict=True)
    ]


def shown_mixes(strategies: Sequence[Behaviour]) -> tuple[Floats, ...]:
    return tuple(own.pieces(cell) for own in strategies for cell in range(len(own.shares)))


class Lottery(NamedTuple):
    """Joint actions and weights, and whether they are exactly the strategies' product."""

    rows: Floats
    weights: Floats
    exact: bool


def lottery(strategies: Sequence[Behaviour], cells: int = _MOST_ENTRIES) -> Lottery:
    """At most ``cells`` joint actions, and weights, under which players draw independently.

    A player has one type at a time, so one uniform number can drive all of them. A few atoms are
    kept exactly. Otherwise that number is drawn from equally spaced values.
    """
    cells = min(cells, _MOST_ENTRIES // sum(len(own.shares) for own in strategies))
    most, plans, chances = max(1, int(cells ** (1 / len(strategies)))), [], []
    exact = True
    for own in strategies:
        edges = np.unique(np.append(own.shares.cumsum(axis=1).round(12), [0, 1]))
        if own.shares[:, 1::2].any() or len(edges) - 1 > most:
            edges, exact = np.linspace(0, 1, most + 1), False
        types, levels = np.meshgrid(own.cuts[:-1], (edges[:-1] + edges[1:]) / 2)
        actions = own.quantile(types, levels)
        if own.shares[:, 1::2].any():  # Rounding must not decide between players who mix alike.
            digits = _DIGITS - math.floor(math.log10(np.ptp(own.edges)))
            actions = actions.round(digits).clip(own.edges[0], own.edges[-1])
        plan, place = np.unique(actions, axis=0, return_inverse=True)
        plans.append(plan)
        chances.append(np.bincount(place.ravel(), np.diff(edges)))
    drawn = np.indices([len(plan) for plan in plans]).reshape(len(plans), -1)
    rows = np.hstack([plan[k] for plan, k in zip(plans, drawn, strict=True)])
    weights = np.prod([own[k] for own, k in zip(chances, drawn, strict=True)], axis=0)
    return Lottery(rows, weights, exact)
