"""TreeSwap: swap regret from a few lazy learners, each on its own time scale."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from regretless._core.batches import Batch, TableBatch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Finite, Interval, Space
from regretless._core.strategy import Strategy
from regretless._errors import InputError
from regretless._learners.base import Bound, Learner
from regretless._learners.copies import Base, external_bound, fresh
from regretless._learners.hedge import Hedge
from regretless._learners.loss_range import LossRange
from regretless._learners.uniform import even_support
from regretless._limits import MAX_TREE_ROUNDS
from regretless._types import Floats
from regretless._validation import count, within_limit


class TreeSwap(Learner):
    """Low swap regret, at a rate that depends on the actions only through the base learner.

    It plays the even mixture of d = ``depth`` learners. With M = ``branching``, the one on level
    k = 0, ..., d - 1 is shown the mean loss of every M^k rounds, and is replaced after M of those.
    Give either number, and the other is the least with M^d >= ``horizon``; by default they make
    the bound least. If a learner's external regret after M rounds is at most r M, swap regret
    after M^d rounds is at most (r + 1 / d) M^d. That falls very slowly with the horizon, so this
    learner is for very many actions and a modest aim.

    Args:
        space: A ``Finite``, ``Interval``, ``Box`` or ``Ball``.
        horizon: How many rounds the tree must cover.
        base: Makes each inner learner from a ``Finite``. It is given losses mapped to [0, 1]. The
            default is ``Hedge`` with horizon M.
        depth: d, the number of levels.
        branching: M, the steps in the life of each learner.
        loss_range: The lowest and highest loss that can occur.
        cells: How many equal cells stand for an interval, or the most grid points in a box.

    >>> from regretless import Finite, replay
    >>> learner = TreeSwap(Finite(3), horizon=1000, depth=3)
    >>> replay(learner, [[0, 1, 1], [1, 0, 1]] * 500).regret.swap <= learner.bound().value
    True

    Dagan, Daskalakis, Fishelson and Golowich; Peng and Rubinstein.
    """

    def __init__(
        self,
        space: Space,
        horizon: int,
        base: Base | None = None,
        *,
        depth: int | None = None,
        branching: int | None = None,
        loss_range: tuple[float, float] = (0.0, 1.0),
        cells: int = 256,
    ) -> None:
        super().__init__(space)
        self._range = LossRange(loss_range)
        self._support = even_support(space, count(cells, "cells", least=2))
        actions = Finite(len(self._support))
        depth, self._branching = _shape(count(horizon, "horizon"), actions.n, depth, branching)
        self._base = partial(Hedge, horizon=self._branching) if base is None else base
        self._levels = [
            _Level(self._branching**k, fresh(self._base, actions), np.zeros(actions.n))
            for k in range(depth)
        ]

    @property
    def depth(self) -> int:
        return len(self._levels)

    @property
    def branching(self) -> int:
        return self._branching

    def strategy(self) -> Strategy:
        mixture = sum(level.learner.strategy().probabilities for level in self._levels)
        return Strategy(self._space, self._support, np.asarray(mixture) / self.depth)

    def bound(self) -> Bound | None:
        """(t + the regret of every learner so far, in rounds) / d, times the loss range's width.

        A level's best deviation is the next finer level's comparator, so the sum over levels
        telescopes. Rounds that a learner has not been shown yet count in full.
        """
        regrets = sum(
            level.period * (level.retired + external_bound(level.learner)) + level.waiting
            for level in self._levels
        )
        value = (self._rounds + regrets) / self.depth * self._range.width
        against = "every action" if isinstance(self._space, Finite) else "every point of the grid"
        if isinstance(self._space, Interval):
            against = "rules that replace each equal cell by uniform play on another"
        return None if math.isnan(value) else Bound("swap", value, against)

    def _replay(self, losses: Batch) -> list[Block]:
        levels = copy.deepcopy(self._levels)  # one base may fail after others have moved
        blocks: list[Block] = []
        for _, strip in losses._strips(len(self._support)):
            table = self._range.read(self._space, strip, self._support)
            mixture = sum(level.play(table, self._base, self._branching) for level in levels)
            blocks.append(Stored(self._support, np.asarray(mixture) / self.depth))
        self._levels = levels
        self._rounds += len(losses)
        return blocks


@dataclass
class _Level:
    """A learner that moves once a ``period``. ``unseen`` sums the ``waiting`` rounds' losses."""

    period: int
    learner: Learner
    unseen: Floats
    waiting: int = 0
    retired: float = 0.0  # the summed bounds of the learners that it has replaced

    def play(self, table: Floats, base: Base, lifetime: int) -> Floats:
        rounds, n = table.shape
        periods = (self.waiting + np.arange(rounds)) // self.period
        sums = np.add.reduceat(table, np.flatnonzero(np.diff(periods, prepend=-1)))
        sums[0] += self.unseen
        complete, self.waiting = divmod(self.waiting + rounds, self.period)
        self.unseen = sums[-1].copy() if self.waiting else np.zeros(n)
        means = (sums[:complete] / self.period).clip(0, 1)  # clips only rounding error
        plays, done = np.zeros(sums.shape), 0
        while done < complete:
            shown = means[done : done + lifetime - self.learner.rounds]
            for block in self.learner._replay(TableBatch(shown)):
                actions = block.support().lows[:, 0].astype(np.int64)
                plays[done : done + block.rounds, actions] = block.masses(np.arange(block.size))
                done += block.rounds
            if self.learner.rounds == lifetime:
                self.retired += external_bound(self.learner)
                self.learner = fresh(base, Finite(n))
        if self.waiting:
            plays[-1] = self.learner.strategy().probabilities
        return plays[periods]


def _shape(horizon: int, n: int, depth: int | None, branching: int | None) -> tuple[int, int]:
    """The depth and the branching of a tree with at least ``horizon`` leaves."""
    within_limit(horizon, MAX_TREE_ROUNDS, "rounds")
    depths = range(1, max(1, (horizon - 1).bit_length()) + 1)  # the last needs only two branches

    def least_branching(levels: int) -> int:
        root = max(2, math.floor(horizon ** (1 / levels)))
        return root if root**levels >= horizon else root + 1

    if depth is not None and branching is not None:
        raise InputError("give depth or branching, not both: the horizon sets the other")
    if branching is not None:
        branching = count(branching, "branching", least=2)
        within_limit(branching, MAX_TREE_ROUNDS, "branches")
        return next(d for d in depths if branching**d >= horizon), branching
    if depth is None:
        depth = min(depths, key=lambda d: 1 / d + math.sqrt(math.log(n) / 2 / least_branching(d)))
    depth = count(depth, "depth")
    if depth not in depths:
        raise InputError(f"a horizon of {horizon} fills a depth of {depths[-1]}, not {depth}")
    return depth, least_branching(depth)
