"""How far any joint distribution is from an equilibrium. This knows no solver."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from regretless._errors import InputError
from regretless._games.check.bayesian import BayesianCheck, examine_strategies, read_strategies
from regretless._games.check.deviations import continuum_replies
from regretless._games.check.gaps import table_replies
from regretless._games.check.strategies import interim
from regretless._games.model.bayesian import BayesianGame
from regretless._games.model.behaviour import Behaviour
from regretless._games.model.forms import bayesian_form, read_mixes
from regretless._games.model.game import Game, check_game
from regretless._games.model.joint import Joint, Replies
from regretless._games.model.profiles import read_distribution
from regretless._types import Action, Floats
from regretless._validation import frozen


@dataclass(frozen=True)
class Deviation:
    """Playing ``action`` whenever told ``recommended`` gains ``gain``, in the user's units.

    ``recommended`` is None for an action that is played whatever the recommendation.
    """

    recommended: Action | None
    action: Action
    gain: float

    def to_dict(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}


@dataclass(frozen=True, eq=False)
class Check:
    """What each player could gain by deviating, as a share of that player's payoff range.

    ``gaps`` lets a player answer each recommendation with any action, and ``coarse_gaps`` allows
    one action for all. ``gap`` and ``coarse_gap`` are their largest entries. ``deviations`` holds
    each player's most gainful single swap, and ``coarse_deviations`` the best fixed action.

    ``kind`` is "exact" if every deviation was accounted for, "bounded" if a Lipschitz constant
    shows that the true gaps are at most ``error`` higher, and otherwise "searched", with an
    infinite ``error``. ``payoffs`` are the expected payoffs in the user's units.
    """

    gap: float
    coarse_gap: float
    kind: Literal["exact", "bounded", "searched"]
    error: float
    gaps: Floats
    coarse_gaps: Floats
    payoffs: Floats
    deviations: tuple[Deviation, ...] = field(repr=False)
    coarse_deviations: tuple[Deviation, ...] = field(repr=False)
    _replies: list[Replies] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON. An unknown error is None."""
        return {
            "gap": self.gap,
            "coarse_gap": self.coarse_gap,
            "kind": self.kind,
            "error": self.error if math.isfinite(self.error) else None,
            "gaps": self.gaps.tolist(),
            "coarse_gaps": self.coarse_gaps.tolist(),
            "deviations": [each.to_dict() for each in self.deviations],
            "coarse_deviations": [each.to_dict() for each in self.coarse_deviations],
        }


@overload
def check(
    game: Game,
    profiles: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    *,
    mixes: Sequence[ArrayLike] | None = None,
) -> Check: ...
@overload
def check(game: BayesianGame, profiles: Sequence[Any]) -> BayesianCheck: ...
def check(
    game: Game | BayesianGame,
    profiles: Any = None,
    weights: ArrayLike | None = None,
    *,
    mixes: Sequence[ArrayLike] | None = None,
) -> Check | BayesianCheck:
    """Measure a joint distribution Q, or a Bayesian game's strategies, against equilibrium.

    Player i's gap is the sum over recommendations a of the supremum over all actions b of
    sum_others Q(a, others) (u_i(b, others) - u_i(a, others)), divided by i's payoff range.

    Args:
        game: A ``Game`` or a ``BayesianGame``.
        profiles: Joint actions as ``solve`` returns them, repeats allowed. For a finite game it may
            instead be the (n1, ..., nm) array of probabilities. For a Bayesian game it is each
            player's strategy: a function from types to actions, or from a result's ``strategies``.
        weights: One for each joint action, with a sum of 1.
        mixes: In place of both, for players who draw independently: each one's rows of low, high
            and probability. A row is a uniform draw from its range, which may be a single action.

    >>> import regretless as rl
    >>> chicken = rl.Game([[[6, 2], [7, 0]], [[6, 7], [2, 0]]])
    >>> rl.check(chicken, [[1 / 3, 1 / 3], [1 / 3, 0]]).gap
    0.0
    >>> rl.check(chicken, [[0, 0]], [1]).deviations[0].action
    1
    >>> rl.check(rl.games.all_pay(), mixes=[[[0, 1, 1]], [[0, 1, 1]]]).gap < 1e-12
    True
    """
    if isinstance(game, BayesianGame):
        if weights is not None or mixes is not None:
            raise InputError("a Bayesian game takes a strategy for each player, and nothing else")
        return examine_strategies(game, read_strategies(game, profiles))
    game = check_game(game)
    if mixes is None and profiles is not None:
        return examine(game, *read_distribution(game, profiles, weights))
    if mixes is None or profiles is not None or weights is not None:
        raise InputError("give either profiles and their weights, or mixes")
    form = bayesian_form(game)
    return examine_mixes(game, form, read_mixes(form, mixes))


def examine_mixes(game: Game, form: BayesianGame, strategies: Sequence[Behaviour]) -> Check:
    """A recommendation says nothing of independent rivals, so the coarse gap is the whole gap."""
    found = interim(form, strategies)
    gains = np.concatenate([own.gains * unit for own, unit in zip(found, form._units, strict=True)])
    replies = np.concatenate([own.replies for own in found])[:, None]
    deviations = tuple(
        Deviation(None, space._action(reply), float(gain))
        for space, reply, gain in zip(game.spaces, replies, gains, strict=True)
    )
    gaps, exact = frozen(gains / game._units), game._convex or form._listed or form._against
    return Check(
        gap=float(gaps.max()),
        coarse_gap=float(gaps.max()),
        kind="exact" if exact else "searched",
        error=0.0 if exact else math.inf,
        gaps=gaps,
        coarse_gaps=gaps,
        payoffs=frozen(np.concatenate([own.payoffs for own in found])),
        deviations=deviations,
        coarse_deviations=deviations,
        _replies=[],
    )


def examine(game: Game, rows: Floats, weights: Floats) -> Check:
    """``check`` for a clean distribution, each row a joint action's coordinates side by side."""
    replies = _replies(game, rows, weights)
    gaps, coarse_gaps = np.array([(each.correlated, each.coarse) for each in replies]).T
    error = max(each.error for each in replies)
    swaps, fixed = [], []
    for space, unit, each in zip(game.spaces, game._units, replies, strict=True):
        worst, gains = each.gains[:-1].argmax(), (each.gains * unit).tolist()
        told, played = space._action(each.sources[worst]), space._action(each.targets[worst])
        swaps.append(Deviation(told, played, gains[worst]))
        fixed.append(Deviation(None, space._action(each.targets[-1]), gains[-1]))
    return Check(
        gap=float(gaps.max()),
        coarse_gap=float(coarse_gaps.max()),
        kind="exact" if error == 0 else "bounded" if math.isfinite(error) else "searched",
        error=error,
        gaps=frozen(gaps),
        coarse_gaps=frozen(coarse_gaps),
        payoffs=frozen(game._at(game._split(rows)) @ weights),
        deviations=tuple(swaps),
        coarse_deviations=tuple(fixed),
        _replies=replies,
    )


def _replies(game: Game, rows: Floats, weights: Floats) -> list[Replies]:
    if own := game._replies(rows, weights):
        return own
    players = range(len(game.spaces))
    if game.finite:
        joint = Joint(rows.astype(np.int64), weights)
        return [table_replies(game._table, joint, player) for player in players]
    return [continuum_replies(game, rows, weights, player) for player in players]
