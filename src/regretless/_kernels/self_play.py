"""Rounds of internal regret matching among all the players of a finite game.

``payoffs`` is a table with one flat row a player. Player i's mix is ``mixes[i, :sizes[i]]``.
"""

import numpy as np

from regretless._kernels.jit import kernel, scratch, vector_kernel
from regretless._kernels.stationary import balance
from regretless._types import Floats, Ints

_IMBALANCE = 1e-2  # allowed, as a share of the flow that the round's new regrets set off
_NEGLIGIBLE = 1e-14


@kernel
def _product(mixes: Floats, sizes: Ints, without: int, cells: Ints, masses: Floats) -> int:
    """List the joint actions of all players but one that have mass, and count them."""
    cells[0], masses[0], count = 0, 1.0, 1
    for player in range(len(sizes)):
        if player == without:
            continue
        n, mix, used = sizes[player], mixes[player], 0
        for a in range(n):
            used += mix[a] > 0.0
        slot = count * used
        for k in range(count - 1, -1, -1):  # from the end, so that it can be done in place
            cell, mass = cells[k], masses[k]
            for a in range(n - 1, -1, -1):
                if mix[a] > 0.0:
                    slot -= 1
                    cells[slot], masses[slot] = cell * n + a, mass * mix[a]
        count *= used
    return count


@vector_kernel
def _expect(rows: Floats, cells: Ints, masses: Floats, count: int, values: Floats) -> None:
    n = len(values)
    for a in range(n):
        values[a] = 0.0
    for k in range(count):
        row, mass = rows[cells[k]], masses[k]
        for a in range(n):
            values[a] += mass * row[a]


@vector_kernel
def _respond(
    regrets: Floats, rates: Floats, mix: Floats, values: Floats, foresight: float, room: Floats
) -> None:
    n = len(mix)
    inflow, outflow = room[:n], room[n + 64 : 2 * n + 64]
    mean = stir = 0.0
    for a in range(n):
        inflow[a] = 0.0
        mean += mix[a] * values[a]
    for a in range(n):
        stir += max(values[a] - mean, 0.0)
    for a in range(n):
        mass = mix[a]
        kept, row, own, leaving = regrets[a], rates[a], values[a], 0.0
        for b in range(n):
            gain = mass * (values[b] - own)
            regret = max(kept[b] + gain, 0.0)
            rate = max(regret + foresight * gain, 0.0)
            kept[b], row[b] = regret, rate
            leaving += rate
            inflow[b] += mass * rate
        outflow[a] = leaving
    if stir > 0.0:
        balance(rates, mix, inflow, outflow, _IMBALANCE * stir, 1e-3 * stir / n, _NEGLIGIBLE)


@kernel
def play(
    payoffs: Floats,
    sizes: Ints,
    regrets: Floats,
    mixes: Floats,
    joint: Floats,
    done: int,
    rounds: int,
    foresight: float,
    alternate: bool,
) -> None:
    players, widest = mixes.shape
    cells, masses = np.empty(len(joint), np.int64), np.empty(len(joint))
    values, rates, room = np.empty(mixes.shape), scratch(widest**2), scratch(2 * widest + 64)
    for t in range(done + 1, done + rounds + 1):
        count = _product(mixes, sizes, -1, cells, masses)
        for k in range(count):
            joint[cells[k]] += float(t) * t * masses[k]
        for turn in range(players if alternate else 1):
            first, last = (turn, turn + 1) if alternate else (0, players)
            for i in range(first, last):
                n = sizes[i]
                count = _product(mixes, sizes, i, cells, masses)
                _expect(payoffs[i].reshape(-1, n), cells, masses, count, values[i, :n])
            start = 0
            for i in range(last):
                n = sizes[i]
                if i >= first:
                    own = regrets[start : start + n * n].reshape(n, n)
                    _respond(
                        own,
                        rates[: n * n].reshape(n, n),
                        mixes[i, :n],
                        values[i, :n],
                        foresight,
                        room,
                    )
                start += n * n


@vector_kernel
def largest_gap(payoffs: Floats, sizes: Ints, cells: Ints, weights: Floats) -> float:
    """The correlated gap of the distribution with these ``weights`` on these ``cells``."""
    largest, stride = 0.0, payoffs.shape[1]
    for player in range(len(sizes)):
        n = sizes[player]
        stride //= n
        rows, earned = payoffs[player].reshape(-1, n), np.zeros((n, n))
        for k in range(len(cells)):
            before, after = divmod(cells[k], stride)
            row, told, weight = rows[before // n * stride + after], earned[before % n], weights[k]
            for b in range(n):
                told[b] += weight * row[b]
        total = 0.0
        for a in range(n):
            best = earned[a, a]
            for b in range(n):
                best = max(best, earned[a, b])
            total += best - earned[a, a]
        largest = max(largest, total)
    return largest
