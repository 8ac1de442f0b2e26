"""What a Bayesian game's payoffs do not depend on, found by trying them at random points.

Each finding shrinks the sums over rivals: an auction among ten costs little more than among two.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regretless._core.spaces import Finite, Interval
from regretless._games.model.priors import Prior
from regretless._types import Bools, Floats, Ints

_PROBES = 4096
_ROUNDING = 1e-11  # of the payoff range


class Structure(NamedTuple):
    """``private``: no payoff depends on a rival's type. ``symmetric``: all players are alike.

    ``lead`` is 1 if, of the rivals' actions, only the highest matters and how many chose it. It is
    -1 if the same holds of the lowest, and otherwise 0. Without ``at_ties``, all this holds
    only where no two actions are equal, as when ties go to the first player.
    """

    private: bool = False
    symmetric: bool = False
    lead: int = 0
    at_ties: bool = True


def probe(
    payoffs: Callable[[Floats, Floats], Floats],
    priors: Sequence[Prior],
    spaces: Sequence[Finite | Interval],
    ranges: Floats,
) -> Structure:
    """``payoffs`` takes (players, K) positions and actions."""
    rng, players = np.random.default_rng(0), np.arange(len(spaces))

    def drawn() -> Floats:
        return np.array([_draw(prior.space, rng.random(_PROBES)) for prior in priors])

    # Actions come at every scale and near both ends, and half are copies, so that there are ties.
    shares = rng.random((len(spaces), _PROBES)) * rng.random(_PROBES) ** rng.choice(4, _PROBES)
    shares = np.where(rng.random(_PROBES) < 0.5, shares, 1 - shares)
    shares[:, ::2] = np.take_along_axis(shares, rng.choice(players, shares.shape), 0)[:, ::2]
    shares[:, ::8] = (2 * shares[:, ::8]).round() / 2
    actions = np.array([_draw(space, own) for space, own in zip(spaces, shares, strict=True)])
    types, others = drawn(), drawn()
    found = _structure(payoffs, priors, spaces, ranges, types, others, actions)
    if found.lead or len(spaces) < 3 or any(isinstance(space, Finite) for space in spaces):
        return found
    apart = np.diff(np.sort(actions, axis=0), axis=0).all(axis=0)
    untied = types[:, apart], others[:, apart], actions[:, apart]
    loose = _structure(payoffs, priors, spaces, ranges, *untied)
    return loose._replace(at_ties=False) if loose.lead else found


def _structure(
    payoffs: Callable[[Floats, Floats], Floats],
    priors: Sequence[Prior],
    spaces: Sequence[Finite | Interval],
    ranges: Floats,
    types: Floats,
    others: Floats,
    actions: Floats,
) -> Structure:
    """What holds at these points. ``others`` are a second draw of the types."""
    players = np.arange(len(spaces))
    usual = payoffs(types, actions)

    def same(found: Floats, who: int | Ints) -> bool:
        return np.allclose(found, usual[who], rtol=1e-14, atol=_ROUNDING * ranges[who].min())

    def only_leaders_matter(player: int, lead: int) -> bool:
        rivals, moved = lead * actions[players != player], actions.copy()
        best = rivals.max(axis=0)
        tied = players[:-1, None] < (rivals == best).sum(axis=0)
        moved[players != player] = np.where(tied, lead * best, trailing(spaces[0], lead))
        return same(payoffs(types, moved)[player], player)

    private = all(
        same(payoffs(np.where(players[:, None] == i, types, others), actions)[i], i)
        for i in range(len(spaces))
    )
    alike = len(set(spaces)) == 1
    # A turn and a swap generate every order of the players.
    orders = np.roll(players, 1), np.r_[players[:2][::-1], players[2:]]
    symmetric = (
        alike
        and all(priors[0].same_as(prior) for prior in priors)
        and all(same(payoffs(types[order], actions[order]), order) for order in orders)
    )
    leads = (1, -1) if private and alike and len(spaces) > 2 else ()
    found = (
        lead for lead in leads if all(only_leaders_matter(i, lead) for i in range(len(spaces)))
    )
    return Structure(private, symmetric, next(found, 0))


def ends(space: Finite | Interval) -> tuple[float, float]:
    return (0.0, space.n - 1.0) if isinstance(space, Finite) else (space.lo, space.hi)


def trailing(space: Finite | Interval, lead: int) -> float:
    """The action that is furthest from leading."""
    return ends(space)[lead < 0]


def leading(masses: Sequence[Floats], lead: int, atoms: Bools) -> Floats:
    """The (..., rivals, states) chances that a state leads, with 1, 2, ... rivals in it.

    ``masses`` has each rival's (..., states) chances. They are the coefficients of the product of
    (behind + z level). Draws from a range never tie, so only ``atoms`` hold more than one rival.
    """
    terms = np.zeros((len(masses) + 1, *masses[0].shape))
    terms[0] = 1.0
    for count, level in enumerate(masses, 1):
        behind = level[..., ::lead].cumsum(axis=-1)[..., ::lead] - level
        joined = terms[:count] * level
        terms[:count] *= behind
        terms[1 : count + 1] += joined
    terms[1] += terms[2:].sum(axis=0) * ~atoms
    terms[2:] *= atoms
    return np.moveaxis(terms[1:], 0, -2)


def _draw(space: Finite | Interval, shares: Floats) -> Floats:
    if isinstance(space, Finite):
        return space._project(shares * space.n - 0.5)
    return space._project(space.lo + shares * (space.hi - space.lo))
