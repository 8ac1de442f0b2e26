"""Coverage and width of `evaluate`'s 95% interval, beside the normal one and vw-estimators'.

Each world has 200 generated logs of 4,000 rounds. The outcomes' range is taken from the log, unless
they are 0s and 1s. Widths, in brackets, are means, as multiples of the normal interval of
importance-weighted outcomes. The peer is vw-estimators' Cressie-Read interval, with the same range.
It is shown at its default of no bound on the weights, and then told the log's largest weight. It
takes no features. The worlds marked unseen were written after our constants were set. In "hidden
gap" the policy gives 1% to an action that the log cannot take and that is 25 times as good.

The last rows judge a uniform policy on the Open Bandit Dataset's Thompson log. The same shop's
uniform log shows what that policy really earned.
"""

import numpy as np
from estimators.bandits import cressieread
from evaluate_logs import (
    ADAPTIVE,
    GOOD_OVERLAP,
    HEAVY,
    UNSEEN,
    even,
    normal_interval,
    rare_large_baskets,
)
from harness import SHARED_DATA, Row, seconds

import regretless as rl

LOGS, ROUNDS = 200, 4000


def peer(log, ends, heaviest=np.inf):
    interval = cressieread.Interval(wmax=max(heaviest, 1.001), rmin=ends[0], rmax=ends[1])
    for outcome, propensity, target in zip(*(each.tolist() for each in log[1:]), strict=True):
        interval.add_example(propensity, outcome, target)
    return interval.get()


def trial(world, seed):
    log, options, true = world(np.random.default_rng(seed), ROUNDS)
    ends = (0, 1) if np.isin(log[1], (0, 1)).all() else None
    found = rl.evaluate(*log, **options, outcome_range=ends)
    ours = (found.low, found.high), (found.proved.low, found.proved.high)
    theirs = (peer(log, found.outcome_range, most) for most in (np.inf, found.max_weight))
    intervals = *ours, normal_interval(*log), *theirs
    return [(low <= true <= high, high - low) for low, high in intervals]


def real_logs():
    thompson, uniform = (
        np.loadtxt(SHARED_DATA / "logs" / name, delimiter=",", skiprows=1, usecols=(2, 4, 5)).T
        for name in ("obd_thompson_men.csv", "obd_random_men.csv")
    )
    log = *thompson, np.full(thompson.shape[1], 1 / 34)
    found = rl.evaluate(*log)
    ends = found.low, found.high, *peer(log, (0, 1)), *peer(log, (0, 1), found.max_weight)
    detail = "{:.4f} to {:.4f}; the peer {:.4f} to {:.4f}, told {:.4f} to {:.4f}".format(*ends)
    yield Row("Open Bandit: clicks a round, estimated", found.value, detail=detail)
    yield Row("Open Bandit: clicks a round, in the uniform log", uniform[1].mean())


def rows():
    widths = {}
    for world in GOOD_OVERLAP + HEAVY + ADAPTIVE + UNSEEN:
        name = world.__name__.replace("_", " ") + " (unseen)" * (world in UNSEEN)
        covered, width = np.mean([trial(world, seed) for seed in range(LOGS)], axis=0).T
        ours, *others = map("{:.3f} ({:.2f})".format, covered, width / width[2])
        detail = "{}; proved {}; normal {}; the peer {}, told {}".format(ours, *others)
        yield Row(f"{name}: logs covered", covered[0], at_least=0.93, detail=detail)
        widths[world] = width[0] / width[2]
    widest = max(widths[world] for world in GOOD_OVERLAP)
    yield Row("Width where overlap is good, at the widest", widest, at_most=1.5)
    yield Row("Width with rare large baskets (unseen)", widths[rare_large_baskets], at_most=1.5)
    log, _, _ = even(np.random.default_rng(0), 1_000_000)
    detail = f"the peer {seconds(lambda: peer(log, (0, 1)), 1):.2f}"
    yield Row("seconds for a million rows", seconds(lambda: rl.evaluate(*log), 1), detail=detail)
    if SHARED_DATA.is_dir():
        yield from real_logs()
