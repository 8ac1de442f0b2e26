"""How far an ask counts while outcomes are still coming in.

A sale is often told at once and "no sale" much later, or the other way round, so the outcomes told
so far are no fair sample. The *blank* is the outcome that says that nothing happened. An ask that
shows nothing else counts as a blank, but only by the share of the other outcomes that come within
its age. That is fair whichever of the two is slower. With no blank, open asks are left out.

Time is counted by the *front*, the newest ask that has been answered. An ask's age is how far it
lies behind the front, and its wait is the age at which it was last seen open. So outcomes that come
in order, or in whole batches, never wait. The first columns of ``rows`` are an id, a loss and a
wait, and ``ordered`` holds the losses, sorted.
"""

import math

import numpy as np

from regretless._kernels.jit import borrowing_kernel, kernel
from regretless._types import Floats

COMMON = 0.25  # share of the outcomes that makes one value the blank
SILENT, LEAST_SILENT = 1 / 3, 16  # share and number of unanswered asks that make 0 the blank
LONGEST_WAIT = 2**16  # asks; longer waits are not told apart


@kernel
def enter(rows: Floats, told: Floats, first: float, front: float, point: int) -> float:
    """Write outcomes into the rows of the asks from ``first`` on, and return the new front.

    A row of ``told`` is an id, a loss, the number of asks by then, and a point. That number is
    replaced by the wait.
    """
    ids, asks, before = rows[:, 0], -1.0, front
    for i in range(len(told)):
        if told[i, 2] != asks:
            asks, before = told[i, 2], front
        front, told[i, 2] = max(front, told[i, 0]), max(0.0, before - told[i, 0])
        if told[i, 0] < first:
            continue
        low, size = 0, len(ids)
        while size > 1:
            half = size // 2
            low += half * (ids[low + half] <= told[i, 0])
            size -= half
        rows[low, 1], rows[low, 2] = told[i, 1], told[i, 2]
        for axis in range(told.shape[1] - 3):
            rows[low, point + axis] = told[i, 3 + axis]
    return front


@kernel
def capped(losses: Floats, offsets: Floats, centre: float, reach: float) -> Floats:
    values = np.zeros(len(losses))
    for i in range(len(losses)):
        if reach > 0 and not math.isnan(losses[i]):
            values[i] = min(max(losses[i] - centre, -reach), reach) / reach + offsets[i] / reach
    return values


@borrowing_kernel
def _most_common(ordered: Floats) -> float:
    common, most, start = np.nan, max(1.0, COMMON * len(ordered)), 0
    for i in range(1, len(ordered) + 1):
        if i == len(ordered) or ordered[i] != ordered[start]:
            if i - start > most:
                common, most = ordered[start], i - start
            start = i
    return common


@kernel
def counts(rows: Floats, ordered: Floats, front: float) -> tuple[float, Floats, float]:
    """The blank or NaN, how far each row counts, and the longest wait."""
    shares = np.zeros(len(rows))
    if not len(ordered):
        return np.nan, shares, 0.0
    silent = longest = 0.0
    for i in range(len(rows)):
        silent += math.isnan(rows[i, 2]) and rows[i, 0] < front
        if not math.isnan(rows[i, 1]):
            shares[i], longest = 1.0, max(longest, rows[i, 2])
    # Where only gains are told and many asks get no answer, no answer means no gain.
    hushed = ordered[-1] <= 0 and silent >= max(LEAST_SILENT, SILENT * (silent + len(ordered)))
    blank = 0.0 if hushed else _most_common(ordered)
    if math.isnan(blank) or not (hushed or longest):
        return blank, shares, longest
    last = int(min(longest, LONGEST_WAIT))
    arrived = np.zeros(last + 1)
    for i in range(len(rows)):
        if shares[i] and rows[i, 2] >= 0:  # blanks speak only while there is nothing else
            arrived[min(int(rows[i, 2]), last)] += 1e-9 if rows[i, 1] == blank else 1.0
    for k in range(1, last + 1):
        arrived[k] += arrived[k - 1]
    for i in range(len(rows) if arrived[-1] else 0):
        age = front - rows[i, 0]
        waiting = math.isnan(rows[i, 2]) and age > 0 and (hushed or age <= longest)
        if waiting or (rows[i, 1] == blank and rows[i, 2] >= 0):
            shares[i] = 1.0 if age > longest else arrived[min(max(int(age), 0), last)] / arrived[-1]
    return blank, shares, longest
