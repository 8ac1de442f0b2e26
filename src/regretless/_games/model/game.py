"""A game: who may do what, and what each player then earns."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Finite, Space, check_space, dimensions
from regretless._errors import InputError
from regretless._games.model.joint import Replies
from regretless._games.model.payoffs import Formula, check_size, crossed, evaluate, payoff_array
from regretless._games.model.ranges import searched_extremes
from regretless._limits import MAX_DIMENSIONS, MAX_PLAYERS
from regretless._types import Floats
from regretless._validation import frozen, numbers, within_limit


class Game:
    """A game in strategic form. Every player wants a high payoff.

    Args:
        payoffs: An array of shape (players, n1, ..., nm), where ``payoffs[i][a1, ..., am]`` is what
            player i earns. Or a callable ``payoffs(x1, ..., xm)`` that returns m arrays. It is
            called on many joint actions at once: indices for a ``Finite``, numbers for an
            ``Interval``, and vectors along the last axis for a ``Box``.
        spaces: Each player's actions, for a callable.
        lipschitz: How fast a payoff can change with its player's own action: one number, or one
            each. With it the checker bounds what its search can miss.
        title: A name for reports.
        players: Their names.
        actions: A list of labels for each player with finitely many actions.

    >>> import regretless as rl
    >>> chicken = rl.Game([[[6, 2], [7, 0]], [[6, 7], [2, 0]]])
    >>> chicken.spaces
    (Finite(n=2), Finite(n=2))
    >>> duopoly = rl.Game(
    ...     lambda x, y: (x * (1 - x - y), y * (1 - x - y)), spaces=[rl.Interval(0, 1)] * 2
    ... )
    >>> duopoly.ranges.round(6).tolist()
    [1.25, 1.25]
    """

    _size_advice = ""  # what to do when the table is too large, if the game knows better
    _convex = False  # whether a payoff against independent mixes is convex between their edges

    def __init__(
        self,
        payoffs: ArrayLike | Formula,
        spaces: Sequence[Space] | None = None,
        *,
        lipschitz: ArrayLike | None = None,
        title: str | None = None,
        players: Sequence[str] | None = None,
        actions: Sequence[Sequence[object] | None] | None = None,
    ) -> None:
        self._payoffs: Floats | Formula
        if callable(payoffs):
            self._payoffs, self._spaces = payoffs, read_spaces(spaces)
        else:
            self._payoffs = frozen(payoff_array(payoffs))
            self._spaces = tuple(Finite(n) for n in self._payoffs.shape[1:])
            if spaces is not None and read_spaces(spaces) != self._spaces:
                raise InputError(f"these payoffs are for the spaces {self._spaces}, not {spaces}")
        size = len(self._spaces)
        self._title = "" if title is None else str(title)
        self._players = read_players(players, size)
        self._actions = _action_labels(actions, self._spaces)
        self._lipschitz = _constants(lipschitz, size)
        self._measures: dict[str, Formula] = {}
        self._grid: Floats | None = None
        self._lows, highs = self._extremes()
        self._ranges = frozen(highs - self._lows)

    @property
    def payoffs(self) -> Floats | Formula:
        """The array or the callable, in the user's units."""
        return self._payoffs

    @property
    def spaces(self) -> tuple[Space, ...]:
        return self._spaces

    @property
    def title(self) -> str:
        return self._title

    @property
    def players(self) -> tuple[str, ...]:
        return self._players

    @property
    def actions(self) -> tuple[tuple[str, ...] | None, ...]:
        """Each player's labels, which count from 1 unless given; None on a continuum."""
        return tuple(
            labels or tuple(map(str, range(1, space.n + 1))) if isinstance(space, Finite) else None
            for labels, space in zip(self._actions, self._spaces, strict=True)
        )

    @property
    def grid(self) -> Floats | None:
        """For a built-in game on a grid, the price, quantity or bid that each index stands for."""
        return self._grid

    @property
    def objectives(self) -> tuple[str, ...]:
        """The names of the quantities that ``solve`` can maximise or minimise."""
        return ("welfare", *self._measures)

    @property
    def finite(self) -> bool:
        """Whether every player has finitely many actions."""
        return all(isinstance(space, Finite) for space in self._spaces)

    @property
    def ranges(self) -> Floats:
        """Each player's highest payoff less the lowest: the unit in which gaps are measured."""
        return self._ranges

    def __repr__(self) -> str:
        return f"<{self._title or 'Game'}: {' x '.join(map(repr, self._spaces))}>"

    @cached_property
    def _array(self) -> Floats:
        """A finite game's payoffs, in the user's units."""
        if not callable(self._payoffs):
            return self._payoffs
        finite = [space for space in self._spaces if isinstance(space, Finite)]
        check_size([space.n for space in finite], self._size_advice)
        return frozen(self._at(crossed([space._points() for space in finite])))

    @cached_property
    def _table(self) -> Floats:
        """A finite game's payoffs, each player's scaled to [0, 1]."""
        return self._scaled(self._array)

    @cached_property
    def _units(self) -> Floats:
        return np.where(self._ranges > 0, self._ranges, 1.0)

    def _scaled(self, payoffs: Floats) -> Floats:
        shape = (-1, *[1] * (payoffs.ndim - 1))
        scaled = np.subtract(payoffs, self._lows.reshape(shape), order="C")
        scaled /= self._units.reshape(shape)
        return scaled

    def _at(self, points: Sequence[Floats]) -> Floats:
        """The (players, ...) payoffs at each player's (..., dimensions) points, which broadcast."""
        if callable(self._payoffs):
            return evaluate(self._payoffs, self._spaces, points, len(points), "payoff function")
        index = tuple(each[..., 0].astype(np.int64) for each in points)
        return np.array([own[index] for own in self._payoffs])

    def _split(self, rows: Floats) -> list[Floats]:
        """Each player's columns of joint actions, whose coordinates lie side by side."""
        return np.split(rows, np.cumsum([dimensions(s) for s in self._spaces])[:-1], axis=-1)

    def _extremes(self) -> tuple[Floats, Floats]:
        """Each player's lowest and highest payoff."""
        if not self.finite:
            within_limit(len(self._spaces), MAX_PLAYERS, "players")
            return searched_extremes(self._at, self._spaces)
        flat = self._array.reshape(len(self._spaces), -1)
        return flat.min(axis=1), flat.max(axis=1)

    def _candidates(self, player: int, rivals: Floats, masses: Any) -> Floats | None:
        """Actions among which a best reply to each row of ``masses`` lies for certain, if known.

        A row of ``masses`` weighs the rows of ``rivals``, the joint actions of the other players.
        """
        return None

    def _replies(self, rows: Floats, weights: Floats) -> list[Replies] | None:
        """Every player's best deviations, if the game's structure gives a shortcut to them."""
        return None


