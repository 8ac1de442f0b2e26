"""The value that greedy by ``value / weight**rho`` packs, for every real rho.

An item's log score is a line in rho. The sweep starts at minus infinity with the heaviest item in
front, and swaps neighbours as their lines cross. A swap always moves the lighter item forward, so
rounding can reorder crossings that nearly coincide, but can neither repeat nor lose one. A
tournament tree over the neighbouring pairs names the next: O(n^2 log n) time and O(n) memory.
"""

import math
from typing import Any

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints

_NEVER = 1e300  # not infinity, whose last bits are not free
_CLOSE = 1e-3  # a smaller difference of logarithms has lost too many digits
_MAX_DOUBT = 1e-7  # or two nearly identical items would blur the whole curve


@kernel
def _crossing(items: Floats, front: int, back: int) -> tuple[float, float]:
    """The rho at which ``back`` overtakes ``front``, and the difference of their lines' slopes."""
    if items[front, 1] <= items[back, 1]:
        return _NEVER, 1.0
    rise, run = items[front, 2] - items[back, 2], items[front, 3] - items[back, 3]
    if run < _CLOSE:
        run = math.log1p((items[front, 1] - items[back, 1]) / items[back, 1])
        if abs(rise) < _CLOSE:
            rise = math.log1p((items[front, 0] - items[back, 0]) / items[back, 0])
    return rise / run, run


@kernel
def _enter(times: Floats, place: int, time: float) -> None:
    """Set a leaf of the tournament, and replay the matches above it.

    The place rides in the time's last bits, so that a match is one minimum and has no branch.
    """
    leaves = len(times) // 2
    time = np.int64(np.float64(time).view(np.int64) & -leaves | place).view(np.float64)
    node, one = np.uint64(leaves + place), np.uint64(1)  # unsigned indices need no test of sign
    while node:
        times[node] = time
        time = min(time, times[node ^ one])
        node >>= one


@kernel
def _fill(items: Floats, sizes: Ints, order: Ints, rooms: Ints) -> float:
    """Run greedy, note the room left before each place, and return the value packed."""
    room, total, lost = rooms[0], 0.0, 0.0
    for place in range(len(order)):
        rooms[place] = room
        item = order[place]
        if sizes[item] <= room:
            room -= sizes[item]
            # A compensated sum, so that the order of packing does not show in the total.
            before, value = total, items[item, 0]
            total += value
            added = total - before
            lost += (before - (total - added)) + (value - added)
    return total + lost


@kernel
def steps(items: Floats, sizes: Ints, capacity: int, noise: float) -> list[float]:
    """Three numbers a piece: bounds on the rho at which it starts, and its value.

    A row of ``items`` is a positive value, a positive weight and their logarithms, which are off
    by at most ``noise``. Rows are in greedy's order at minus infinity. ``sizes`` are the weights
    as whole numbers, on the scale of ``capacity``. Crossings whose bounds overlap count as one.
    """
    count, leaves = len(sizes), 2
    while leaves <= count:
        leaves *= 2
    order, rooms = np.empty(count, np.int64), np.empty(count + 1, np.int64)
    times = np.empty(2 * leaves, np.float64)  # leaf k is the crossing of places k - 1 and k
    for node in range(2 * leaves):
        times[node] = _NEVER
    for item in range(count):
        order[item] = item
        _enter(times, item, _crossing(items, max(item - 1, 0), item)[0])

    rooms[0] = capacity
    pieces = [0.0][:0]  # empty, with a type that Numba can see
    # While the rooms are stale, crossings pile onto the one between low and high.
    stale, low, high = True, -math.inf, -math.inf
    while times[1] < _NEVER / 2:
        k: Any = np.float64(times[1]).view(np.int64) & (leaves - 1)
        front, back = order[k - 1], order[k]
        rho, run = _crossing(items, front, back)
        # The logarithms' error, and the bits that the tournament does not compare.
        doubt = (1 + abs(rho)) * min(noise / run, _MAX_DOUBT) + abs(rho) * leaves * 2.0**-52
        if stale and rho - doubt > high:
            pieces.extend((low, high, _fill(items, sizes, order, rooms)))
            stale = False
        if stale:
            high = max(high, rho + doubt)
        else:
            room = rooms[k - 1]
            # The packing changes only if each of the two fits, but not both.
            stale = sizes[front] <= room < sizes[front] + sizes[back]
            rooms[k] = room - sizes[back] * (sizes[back] <= room)
            low, high = rho - doubt, rho + doubt

        order[k - 1], order[k] = back, front
        _enter(times, k, _NEVER)
        if k > 1:
            _enter(times, k - 1, _crossing(items, order[k - 2], back)[0])
        if k + 1 < count:
            _enter(times, k + 1, _crossing(items, front, order[k + 1])[0])
    if stale:
        pieces.extend((low, high, _fill(items, sizes, order, rooms)))
    return pieces
