"""CEPoM: the shared step on the pieces of the summed loss."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.batches import Batch, PiecewiseBatch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Interval
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._errors import InputError
from regretless._kernels.potential import add_drift, exponential_stationary
from regretless._learners.base import Learner
from regretless._learners.loss_range import LossRange
from regretless._limits import MAX_COVER
from regretless._types import Floats
from regretless._validation import count, numbers, positive, within_limit

_FIRST_CELLS = 32  # they change no density on step losses, and let it learn from smooth ones
_NARROWEST = 1e-100  # a piece's least share of the interval, so that densities fit a double


class CEPoM(Learner):
    """The Continuous Exponential Potential Minimizer, for step losses on an ``Interval``.

    With w[i] piece i's share of the interval, it keeps R[i, j] += p[i] (l[i] - l[j]) / w[i], and
    plays the stationary distribution of the rates w[j] exp(eta R[i, j]) from i to j, evenly within
    each piece. For losses mapped to [0, 1], eta = sqrt(4 ln(K T) / T), where T is the horizon and
    K is ``pieces``, the most pieces in one loss (2 unless given).

    A piece is split when a loss breaks inside it, and both halves inherit its regrets. On step
    losses that gives the same densities as knowing every piece in advance. It rests on the factor
    w[j], which the paper does not print. Once a round's breaks would pass ``max_pieces`` it warns,
    and splits no more.

    A loss that varies within a piece (sloped, callable, off the schedule or past the cap) charges
    the piece its mean. The expected loss is still right, but play cannot follow finer detail.

    On n pieces a round takes n^2 steps, and n^3 when the chain mixes slowly, as under a narrow or
    moving optimum. A lower ``max_pieces`` then saves much time.

    No bound is reported: the drift is a density, which the usual proof needs to be bounded.

    Args:
        space: An ``Interval``.
        horizon: How many rounds the rate is tuned for.
        pieces: K.
        schedule: In place of splitting: fixed breakpoints, or a function from the round (1, 2, ...)
            to the breakpoints that are added for it.
        max_pieces: The most pieces that splitting may make.
        learning_rate: A fixed rate, in place of the default.
        loss_range: The lowest and highest loss that can occur.

    >>> from regretless import Piecewise
    >>> learner = CEPoM(Interval(0, 1), horizon=100)
    >>> learner.update(Piecewise([0.3], [0, 1]))
    >>> float(learner.strategy().cdf([0.3])[0]) > 0.3
    True

    Sharma, "No Internal Regret with Non-convex Loss Functions", AAAI 2024: Algorithm 2, Theorem 6.
    """

    _space: Interval

    def __init__(
        self,
        space: Interval,
        horizon: int,
        *,
        pieces: int | None = None,
        schedule: ArrayLike | Callable[[int], ArrayLike] | None = None,
        max_pieces: int = 2048,
        learning_rate: float | None = None,
        loss_range: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        super().__init__(space)
        if not isinstance(space, Interval):
            raise InputError(f"CEPoM needs an Interval, not {space}; DEPoM takes any space")
        horizon, pieces = (
            count(horizon, "horizon"),
            count(2 if pieces is None else pieces, "pieces"),
        )
        self._learning_rate = math.sqrt(4 * math.log(pieces * horizon) / horizon)
        if learning_rate is not None:
            self._learning_rate = positive(learning_rate, "learning_rate")
        self._range = LossRange(loss_range)
        self._max_pieces = count(max_pieces, "max_pieces")
        within_limit(self._max_pieces, MAX_COVER, "pieces")
        self._schedule = schedule if callable(schedule) else None
        self._splitting = schedule is None
        self._support = Support.cells(np.array([space.lo, space.hi]))
        self._pair_regret, self._p = np.zeros((1, 1)), np.ones(1)
        if schedule is None:
            cells = min(_FIRST_CELLS, 1 + self._max_pieces // 8)
            self._split(self._cut(np.linspace(space.lo, space.hi, cells + 1)))
        elif not callable(schedule):
            self._split(self._scheduled(schedule))

    def strategy(self) -> Strategy:
        return Strategy(self._space, self._support, self._p.copy())

    def _replay(self, losses: Batch) -> list[Block]:
        played = []
        for t in range(len(losses)):
            loss = losses[t : t + 1]
            support = self._pieces_for(loss)
            capped = len(support) > self._max_pieces
            means = self._range.read(self._space, loss, self._support if capped else support)[0]
            if capped:
                warnings.warn(
                    f"CEPoM reached max_pieces={self._max_pieces:,} in round {self._rounds + 1:,}; "
                    "it splits no more, and charges each piece its mean loss",
                    RuntimeWarning,
                    stacklevel=3,
                )
                self._splitting = False
            else:
                self._split(support)
            played.append((self._support, self._p.copy()))
            shares = self._support.widths / (self._space.hi - self._space.lo)
            add_drift(self._pair_regret, self._p / shares, means)
            exponential_stationary(self._pair_regret, self._learning_rate, np.log(shares), self._p)
            self._rounds += 1
        runs = itertools.groupby(played, lambda play: play[0])
        return [Stored(support, np.array([p for _, p in run])) for support, run in runs]

    def _pieces_for(self, loss: Batch) -> Support:
        """The pieces to charge this round's loss to."""
        if self._schedule is not None:
            return self._scheduled(self._schedule(self._rounds + 1))
        if self._splitting and isinstance(loss, PiecewiseBatch):
            return self._cut(loss._changes(self._space).at)
        return self._support

    def _scheduled(self, breaks: ArrayLike) -> Support:
        cuts = numbers(breaks, "the schedule's breakpoints", ndim=1)
        if ((cuts < self._space.lo) | (cuts > self._space.hi)).any():
            raise InputError(f"the schedule's breakpoints must lie in {self._space}")
        support = self._cut(cuts)
        advice = f"max_pieces may be up to {MAX_COVER:,}."
        within_limit(len(support), self._max_pieces, "scheduled pieces", advice)
        return support

    def _cut(self, cuts: Floats) -> Support:
        """The present pieces, cut at ``cuts`` too."""
        least = _NARROWEST * (self._space.hi - self._space.lo)
        old = np.append(self._support.lows, self._space.hi)
        cuts = np.unique(cuts)
        after = np.searchsorted(old, cuts).clip(1, len(old) - 1)
        room = np.minimum(cuts - old[after - 1], old[after] - cuts)
        cuts = cuts[np.minimum(room, np.diff(cuts, prepend=-np.inf)) > least]
        return Support.cells(np.union1d(old, cuts)) if len(cuts) else self._support

    def _split(self, finer: Support) -> None:
        if finer is self._support:
            return
        parents = np.searchsorted(self._support.lows[:, 0], finer.lows[:, 0], "right") - 1
        self._pair_regret = self._pair_regret.take(parents, axis=0).take(parents, axis=1)
        self._p = self._p[parents] * (finer.widths / self._support.widths[parents])
        self._support = finer
