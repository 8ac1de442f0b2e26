"""What ``solve`` and ``value_range`` return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regretless._core.spaces import Region, dimensions
from regretless._errors import InputError
from regretless._games.check.checker import Check
from regretless._games.clock import Status
from regretless._games.learning.self_play import AveragePlay
from regretless._games.model.bayesian import player_number
from regretless._games.model.game import Game
from regretless._games.model.private_values import PrivateValues
from regretless._pages.result import Result
from regretless._regret.meter import Regret
from regretless._types import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Equilibrium(Result):
    """A joint distribution, heaviest joint action first, and the checker's verdict on it.

    ``profiles`` is (K, players): indices in a finite game, else numbers. If any player chooses a
    vector it is (K, players, d), and shorter actions are padded with NaN.

    ``mixes`` is None, unless a list of joint actions could not meet the request. Then the players
    draw independently, and it has each one's rows of low, high and probability. The check is of
    those, and ``profiles`` and ``weights`` only approximate them.

    ``status`` is "solved" only if the checker found the gap to be at most ``requested``. With
    ``coarse`` that is ``coarse_gap``, while ``gap`` remains the correlated gap and may be large.
    Otherwise the status is "time limit", "interrupted" or "stalled".

    ``value`` is that of the objective, if there was one, and ``values`` has the expectation of each
    of the game's named objectives. ``history`` lists (seconds, gap).
    """

    game: Game
    profiles: NDArray[Any]
    weights: Floats
    status: Status
    check: Check
    requested: float
    coarse: bool
    objective: str | None
    minimize: bool
    value: float | None
    values: dict[str, float]
    seconds: float
    history: list[tuple[float, float]] = field(default_factory=list)
    _played: AveragePlay | None = None
    mixes: tuple[Floats, ...] | None = None

    @property
    def rounds(self) -> int | None:
        """How many rounds the learners played, if any did."""
        return self._played.rounds if self._played else None

    @property
    def regrets(self) -> tuple[Regret, ...] | None:
        """Each learner's regrets over all ``rounds``, in payoff ranges, measured on first use.

        None if no learners played, or if the run was too long for its rounds to be kept.
        """
        return self._played.regrets if self._played else None

    @property
    def gap(self) -> float:
        """The correlated gap of exactly these profiles and weights, or of ``mixes`` if set."""
        return self.check.gap

    @property
    def coarse_gap(self) -> float:
        return self.check.coarse_gap

    @property
    def payoffs(self) -> Floats:
        """Each player's expected payoff, in the user's units."""
        return self.check.payoffs

    @property
    def optimal_over(self) -> str | None:
        """Among which equilibria the objective is known to be best, if any."""
        if self.objective is None or self.status != "solved":
            return None
        return "all actions" if self.game.finite else "the actions tried"

    def mean_action(self, player: int | str, types: ArrayLike) -> Floats:
        """In ``games.private_values``, one bidder's mean bid at each of these values."""
        game = self.game
        if not isinstance(game, PrivateValues):
            raise InputError("this game has no types; its mean actions are weights @ profiles")
        bidder = player_number(game.bayesian, player)
        agents = bidder * len(game.values) + game.bayesian._priors[bidder].positions(types)
        if self.mixes:
            means = np.array([game._bids(own[:, :2]).mean(1) @ own[:, 2] for own in self.mixes])
        else:
            means = self.weights @ game._bids(self.profiles)
        return np.asarray(means[agents.astype(np.int64)])[()]

    def __repr__(self) -> str:
        gap = f"coarse gap {self.coarse_gap:.3g}" if self.coarse else f"gap {self.gap:.3g}"
        play = "independent mixes" if self.mixes else f"{len(self.weights)} joint action(s)"
        parts = [self.status, f"{gap} ({self.check.kind})", play]
        if self.value is not None:
            over = f", optimal over {self.optimal_over}" if self.optimal_over else ""
            parts.append(f"{self.objective} {self.value:.6g}{over}")
        return f"<Equilibrium: {'; '.join(parts)}>"

    def to_dict(self) -> dict[str, Any]:
        """What ``regretless solve --json`` prints. Vector actions lose their padding.

        ``regrets`` are given for a finite game only, since on a continuum they are slow to measure.
        """
        regrets = self.regrets if self.game.finite else None
        profiles = self.profiles.tolist()
        if np.ndim(self.profiles) == 3:
            ends = [slice(dimensions(s)) if isinstance(s, Region) else 0 for s in self.game.spaces]
            profiles = [[x[end] for x, end in zip(row, ends, strict=True)] for row in profiles]
        return {
            "title": self.game.title,
            "players": list(self.game.players),
            "status": self.status,
            "gap": self.gap,
            "coarse_gap": self.coarse_gap,
            "requested": self.requested,
            "coarse": self.coarse,
            "objective": self.objective,
            "minimize": self.minimize,
            "value": self.value,
            "optimal_over": self.optimal_over,
            "values": dict(self.values),
            "payoffs": self.payoffs.tolist(),
            "profiles": profiles,
            "weights": self.weights.tolist(),
            "mixes": self.mixes and [each.tolist() for each in self.mixes],
            "check": self.check.to_dict(),
            "rounds": self.rounds,
            "regrets": regrets
            and [{"external": r.external, "internal": r.internal, "swap": r.swap} for r in regrets],
            "seconds": self.seconds,
            "actions": [labels and list(labels) for labels in self.game.actions],
            "history": [list(each) for each in self.history],
        }

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._games.report.page import page

        return page([self], source, notes)


class ValueRange(tuple[Equilibrium, Equilibrium], Result):
    """The pair of equilibria with the lowest and the highest value of an objective."""

    def to_dict(self) -> dict[str, Any]:
        """What ``regretless solve --range --json`` prints."""
        lowest, highest = self
        return {
            "objective": lowest.objective,
            "range": [lowest.value, highest.value],
            "status": lowest.status if highest.status == "solved" else highest.status,
            "lowest": lowest.to_dict(),
            "highest": highest.to_dict(),
        }

    def _html(self, source: str | None, notes: Sequence[str]) -> str:
        from regretless._games.report.page import page

        return page(self, source, notes)
