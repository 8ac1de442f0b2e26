"""What Internal Exp3 has learnt, as plain arrays and numbers."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from regretless._kernels import bandit
from regretless._learners.bandit_schedule import Steps
from regretless._types import Floats, Ints


@dataclass
class BanditState:
    """Estimates for n sources, and the play ``p``, which is replaced and never changed in place.

    ``solved`` is the play before exploration. It starts the next solve, so it is part of the
    state. ``drift`` is the part of the bound that grows in every round.
    """

    rate: float
    exploration: float
    pair_regret: Floats
    tallies: Floats
    solved: Floats
    p: Floats
    drift: float = 0.0
    proved: bool = True

    @classmethod
    def start(cls, first: Steps) -> BanditState:
        n = first.sizes[0]
        rate, exploration = float(first.rates[0]), float(first.explorations[0])
        even = np.full(n, 1 / n)
        return cls(rate, exploration, np.zeros((n, n)), np.zeros((2, n)), even, even.copy())

    def learn(self, p: Floats, drawn: int, loss: float, following: Steps) -> None:
        """Credit a loss in [0, 1] at a source that was drawn from ``p``, perhaps long ago."""
        if len(p) == len(self.p):
            bandit.credit(self.pair_regret, self.tallies, p, drawn, loss)
        else:
            pair_regret, tallies = np.zeros((len(p), len(p))), np.zeros((2, len(p)))
            bandit.credit(pair_regret, tallies, p, drawn, loss)
            pair_regret, tallies = _recut(pair_regret, tallies, len(self.p))
            self.pair_regret += pair_regret
            self.tallies += tallies
        self.p = np.empty(len(self.p))
        rate, exploration = following.rates[0], following.explorations[0]
        bandit.settle(self.pair_regret, rate, exploration, self.solved, self.p)
        self._advance(following)

    def correct(self, p: Floats, drawn: int, change: float) -> None:
        """Add ``change`` to a loss that was credited before."""
        bandit.credit(self.pair_regret, self.tallies, p, drawn, change)
        self.tallies[0, drawn] -= 1 / p[drawn]  # it is no new draw
        self.p = np.empty(len(p))
        bandit.settle(self.pair_regret, self.rate, self.exploration, self.solved, self.p)

    def play(self, losses: Floats, draws: Floats, following: Steps) -> tuple[Floats, Ints]:
        """The plays and the sources drawn. Only the last of ``following`` may change the size."""
        plays, self.p = np.empty(losses.shape), self.p.copy()
        arrays = bandit.BanditArrays(self.pair_regret, self.tallies, self.solved, self.p)
        rates, explorations = following.rates, following.explorations
        drawn = bandit.play_bandit(arrays, rates, explorations, draws, losses, plays)
        self._advance(following)
        return plays, drawn

    def _advance(self, following: Steps) -> None:
        n, size = len(self.p), following.sizes[-1]
        rates, explorations = following.rates.tolist(), following.explorations.tolist()
        for rate, exploration in zip(rates, explorations, strict=True):
            self.drift += (n + 1) / 2 * self.rate + self.exploration / n
            self.proved &= rate <= self.rate and size == n
            self.rate, self.exploration = rate, exploration
        if size != n:
            self.pair_regret, self.tallies = _recut(self.pair_regret, self.tallies, size)
            self.solved, self.p = np.full(size, 1 / size), np.empty(size)
            bandit.settle(self.pair_regret, self.rate, self.exploration, self.solved, self.p)

    def best(self) -> int:
        """The source with the best importance-weighted mean, or at the start the middle one."""
        weights, sums = self.tallies
        means = np.divide(sums, weights, out=np.full(len(sums), np.inf), where=weights > 0)
        return int(np.lexsort((-weights, means))[0]) if weights.any() else len(means) // 2

    def bound(self) -> float:
        """The bound on each swap's expected regret, which holds while ``proved``.

        It is Hedge's second-order bound on the n (n - 1) swaps. Their estimated losses have a
        weighted mean square of at most n + 1 in expectation, and exploration adds at most its
        share of one source's mass.
        """
        n = len(self.p)
        return float(math.log(n * (n - 1)) / self.rate + self.drift) if n > 1 else 0.0


def _recut(pair_regret: Floats, tallies: Floats, size: int) -> tuple[Floats, Floats]:
    """The same estimates on ``size`` equal cells. Exact, as each is constant on the old cells."""
    old, new = np.linspace(0, 1, len(pair_regret) + 1), np.linspace(0, 1, size + 1)
    overlap = (np.minimum(new[1:, None], old[1:]) - np.maximum(new[:-1, None], old[:-1])).clip(0)
    split, average = overlap * len(pair_regret), overlap * size
    moved = split @ pair_regret @ average.T
    return moved, tallies @ average.T
