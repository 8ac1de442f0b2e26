"""Generated traffic for `Tuner` and its peers, with actions in [0, 1].

A workload takes a generator and a number of rounds. It returns ``reward(t, x)``, which broadcasts,
and ``regret(xs)``, the mean expected loss a round against each round's best choice.
"""

import numpy as np
from scipy.stats import beta

ROUNDS = 10_000
GRID = np.linspace(0, 1, 2001)


def _regret(curves, phase):
    return lambda xs: np.choose(phase, [c.max() - np.interp(xs, GRID, c) for c in curves]).mean()


def market(*phases):
    """A posted price, with Beta values whose shape changes at equal steps."""
    curves = [GRID * beta.sf(GRID, *shape) for shape in phases]

    def make(rng, rounds):
        phase = np.arange(rounds) * len(phases) // rounds
        values = np.choose(phase, [rng.beta(*shape, rounds) for shape in phases])
        return lambda t, x: x * (x <= values[t]), _regret(curves, phase)

    return make


def coins(mean):
    """A reward of 0 or 1."""

    def make(rng, rounds):
        luck = rng.random(rounds)
        return lambda t, x: 1.0 * (luck[t] < mean(x)), _regret([mean(GRID)], 0)

    return make


def bells(floor, *peaks):
    """A curve with a bell for each (height, centre, width)."""
    return lambda x: (
        floor + sum(high * np.exp(-(((x - at) / wide) ** 2)) for high, at, wide in peaks)
    )


SEEN = {
    "price": market((2, 3)),
    "bump": coins(bells(0.1, (0.5, 0.2, 0.1), (0.8, 0.8, 0.03))),
    "drift": market((2, 6), (6, 2)),
    "dear buyers": market((5, 2)),
    "four seasons": market((6, 2), (3, 3), (2, 8), (4, 2)),
    "needle": coins(bells(0.2, (0.3, 0.7, 0.2), (0.6, 0.13, 0.02))),
}
# Written down after the tuner's constants were frozen. One that is used to change them is seen.
UNSEEN = {
    "cheap buyers": market((1.2, 9)),
    "three hills": coins(bells(0.15, (0.3, 0.11, 0.07), (0.4, 0.46, 0.06), (0.35, 0.87, 0.09))),
    "ledge": coins(lambda x: 0.1 + 0.8 * x * (x < 0.57)),
}
WORKLOADS = SEEN | UNSEEN


def traffic(workload, seed, rounds=ROUNDS):
    return WORKLOADS[workload](np.random.default_rng(100 + seed), rounds)


def regrets(player, workload, seeds, rounds=ROUNDS, **setting):
    """The regret a round for each seed. Every player meets the same traffic on a seed."""
    found = []
    for seed in seeds:
        reward, regret = traffic(workload, seed, rounds)
        found.append(regret(np.fromiter(player(reward, rounds, seed, **setting), float)))
    return np.array(found)
