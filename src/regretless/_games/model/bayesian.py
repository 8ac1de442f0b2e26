"""A game in which each player knows something that the others do not."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Finite, Interval, Space
from regretless._errors import InputError
from regretless._games.model.game import read_players, read_spaces
from regretless._games.model.payoffs import crossed, evaluate
from regretless._games.model.priors import Prior, Types, read_prior
from regretless._games.model.ranges import searched_extremes
from regretless._games.model.structure import probe
from regretless._limits import MAX_PLAYERS
from regretless._types import Floats
from regretless._validation import count, frozen, numbers, within_limit

Actions = Sequence[Floats] | Floats
"""An array for each player."""

_ALL = slice(None)
_LISTED = 1 << 20  # joint types and actions; up to this many, every one is tried


class BayesianGame:
    """A game with private types, such as an auction in which bidders know only their own values.

    Args:
        payoffs: A callable ``payoffs(types, actions)`` that returns one array for each player. Both
            arguments are tuples of one array for each player, and hold many cases at once.
        types: Each player's types: an ``Interval``, a list of numbers, or a ``Finite`` for indices.
        spaces: Each player's actions: an ``Interval`` or a ``Finite``.
        priors: For each player, None for uniform types; probabilities, for finitely many; or on an
            interval a density function or a SciPy distribution, which is cut off at its ends.
        joint_prior: For types that are not independent, in place of ``priors``: a callable of
            ``types`` that gives their density up to a factor, or an array with an axis for each
            player.
        title: A name for reports.
        players: Their names.

    >>> import regretless as rl
    >>> def first_price(values, bids):
    ...     (v, w), (x, y) = values, bids
    ...     wins = (x > y) + (x == y) / 2
    ...     return (v - x) * wins, (w - y) * (1 - wins)
    >>> unit = rl.Interval(0, 1)
    >>> auction = rl.BayesianGame(first_price, types=[unit] * 2, spaces=[unit] * 2)
    >>> rl.solve(auction).mean_action(0, [0.4, 0.8]).round(2).tolist()
    [0.2, 0.4]
    """

    # For a symmetric game whose grid may be too fine for a table: the (types, actions) payoffs,
    # given the (rivals, actions) chances.
    _against: Callable[[Floats], Floats] | None = None

    def __init__(
        self,
        payoffs: Callable[[Any, Any], Any],
        types: Sequence[Types],
        spaces: Sequence[Space],
        *,
        priors: Sequence[Any] | None = None,
        joint_prior: Callable[[Any], ArrayLike] | ArrayLike | None = None,
        title: str | None = None,
        players: Sequence[str] | None = None,
    ) -> None:
        if not callable(payoffs):
            raise TypeError(f"payoffs must be a function of types and actions, not {payoffs!r}")
        given = read_spaces(spaces)
        self._spaces = tuple(each for each in given if isinstance(each, Finite | Interval))
        if len(self._spaces) < (size := len(given)):
            raise InputError("an action in a Bayesian game is one number: no Box and no Ball")
        within_limit(size, MAX_PLAYERS, "players")
        if priors is not None and joint_prior is not None:
            raise InputError("give priors or joint_prior, not both")
        each_prior = [None] * size if priors is None else one_each(priors, size, "priors")
        each_types = one_each(types, size, "types")
        self._priors = tuple(map(read_prior, each_types, each_prior, range(size)))
        self._payoffs, self._title = payoffs, "" if title is None else str(title)
        self._players = read_players(players, size)
        self._density = None if joint_prior is None else _density(joint_prior, self._priors)
        lows, highs = self._extremes()
        self._structure = probe(self._weighted, self._priors, self._spaces, highs - lows)
        if self._structure.symmetric:  # Each player's search may have fallen short differently.
            lows[:], highs[:] = lows.min(), highs.max()
        self._ranges = frozen(highs - lows)
        self._units = np.where(self._ranges > 0, self._ranges, 1.0)

    @property
    def payoffs(self) -> Callable[[Any, Any], Any]:
        return self._payoffs

    @property
    def types(self) -> tuple[Finite | Interval | Floats, ...]:
        return tuple(each.space if each.values is None else each.values for each in self._priors)

    @property
    def spaces(self) -> tuple[Finite | Interval, ...]:
        return self._spaces

    @property
    def title(self) -> str:
        return self._title

    @property
    def players(self) -> tuple[str, ...]:
        return self._players

    @property
    def ranges(self) -> Floats:
        """Each player's highest payoff less the lowest: the unit in which gaps are measured."""
        return self._ranges

    def __repr__(self) -> str:
        return f"<{self._title or 'BayesianGame'}: {' x '.join(map(repr, self._spaces))}>"

    @cached_property
    def _axes(self) -> list[Finite | Interval]:
        return [*(prior.space for prior in self._priors), *self._spaces]

    @cached_property
    def _listed(self) -> bool:
        """Whether the game is so small that every case is tried, and nothing is assumed."""
        return bool(math.prod(getattr(axis, "n", math.inf) for axis in self._axes) <= _LISTED)

    def _amounts(self, actions: Floats) -> Floats:
        """What actions stand for. A built-in game's indices are bids on its grid."""
        return actions

    def _at(self, points: Sequence[Floats]) -> Floats:
        """The (players, ...) payoffs at (..., 1) positions and then actions, which broadcast."""
        size = len(self._spaces)

        def formula(*flat: Any) -> Any:
            return self._payoffs(_shown(self._priors, flat[:size]), flat[size:])

        return evaluate(formula, self._axes, points, size, "payoff function", "types and actions")

    def _weighted(self, types: Actions, actions: Actions, who: int | slice = _ALL) -> Floats:
        """Payoffs times the joint prior's density, if there is one. The arguments broadcast.

        That product lets all else treat the types as independent (Milgrom and Weber).
        """
        points = [each[..., None] for each in (*types, *actions)]
        found = self._at(points)[who]
        return np.asarray(found * self._density(points[: len(types)]) if self._density else found)

    def _extremes(self) -> tuple[Floats, Floats]:
        if not self._listed:
            return searched_extremes(self._at, self._axes)
        cases = np.indices([getattr(axis, "n", 0) for axis in self._axes], dtype=np.float64)
        found = self._at(list(cases.reshape(len(cases), -1, 1)))
        return found.min(axis=1), found.max(axis=1)


