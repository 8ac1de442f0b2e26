"""The methods that take turns in ``race``. Each does a stretch of work, then offers candidates."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regretless._games.check.gaps import table_gaps
from regretless._games.finite import descent, pivoting
from regretless._games.finite import regret_matching as kernels
from regretless._games.model.joint import BLOCK, Joint
from regretless._types import Floats, Ints

_NUDGE = 1e-11  # breaks ties between pivots, and adds about as much to the gap
_FIRST_PATIENCE, _PATIENCE_GROWTH = 6, 1.3  # pivots for each action; from one path to the next
_TIE, _ROUNDING = 1e-12, 1e-15
_RESTART = 200_000  # the work of beginning a path, however small the table


class Candidate(NamedTuple):
    """Flat indices of distinct joint actions, and positive weights with any sum."""

    cells: Ints
    weights: Floats
    known_gap: float | None = None


class FlatGame:
    """A table as the kernels read it. Each payoff is counted from that of the best reply."""

    def __init__(self, table: Floats) -> None:
        self.shape = table.shape[1:]
        self.sizes = np.array(self.shape)
        self.cells = table[0].size
        self._table = table
        self.best_pure = _best_pure(table)
        self.check_work = sum(self.shape) + kernels.LOOP * len(table)
        """The work of ``gap`` for each cell."""

    @cached_property
    def payoffs(self) -> Floats:
        """As large as the table, so it is not made if a pure equilibrium ends the search."""
        payoffs = np.empty((len(self._table), self.cells))
        for player, own in enumerate(self._table):
            moved = np.moveaxis(own, player, -1)
            best = moved.max(axis=-1, keepdims=True)
            np.subtract(moved, best, out=payoffs[player].reshape(moved.shape))
        return payoffs

    def gap(self, candidate: Candidate) -> float:
        if candidate.known_gap is not None:
            return candidate.known_gap
        return kernels.largest_gap(self.payoffs, self.sizes, candidate.cells, candidate.weights)

    def marginals(self, joint: Floats) -> Floats:
        """Each player's mix under a weight for every cell: a row each, padded with zeros."""
        mixes = np.zeros((len(self.shape), max(self.shape)))
        for mix, n in zip(mixes, self.shape, strict=True):
            rows = joint.reshape(n, -1)
            mix[:n], joint = rows.sum(axis=1), rows.sum(axis=0)
        return np.asarray(mixes / joint.sum())

    def independent(self, mixes: Floats, dust: float) -> Candidate:
        """The players mix independently, less at most ``dust`` of their mass."""
        mixes = np.where(mixes > min(dust, 0.5) / mixes.size, mixes, 0.0)
        mixes /= mixes.sum(axis=1, keepdims=True)
        count = math.prod(np.count_nonzero(mixes, axis=1).tolist())
        cells, weights = np.empty(count, np.int64), np.empty(count)
        kernels.product(mixes, self.sizes, len(mixes), cells, weights)
        return Candidate(cells, weights, kernels.independent_gap(self.payoffs, self.sizes, mixes))


