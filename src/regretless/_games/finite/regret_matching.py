"""Internal regret matching among all the players of a finite game, and the gap that it leaves.

``payoffs[i]`` is player i's table, flat, with that player's own axis moved to the end. Player i's
mix is ``mixes[i, :sizes[i]]``. A *cell* is the flat index of a joint action. *Work* counts steps of
inner loops, so that a race does not depend on the machine.
"""

from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import kernel, scratch, vector_kernel
from regretless._kernels.stationary import balance
from regretless._types import Floats, Ints

LOOP = 24  # the work of starting a loop, or of visiting one cell
_IMBALANCE = 1e-2  # allowed, as a share of the round's own regrets
_DAMPING = 1e-3  # likewise
_NEGLIGIBLE = 1e-12
_PASSES = 4  # over a row of rates in a round: one update and a few sweeps


class State(NamedTuple):
    """All the players' regret matching. ``_respond`` describes ``rates`` and ``ahead``."""

    rates: Floats
    ahead: Floats
    mixes: Floats
    joint: Floats  # round t adds its joint play with weight t^2
    alternate: bool  # whether each player sees the new mixes of those before


@kernel
def product(mixes: Floats, sizes: Ints, without: int, cells: Ints, masses: Floats) -> int:
    """List the cells that have mass when all but player ``without`` mix, and count them."""
    cells[0], masses[0], count = 0, 1.0, 1
    for player in range(len(sizes)):
        if player == without:
            continue
        n, mix, used = sizes[player], mixes[player], 0
        for a in range(n):
            used += mix[a] > 0.0
        slot = count * used
        for a in range(n - 1, -1, -1):  # the first block is the input, so it is written last
            if mix[a] > 0.0:
                slot -= count
                for k in range(count):
                    cells[slot + k], masses[slot + k] = cells[k] * n + a, masses[k] * mix[a]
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
def _respond(rates: Floats, ahead: Floats, mix: Floats, values: Floats, room: Floats) -> int:
    """One player's round, and its work.

    ``rates`` are the regrets, clipped at 0, plus a forecast of one more round like the last.
    ``ahead`` has that forecast's masses and values, to take it out again, and the rows' outflows.
    """
    n = len(mix)
    old_masses, old_values, outflow, inflow = ahead[0], ahead[1], ahead[2], room[:n]
    mean = regret = 0.0
    for a in range(n):
        inflow[a] = 0.0
        mean += mix[a] * values[a]
    rows = 2
    for a in range(n):
        regret += max(values[a] - mean, 0.0)
        mass, old_mass, own, old_own = mix[a], old_masses[a], values[a], old_values[a]
        if mass > 0.0 or old_mass > 0.0:
            row, leaving = rates[a], 0.0
            for b in range(n):
                gain = mass * (values[b] - own)
                rate = max(row[b] - old_mass * (old_values[b] - old_own) + gain, 0.0)
                rate += gain
                row[b] = rate
                leaving += max(rate, 0.0)
                inflow[b] += mass * max(rate, 0.0)
            outflow[a] = leaving
            rows += 1
    for a in range(n):
        old_masses[a], old_values[a] = mix[a], values[a]
    if regret > 1e-16:  # less is rounding
        tolerance, damping = _IMBALANCE * regret, _DAMPING * regret / n
        balance(rates, None, mix, inflow, outflow[:n], tolerance, damping, _NEGLIGIBLE)
    return _PASSES * rows * (n + LOOP)


@kernel
def advance(payoffs: Floats, sizes: Ints, state: State, rounds: int, work: int) -> int:
    """Go on from round ``rounds`` until ``work`` is spent, and return the new count."""
    rates, ahead, mixes, joint, alternate = state
    players, widest = mixes.shape
    cells, masses = np.empty(len(joint), np.int64), np.empty(len(joint))
    values, room = scratch(players * (widest + 64)).reshape(players, -1), scratch(widest)
    seen = mixes if alternate else np.empty(mixes.shape)
    while work > 0:
        start = 0
        for i in range(players):
            for a in range(widest):
                seen[i, a] = mixes[i, a]
        for i in range(players):
            n = sizes[i]
            count = product(seen, sizes, i, cells, masses)
            _expect(payoffs[i].reshape(-1, n), cells, masses, count, values[i, :n])
            own = rates[start : start + n * n].reshape(n, n)
            work -= _respond(own, ahead[i], mixes[i, :n], values[i, :n], room)
            work -= count * (n + LOOP)
            start += n * n
        rounds += 1
        count = product(mixes, sizes, players, cells, masses)
        for k in range(count):
            joint[cells[k]] += float(rounds) * rounds * masses[k]
        work -= 4 * count
    return rounds


@vector_kernel
def largest_gap(payoffs: Floats, sizes: Ints, cells: Ints, weights: Floats) -> float:
    """The correlated gap of the distribution in proportion to ``weights`` on ``cells``."""
    largest, stride = 0.0, payoffs.shape[1]
    for player in range(len(sizes)):
        n = sizes[player]
        stride //= n
        rows = payoffs[player].reshape(-1, n)
        slots, used = np.full(n, -1), 0
        earned = np.empty((min(n, len(cells)), n))
        for k in range(len(cells)):
            before, after = divmod(cells[k], stride)
            before, told = divmod(before, n)
            if slots[told] < 0:
                slots[told] = used
                used += 1
                for b in range(n):
                    earned[slots[told], b] = 0.0
            row, sums, weight = rows[before * stride + after], earned[slots[told]], weights[k]
            for b in range(n):
                sums[b] += weight * row[b]
        total = 0.0
        for told in range(n):
            if slots[told] >= 0:
                sums = earned[slots[told]]
                best = sums[told]
                for b in range(n):
                    best = max(best, sums[b])
                total += best - sums[told]
        largest = max(largest, total)
    mass = 0.0
    for k in range(len(cells)):
        mass += weights[k]
    return largest / mass


@kernel
def independent_gap(payoffs: Floats, sizes: Ints, mixes: Floats) -> float:
    """``largest_gap`` for independent mixes, in one pass: being told an action reveals nothing."""
    cells, masses = np.empty(payoffs.shape[1], np.int64), np.empty(payoffs.shape[1])
    largest = 0.0
    for player in range(len(sizes)):
        n = sizes[player]
        values, count = scratch(n), product(mixes, sizes, player, cells, masses)
        _expect(payoffs[player].reshape(-1, n), cells, masses, count, values)
        best, gap = values[0], 0.0
        for a in range(n):
            best = max(best, values[a])
        for a in range(n):
            gap += mixes[player, a] * (best - values[a])
        largest = max(largest, gap)
    return largest
