"""Three experts' algorithms on random losses, for up to 10 million rounds or 100,000 experts."""

# Losses are 0 or 1, and the first expert's are 0 a little more often. They are played in batches,
# without the meter. A ratio of regret to its bound is not a number if any play was not.

import time

import numpy as np
from harness import Row, worst_of

import regretless as rl
from regretless._core.batches import as_batch

BATCH = 2_000_000  # losses


def endure(learner, rounds):
    n, rng = learner.space.n, np.random.default_rng(0)
    chances, regrets, spent = np.append(0.49, np.full(n - 1, 0.5)), np.zeros(n), 0.0
    for _ in range(rounds * n // BATCH):
        table = (rng.random((BATCH // n, n)) < chances).astype(float)
        losses, start = as_batch(learner.space, table), time.process_time()
        (plays,) = learner._replay(losses)
        spent += time.process_time() - start
        regrets += plays.expected(losses).sum() - table.sum(axis=0)
    name = f"`{type(learner).__name__}`, {rounds:,} rounds, {n:,} experts"
    ratio = regrets.max() / learner.bound().value
    return Row(name, ratio, at_most=1, detail=f"{rounds / spent:,.0f} rounds/s")


def long_runs():
    for make in (rl.Hedge, rl.QuantileHedge):
        rl.replay(make(rl.Finite(2)), [[0, 1]])  # compile
        yield endure(make(rl.Finite(2)), 10_000_000)
        yield endure(make(rl.Finite(100_000)), 1_000)
    yield endure(rl.TwoExperts(), 10_000_000)


def rows():
    yield from worst_of("Regret over its bound", long_runs())
