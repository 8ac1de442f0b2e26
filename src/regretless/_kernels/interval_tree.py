"""A density proportional to exp(-rate * summed step losses), at O(log pieces) a jump or a query.

This is the interval tree of Cohen-Addad and Kanade (2017), as a treap with one node a piece. A
node holds the *jump* of the summed loss at its piece's start, not its value. Raising everything
to the right of a point then changes one node, which does the work of lazy range multiplication.
A subtree's log mass is counted as if the loss just before it were 0.

Row 0 of ``nodes`` is the empty tree; it also holds the root's number and the number of rows used.
"""

import math

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints

START, END, JUMP, LOG_WIDTH, SUM, LOG_MASS, LEFT, RIGHT = range(8)
ROOT, USED = START, END
_DEEPEST = 256  # a treap's height stays near 4.3 ln(pieces)


@kernel
def _priority(node: int) -> float:
    """A fixed scramble of the node's number, which has nothing to do with its place."""
    bits = np.uint64(node) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return float(bits ^ (bits >> np.uint64(32)))


@kernel
def _summarise(nodes: Floats, v: int, rate: float) -> None:
    left, right = int(nodes[v, LEFT]), int(nodes[v, RIGHT])
    level = nodes[left, SUM] + nodes[v, JUMP]
    before = nodes[left, LOG_MASS]
    own, after = nodes[v, LOG_WIDTH] - rate * level, nodes[right, LOG_MASS] - rate * level
    top = max(before, own, after)
    mass = math.exp(before - top) + math.exp(own - top) + math.exp(after - top)
    nodes[v, LOG_MASS] = top + math.log(mass)
    nodes[v, SUM] = level + nodes[right, SUM]


@kernel
def _add_jump(nodes: Floats, at: float, jump: float, rate: float, path: Ints) -> None:
    v, depth, cut = int(nodes[0, ROOT]), 0, 0
    while v and nodes[v, START] != at:
        path[depth] = v
        depth += 1
        if nodes[v, START] < at:
            cut = v
        v = int(nodes[v, RIGHT if cut == v else LEFT])
    if not v:
        v = int(nodes[0, USED])
        nodes[0, USED] += 1
        nodes[v, START], nodes[v, END], nodes[cut, END] = at, nodes[cut, END], at
        nodes[v, LOG_WIDTH] = math.log(nodes[v, END] - at)
        nodes[cut, LOG_WIDTH] = math.log(at - nodes[cut, START])
        while depth and _priority(v) > _priority(path[depth - 1]):
            depth -= 1
            parent = path[depth]
            toward, back = (RIGHT, LEFT) if nodes[parent, START] < at else (LEFT, RIGHT)
            nodes[parent, toward], nodes[v, back] = nodes[v, back], parent
            _summarise(nodes, parent, rate)
        if depth:
            nodes[path[depth - 1], RIGHT if nodes[path[depth - 1], START] < at else LEFT] = v
        else:
            nodes[0, ROOT] = v
    nodes[v, JUMP] += jump
    _summarise(nodes, v, rate)
    for k in range(depth - 1, -1, -1):
        _summarise(nodes, path[k], rate)


@kernel
def retune(nodes: Floats, rate: float) -> None:
    """Compute every log mass again for another rate, children first."""
    order = np.empty(int(nodes[0, USED]) - 1, np.int64)
    order[0], listed = int(nodes[0, ROOT]), 1
    for k in range(len(order)):
        for side in (LEFT, RIGHT):
            if nodes[order[k], side]:
                order[listed] = int(nodes[order[k], side])
                listed += 1
    for k in range(len(order) - 1, -1, -1):
        _summarise(nodes, order[k], rate)


@kernel
def descend(nodes: Floats, rate: float, x: float, share: float) -> tuple[float, float]:
    """Walk right until reaching ``x`` or having passed ``share`` of the mass; return both there."""
    v = int(nodes[0, ROOT])
    log_total, level, passed, reached = nodes[v, LOG_MASS], 0.0, 0.0, x
    while v:
        left = int(nodes[v, LEFT])
        before = math.exp(nodes[left, LOG_MASS] - rate * level - log_total)
        start, end = nodes[v, START], nodes[v, END]
        if left and (x < start or share < passed + before):
            v = left
            continue
        passed += before
        level += nodes[left, SUM] + nodes[v, JUMP]
        own = math.exp(nodes[v, LOG_WIDTH] - rate * level - log_total)
        if x < end:
            return x, passed + own * (x - start) / (end - start)
        if share < passed + own:
            return min(end, start + (end - start) * (share - passed) / own), share
        passed, reached = passed + own, end
        v = int(nodes[v, RIGHT])
    return reached, passed


@kernel
def play_steps(
    nodes: Floats, rates: Floats, rounds: Ints, at: Floats, jumps: Floats, high: float, log: Floats
) -> tuple[Floats, Floats, int]:
    """Play each round, and add its jumps below ``high`` to the tree and, as rows, to ``log``.

    Returns each round's expected loss and log normaliser, which count from the loss at the low end,
    and how many jumps were logged. ``rates`` has one more entry, for the round after the last, and
    the tree must be tuned to ``rates[0]``.
    """
    expected, log_sums = np.zeros(len(rates) - 1), np.empty(len(rates) - 1)
    path, e, logged = np.empty(_DEEPEST, np.int64), 0, 0
    for t in range(len(expected)):
        log_sums[t], first = nodes[int(nodes[0, ROOT]), LOG_MASS], logged
        while e < len(at) and rounds[e] == t:
            if jumps[e] != 0 and at[e] < high:
                expected[t] += jumps[e] * (1.0 - descend(nodes, rates[t], at[e], np.inf)[1])
                log[logged, 0], log[logged, 1] = at[e], jumps[e]
                logged += 1
            e += 1
        for k in range(first, logged):
            _add_jump(nodes, log[k, 0], log[k, 1], rates[t], path)
        if rates[t + 1] != rates[t]:
            retune(nodes, rates[t + 1])
    return expected, log_sums, logged
