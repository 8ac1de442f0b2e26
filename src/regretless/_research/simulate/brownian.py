"""Correlated Brownian gains, and a weight rule played along many paths of them."""

import math
from typing import NamedTuple

import numpy as np

from regretless._kernels.expert_weights import settle, weigh
from regretless._kernels.jit import kernel
from regretless._types import Floats

COMMON, LEADER = range(2)


@kernel
def _correlate(kind: int, common: float, gains: Floats, noise: Floats) -> None:
    """Turn independent standard normals into correlated ones, in place."""
    n = len(noise)
    if kind == COMMON and common != 0:
        mean = 0.0
        for i in range(n):
            mean += noise[i] / n
        # The symmetric square root of the matrix, which serves negative correlation too.
        own = math.sqrt(1 - common)
        shared = (math.sqrt(max(1 + (n - 1) * common, 0.0)) - own) * mean
        for i in range(n):
            noise[i] = own * noise[i] + shared
    elif kind == LEADER:
        leader, shock = 0, noise[0]
        for i in range(n):
            leader = i if gains[i] > gains[leader] else leader
            noise[i] = -shock
        noise[leader] = shock


class Motion(NamedTuple):
    """Some time steps: the correlation and the length of each, and how each expert moves."""

    kind: int
    common: Floats
    steps: Floats
    drift: Floats
    volatility: Floats


@kernel
def advance(
    motion: Motion, rule: int, times: Floats, noise: Floats, gains: Floats, regrets: Floats
) -> Floats:
    """Move each path's row of ``gains`` and ``regrets`` through the given time steps.

    ``noise`` is (steps, paths, experts), and is overwritten with the gains after each step.
    Returns what the rule earned in each step of each path.
    """
    kind, common, steps, drift, volatility = motion
    earned, p = np.empty(noise.shape[:2]), np.empty(noise.shape[2])
    for t in range(len(noise)):
        root = math.sqrt(steps[t])
        for path in range(len(gains)):
            move, total, regret = noise[t, path], gains[path], regrets[path]
            _correlate(kind, common[t], total, move)
            for i in range(len(p)):
                move[i] = drift[i] * steps[t] + volatility[i] * root * move[i]
            weigh(rule, regret, times[t], p)
            earned[t, path] = settle(p, move, regret)
            for i in range(len(p)):
                total[i] += move[i]
                move[i] = total[i]
    return earned
