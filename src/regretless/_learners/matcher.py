"""The state of internal regret matching over a list of actions."""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import scratch
from regretless._kernels.matching import DAMPING, MEAN, NEGLIGIBLE, MatchState, match_regrets
from regretless._kernels.stationary import balance, flows
from regretless._types import Floats


class Spread(NamedTuple):
    """Of the difference between a round's greatest and least loss."""

    mean: float
    root_mean_square: float
    largest: float


class Matcher:
    """Plays the stationary distribution of the positive pairwise regrets."""

    def __init__(self, n: int, foresight: float) -> None:
        self.p = np.full(n, 1 / n)
        self.trend = np.zeros(n)
        self._rates = np.zeros((n, n))
        self._outflow = np.zeros(n)
        self._spreads = np.zeros(4)
        self._foresight = foresight

    def spread(self, rounds: int) -> Spread:
        """Statistics over all ``rounds`` played, those in which every action tied included."""
        mean, largest, counted, squares = self._spreads.tolist()
        return Spread(mean * counted / max(rounds, 1), math.sqrt(squares / max(rounds, 1)), largest)

    def play(self, losses: Floats) -> Floats:
        """Play each row of ``losses``, and return the plays."""
        plays = np.empty(losses.shape)
        match_regrets(self._state, losses, plays)
        return plays

    @cached_property
    def _state(self) -> MatchState:
        """Made once, as making it takes as long as several rounds of a small game."""
        aligned = scratch(self._rates.size).reshape(self._rates.shape)
        aligned[:], self._rates = self._rates, aligned  # rows on a cache line are a third faster
        return MatchState(
            aligned, self._outflow, self.p, self.trend, self._spreads, self._foresight
        )

    def __getstate__(self) -> dict[str, object]:
        """A copy's rates lie elsewhere in memory, so it must align them anew."""
        return {name: each for name, each in vars(self).items() if name != "_state"}

    def resume(self, pair_regret: Floats, p: Floats, trend: Floats) -> None:
        """Go on with other actions, from near ``p``."""
        vars(self).pop("_state", None)
        self._rates = pair_regret + (trend[:, None] - trend)
        self.p, self.trend = p / p.sum(), trend
        inflow, self._outflow = scratch(len(p)), np.empty(len(p))
        flows(self._rates, self.p, inflow, self._outflow)
        # No spread has been seen if the old actions always tied; the new ones may not have.
        scale = float(self._spreads[MEAN] or self._outflow.max())
        if scale > 0:
            balance(self._rates, self.p, inflow, self._outflow, scale, DAMPING * scale, NEGLIGIBLE)