def _best_pure(table: Floats) -> Candidate:
    """The joint action with the least gap, found a block at a time."""
    shape = table.shape[1:]
    step = max(1, BLOCK // table[0, 0].size)
    first_best = table[0].max(axis=0)
    totals = [np.zeros(n) for n in shape]
    least, cell = np.inf, 0
    for start in range(0, shape[0], step):
        block = table[:, start : start + step]
        gaps = np.zeros(block.shape[1:])
        for player, own in enumerate(block):
            gains = (own.max(axis=player, keepdims=True) if player else first_best) - own
            np.maximum(gaps, gains, out=gaps)
            rows = gains.reshape(math.prod(gains.shape[:player]), gains.shape[player], -1)
            first = 0 if player else start
            totals[player][first : first + rows.shape[1]] += rows.sum(axis=(0, 2))
        if gaps.min() < least:
            least, cell = float(gaps.min()), start * gaps[0].size + int(gaps.argmin())
    # A weakly dominant action is a best reply to uniform play, so those replies win a tie.
    means = (total * len(total) / table[0].size for total in totals)
    safest = [int(np.argmax(mean <= mean.min() + _TIE)) for mean in means]
    gap = float(table_gaps(table, Joint(np.array([safest]), np.ones(1)))[0].max())
    if gap <= least + _ROUNDING:
        least, cell = gap, int(np.ravel_multi_index(safest, shape))
    return Candidate(np.array([cell]), np.ones(1), least)


class Matching:
    """Every player runs internal regret matching, clipped at 0 and predictive (RM+).

    It offers the last round's play, the average with weight t^2, and the product of the average's
    marginals, which is the first to converge in games close to zero-sum.
    """

    def __init__(self, game: FlatGame, mixes: Floats, *, alternate: bool) -> None:
        self._game = game
        rates, ahead = np.zeros(game.sizes @ game.sizes), np.zeros((len(mixes), 3, mixes.shape[1]))
        self._state = kernels.State(rates, ahead, mixes.copy(), np.zeros(game.cells), alternate)
        self._rounds = self._credit = 0

    def advance(self, work: int, dust: float) -> Iterator[Candidate]:
        """``dust`` is the mass that may be left out of a candidate."""
        game, mixes, joint = self._game, self._state.mixes, self._state.joint
        self._rounds = kernels.advance(game.payoffs, game.sizes, self._state, self._rounds, work)
        yield game.independent(mixes, dust)
        yield game.independent(game.marginals(joint), dust)
        # Checking the average can cost as much as hundreds of rounds, so it has to be earned.
        self._credit += work // 4
        cells = np.flatnonzero(joint > min(dust, 0.5) * joint.sum() / len(joint))
        if (cost := len(cells) * game.check_work) <= self._credit:
            self._credit -= cost
            yield Candidate(cells, joint[cells])


class Descent:
    """Regret matching's potential, lowered by reweighting one joint action at a time.

    With many players there are far more joint actions than regrets, and this ends quickly.
    """

    def __init__(self, game: FlatGame) -> None:
        self._game, start = game, game.best_pure
        self._regrets, self._joint = np.zeros(game.sizes @ game.sizes), np.zeros(game.cells)
        self._joint[start.cells] = start.weights
        descent.shift(game.payoffs, game.sizes, self._regrets, start.cells, start.weights)
        self._next = 0

    def advance(self, work: int, dust: float) -> Iterator[Candidate]:
        game = self._game
        visits = work // (2 * game.check_work)
        self._next = descent.descend(
            game.payoffs, game.sizes, self._regrets, self._joint, self._next, visits
        )
        cells = np.flatnonzero(self._joint)
        yield Candidate(cells, self._joint[cells])


class Tracing:
    """Pivoting to a Nash equilibrium of two players, which is a correlated one too.

    Each player best replies to a blend of the other's play and a prior, whose share falls from 1
    to 0 (the tracing procedure, as a linear complementarity problem). Paths differ greatly in
    length, so a long one is given up for another random prior, with more patience.
    """

    def __init__(self, game: FlatGame) -> None:
        self._game, self._patience = game, float(_FIRST_PATIENCE * sum(game.shape))
        self._rng = np.random.default_rng(0)
        self._n = n = sum(game.shape) + 2  # the unknowns: both mixes, and both players' costs
        self._tableau = np.empty((n + 2, n))
        self._begin()

    def _begin(self) -> None:
        game, tableau, n = self._game, self._tableau, self._n
        rows = game.shape[0]
        parts = slice(0, rows), slice(rows, n - 2)
        tableau[:] = 0.0
        for player, (own, other) in enumerate((parts, parts[::-1])):
            tableau[other, own] = game.payoffs[player].reshape(-1, game.shape[player]) - 1
            tableau[own, n - 2 + player], tableau[n - 2 + player, own] = -1.0, 1.0
        for player, size in enumerate(game.shape):
            prior = self._rng.random(size)
            tableau[n] += prior / prior.sum() @ tableau[parts[player]]
        tableau[-1] = _NUDGE * self._rng.random(n)
        tableau[-1, -2:] -= 1.0
        self._labels = np.roll(np.arange(2 * n + 1), -n)
        self._left, self._pivots = int(tableau[-1].argmin()), int(self._patience)
        self._patience = min(self._patience * _PATIENCE_GROWTH, 1e15)
        pivoting.exchange(tableau, self._labels, n, self._left)

    def advance(self, work: int, dust: float) -> Iterator[Candidate]:
        n = self._n
        while work > 0:
            pivots = min(self._pivots, 1 + work // (n * (n + kernels.LOOP)))
            self._left = pivoting.follow(self._tableau, self._labels, self._left, pivots)
            self._pivots -= pivots
            work -= pivots * n * (n + kernels.LOOP)
            if self._left == 2 * n:
                yield from self._equilibrium()
            if self._left in (2 * n, -1) or not self._pivots:
                self._begin()
                work -= _RESTART

    def _equilibrium(self) -> Iterator[Candidate]:
        n, (rows, columns) = self._n, self._game.shape
        values = np.zeros(2 * n + 1)
        values[self._labels[n + 1 :]] = np.where(self._tableau[-1] > 0, self._tableau[-1], 0.0)
        mixes = np.zeros((2, max(rows, columns)))
        mixes[0, :rows], mixes[1, :columns] = np.split(values[n : 2 * n - 2], [rows])
        if (np.abs(mixes.sum(axis=1) - 1) < 0.1).all():  # or rounding has lost the path
            yield self._game.independent(mixes, 0.0)
