"""The exact value curve of 1,000 generated items, against 1,000 plain greedy runs."""

from functools import partial

import numpy as np
from harness import Row, seconds, worst_of

import regretless as rl


def greedy_runs(values, weights, capacity):
    for rho in np.linspace(0, 10, 1000):
        room, total = capacity, 0.0
        for item in np.argsort(-values / weights**rho):
            if weights[item] <= room:
                room, total = room - weights[item], total + values[item]


def speeds():
    rng = np.random.default_rng(0)
    whole = rng.integers(1, 1001, (2, 1000)).astype(float)
    for name, (values, weights) in {
        "whole numbers, uncorrelated": whole,
        "whole numbers, value = weight + 100": (whole[1] + 100, whole[1]),
        "real numbers": rng.uniform(1, 1000, (2, 1000)),
    }.items():
        for share in (0.01, 0.5):
            instance = values, weights, share * weights.sum()
            ours = seconds(partial(rl.problems.knapsack, [instance]))
            plain = seconds(partial(greedy_runs, *instance))
            detail = f"{ours * 1e3:.0f} against {plain * 1e3:.0f} ms"
            yield Row(f"{name}; {share:.0%} fits", plain / ours, at_least=1, detail=detail)


def rows():
    yield from worst_of("Times as fast", speeds(), min)
