"""Transductive regret on four actions, as a mean of five seeds. Only `ConditionalSwap` has a bound,
which is its target. "Shifting" losses are random, and "adaptive" ones answer each play."""

# Losses are 0 or 1. "Shifting" redraws their chances 20 times. "Adaptive" picks those that most
# raise the sum of the squared regrets of all (previous action, action, target).

import itertools

import numpy as np
from harness import Row

import regretless as rl

ACTIONS, SEEDS = 4, range(5)
CORNERS = np.array(list(itertools.product([0.0, 1.0], repeat=ACTIONS)))


def shifting(learner, rounds, rng):
    chances = np.repeat(rng.random((20, ACTIONS)), rounds // 20, axis=0)
    return rl.replay(learner, 1.0 * (rng.random((rounds, ACTIONS)) < chances))


def adaptive(learner, rounds, rng):
    gains = CORNERS[:, None, :, None] - CORNERS[:, None, None, :]
    regrets, before = rng.random((ACTIONS,) * 3), np.zeros(ACTIONS)
    plays, losses = [], []
    for _ in range(rounds):
        p = learner.strategy().probabilities
        after = regrets + np.outer(before, p)[:, :, None] * gains
        worst = (after.clip(0) ** 2).sum(axis=(1, 2, 3)).argmax()
        learner.update(CORNERS[worst])
        regrets, before = after[worst], p
        plays.append(p)
        losses.append(CORNERS[worst])
    return rl.measure(plays, losses)


def regret(make, stream, rounds):
    """The mean, and the last learner."""
    learners = [make(rl.Finite(ACTIONS)) for _ in SEEDS]
    runs = (stream(learners[s], rounds, np.random.default_rng(s)) for s in SEEDS)
    return np.mean([rl.transductive_regret(run).value for run in runs]), learners[-1]


def rows():
    for stream, rounds in itertools.product((shifting, adaptive), (1000, 8000)):
        own, learner = regret(rl.ConditionalSwap, stream, rounds)
        others = (rl.Swap, rl.BlumMansour)
        detail = ", ".join(f"`{c.__name__}` {regret(c, stream, rounds)[0]:.0f}" for c in others)
        name = f"{stream.__name__.capitalize()}, {rounds:,} rounds: `ConditionalSwap`"
        yield Row(
            name, own, at_most=round(learner.bound().value), detail=detail, check=rounds < 8000
        )
