"""Past rounds, kept whole while they are few and as a weighted sample after that."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regretless._core.batches import PiecewiseBatch
from regretless._core.spaces import Interval
from regretless._types import Floats, Ints

_MOST_PIECES = 2**17
_AFTER_THINNING = 0.65 * _MOST_PIECES
_MOST_BATCHES = 12  # each is several entries in a saved state


class Sample(NamedTuple):
    """Losses in time order, the age of each (the latest is 1), and the rounds it stands for."""

    losses: PiecewiseBatch
    ages: Ints
    weights: Floats


class History:
    """Piecewise losses, in bounded memory.

    Thinning favours recent rounds, and those with much at stake, such as rare positives. Weights
    keep every sum unbiased.
    """

    def __init__(self) -> None:
        self._batches: list[PiecewiseBatch] = []
        # Of the rounds that were thinned, which come first; ages are as they were then.
        self._ages, self._weights = np.empty(0, np.int64), np.empty(0)
        self._thinnings = 0

    def sample(self, latest: Sequence[PiecewiseBatch] = ()) -> Sample | None:
        """All that is kept, and then ``latest``, which is not added."""
        batches = [*self._batches, *latest]
        if not any(map(len, batches)):
            return None
        losses = PiecewiseBatch._joined(batches)
        whole = len(losses) - len(self._ages)
        ages = np.append(self._ages + whole, np.arange(whole, 0, -1))
        return Sample(losses, ages, np.append(self._weights, np.ones(whole)))

    def add(self, losses: PiecewiseBatch, space: Interval) -> None:
        self._batches.append(losses)
        if sum(batch._size() for batch in self._batches) > _MOST_PIECES:
            self._thin(space)
        elif len(self._batches) > _MOST_BATCHES:
            self._batches = [PiecewiseBatch._joined(self._batches)]

    def _thin(self, space: Interval) -> None:
        sample = self.sample()
        assert sample is not None
        losses, ages, weights = sample
        least, most = losses._extremes(space)
        spreads, pieces = most - least, np.diff(losses._offsets) + 1
        usual = np.median(spreads[spreads > 0]) if spreads.any() else 1.0
        chances = weights * (1 + spreads / usual) / np.sqrt(ages)
        room, sure = pieces * chances, np.empty(0, np.int64)
        for _ in range(8):  # from below, as more and more chances reach 1
            scale = (_AFTER_THINNING - pieces[sure].sum()) / np.delete(room, sure).sum()
            before, sure = len(sure), np.flatnonzero(scale * chances >= 1)
            if len(sure) == before:
                break
        chances = np.minimum(scale * chances, 1)
        self._thinnings += 1
        kept = np.flatnonzero(np.random.default_rng(self._thinnings).random(len(chances)) < chances)
        self._batches = [losses._taken(kept)]
        self._ages, self._weights = ages[kept], weights[kept] / chances[kept]
