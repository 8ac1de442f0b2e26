"""The methods that ``self_play`` races. Each does a stretch of work, then offers candidates."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regretless._kernels import pivoting
from regretless._kernels import self_play as kernels
from regretless._types import Floats, Ints

_NUDGE = 1e-10  # breaks ties between pivots, and adds at most twice as much to the gap
_PATH_GROWTH = 1.2
_GOLDEN = (math.sqrt(5) - 1) / 2


class Candidate(NamedTuple):
    """Flat indices of distinct joint actions, and positive weights with any sum."""

    cells: Ints
    weights: Floats


class Arena:
    """A table as the kernels read it. Each payoff is counted from that of the best reply."""

    def __init__(self, table: Floats) -> None:
        self.shape = table.shape[1:]
        self.sizes = np.array(self.shape)
        self.cells = table[0].size
        self.payoffs = np.empty((len(table), self.cells))
        worst = np.zeros(self.shape)
        for player, own in enumerate(table):
            shortfalls = own - own.max(axis=player, keepdims=True)
            np.minimum(worst, shortfalls, out=worst)
            moved = np.moveaxis(shortfalls, player, -1)
            self.payoffs[player].reshape(moved.shape)[...] = moved
        self.best_pure = Candidate(np.array([worst.argmax()]), np.ones(1))
        self.check_work = sum(self.shape) + kernels.LOOP * len(table)
        """The work of ``gap`` for each cell."""

    def gap(self, candidate: Candidate) -> float:
        return kernels.largest_gap(self.payoffs, self.sizes, *candidate)

    def marginals(self, candidate: Candidate) -> Floats:
        """Each player's mix, a row each, padded with zeros."""
        actions = np.unravel_index(candidate.cells, self.shape)
        mixes = np.array([np.bincount(own, candidate.weights, max(self.shape)) for own in actions])
        return np.asarray(mixes / candidate.weights.sum())

    def independent(self, mixes: Floats) -> Candidate:
        count = math.prod(np.count_nonzero(mixes, axis=1).tolist())
        found = Candidate(np.empty(count, np.int64), np.empty(count))
        kernels.product(mixes, self.sizes, len(mixes), *found)
        return found


class Matching:
    """Every player runs internal regret matching, with regrets clipped at 0 (RM+).

    It offers the last round's play, the average with weight t^2, and the product of the average's
    marginals, which is the first to converge in games close to zero-sum.
    """

    def __init__(self, arena: Arena, mixes: Floats, foresight: float, alternate: bool) -> None:
        self._arena, self._style = arena, (foresight, alternate)
        self._mixes = mixes.copy()
        self._rates = np.zeros(arena.sizes @ arena.sizes)
        self._ahead = np.zeros((len(mixes), 3, mixes.shape[1]))
        self._joint = np.zeros(arena.cells)
        self._rounds = self._credit = 0

    def advance(self, work: int, dust: float) -> Iterator[Candidate]:
        """``dust`` is the mass that may be left out of a candidate."""
        arena, mixes, joint = self._arena, self._mixes, self._joint
        state = self._rates, self._ahead, mixes, joint
        self._rounds = kernels.play(
            arena.payoffs, arena.sizes, *state, *self._style, self._rounds, work
        )
        # A check can cost as much as hundreds of rounds, so it waits until it has been earned.
        self._credit += work // 2
        last = arena.independent(np.where(mixes > dust / mixes.size, mixes, 0.0))
        if self._afford(len(last.cells)):
            yield last
        if self._credit > arena.cells:
            cells = np.flatnonzero(joint > dust * joint.sum() / len(joint))
            if self._afford(2 * len(cells), arena.cells):
                average = Candidate(cells, joint[cells])
                yield average
                yield arena.independent(arena.marginals(average))

    def _afford(self, cells: int, besides: int = 0) -> bool:
        cost = cells * self._arena.check_work + besides
        # Small checks are paid out of half the credit, or the large would never be reached.
        if cost > (self._credit if besides else self._credit // 2):
            return False
        self._credit -= cost
        return True


class Pivoting:
    """Lemke-Howson paths to a Nash equilibrium of two players, which is correlated too.

    Paths differ greatly in length, so a long one is given up for the next, with more patience.
    """

    def __init__(self, arena: Arena, mixes: Floats) -> None:
        self._arena = arena
        rows, columns = arena.shape
        liking = np.concatenate([mixes[0, :rows], mixes[1, :columns]])
        self._order = np.lexsort((np.arange(rows + columns) * _GOLDEN % 1, -liking))
        self._paths = 0
        self._begin()

    def _begin(self) -> None:
        shape, count = self._arena.shape, len(self._order)
        self._missing = self._entering = int(self._order[self._paths % count])
        self._done, self._patience = 0, int(2 * count * _PATH_GROWTH**self._paths)
        self._paths += 1
        self._players = (1, 0) if self._missing < shape[0] else (0, 1)
        self._tableaux = self._tableau(self._players[0]), self._tableau(self._players[1])
        labels = np.arange(count)
        self._labels = np.array(
            [labels if i else np.roll(labels, -shape[0]) for i in self._players]
        )

    def _tableau(self, player: int) -> Floats:
        n = self._arena.shape[player]
        payoffs = self._arena.payoffs[player].reshape(-1, n)
        nudges = _NUDGE * np.random.default_rng(self._paths).random(n)
        return np.vstack([2 - payoffs / (payoffs.min() or -1.0), 1 + nudges])

    def advance(self, work: int, dust: float) -> Iterator[Candidate]:
        pivots = 1 + work // (self._arena.cells + kernels.LOOP * len(self._order))
        while pivots > 0:
            stop = min(self._done + pivots, self._patience)
            self._entering = pivoting.follow(
                self._tableaux, self._labels, self._missing, self._entering, self._done, stop
            )
            pivots -= stop - self._done
            self._done = stop
            if self._entering == self._missing:
                yield from self._equilibrium()
            if self._entering in (self._missing, -1) or stop == self._patience:
                self._begin()

    def _equilibrium(self) -> Iterator[Candidate]:
        rows, columns = shape = self._arena.shape
        mixes = np.zeros((2, max(shape)))
        for player, tableau, labels in zip(
            self._players, self._tableaux, self._labels, strict=True
        ):
            values = np.zeros(rows + columns)
            values[labels[-shape[player] :]] = tableau[-1]
            mixes[1 - player, : shape[1 - player]] = values[:rows] if player else values[rows:]
        mixes[~(mixes > 1e-15)] = 0.0
        if mixes.any(axis=1).all():
            yield self._arena.independent(mixes)
