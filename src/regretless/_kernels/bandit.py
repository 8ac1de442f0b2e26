"""Internal Exp3's round: draw a source, estimate the pairwise regrets, and move the play.

``tallies`` has two rows. For each source they sum 1 / probability and loss / probability over the
rounds that drew it.
"""

from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import kernel
from regretless._kernels.potential import exponential_stationary
from regretless._types import Floats, Ints


class BanditArrays(NamedTuple):
    """What a round changes. ``solved`` is the play ``p`` before exploration."""

    pair_regret: Floats
    tallies: Floats
    solved: Floats
    p: Floats


@kernel
def uniforms(key: int, first: int, rounds: int) -> Floats:
    """Two numbers in [0, 1) for each id from ``first``: SplitMix64, which can start anywhere."""
    draws = np.empty((rounds, 2))
    for t in range(rounds):
        for k in range(2):
            z = np.uint64(key) + np.uint64(2 * (first + t) + k + 1) * np.uint64(0x9E3779B97F4A7C15)
            z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            draws[t, k] = ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
    return draws


@kernel
def pick(p: Floats, draw: float) -> int:
    """The source at the quantile ``draw``. Every source must have some mass."""
    for i in range(len(p) - 1):
        draw -= p[i]
        if draw < 0.0:
            return i
    return len(p) - 1


@kernel
def values_at(offsets: Ints, starts: Floats, values: Floats, slopes: Floats, xs: Floats) -> Floats:
    """Round t's loss at each of the ascending ``xs[t]``, for losses laid out as in ``pieces``."""
    table = np.empty(xs.shape)
    for t in range(len(xs)):
        k = offsets[t]
        for c in range(xs.shape[1]):
            while k < offsets[t + 1] and starts[k] <= xs[t, c]:
                k += 1
            table[t, c] = values[k + t] + slopes[k + t] * xs[t, c]
    return table


@kernel
def credit(pair_regret: Floats, tallies: Floats, p: Floats, drawn: int, loss: float) -> None:
    """Add p[i] (estimate[i] - estimate[j]), estimating loss / p[drawn] at ``drawn`` alone."""
    estimate = loss / p[drawn]
    for i in range(len(p)):
        if i != drawn:
            pair_regret[drawn, i] += loss
            pair_regret[i, drawn] -= p[i] * estimate
    tallies[0, drawn] += 1 / p[drawn]
    tallies[1, drawn] += estimate


@kernel
def settle(pair_regret: Floats, rate: float, exploration: float, solved: Floats, p: Floats) -> None:
    """Move ``solved`` to the stationary distribution, and mix uniform play into it to get ``p``."""
    n = len(p)
    exponential_stationary(pair_regret, rate, np.zeros(n), solved)
    for i in range(n):
        p[i] = (1 - exploration) * solved[i] + exploration / n


@kernel
def play_bandit(
    state: BanditArrays,
    rates: Floats,
    explorations: Floats,
    draws: Floats,
    losses: Floats,
    plays: Floats,
) -> Ints:
    """Play every row of ``losses``, reading only the source drawn, and return those sources.

    ``rates[t]`` and ``explorations[t]`` are for the play that follows row t.
    """
    pair_regret, tallies, solved, p = state
    drawn = np.empty(len(losses), np.int64)
    for t in range(len(losses)):
        for i in range(len(p)):
            plays[t, i] = p[i]
        drawn[t] = pick(p, draws[t, 0])
        credit(pair_regret, tallies, p, drawn[t], losses[t, drawn[t]])
        settle(pair_regret, rates[t], explorations[t], solved, p)
    return drawn
