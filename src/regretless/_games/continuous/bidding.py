"""Equilibrium bids under private values, from one learner per value.

The bidders are alike, so they share those learners. Each uses predictive regret matching with
regrets clipped at zero, and the answer is that all bid independently from their average mixes.
Nothing proves that this converges, so as ever the checker has the last word.
"""

from __future__ import annotations

import numpy as np

from regretless._games.check.record import Record
from regretless._games.continuous.refinement import Patience
from regretless._games.model.private_values import PrivateValues, winning_chance
from regretless._types import Floats, Ints

_GRIDS = (41, 161, 481)  # tried in turn on the continuum, where a tie is worth about half a step
_STRETCH = 50
_MOST_BIDS = 1 << 23  # in the joint distribution: its joint actions times the agents
_DUST = (0.3, 0.03, 3e-3, 3e-4, 3e-5)


def learn_bids(game: PrivateValues, record: Record) -> None:
    """Offer the record what the learners reach on the game's grid, or on ever finer ones."""
    for bids in [np.linspace(0, 1, n) for n in _GRIDS] if game.grid is None else [game.grid]:
        target = max(record.request, 0.2 / len(bids) if game.grid is None else 0) / 2
        mixes = _Learners(game, bids).learn(record, target)
        picks, weights = _independent(mixes, game.bidders)
        record.offer(bids[picks] if game.grid is None else picks.astype(np.float64), weights)
        if record.met or not record.clock.left:
            return


class _Learners:
    def __init__(self, game: PrivateValues, bids: Floats) -> None:
        self._rivals, self._units = game.bidders - 1, game.ranges[: len(game.values)]
        self._margins = game.values[:, None] - bids
        # Bidding one's value or more never beats bidding 0.
        self._sensible = (self._margins > 0) | (bids == 0)

    def learn(self, record: Record, target: float) -> Floats:
        """The best (values, bids) mixes that are found before the gap meets the target."""
        mixes = _normalised(self._sensible * 1.0)
        regrets, total = np.zeros((2, *mixes.shape))
        best, least, patience, rounds = mixes, np.inf, Patience(100), 0
        try:
            while least > target and record.clock.left and not patience.ran_out(least):
                for _ in range(_STRETCH):
                    gains = self._gains(mixes) * self._sensible
                    regrets = (regrets + gains).clip(min=0)
                    mixes = _normalised((regrets + gains).clip(min=0) + 1e-200 * self._sensible)
                    rounds += 1
                    total += rounds**2 * mixes
                for each in (mixes, _normalised(total)):
                    if (gap := self._gap(each)) < least:
                        best, least = each, gap
        except KeyboardInterrupt:
            record.clock.interrupted = True
        # Rare bids multiply the joint actions, so drop as many as the gap allows.
        heaviest = best.max(axis=1, keepdims=True)
        trimmed = (_normalised(best * (best >= dust * heaviest)) for dust in _DUST)
        return next((each for each in trimmed if self._gap(each) <= 2 * max(least, target)), best)

    def _gains(self, mixes: Floats) -> Floats:
        level = mixes.mean(axis=0)
        both = np.broadcast_to([level.cumsum() - level, level], (self._rivals, 2, len(level)))
        payoffs = self._margins * winning_chance(both[:, 0], both[:, 1])
        return np.asarray(payoffs - (payoffs * mixes).sum(axis=1, keepdims=True))

    def _gap(self, mixes: Floats) -> float:
        return float((self._gains(mixes).max(axis=1) / self._units).max())


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _independent(mixes: Floats, bidders: int) -> tuple[Ints, Floats]:
    """Joint actions and weights under which bidders draw from ``mixes`` independently.

    A bidder has only one value at a time, so one uniform number can drive all that bidder's agents.
    If even that gives too many joint actions, the number is drawn from fewer, equal cells.
    """
    cumulative = mixes.cumsum(axis=1)
    edges = np.unique(np.append(cumulative.round(12), [0, 1]))
    most = max(1, int((_MOST_BIDS / bidders / len(mixes)) ** (1 / bidders)))
    if len(edges) - 1 > most:
        edges = np.linspace(0, 1, most + 1)
    middles = (edges[:-1] + edges[1:]) / 2
    plans = np.column_stack([np.searchsorted(each, middles * each[-1]) for each in cumulative])
    drawn = np.indices((len(plans),) * bidders).reshape(bidders, -1).T
    return plans[drawn].reshape(len(drawn), -1), np.diff(edges)[drawn].prod(axis=1)
