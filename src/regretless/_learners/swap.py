"""The default learner: regret matching on points, with new points where the regret is."""

from __future__ import annotations

import copy
import math

import numpy as np

from regretless._core.batches import Batch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Finite, Interval, Space
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._learners.base import Bound, Learner
from regretless._learners.history import Sample
from regretless._learners.matcher import Matcher
from regretless._learners.proposals import TIE, best_target, propose
from regretless._learners.recommendation import Advice, advise, lowest
from regretless._learners.sketch import LossSketch
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._types import Action
from regretless._validation import within_limit

_REVIEW_GROWTH = 1.15
_FORESIGHT = 5.0  # rounds; it lets a point profit from what was learnt while others were played
_MOST_ADDED = 40  # points in play beside the base grid


class Swap(Learner):
    """Keeps swap regret low, and with it external and internal regret. Nothing to tune.

    On a ``Finite`` it is internal regret matching (Hart and Mas-Colell), and ``bound`` gives its
    proved swap regret. On an ``Interval`` or a ``Box`` it matches regrets on a coarse grid, and
    now and then adds the actions that it most regrets not having played; there its regret is
    measured, not proved. Its play does not depend on the units of the losses, and its memory does
    not grow with the rounds.

    Args:
        space: A ``Finite``, ``Interval``, ``Box`` or ``Ball``.

    >>> from regretless import Interval, replay
    >>> from regretless.problems import posted_price
    >>> learner = Swap(Interval(0, 50))
    >>> run = replay(learner, posted_price([19.99, 19.99, 19.99, 5] * 100))
    >>> learner.recommend()
    19.99
    """

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self._sketch: LossSketch | None = None
        if isinstance(space, Finite):
            within_limit(space.n, MAX_SWAP_ACTIONS, "actions for Swap", "Hedge takes more.")
            self._support = Support.atoms(space._points())
            self._matcher = Matcher(space.n, foresight=0.0)
        else:
            self._sketch = LossSketch(space)
            self._support = self._sketch.support()
            self._matcher = Matcher(len(self._support), _FORESIGHT)
        self._next_review = 1

    def strategy(self) -> Strategy:
        return Strategy(self._space, self._support, self._matcher.p.copy())

    def recommend(self) -> Action:
        """One action for a user who cannot randomise.

        For piecewise losses it is the best fixed action since the last clear change, with the few
        most lucrative rounds capped. For callables it is the best fixed action, unless the latest
        rounds clearly favour another. On a ``Finite`` it is the most probable action.
        """
        if self._sketch is None:
            return int(self._matcher.p.argmax())
        if advice := self._advice():
            return advice.action
        spread = self._matcher.spread(self._rounds)
        return self._space._action(best_target(self._settled(), spread))

    def _sample(self) -> Sample | None:
        return self._sketch.sample() if self._sketch else None

    def _advice(self) -> Advice | None:
        sample = self._sample()
        if not sample:
            return None
        assert isinstance(self._space, Interval)
        overall = None
        if len(sample.losses) < self._rounds:
            sketch, right = self._settled(), bool(sample.losses._right.all())
            overall = lowest(sketch.targets[:, 0], sketch.table.sum(axis=1), right)
        return advise(sample, self._space, overall)

    def _settled(self) -> LossSketch:
        """A copy, since asking must not change later play."""
        sketch = copy.deepcopy(self._sketch)
        assert sketch is not None
        sketch.settle()
        return sketch

    def bound(self) -> Bound | None:
        """On a ``Finite``: n D sqrt(t), where D is the largest spread of one round's losses."""
        if not isinstance(self._space, Finite):
            return None
        value = self._space.n * self._matcher.spread(self._rounds).largest * math.sqrt(self._rounds)
        return Bound("swap", value, "every rule that maps actions to actions")

    def _replay(self, losses: Batch) -> list[Block]:
        sketch = self._sketch
        if sketch is None:
            self._rounds += len(losses)
            return [Stored(self._support, self._matcher.play(losses._over(self._support)))]
        blocks: list[Block] = []
        done = 0
        while done < len(losses):
            part = losses[done : done + self._next_review - self._rounds]
            part = part[: sketch.room(part)]
            at_sources, reading = sketch.read(part)
            plays = self._matcher.play(at_sources)
            sketch.record(reading, plays)
            blocks.append(Stored.without_unused(self._support, plays))
            done += len(part)
            self._rounds += len(part)
            if self._rounds == self._next_review or sketch.full:
                self._review(sketch)
        return blocks

    def _review(self, sketch: LossSketch) -> None:
        """Add the points that gain most, and drop the least used if there are too many."""
        matcher = self._matcher
        self._next_review = max(self._rounds + 1, int(self._rounds * _REVIEW_GROWTH))
        sketch.settle()
        spread = matcher.spread(self._rounds)
        added, rivals = propose(sketch, spread)
        if len(added):
            optional = sketch.optional()
            use = (sketch.recent + matcher.p)[optional]
            surplus = max(0, len(optional) + len(added) - _MOST_ADDED)
            kept = np.delete(np.arange(len(matcher.p)), optional[np.argsort(use)[:surplus]])
            order = sketch.replace_sources(kept, added)
            self._support = sketch.support()
            # The floor matters only if every point with mass was dropped.
            p = np.append(matcher.p[kept], np.full(len(added), 1e-12))[order]
            matcher.resume(sketch.pair_regret(), p, matcher.trend[np.append(kept, rivals)][order])
        sketch.reshape(TIE * spread.largest * sketch.played)
        sketch.fade()
