"""Coverage and width of `evaluate`'s 95% interval, beside the normal one and vw-estimators'.

Each world has 200 generated logs of 4,000 rounds. The outcomes' range is taken from the log, unless
they are 0s and 1s. Widths are means, as multiples of the normal interval of importance-weighted
outcomes. The peer is vw-estimators' Cressie-Read interval, with the same range and its default of
no bound on the weights. It takes no features, and being slow it gets the first 30 logs.

The last rows judge a uniform policy on the Open Bandit Dataset's Thompson log. The same shop's
uniform log shows what that policy really earned.
"""

import numpy as np
from estimators.bandits import cressieread
from evaluate_logs import ADAPTIVE, GOOD_OVERLAP, HEAVY, even, normal_interval
from harness import SHARED_DATA, Row, seconds

import regretless as rl

LOGS, PEER_LOGS, ROUNDS = 200, 30, 4000


def peer(log, ends):
    interval = cressieread.Interval(rmin=ends[0], rmax=ends[1])
    for outcome, propensity, target in zip(*(each.tolist() for each in log[1:]), strict=True):
        interval.add_example(propensity, outcome, target)
    return interval.get()


def trial(world, seed):
    log, options, true = world(np.random.default_rng(seed), ROUNDS)
    ends = (0, 1) if np.isin(log[1], (0, 1)).all() else None
    found = rl.evaluate(*log, **options, outcome_range=ends)
    ours = (found.low, found.high), (found.proved.low, found.proved.high)
    theirs = peer(log, found.outcome_range) if seed < PEER_LOGS else None
    scores = [(low <= true <= high, high - low) for low, high in (*ours, normal_interval(*log))]
    return [
        *scores,
        (theirs[0] <= true <= theirs[1], theirs[1] - theirs[0]) if theirs else (np.nan,) * 2,
    ]


def real_logs():
    thompson, uniform = (
        np.loadtxt(SHARED_DATA / "logs" / name, delimiter=",", skiprows=1, usecols=(2, 4, 5)).T
        for name in ("obd_thompson_men.csv", "obd_random_men.csv")
    )
    log = *thompson, np.full(thompson.shape[1], 1 / 34)
    found, (low, high) = rl.evaluate(*log), peer(log, (0, 1))
    detail = f"{found.low:.4f} to {found.high:.4f}; the peer {low:.4f} to {high:.4f}"
    yield Row("Open Bandit: clicks a round, estimated", found.value, detail=detail)
    yield Row("Open Bandit: clicks a round, in the uniform log", uniform[1].mean())


def rows():
    for world in GOOD_OVERLAP + HEAVY + ADAPTIVE:
        name = world.__name__.replace("_", " ")
        covered, widths = np.nanmean([trial(world, seed) for seed in range(LOGS)], axis=0).T
        detail = "proved {:.3f}; normal {:.3f}; the peer {:.3f}".format(*covered[1:])
        yield Row(f"{name}: logs covered", covered[0], at_least=0.93, detail=detail)
        ours, proved, _, theirs = widths / widths[2]
        most, detail = (
            1.5 if world in GOOD_OVERLAP else None,
            f"proved {proved:.2f}; the peer {theirs:.2f}",
        )
        yield Row(f"{name}: times the normal width", ours, at_most=most, detail=detail)
    log, _, _ = even(np.random.default_rng(0), 1_000_000)
    yield Row("seconds for a million rows", seconds(lambda: rl.evaluate(*log), 1))
    if SHARED_DATA.is_dir():
        yield from real_logs()
