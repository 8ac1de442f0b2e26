"""Play that never learns: the baseline beside every result."""

from __future__ import annotations

import numpy as np

from regretless._core.batches import Batch
from regretless._core.plays import Block, Stored
from regretless._core.spaces import Finite, Region, Space, grid, grid_side
from regretless._core.strategy import Strategy
from regretless._core.support import Support
from regretless._learners.base import Learner
from regretless._limits import MAX_ACTIONS
from regretless._validation import count, within_limit


def even_support(space: Space, cells: int) -> Support:
    """Every action, ``cells`` equal cells of an interval, or a grid of up to that size in a box."""
    if isinstance(space, Finite):
        return Support.atoms(space._points())
    within_limit(cells, MAX_ACTIONS, "cells")
    if isinstance(space, Region):
        return Support.atoms(np.unique(grid(space, grid_side(space, cells)), axis=0))
    return Support.cells(np.unique(np.linspace(space.lo, space.hi, cells + 1)))


class Uniform(Learner):
    """Every action alike, in every round. In a box it plays a grid of up to ``cells`` points.

    On an interval, ``cells`` sets only the sources whose internal regret the meter reports. That
    regret falls as 1 / ``cells`` although nothing is learnt, which is why it is never shown alone.

    Args:
        space: A ``Finite``, ``Interval``, ``Box`` or ``Ball``.
        cells: How many equal cells stand for an interval, or the most grid points in a box.
    """

    def __init__(self, space: Space, *, cells: int = 256) -> None:
        super().__init__(space)
        self._support = even_support(space, count(cells, "cells"))
        sizes = np.ones(len(self._support)) if self._support.atomic else self._support.widths
        self._masses = sizes / sizes.sum()

    def strategy(self) -> Strategy:
        return Strategy(self._space, self._support, self._masses)

    def _replay(self, losses: Batch) -> list[Block]:
        table = np.broadcast_to(self._masses, (len(losses), len(self._masses)))
        block = Stored(self._support, table)
        block.expected(losses)  # a callable is checked by calling it
        self._rounds += len(losses)
        return [block]
