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

    def knots(self, others: Floats) -> Floats:
        """Both sides of every change, with ``others``. The losses are straight between these."""
        merged = np.concatenate([others, np.nextafter(self.at, -np.inf), self.at])
        merged.sort(kind="stable")  # merges runs that are in order already
        return merged.compress(np.append(True, merged[1:] > merged[:-1]))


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


@vector_kernel
def interpolate(knots: Floats, table: Floats, new_knots: Floats) -> Floats:
    """The rows of ``table`` at ``new_knots``, on straight lines between ``knots``. Both ascend."""
    result = np.empty((len(new_knots), table.shape[1]))
    k = 0
    for c in range(len(new_knots)):
        while k + 1 < len(knots) and knots[k + 1] <= new_knots[c]:
            k += 1
        after = min(k + 1, len(knots) - 1)
        share = (new_knots[c] - knots[k]) / (knots[after] - knots[k]) if after > k else 0.0
        for s in range(table.shape[1]):
            result[c, s] = table[k, s] + share * (table[after, s] - table[k, s])
    return result


@vector_kernel
def accumulate(table: Floats, losses: Floats, weights: Floats) -> None:
    """Add rounds whose losses are known at every knot, counted from the first knot.

    They go in one at a time, so that the sum does not depend on how they were batched.
    """
    for t in range(len(losses)):
        for c in range(len(table)):
            loss = losses[t, c] - losses[t, 0]
            for s in range(table.shape[1]):
                table[c, s] += loss * weights[t, s]


@vector_kernel
def first_lowest(table: Floats, slack: Floats) -> Ints:
    """For each source, the first knot within ``slack`` of its least value.

    The slack keeps rounding, and so the losses' units, from deciding a tie.
    """
    knots, sources = table.shape
    limit, where = np.empty(sources), np.zeros(sources, np.int64)
    for s in range(sources):
        limit[s] = table[0, s]
    for c in range(knots):
        for s in range(sources):
            limit[s] = table[c, s] if table[c, s] < limit[s] else limit[s]
    for c in range(knots - 1, -1, -1):
        for s in range(sources):
            where[s] = c if table[c, s] <= limit[s] + slack[s] else where[s]
    return where


@kernel
def add_rows(total: Floats, rows: Floats) -> None:
    """Add the rows in order, so that the sum does not depend on how they were batched."""
    for t in range(len(rows)):
        for s in range(len(total)):
            total[s] += rows[t, s]
