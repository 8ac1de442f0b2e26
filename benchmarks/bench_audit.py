"""Coverage and width of `audit`'s 95% intervals. Coverage is of the true regret, in 200 generated
logs from each world. Wrong claims are counted in 400 logs whose outcomes ignore the action. Width
is that of the widest of ten bins, on 150,000 evenly drawn prices, over a normal interval that has
no guarantee. "Unlisted" makes the audit find the actions in the log."""

# A world's log has 10,000 rounds, by an epsilon-greedy learner on four actions with 0/1 gains, and
# its true regret is from `measure`. It is covered if all three intervals hold, and also the
# external one from propensities alone. The detail has mean widths a round.
#
# Logs with no regret are audited from propensities alone, with the actions and the range taken from
# the log. Regret is claimed if its lower end is above 0.
#
# Widths are from propensities alone, and the widest of five logs. The normal interval is for one
# bin, and is from importance-weighted outcomes less their mean. Ours hold for all bins at once.
# Times are for ten actions.

import numpy as np
from audit_logs import NO_REGRET, OUTCOMES, WORLDS, logs, normal_widths
from harness import Row, seconds, worst_of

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
    return [(f.low <= x <= f.high, f.high - f.low, x) for f, x in pairs]


def no_regret(name, make):
    found = [rl.audit(*make(np.random.default_rng(seed))) for seed in range(400)]
    held = np.mean([all(a.gain.low <= 0 <= a.gain.high for a in f.alternatives) for f in found])
    claimed = np.mean([f.external.low > 0 for f in found])
    detail = f"every action's interval holds in {held:.1%}"
    return Row(name, claimed, at_most=0.05, detail=detail)


def widths(name, draw, rounds=150_000):
    ratios = []
    for rng in map(np.random.default_rng, range(5)):
        prices = rng.uniform(1, 50, rounds)
        bins, outcomes = ((prices - 1) / 4.9).astype(int), draw(rng, prices)
        binned = rl.audit(prices, outcomes, np.full(rounds, 1 / 49), space=rl.Interval(1, 50))
        unlisted = rl.audit(bins, outcomes, np.full(rounds, 0.1))
        ours = [[a.gain.high - a.gain.low for a in f.alternatives] for f in (binned, unlisted)]
        ratios.append(ours / normal_widths(bins, outcomes, 10))
    (worst, worst_unlisted), mean = np.max(ratios, axis=(0, 2)), np.mean(ratios, axis=(0, 2))[0]
    detail = f"the mean bin {mean:.2f}; unlisted, the widest {worst_unlisted:.2f}"
    return Row(name, worst, at_most=3, detail=detail)


def coverage():
    for world in WORLDS:
        results = np.array([trial(*log) for log in zip(*logs(world, 200, ROUNDS, 1), strict=True)])
        kinds = "external", "internal", "swap", "external from propensities"
        _, width, true = results.mean(axis=0).T / ROUNDS
        detail = "; ".join(map("{} {:.2f} ({:.2f})".format, kinds, width, true))
        covered = results[:, :, 0].all(axis=1).mean()
        yield Row(world, covered, at_least=0.95, detail=f"widths (true regrets): {detail}")


def rows():
    yield from worst_of("Logs covered", coverage(), min)
    yield from worst_of("Regret wrongly claimed", (no_regret(*each) for each in NO_REGRET.items()))
    yield from worst_of("Times the normal width", (widths(*each) for each in OUTCOMES.items()))
    rng, plays = np.random.default_rng(0), np.full((1_000_000, 10), 0.1)
    actions, gains = rng.integers(10, size=len(plays)), rng.random(len(plays))
    whole = seconds(lambda: rl.audit(actions, gains, probabilities=plays), 1)
    bare = seconds(lambda: rl.audit(actions, gains, plays[:, 0]), 1)
    yield Row("Seconds for a million rows", whole, detail=f"{bare:.2f} from propensities alone")