def one_each(given: Any, size: int, name: str) -> list[Any]:
    listed = list(given) if isinstance(given, Iterable) else None
    if listed is None or len(listed) != size:
        found = repr(given) if listed is None else len(listed)
        raise InputError(f"{name} must have one entry for each of {size} players, not {found}")
    return listed


def player_number(game: BayesianGame, player: int | str) -> int:
    if player in game.players:
        return game.players.index(str(player))
    if isinstance(player, str) or count(player, "player", 0) >= len(game.players):
        raise InputError(
            f"there is no player {player!r}: give a number from 0 to {len(game.players) - 1}, "
            f"or one of {', '.join(game.players)}"
        )
    return player


def _shown(priors: Sequence[Prior], positions: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(prior.shown(own) for prior, own in zip(priors, positions, strict=True))


def _density(joint: Any, priors: Sequence[Prior]) -> Callable[[Sequence[Floats]], Floats]:
    """The joint prior as a multiple of the uniform one, at (..., 1) positions."""
    spaces = [prior.space for prior in priors]
    if not callable(joint):
        table, shape = numbers(joint, "joint_prior"), tuple(getattr(s, "n", 0) for s in spaces)
        if table.shape != shape:
            wanted = "a function, for an interval of types" if 0 in shape else f"of shape {shape}"
            raise InputError(f"joint_prior must be {wanted}, but has shape {table.shape}")

    def formula(*flat: Any) -> Any:
        return joint(_shown(priors, flat)) if callable(joint) else table[flat]

    def unscaled(points: Sequence[Floats]) -> Floats:
        found = evaluate(formula, spaces, points, 1, "joint prior", "types")[0]
        if found.min() < 0:
            raise InputError(f"joint_prior cannot be negative, but is {found.min():g} somewhere")
        return np.asarray(found)

    side = max(2, int(_LISTED ** (1 / len(priors))))
    grids = [prior.middles(prior.cuts(side))[:, None] for prior in priors]
    within_limit(math.prod(map(len, grids)), 16 * _LISTED, "joint types")
    total = unscaled(crossed(grids)).mean()
    if not total:
        raise InputError("joint_prior is 0 for all the types")
    return lambda points: unscaled(points) / total
