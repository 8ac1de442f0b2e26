"""Coverage and width of `audit`'s 95% intervals, against the true regret from `measure`.

Each world has 200 generated logs of 10,000 rounds, by an epsilon-greedy learner on four actions
with 0/1 gains. A log is covered if all three intervals hold, and also the external one from
propensities alone. Widths and errors are means, a round. Times are for a million rows
of ten actions.
"""

import numpy as np
from audit_logs import WORLDS, logs
from harness import Row, seconds

import regretless as rl

ROUNDS = 10_000


def trial(actions, plays, gains):
    taken = np.arange(len(actions)), actions
    true = rl.measure(plays, -gains).regret
    whole = rl.audit(actions, gains[taken], probabilities=plays, outcome_range=(0, 1))
    bare = rl.audit(actions, gains[taken], plays[taken], outcome_range=(0, 1))
    figures = whole.external, whole.internal, whole.swap, bare.external
    truths = true.external, true.internal, true.swap, true.external
    pairs = zip(figures, truths, strict=True)
    return [(f.low <= x <= f.high, f.high - f.low, f.value - x, x) for f, x in pairs]


def rows():
    for world in WORLDS:
        results = np.array([trial(*log) for log in zip(*logs(world, 200, ROUNDS, 1), strict=True)])
        yield Row(f"{world}: logs covered", results[:, :, 0].all(axis=1).mean(), at_least=0.95)
        kinds = "external", "internal", "swap", "external from propensities"
        for kind, (_, width, error, true) in zip(kinds, results.mean(axis=0) / ROUNDS, strict=True):
            detail = f"true regret {true:.3f}; the estimate's bias {error:+.3f}"
            yield Row(f"{world}: width, {kind}", width, detail=detail)
    rng, plays = np.random.default_rng(0), np.full((1_000_000, 10), 0.1)
    actions, gains = rng.integers(10, size=len(plays)), rng.random(len(plays))
    yield Row("seconds, whole", seconds(lambda: rl.audit(actions, gains, probabilities=plays), 1))
    yield Row("seconds, propensities", seconds(lambda: rl.audit(actions, gains, plays[:, 0]), 1))
