"""The compiled loops of the loss sketch. Tables have a row per target and a column per source."""

import numpy as np

from regretless._kernels.extremes import larger, smaller
from regretless._kernels.jit import kernel, vector_kernel
from regretless._kernels.sweep import Changes
from regretless._types import Floats, Ints


@vector_kernel
def extend(
    old: Floats,
    table: Floats,
    knots: Floats,
    changes: Changes,
    weights: Floats,
    wanted: Ints,
    slack: Floats,
) -> tuple[Floats, Ints]:
    """``table`` plus the weighted losses, at ``knots[wanted]``.

    The table is straight between ``old``, and ``knots`` are as in ``sweep``. Unless ``slack`` is
    empty, this also finds each source's lowest knot; a gain within the slack is no gain.
    """
    at, rounds, jumps, bends, first_slopes = changes
    sources = table.shape[1]
    result, where = np.empty((len(wanted) + 1, sources)), np.zeros(sources, np.int64)
    value, slope, least = np.zeros(sources), np.zeros(sources), np.zeros(sources)
    for t in range(len(weights)):
        for s in range(sources):
            slope[s] += first_slopes[t] * weights[t, s]
    e = k = r = 0
    reached = knots[0]  # where ``value`` holds; it moves only to a change
    for c in range(len(knots)):
        while e < len(at) and at[e] <= knots[c]:
            t, jump, bend, step = rounds[e], jumps[e], bends[e], knots[c] - reached
            for s in range(sources):
                value[s] += slope[s] * step + jump * weights[t, s]
                slope[s] += bend * weights[t, s]
            reached, e = knots[c], e + 1
        is_wanted = r < len(wanted) and wanted[r] == c
        if is_wanted or len(slack):
            while k + 1 < len(old) and old[k + 1] <= knots[c]:
                k += 1
            after, step = min(k + 1, len(old) - 1), knots[c] - reached
            share = (knots[c] - old[k]) / (old[after] - old[k]) if after > k else 0.0
            for s in range(sources):
                before = table[k, s] + share * (table[after, s] - table[k, s])
                result[r, s] = before + (value[s] + slope[s] * step)
            for s in range(len(slack)):
                lower = result[r, s] < least[s] - slack[s]
                least[s] = result[r, s] if lower else least[s]
                where[s] = c if lower else where[s]
            r += is_wanted
    return result[:-1], where


@vector_kernel
def accumulate(table: Floats, losses: Floats, weights: Floats) -> float:
    """Add rounds whose losses are known at every target; return the largest spread of one.

    Losses count from the first target. They go in one at a time, so that the sum does not depend on
    how they were batched.
    """
    largest = 0.0
    for t in range(len(losses)):
        least = most = 0.0
        for c in range(len(table)):
            loss = losses[t, c] - losses[t, 0]
            least, most = smaller(least, loss), larger(most, loss)
            for s in range(table.shape[1]):
                table[c, s] += loss * weights[t, s]
        largest = max(largest, most - least)
    return largest


@vector_kernel
def first_lowest(table: Floats, slack: Floats) -> Ints:
    """For each source, the first target within ``slack`` of its least value.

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


@vector_kernel
def least_and_total(table: Floats) -> tuple[Floats, Floats]:
    """Each column's least value and then that of their sum; and the sum."""
    targets, sources = table.shape
    least, total = np.empty(sources + 1), np.empty(targets)
    for s in range(sources):
        least[s] = table[0, s]
    for c in range(targets):
        row = 0.0
        for s in range(sources):
            row += table[c, s]
            least[s] = table[c, s] if table[c, s] < least[s] else least[s]
        total[c] = row
        least[sources] = row if c == 0 or row < least[sources] else least[sources]
    return least, total


@kernel
def add_plays(played: Floats, recent: Floats, plays: Floats, rows: Ints) -> None:
    """Add each round's play to both, in order, so that batching does not change the sums."""
    for row in rows:
        for s in range(len(played)):
            played[s] += plays[row, s]
            recent[s] += plays[row, s]
