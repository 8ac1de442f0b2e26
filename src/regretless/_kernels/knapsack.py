"""The value that greedy by ``value / weight**rho`` packs, for every real rho.

An item's log score is a line in rho. The sweep starts at minus infinity with the heaviest item in
front, and swaps neighbours as their lines cross. A swap always moves the lighter item forward, so
rounding can reorder crossings that nearly coincide, but can neither repeat nor lose one. A
tournament tree over the neighbouring pairs names the next: O(n^2 log n) time and O(n) memory.
"""

import math

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints

_CLOSE = 1e-3  # a smaller difference of logarithms has lost too many digits
_MAX_DOUBT = 1e-7  # or two nearly identical items would blur the whole curve


@kernel
def _crossing(items: Floats, front: int, back: int) -> tuple[float, float]:
    """The rho at which ``back`` overtakes ``front``, and the difference of their lines' slopes."""
    if items[front, 1] <= items[back, 1]:
        return math.inf, 1.0
    rise, run = items[front, 2] - items[back, 2], items[front, 3] - items[back, 3]
    if run < _CLOSE:
        run = math.log1p((items[front, 1] - items[back, 1]) / items[back, 1])
        if abs(rise) < _CLOSE:
            rise = math.log1p((items[front, 0] - items[back, 0]) / items[back, 0])
    return rise / run, run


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
    # Leaf k holds the crossing of places k - 1 and k; a node holds its earliest leaf.
    times, places = np.empty(2 * leaves, np.float64), np.empty(2 * leaves, np.int64)
    for k in range(leaves):
        times[leaves + k], places[leaves + k] = math.inf, k
        if k < count:
            order[k] = k
            if k > 0:
                times[leaves + k] = _crossing(items, k - 1, k)[0]
    for node in range(leaves - 1, 0, -1):
        child = 2 * node + (times[2 * node + 1] < times[2 * node])
        times[node], places[node] = times[child], places[child]

    rooms[0] = capacity
    pieces = [0.0][:0]
    stale, low, high = True, -math.inf, -math.inf
    while times[1] < math.inf:
        k = places[1]
        front, back = order[k - 1], order[k]
        rho, run = _crossing(items, front, back)
        doubt = (1 + abs(rho)) * min(noise / run, _MAX_DOUBT)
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
        times[leaves + k] = math.inf
        if k > 1:
            times[leaves + k - 1] = _crossing(items, order[k - 2], back)[0]
        if k + 1 < count:
            times[leaves + k + 1] = _crossing(items, front, order[k + 1])[0]
        left, right = (leaves + k - 1) // 2, (leaves + min(k + 1, count)) // 2
        while left:
            for node in (left, right):
                child = 2 * node + (times[2 * node + 1] < times[2 * node])
                times[node], places[node] = times[child], places[child]
            left, right = left // 2, right // 2
    if stale:
        pieces.extend((low, high, _fill(items, sizes, order, rooms)))
    return pieces
