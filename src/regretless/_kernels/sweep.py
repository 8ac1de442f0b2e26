"""Weighted sums of losses, followed along an interval: the search for the best deviation.

Column s of ``weights`` holds one source's mass in each round. Tables have a row per knot and a
column per source.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import kernel, vector_kernel
from regretless._types import Floats, Ints


class Changes(NamedTuple):
    """Where the losses jump or bend inside an interval."""

    at: Floats
    rounds: Ints
    jumps: Floats
    bends: Floats
    first_slopes: Floats

    def ascending(self) -> Changes:
        order = np.argsort(self.at)
        at, rounds, jumps, bends, first_slopes = self
        return Changes(at[order], rounds[order], jumps[order], bends[order], first_slopes)

    def summed(self, rows: Ints) -> Changes:
        """As if the rounds that share an entry of ``rows``, which ascends from 0, were one."""
        first_slopes = np.bincount(rows, self.first_slopes).astype(np.float64, copy=False)
        return Changes(self.at, rows.take(self.rounds), self.jumps, self.bends, first_slopes)


@kernel
def merge_knots(others: Floats, at: Floats) -> tuple[Floats, Ints]:
    """Both sides of every change ``at``, with ``others``; and where each of those now is.

    Both ascend. The losses are straight between the knots.
    """
    knots, places = np.empty(len(others) + 2 * len(at)), np.empty(len(others), np.int64)
    k = n = 0
    for e in range(2 * len(at) + 1):
        side = np.inf if e == 2 * len(at) else at[e // 2]
        if e % 2 == 0:
            side = np.nextafter(side, -np.inf)
        while k < len(others) and others[k] <= side:
            knots[n], places[k] = others[k], n
            k, n = k + 1, n + 1
        if e < 2 * len(at) and (n == 0 or side > knots[n - 1]):
            knots[n] = side
            n += 1
    return knots[:n], places


@vector_kernel
def sweep(
    knots: Floats, changes: Changes, weights: Floats, first_round: int, table: Floats
) -> tuple[Floats, Ints]:
    """For each source, the least weighted loss over ``knots``, and the first knot that has it.

    Losses count from their value at the first knot. At ``at[e]``, which is a knot, the loss of
    round ``rounds[e]`` changes by ``jumps[e]`` and its slope by ``bends[e]``. ``weights`` begins at
    ``first_round``. Unless ``table`` has no rows, the sum at every knot is added to it.
    """
    at, rounds, jumps, bends, first_slopes = changes
    played, sources = weights.shape
    value, slope = np.zeros(sources), np.zeros(sources)
    least, where = np.zeros(sources), np.zeros(sources, np.int64)
    for t in range(played):
        for s in range(sources):
            slope[s] += first_slopes[first_round + t] * weights[t, s]
    e = 0
    for c in range(1, len(knots)):
        step = knots[c] - knots[c - 1]
        for s in range(sources):
            value[s] += slope[s] * step
        while e < len(at) and at[e] <= knots[c]:
            t, jump, bend = rounds[e] - first_round, jumps[e], bends[e]
            if 0 <= t < played:
                for s in range(sources):
                    value[s] += jump * weights[t, s]
                    slope[s] += bend * weights[t, s]
            e += 1
        for s in range(sources):
            lower = value[s] < least[s]
            least[s] = value[s] if lower else least[s]
            where[s] = c if lower else where[s]
        if len(table):
            for s in range(sources):
                table[c, s] += value[s]
    return least, where
