"""Spaces, each with a generator of losses in [0, 1]."""

import numpy as np
import oracles

import regretless as rl

ROUNDS = 120
UNIT, SQUARE = rl.Interval(0, 1), rl.Box([0, -1], [1, 1])


def table(rng, n=5):
    return rng.random((ROUNDS, n)) * np.linspace(0.5, 1, n)


def steps(rng):
    return oracles.random_steps(rng, ROUNDS)


def slopes(rng):
    return [rl.Piecewise([v], [1, 1], [-1, 0]) for v in rng.beta(2, 3, ROUNDS)]


def smooth(rng):
    return [lambda x, c=c: np.abs(x - c) for c in rng.beta(2, 5, ROUNDS)]


def mixed(rng):
    return steps(rng)[:40] + slopes(rng)[:20] + smooth(rng)[:30] + steps(rng)[:30]


def bowls(rng):
    return [lambda x, c=c: ((x - c) ** 2).sum(axis=1) / 5 for c in rng.random((ROUNDS, 2))]


WORKLOADS = {
    "one action": (rl.Finite(1), lambda rng: table(rng, 1)),
    "two actions": (rl.Finite(2), lambda rng: table(rng, 2)),
    "table": (rl.Finite(5), table),
    "steps": (UNIT, steps),
    "slopes": (UNIT, slopes),
    "smooth": (UNIT, smooth),
    "mixed": (UNIT, mixed),
    "bowls": (SQUARE, bowls),
}
