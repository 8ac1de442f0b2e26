"""Self-play on one grid, with a no-regret learner for each player and cell of types.

A learner chooses among the grid's points by predictive regret matching, with regrets clipped at
zero and round t weighted by its square root. In a warm-up it forgets much faster, because a weak
type's stakes are far smaller in equilibrium than they are at first.

On an interval its rivals do not meet those points as atoms: half of a point's weight is spread over
the range on each side of it. So nobody gains by a hair, and the gap against the whole interval
falls with the square of the grid's step. Only the interval's ends stay atoms.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from regretless._core.spaces import Finite
from regretless._games.clock import Clock
from regretless._games.model.bayesian import BayesianGame
from regretless._games.model.behaviour import Behaviour, centres
from regretless._games.model.structure import leading, trailing
from regretless._types import Floats

WARM_UP, _MEMORY = 1000, 0.96
_STRETCH = 50
_BLOCK = 1 << 15
_RANK = 1e-13  # a direction with less than this share of the largest one's energy is rounding


class SelfPlay:
    """``cuts`` divide each player's types, and ``grids`` are their actions.

    Players update in turn. With ``shared``, in a symmetric game, one plays against its own copies.
    """

    def __init__(
        self, game: BayesianGame, cuts: Sequence[Floats], grids: Sequence[Floats], shared: bool
    ) -> None:
        self._game, self._structure = game, game._structure
        self.rounds, size = 0, len(grids)
        self.learners = [
            _Learner(game, player, cuts[player], grids[player])
            for player in range(1 if shared else size)
        ]
        self._seats = self.learners * (size // len(self.learners))
        if self._structure.lead:
            held = self.learners[0].held
            self._atoms = held % 2 == 0
            self._cases = np.flatnonzero((np.arange(size - 1) == 0)[:, None] | self._atoms)
        tables = 0 if game._against else 1 if self._structure.symmetric else size
        self._tables = list(map(self._table, range(tables)))

    def stretches(self, clock: Clock) -> Iterator[tuple[list[Floats], list[Floats]]]:
        """Play on, and now and then yield the latest mixes and the average ones."""
        while True:
            shown = [each.shown(each.mixes) for each in self.learners]
            for _ in range(_STRETCH):
                self.rounds += 1
                for player, learner in enumerate(self.learners):
                    learner.update(self._payoffs(player, shown), self.rounds)
                    shown[player] = learner.shown(learner.mixes)
                if not clock.left:
                    break
            averages = [
                each.total / each.total.sum(axis=1, keepdims=True) for each in self.learners
            ]
            yield [each.mixes for each in self.learners], averages

    def gap(self, mixes: Sequence[Floats]) -> float:
        """The most that a player gains by the grid's best points. Each listed type counts alone."""
        shown, gaps = [each.shown(own) for each, own in zip(self.learners, mixes, strict=True)], []
        for player, own in enumerate(mixes):
            payoffs, listed = self._payoffs(player, shown), self._game._priors[player].finite
            gains = payoffs.max(axis=1) - np.einsum("tb,tb->t", payoffs, own)
            gaps.append(gains.max() if listed else gains @ self.learners[player].chances)
        return float(max(0, *gaps))

    def strategies(self, mixes: Sequence[Floats]) -> list[Behaviour]:
        """One for each player."""
        found = [each.strategy(own) for each, own in zip(self._seats, mixes, strict=False)]
        return found * (len(self._seats) // len(found))

    def bimatrix(self) -> Floats:
        """For two players with one type each, the (2, points, points) payoffs."""
        tables = []
        for player, rival in enumerate(self._seats[::-1]):
            by_type, by_case = self._tables[player % len(self._tables)]
            own = by_type[0].T * by_case @ rival.spread(np.eye(len(rival.grid))).T
            tables.append(own.T if player else own)
        return np.array(tables)

    def _payoffs(self, player: int, shown: list[Floats]) -> Floats:
        rivals = shown * (len(self._seats) // len(shown))
        del rivals[player]
        if self._game._against:
            return np.asarray(self._game._against(np.array(rivals)) / self._game._units[player])
        if lead := self._structure.lead:
            chances = leading(rivals, lead, self._atoms).ravel()[self._cases]
        else:
            chances = reduce(np.multiply.outer, rivals, np.ones(())).ravel()
        by_type, by_case = self._tables[player % len(self._tables)]
        terms = (by_case @ chances).reshape(len(by_type), 1, -1)
        return np.asarray((by_type * terms).sum(axis=0))

    def _table(self, player: int) -> tuple[Floats, Floats]:
        """Payoffs by own type, own action and the rivals' case, as a product of two factors.

        Given the own action, an auction's payoffs have a rank of one or two: win, or lose.
        """
        types, actions = self._rival_cases(player)
        own = self._seats[player]
        cases = max((len(each) for each in actions), default=1)
        table = np.empty((len(own.grid), len(own.positions), cases))
        step = max(1, _BLOCK // table[0].size)
        types.insert(player, own.positions[:, None])
        for start in range(0, len(table), step):
            tried = own.grid[start : start + step, None, None]
            everyone = [*actions[:player], tried, *actions[player:]]
            table[start : start + step] = self._game._weighted(types, everyone, player)
        table /= self._game._units[player]
        if len(own.positions) > cases:
            by_case, by_type = (each.swapaxes(1, 2) for each in _factors(table.swapaxes(1, 2)))
        else:
            by_type, by_case = _factors(table)
        return by_type.T.copy(), by_case.swapaxes(0, 1).reshape(-1, cases)

    def _rival_cases(self, player: int) -> tuple[list[Floats], list[Floats]]:
        """Each rival's position and action in every case, in the order of their chances."""
        rivals = self._seats[:player] + self._seats[player + 1 :]
        if lead := self._structure.lead:
            tied, state = np.divmod(self._cases, len(self._atoms))
            leader, last = rivals[0].actions[state], trailing(self._game.spaces[0], lead)
            actions = [np.where(k <= tied, leader, last) for k in range(len(rivals))]
            return [each.positions[:1] for each in rivals], actions
        types, actions = [], []
        sizes = [len(each.shown(each.mixes)) for each in rivals]
        for rival, picks in zip(rivals, np.indices(sizes), strict=True):
            cell, state = np.divmod(picks.ravel(), len(rival.actions))
            types.append(rival.positions[cell])
            actions.append(rival.actions[state])
        return types, actions


def _factors(matrices: Floats) -> tuple[Floats, Floats]:
    """Thin factors whose products are these wide matrices, up to rounding."""
    energies, axes = np.linalg.eigh(matrices @ matrices.swapaxes(1, 2))
    rank = max(1, (energies > _RANK * energies[:, -1:]).sum(axis=1).max())
    return axes[..., -rank:], axes[..., -rank:].swapaxes(1, 2) @ matrices


class _Learner:
    """One player's learners, a row for each cell of types. ``held`` are the states it can play."""

    def __init__(self, game: BayesianGame, player: int, cuts: Floats, grid: Floats) -> None:
        prior = game._priors[player]
        self.cuts, self.grid, self.positions = cuts, grid, prior.middles(cuts)
        self.chances = np.diff(prior.rank(cuts))
        self._finite = isinstance(game.spaces[player], Finite)
        self._private, self._at_ties = game._structure.private, game._structure.at_ties
        states = np.arange(2 * len(grid) - 1)
        self.held = states[::2] if self._finite else np.r_[0, states[1::2], states[-1]]
        self.actions = centres(grid)[self.held]
        self.mixes = np.full((len(self.positions), len(grid)), 1 / len(grid))
        self._regrets, self.total = np.zeros((2, *self.mixes.shape))

    def update(self, payoffs: Floats, rounds: int) -> None:
        self._regrets *= _MEMORY if rounds < WARM_UP else (1 - 1 / rounds) ** 0.5
        payoffs -= np.einsum("tb,tb->t", payoffs, self.mixes)[:, None]
        self._regrets += payoffs
        np.maximum(self._regrets, 0, out=self._regrets)
        payoffs += self._regrets  # the prediction is that this round repeats
        np.maximum(payoffs, 0, out=payoffs)
        sums = payoffs.sum(axis=1)
        if not sums.all():  # With no regret at all, a learner stays as it is.
            payoffs[sums == 0], sums[sums == 0] = self.mixes[sums == 0], 1.0
        payoffs *= 1 / sums[:, None]
        self.mixes = payoffs
        self.total += float(rounds) ** 3 * payoffs

    def shown(self, mixes: Floats) -> Floats:
        """The chances of the states, as rivals need them: by cell of types, unless private."""
        if self._private:
            return self.spread(self.chances @ mixes)
        return (self.chances[:, None] * self.spread(mixes)).ravel()

    def strategy(self, mixes: Floats) -> Behaviour:
        shares = np.zeros((len(mixes), 2 * len(self.grid) - 1))
        shares[:, self.held] = self.spread(mixes)
        return Behaviour(self.cuts, self.grid, shares)

    def spread(self, mixes: Floats) -> Floats:
        """From weights on the grid's points to the chances of the held states."""
        if self._finite:
            return mixes
        states, halves = np.zeros((*mixes.shape[:-1], len(self.held))), mixes[..., 1:-1] / 2
        # If ties are not understood, even the ends move into the hair's range beside them.
        states[..., [0, -1] if self._at_ties else [1, -2]] = mixes[..., [0, -1]]
        states[..., 1:-2] += halves
        states[..., 2:-1] += halves
        return states
