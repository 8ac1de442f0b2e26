"""Coverage of `evaluate`'s 95% interval, in 200 generated logs from each world. Mean widths are in
brackets, as multiples of the normal interval's. The peer is vw-estimators' Cressie-Read interval,
at its default and then told the largest weight. In "hidden gap" the policy gives 1% to a far better
action that the log cannot take. The Open Bandit Dataset's row judges a uniform policy from a
Thompson log."""

# A log has 4,000 rounds. The outcomes' range is taken from the log, unless they are 0s and 1s. The
# normal interval is of importance-weighted outcomes. The peer has the same range and takes no
# features, and its default is no bound on the weights. The unseen worlds were written after our
# constants were set. The hidden action is 25 times as good. What the uniform policy really earned
# is from the same shop's uniform log.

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
from harness import SHARED_DATA, Row, seconds, worst_of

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
    detail += f"; really earned {uniform[1].mean():.4f}"
    yield Row("Open Bandit: clicks a round, estimated", found.value, detail=detail)


def beside_peer(coverage, widths):
    """Both arguments have a row for each world, and a column for each interval of ``trial``."""
    ours, _, _, default, told = np.transpose(widths)
    short = np.sum(np.array(coverage) < 0.93, axis=0)
    detail = (
        f"told, the peer is narrower in {np.sum(told < ours)}. Worlds covered under 93%: ours "
        f"{short[0]}, proved {short[1]}, normal {short[2]}, the peer {short[3]}, told {short[4]}"
    )
    name = f"Worlds of {len(ours)} in which ours is narrower than the peer's"
    return Row(name, np.sum(ours < default), detail=detail)


def rows():
    results, coverage, widths = {}, [], {}
    for world in GOOD_OVERLAP + HEAVY + ADAPTIVE + UNSEEN:
        name = world.__name__.replace("_", " ")
        covered, width = np.mean([trial(world, seed) for seed in range(LOGS)], axis=0).T
        widths[world] = width = width / width[2]
        others = map("{:.3f} ({:.2f})".format, covered[1:], width[1:])
        detail = "({:.2f}); proved {}; normal {}; the peer {}, told {}".format(width[0], *others)
        results[world] = Row(name, covered[0], at_least=0.93, detail=detail)
        coverage.append(covered)
    unseen = [results.pop(world) for world in UNSEEN]
    yield from worst_of("Logs covered, seen", results.values(), min)
    yield from worst_of("Logs covered, unseen", unseen, min)
    yield beside_peer(coverage, [*widths.values()])
    widest = max(widths[world][0] for world in GOOD_OVERLAP)
    yield Row("Width where overlap is good, at the widest", widest, at_most=1.5)
    yield Row("Width with rare large baskets (unseen)", widths[rare_large_baskets][0], at_most=1.5)
    log, _, _ = even(np.random.default_rng(0), 1_000_000)
    detail = f"the peer {seconds(lambda: peer(log, (0, 1)), 1):.2f}"
    yield Row("seconds for a million rows", seconds(lambda: rl.evaluate(*log), 1), detail=detail)
    if SHARED_DATA.is_dir():
        yield from real_logs()
