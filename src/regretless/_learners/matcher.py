"""The state of internal regret matching over a list of actions."""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import scratch
from regretless._kernels.matching import BLOCK_TALLIES, DAMPING, MEAN, NEGLIGIBLE, match_in_blocks
from regretless._kernels.stationary import balance, flows
from regretless._types import Floats, Ints

_MADE_AGAIN = "_state", "_unwanted"


class Spread(NamedTuple):
    """Of the difference between a round's greatest and least loss."""

    mean: float
    root_mean_square: float
    largest: float


class Matcher:
    """Plays the stationary distribution of the positive pairwise regrets.

    The play changes once a block. Blocks grow as the root of the rounds, and shrink on a change.
    """

    def __init__(self, n: int, foresight: float) -> None:
        self.p = np.full(n, 1 / n)
        self.trend = np.zeros(n)
        self._rates = np.zeros((n, n))
        self._outflow = np.zeros(n)
        self._spreads = np.zeros(4)
        self._block = np.zeros(n + BLOCK_TALLIES)
        self._foresight = foresight

    def spread(self, rounds: int) -> Spread:
        """Statistics over all ``rounds`` played, those in which every action tied included."""
        mean, largest, counted, squares = self._spreads.tolist()
        return Spread(mean * counted / max(rounds, 1), math.sqrt(squares / max(rounds, 1)), largest)

    def play(self, losses: Floats) -> tuple[Floats, Ints]:
        """Play each row of ``losses``. Return the distinct plays, and which one each round had."""
        plays, rows = np.empty(losses.shape), np.empty(len(losses), np.int64)
        written = match_in_blocks(*self._state, losses, plays, rows)
        return plays if written == len(plays) else plays[:written].copy(), rows

    def learn(self, losses: Floats) -> None:
        """As ``play``, for one round whose play is not wanted."""
        match_in_blocks(*self._state, losses, *self._unwanted)

    @cached_property
    def _state(self) -> tuple[Floats, Floats, Floats, Floats, Floats, float, Floats, bool]:
        """Made once, as making it takes as long as several rounds of a small game."""
        aligned = scratch(self._rates.size).reshape(self._rates.shape)
        aligned[:], self._rates = self._rates, aligned  # rows on a cache line are a third faster
        state = aligned, self._outflow, self.p, self.trend, self._spreads, self._foresight
        return *state, self._block, True

    @cached_property
    def _unwanted(self) -> tuple[Floats, Ints]:
        return np.empty((1, len(self.p))), np.empty(1, np.int64)

    def __getstate__(self) -> dict[str, object]:
        """A copy's rates lie elsewhere in memory, so it must align them anew."""
        return {name: each for name, each in vars(self).items() if name not in _MADE_AGAIN}

    def resume(self, pair_regret: Floats, p: Floats, trend: Floats) -> None:
        """Go on with other actions, from near ``p``."""
        for name in _MADE_AGAIN:
            vars(self).pop(name, None)
        self._block = np.zeros(len(p) + BLOCK_TALLIES)  # its rounds are in pair_regret
        self._rates = pair_regret
        self.p, self.trend = p / p.sum(), trend
        inflow, self._outflow = scratch(len(p)), np.empty(len(p))
        flows(self._rates, trend, self.p, inflow, self._outflow)
        # No spread has been seen if the old actions always tied; the new ones may not have.
        scale = float(self._spreads[MEAN] or self._outflow.max())
        if scale > 0:
            limits = scale, DAMPING * scale, NEGLIGIBLE
            balance(self._rates, trend, self.p, inflow, self._outflow, *limits)