def check_game(game: object) -> Game:
    """Return ``game`` if it is one."""
    if hasattr(game, "_priors"):
        raise InputError("this needs a Game; a Bayesian game can only be solved and checked")
    if not isinstance(game, Game):
        raise TypeError(f"expected a Game, not {type(game).__name__}: wrap payoffs in rl.Game")
    return game


def read_spaces(spaces: Sequence[Space] | None) -> tuple[Space, ...]:
    checked = tuple(map(check_space, spaces)) if isinstance(spaces, Iterable) else ()
    if not checked:
        raise InputError(f"spaces must list one space for each player, not {spaces!r}")
    within_limit(max(map(dimensions, checked)), MAX_DIMENSIONS, "dimensions")
    return checked


def read_players(players: Sequence[str] | None, size: int) -> tuple[str, ...]:
    numbered = (f"Player {player + 1}" for player in range(size))
    return _labels(numbered if players is None else players, size, "player names")


def _labels(labels: Iterable[object], size: int, what: str) -> tuple[str, ...]:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"expected a list of {size} {what}, not {labels!r}")
    result = tuple(map(str, labels))
    if len(result) != size:
        raise InputError(f"expected {size} {what}, not {len(result)}")
    return result


def _action_labels(
    actions: Sequence[Sequence[object] | None] | None, spaces: Sequence[Space]
) -> list[tuple[str, ...]]:
    actions = [None] * len(spaces) if actions is None else actions
    if len(actions) != len(spaces):
        raise InputError(f"expected action labels for {len(spaces)} players, not {len(actions)}")
    return [
        () if labels is None else _labels(labels, getattr(space, "n", 0), f"labels for {space}")
        for labels, space in zip(actions, spaces, strict=True)
    ]


def _constants(lipschitz: ArrayLike | None, size: int) -> Floats:
    if lipschitz is None:
        return np.full(size, math.inf)
    constants = numbers(lipschitz, "lipschitz")
    if constants.shape not in ((), (size,)) or (constants < 0).any():
        raise InputError(f"lipschitz must be one number or {size}, none below 0, not {lipschitz}")
    return np.broadcast_to(constants, size)
