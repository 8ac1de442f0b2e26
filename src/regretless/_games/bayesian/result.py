"""What ``solve`` returns for a Bayesian game."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.spaces import Finite
from regretless._games.check.bayesian import BayesianCheck
from regretless._games.clock import Status
from regretless._games.model.bayesian import BayesianGame, player_number
from regretless._games.model.behaviour import Behaviour
from regretless._pages.result import Result
from regretless._types import Floats
from regretless._validation import count

_SHOWN = 101  # types of an interval, in JSON


@dataclass(frozen=True, eq=False, repr=False)
class BayesianEquilibrium(Result):
    """What each type of each player does, and the checker's verdict on it.

    ``status`` is "solved" only if the checker found the gap to be at most ``requested``, and
    otherwise "time limit", "interrupted" or "stalled". Read the ``strategies`` through
    ``mean_action``, ``mix`` and ``sample``, or pass them to ``check``. ``history`` lists (seconds,
    gap).
    """

    game: BayesianGame
    strategies: tuple[Behaviour, ...]
    status: Status
    check: BayesianCheck
    requested: float
    seconds: float
    history: list[tuple[float, float]]

    @property
    def gap(self) -> float:
        """The most that a player gains, on average over their types, as a share of their range."""
        return self.check.gap

    @property
    def payoffs(self) -> Floats:
        """Each player's expected payoff, in the user's units."""
        return self.check.payoffs

    def mean_action(self, player: int | str, types: ArrayLike) -> Floats:
        """The bid function: each type's mean action. A player is a name or an index from 0."""
        strategy, positions = self._lookup(player, types)
        return self.game._amounts(strategy.mean(positions))[()]

    def mix(self, player: int | str, type: float) -> Floats:
        """One type's rows of low, high and probability. It draws uniformly from each range."""
        strategy, position = self._lookup(player, [type])
        return strategy.pieces(strategy.cells(position).item())

    def sample(self, player: int | str, types: ArrayLike, seed: int | None = None) -> Any:
        """An action drawn for each of these types."""
        strategy, positions = self._lookup(player, types)
        rng = np.random.default_rng(None if seed is None else count(seed, "seed", 0))
        actions = strategy.quantile(positions.ravel(), rng.random(positions.size))
        finite = isinstance(self.game.spaces[player_number(self.game, player)], Finite)
        return actions.astype(np.int64 if finite else np.float64).reshape(positions.shape)[()]

    def _lookup(self, player: int | str, types: ArrayLike) -> tuple[Behaviour, Floats]:
        number = player_number(self.game, player)
        return self.strategies[number], self.game._priors[number].positions(types)

    def __repr__(self) -> str:
        return f"<BayesianEquilibrium: {self.status}; gap {self.gap:.3g} ({self.check.kind})>"

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON. An interval of types is shown at 101 of them."""
        strategies = []
        for strategy, prior in zip(self.strategies, self.game._priors, strict=True):
            positions = prior.spaced(_SHOWN)
            strategies.append(
                {
                    "types": prior.shown(positions).tolist(),
                    "mean_actions": self.game._amounts(strategy.mean(positions)).tolist(),
                    "mixes": [strategy.pieces(cell).tolist() for cell in strategy.cells(positions)],
                }
            )
        return {
            "title": self.game.title,
            "players": list(self.game.players),
            "status": self.status,
            "gap": self.gap,
            "requested": self.requested,
            "payoffs": self.payoffs.tolist(),
            "strategies": strategies,
            "check": self.check.to_dict(),
            "seconds": self.seconds,
            "history": [list(each) for each in self.history],
        }

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._games.report.bayesian_page import page

        return page(self, source, notes)
