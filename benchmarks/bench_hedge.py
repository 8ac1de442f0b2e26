"""`Hedge` on an interval, under step losses with one jump at a random place. No meter."""

import numpy as np
from harness import Row, seconds, worst_of

import regretless as rl

UNIT = rl.Interval(0, 1)


def steps(rounds):
    rng = np.random.default_rng(0)
    scores = rng.random(rounds)
    return rl.problems.threshold(scores, rng.random(rounds) < scores)


def batch_round(rounds):
    losses = steps(rounds)
    return seconds(lambda: rl.Hedge(UNIT)._replay(losses)) / rounds


def live_round(rounds):
    learner, rng, more = rl.Hedge(UNIT), np.random.default_rng(0), list(steps(1000))
    learner._replay(steps(rounds))

    def play():
        for loss in more:
            learner.strategy().sample(rng)
            learner.update(loss)

    return seconds(play) / len(more)


def growth():
    for name, cost in (("in a batch", batch_round), ("sample, then update", live_round)):
        short, long = cost(10_000), cost(1_000_000)
        detail = f"{long * 1e6:.1f} against {short * 1e6:.1f} microseconds"
        yield Row(name, long / short, at_most=5, detail=detail)


def rows():
    yield from worst_of("A round at T = 1e6 over one at 1e4", growth())
