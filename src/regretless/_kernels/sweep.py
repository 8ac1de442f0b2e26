"""Weighted sums of losses, followed along an interval: the search for the best deviation.

Column s of ``weights`` holds one source's mass in each round.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from regretless._kernels.doubles import careful_add, double_before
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
            side = double_before(side)
        while k < len(others) and others[k] <= side:
            knots[n], places[k] = others[k], n
            k, n = k + 1, n + 1
        if e < 2 * len(at) and (n == 0 or side > knots[n - 1]):
            knots[n] = side
            n += 1
    return knots[:n], places


@kernel
def curve(knots: Floats, changes: Changes, weights: Floats) -> Floats:
    """The weighted sum of the losses at each knot, counted from its value at the first.

    At ``at[e]``, which is a knot, the loss of round ``rounds[e]`` changes by ``jumps[e]`` and its
    slope by ``bends[e]``.
    """
    at, rounds, jumps, bends, first_slopes = changes
    values, own = np.empty(len(knots)), np.empty(len(at))
    # A typo can put one knot so far off that the rounding left in the slope would decide.
    value = slope = lost = values[0] = 0.0
    for t in range(len(weights)):
        slope, lost = careful_add(slope, lost, first_slopes[t] * weights[t])
    for e in range(len(at)):  # in a loop of its own, many of these reads wait for memory at once
        own[e] = weights[rounds[e]]
    e = 0
    for c in range(1, len(knots)):
        value += (slope + lost) * (knots[c] - knots[c - 1])
        while e < len(at) and at[e] <= knots[c]:
            slope, lost = careful_add(slope, lost, bends[e] * own[e])
            value, e = value + jumps[e] * own[e], e + 1
        values[c] = value
    return values


@vector_kernel
def sweep(
    knots: Floats, changes: Changes, weights: Floats, first_round: int
) -> tuple[Floats, Ints]:
    """For each source, the least value of its ``curve``, and the first knot that has it.

    ``weights`` begins at ``first_round``. Only rounds with some weight are followed.
    """
    at, rounds, jumps, bends, first_slopes = changes
    played, sources = weights.shape
    value, slope = np.zeros(sources), np.zeros(sources)
    least, where = np.zeros(sources), np.zeros(sources, np.int64)
    weighty = np.zeros(len(first_slopes), np.int64)
    for t in range(played):
        with_mass = 0
        for s in range(sources):
            slope[s] += first_slopes[first_round + t] * weights[t, s]
            with_mass += weights[t, s] != 0.0
        weighty[first_round + t] = with_mass
    followed, count = np.empty(len(at), np.int64), 0
    for e in range(len(at)):
        followed[count] = e
        count += weighty[rounds[e]] > 0
    k, reached, last = 0, knots[0], len(knots) - 1
    for c in range(1, len(knots)):
        if c < last and (k == count or at[followed[k]] > knots[c + 1]):
            continue  # every curve is straight through this knot
        step, reached = knots[c] - reached, knots[c]
        for s in range(sources):
            value[s] += slope[s] * step
        while k < count and at[followed[k]] <= reached:
            e, k = followed[k], k + 1
            t, jump, bend = rounds[e] - first_round, jumps[e], bends[e]
            for s in range(sources):
                value[s] += jump * weights[t, s]
                slope[s] += bend * weights[t, s]
        for s in range(sources):
            lower = value[s] < least[s]
            least[s] = value[s] if lower else least[s]
            where[s] = c if lower else where[s]
    return least, where
