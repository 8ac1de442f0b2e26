"""The default learner: regret matching on points, with new points where the regret is."""

from __future__ import annotations

import copy
import itertools
import math

import numpy as np

from regretless._core.batches import Batch, Loss, PiecewiseBatch, one_round, one_row
from regretless._core.plays import Block, Stored, end_to_end
from regretless._core.spaces import Finite, Interval, Space
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._learners.base import Bound, Learner
from regretless._learners.discretization import Smoothness
from regretless._learners.guard import Guard
from regretless._learners.history import Sample
from regretless._learners.matcher import Matcher
from regretless._learners.proposals import best_target, propose
from regretless._learners.recommendation import Advice, advise, lowest
from regretless._learners.sketch import LossSketch
from regretless._limits import MAX_SWAP_ACTIONS
from regretless._types import Action, Floats, Ints
from regretless._validation import not_negative, number, within_limit

_REVIEW_GROWTH = 1.15
_QUIET_WAIT = 7.0  # times the root of the rounds, after a review that added nothing
_FORESIGHT = 5.0  # rounds; it lets a point profit from what was learnt while others were played
_MOST_ADDED = 40  # points in play beside the base grid
_EVERY_RULE = "every rule that maps actions to actions"


class Swap(Learner):
    """Keeps swap regret low, and with it external and internal regret. Nothing to tune.

    On a ``Finite`` it is internal regret matching (Hart and Mas-Colell). On a continuum it matches
    regrets on a coarse grid, and now and then adds the actions that it most regrets not having
    played; a proved learner stands by, in case that falls behind. ``bound`` gives the proved swap
    regret. Its play does not depend on the units of the losses.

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
        self._guard: Guard | None = None
        if isinstance(space, Finite):
            within_limit(space.n, MAX_SWAP_ACTIONS, "actions for Swap", "Hedge takes more.")
            self._support = Support.atoms(space._points())
            self._matcher = Matcher(space.n, foresight=0.0)
        else:
            self._sketch, self._guard = LossSketch(space), Guard(space)
            self._support = self._sketch.support()
            self._matcher = Matcher(len(self._support), _FORESIGHT)
        self._next_review = 1

    def strategy(self) -> Strategy:
        if self._guard and self._guard.in_charge:
            return Strategy(self._space, self._guard.support, self._guard.fallback.p.copy())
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

    @property
    def fallback_rounds(self) -> int:
        """How many rounds the proved fallback has played. On ordinary streams, none."""
        epochs = self._guard.epochs(self._rounds) if self._guard else []
        return sum(epoch.fallback_rounds for epoch in epochs)

    def bound(
        self,
        *,
        jumps: int | None = None,
        density: float | None = None,
        lipschitz: float | None = None,
        confidence: float = 0.99,
        spread: float = 0.0,
    ) -> Bound | None:
        """The proved bound on swap regret after the rounds so far.

        On a ``Finite`` it is n D sqrt(t), where D is the largest spread of one round's losses. On a
        continuum it rests on what you declare about the losses, and is None if you declare nothing.
        It grows as t^(2/3) on an interval and t^((d + 1) / (d + 2)) in d dimensions, up to
        logarithms. docs/internals/swap-proof.md has the formula.

        Args:
            jumps: The most jumps in one round's loss, on an ``Interval``.
            density: The greatest density of each jump's place, for a unit of the action, given
                all that came before. It is needed with ``jumps``.
            lipschitz: The steepest slope between jumps, in the Euclidean norm; 0 if left out.
            confidence: With jumps, the least chance that the bound holds in all rounds at once.
            spread: D, if callable losses may differ by more than was seen where they were called.

        >>> from regretless import Interval, replay
        >>> from regretless.problems import posted_price
        >>> values = np.random.default_rng(0).random(10_000)
        >>> run = replay(learner := Swap(Interval(0, 1)), posted_price(values))
        >>> run.regret.swap <= learner.bound(jumps=1, density=1, lipschitz=1).value < 4000
        True
        """
        smooth = Smoothness.of(jumps, density, lipschitz, None)
        least = not_negative(spread, "spread")
        if not 0 < number(confidence, "confidence") < 1:
            raise InputError(f"confidence must lie between 0 and 1, not {confidence}")
        largest, against = self._matcher.spread(self._rounds).largest, _EVERY_RULE
        if isinstance(self._space, Finite):
            return Bound("swap", self._space.n * largest * math.sqrt(self._rounds), against)
        if smooth is None:
            return None
        count, kappa, slope = smooth.jumps, smooth.density, smooth.lipschitz
        if count and not isinstance(self._space, Interval):
            raise InputError(f"on {self._space} the bound is proved only for losses with no jumps")
        assert self._sketch is not None
        assert self._guard is not None
        largest = max(largest, self._sketch.spread(), least)
        against += f", if a round's losses differ by at most {largest:g}"
        against += f" and are {slope:g}-Lipschitz"
        if count:
            against += (
                f" between at most {count:g} jumps, each drawn after the play with density at most "
                f"{kappa:g}; with probability {confidence:g}"
            )
        value = self._guard.bound(self._rounds, largest, count * kappa, slope, 1 - confidence)
        return Bound("swap", value, against)

    def update(self, loss: Loss) -> None:
        if isinstance(self._space, Finite):
            self._matcher.learn(one_row(self._space, loss))
            self._rounds += 1
        else:
            self._play(one_round(self._space, loss))

    def _replay(self, losses: Batch) -> list[Block]:
        if self._sketch is None:
            self._rounds += len(losses)
            return [Stored(self._support, *self._matcher.play(losses._over(self._support)))]
        parts, done = [], 0
        while done < len(losses):
            part = losses[done : done + self._next_review - self._rounds]
            part = part[: self._sketch.room(part)]
            parts.append(self._play(part))
            done += len(part)
        runs = itertools.groupby(parts, lambda part: part[0])
        return [Stored.without_unused(on, *end_to_end([p[1:] for p in run])) for on, run in runs]

    def _play(self, losses: Batch) -> tuple[Support, Floats, Ints]:
        """Play rounds that need no review between them. Regret matching learns whoever plays."""
        sketch, guard, support = self._sketch, self._guard, self._support
        assert sketch is not None
        assert guard is not None
        reading = sketch.read(losses)
        plays, rows = self._matcher.play(sketch.at(reading, support))
        sketch.record(reading, plays, rows)
        if guard.in_charge:
            support = guard.support
            plays, rows = guard.fallback.play(sketch.at(reading, support)), np.arange(len(rows))
        self._rounds += len(rows)
        if self._rounds == self._next_review or sketch.full:
            self._review(sketch, guard, isinstance(losses, PiecewiseBatch))
        return support, plays, rows

    def _review(self, sketch: LossSketch, guard: Guard, piecewise: bool) -> None:
        """Add the points that gain most, and drop the least used if there are too many."""
        matcher, rounds = self._matcher, self._rounds
        sketch.settle()
        guard.count(sketch)
        added, rivals = propose(sketch, matcher.spread(rounds))
        if len(added) and guard.may_add(rounds):
            optional = sketch.optional()
            use = (sketch.recent + matcher.p)[optional]
            surplus = max(0, len(optional) + len(added) - _MOST_ADDED)
            kept = np.delete(np.arange(len(matcher.p)), optional[np.argsort(use)[:surplus]])
            order = sketch.replace_sources(kept, added)
            guard.replace_sources(kept, order)
            self._support = sketch.support()
            # The floor matters only if every point with mass was dropped.
            p = np.append(matcher.p[kept], np.full(len(added), 1e-12))[order]
            matcher.resume(sketch.pair_regret(), p, matcher.trend[np.append(kept, rivals)][order])
        wait = rounds * _REVIEW_GROWTH - rounds
        if piecewise and not len(added):  # a search among callables needs every review
            wait = max(wait, min(rounds + 3, _QUIET_WAIT * math.sqrt(rounds)))
        self._next_review = rounds + max(1, int(min(wait, guard.decide(sketch, rounds))))
        sketch.refine()
        sketch.fade()
