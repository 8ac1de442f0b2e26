"""Bets on the gain of each swap, from importance-weighted outcomes.

Gains lie in [0, 1] and stakes in (0, 1/2]. Wealth is the product over rounds of 1 + stake X, where
X = (1[target drawn] p[source] / p[target] - 1[source drawn]) (gain - baseline). The source "any
action" has probability 1 and is always drawn. docs/internals/audit.md has the argument.
"""

import math

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints

BOLDEST = 0.9  # the largest share of its wealth that a bet may lose in one round
_MEMORY = 200  # outcomes in an action's running mean, so that it follows drift
_HEAVIEST = 1e30  # a lighter weight only loosens a bound, and this one cannot overflow
_STRIDE = 64  # rounds in which no wealth can fall by more than 1e-64


@kernel
def _bank(wealth: Floats, logs: Floats, source: int, start: int, stop: int) -> None:
    """Move wealth into its logarithm before it can overflow or vanish."""
    for j in range(start, stop):
        if not 1e-40 < wealth[source, j] < 1e40:
            logs[source, j] += math.log(wealth[source, j])
            wealth[source, j] = 1.0


@kernel
def _staked_baseline(stake: float, mean: float, odds: float) -> float:
    """Cut so that a round leaves at least 1 - BOLDEST of the wealth, and at least the stake."""
    # The higher the mean, the rarer the worst outcome, and the more can be put on it.
    return min(stake * mean, min(max(2.0 * mean - 1.0, 0.5), BOLDEST, 1.0 - stake) * odds)


@kernel
def centred_bets(
    actions: Ints, gains: Floats, plays: Floats, stakes: Floats, sources: int
) -> Floats:
    """Return log wealth by (source, target and stake). The baseline is the target's past mean.

    ``plays`` has a row for each round, or one for all, and ``stakes`` a row for each target.
    ``sources`` is the number of actions or 0; one more, the last, is "any action".
    """
    n, size = stakes.shape
    # Targets and stakes share one axis, so that the loop which every round runs is a long one.
    # Its indices are unsigned, or the compiler would test each for counting from the end.
    flat, baselines, weights = stakes.ravel(), np.zeros(n * size), np.full(n * size, -1.0)
    logs, wealth = np.zeros((sources + 1, n * size)), np.ones((sources + 1, n * size))
    means, seen, swing, known = np.zeros(n), np.zeros(n), np.ones(n), np.full(n, -1.0)
    overall = 0.5
    for t in range(len(actions)):
        drawn, gain, row = actions[t], gains[t], min(t, len(plays) - 1)
        inverse, first = min(1.0 / plays[row, drawn], _HEAVIEST), drawn * size
        for i in range(n):
            if not seen[i]:
                means[i], known[i] = overall, -1.0
            if known[i] != plays[row, i]:  # the chance for which its baselines were last worked out
                known[i] = plays[row, i]
                odds, mean = known[i] / max(1.0 - known[i], 1 / _HEAVIEST), means[i]
                for j in range(np.uint64(i * size), np.uint64(i * size + size)):
                    baselines[j] = _staked_baseline(flat[j], mean, odds)
        for j in range(np.uint64(first), np.uint64(first + size)):
            weights[j] = inverse - 1.0
        for j in range(n * size):
            wealth[sources, j] *= 1.0 + weights[j] * (flat[j] * gain - baselines[j])
        for j in range(np.uint64(first), np.uint64(first + size)):
            weights[j] = -1.0
        # The other pairs whose X is not 0 are (i, drawn) and (drawn, i).
        for run in range(2):
            for i in range(sources):
                source, target = (drawn, i) if run else (i, drawn)
                mass = plays[row, source]
                if i != drawn and mass > 0.0:
                    weight = -1.0 if run else mass * inverse
                    odds, mean = plays[row, target] / mass, means[target]
                    for j in range(np.uint64(target * size), np.uint64(target * size + size)):
                        staked = flat[j] * gain - _staked_baseline(flat[j], mean, odds)
                        wealth[source, j] *= 1.0 + weight * staked
        seen[drawn], known[drawn] = min(seen[drawn] + 1, _MEMORY), -1.0
        means[drawn] += (gain - means[drawn]) / seen[drawn]
        overall += (gain - overall) / min(t + 1, _MEMORY)
        swing[drawn] *= 10.0 + inverse  # the most that its pairs' wealth has moved
        if swing[drawn] > 1e80:
            swing[drawn] = 1.0
            for source in range(sources + 1):
                start, stop = (0, n * size) if source == drawn else (first, first + size)
                _bank(wealth, logs, source, start, stop)
        if t % _STRIDE == 0:
            _bank(wealth, logs, sources, 0, n * size)
    return logs + np.log(wealth)


@kernel
def plain_bets(actions: Ints, gains: Floats, chances: Floats, stakes: Floats, n: int) -> Floats:
    """Return log wealth by (target, stake), from "any action" and with a baseline of 0.

    A target is taken to gain 0 up to and including its first draw, which only names it. An extra
    row, the last, is for a target that is never drawn, and the others are relative to it.
    """
    size = len(stakes)
    logs, wealth, seen = np.zeros((n + 1, size)), np.ones((n + 1, size)), np.zeros(n)
    for t in range(len(actions)):
        drawn, gain = actions[t], gains[t]
        weight = min(1.0 / chances[t], _HEAVIEST) * seen[drawn]
        seen[drawn] = 1.0
        for k in range(size):
            kept = 1.0 - stakes[k] * gain
            wealth[n, k] *= kept
            wealth[drawn, k] *= 1.0 + weight * stakes[k] * gain / kept
        if wealth[drawn, 0] > 1e200:  # the first stake is the largest, and moves most
            _bank(wealth, logs, drawn, 0, size)
        if wealth[n, 0] < 1e-200:
            _bank(wealth, logs, n, 0, size)
    return logs + np.log(wealth)


@kernel
def weighted_sums(
    actions: Ints, gains: Floats, chances: Floats, plays: Floats, folds: Ints, n: int
) -> Floats:
    """Sum p[source] / p[target], and it times the gain, by (which, fold, target, source).

    The last source is "any other action". It is the only one if ``plays`` has no columns.
    """
    sources = plays.shape[1]
    sums = np.zeros((2, 2, n, sources + 1))
    for t in range(len(actions)):
        inverse = min(1.0 / chances[t], _HEAVIEST)
        for source in range(sources + 1):
            weight = plays[t, source] * inverse if source < sources else max(inverse - 1.0, 0.0)
            sums[0, folds[t], actions[t], source] += weight
            sums[1, folds[t], actions[t], source] += weight * gains[t]
    return sums
