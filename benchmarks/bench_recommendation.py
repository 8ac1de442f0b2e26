"""The percentage by which `tune`'s recommendation falls short of the best value for later rows,
with the worst tenth of runs in brackets. The peers are the best fixed value on the whole log, and
on the latest part of it that does best in hindsight. Workloads are generated, with 50 seeds, except
the files iPinYou and NFL. Rows where all three are within 0.05 are left out."""

# The window is the latest 1, 1/2, ... or 1/64 of the log, whichever does best on the held-out rows
# themselves, so no user could choose it. A generated workload has 300,000 held-out rows. A file is
# cut in 20 parts, and each of the last 16 is held out from the rows before it.

import numpy as np
import tuning_logs
from harness import SHARED_DATA, Row

import regretless as rl
from regretless._tables.table import read_table

SEEDS = range(1000, 1050)
WINDOWS = 2 ** np.arange(7)


def choices(log):
    """The recommendation, then the best fixed value on each window."""
    windows = (log[-max(1, len(log) // share) :] for share in WINDOWS)
    fixed = (rl.replay(rl.Uniform(log.space, cells=1), each).best_fixed.action for each in windows)
    return [rl.tune(log).recommendation, *fixed]


def row(name, shortfalls):
    """``shortfalls`` has a row for each run, and a column for each of the ``choices``."""
    means = shortfalls.mean(axis=0)
    worst = np.sort(shortfalls, axis=0)[-max(1, len(shortfalls) // 10) :].mean(axis=0)
    k = 1 + means[1:].argmin()
    detail = (
        f"({worst[0]:.2f}); best fixed {means[1]:.2f} ({worst[1]:.2f}); "
        f"window of 1/{WINDOWS[k - 1]}: {means[k]:.2f} ({worst[k]:.2f})"
    )
    level = bool(np.ptp(means[[0, 1, k]]) < 0.05)
    return Row(name, means[0], detail=detail, check=level)


def generated(draw, size, seeds=SEEDS):
    future = draw(np.random.default_rng(0), np.ones(300_000))
    knots, losses = future._curve(rl.Interval(min(future.low, 0), 1e6))
    # The held-out rows have a tail of their own, where a few of them could decide.
    best = losses[: np.searchsorted(knots, np.quantile(knots, 0.999))].min()
    logs = (draw(np.random.default_rng(seed), np.arange(size) / size) for seed in seeds)
    return 100 * (np.interp([choices(log) for log in logs], knots, losses) - best) / abs(best)


def walked(log):
    cuts = np.linspace(0, len(log), 21).astype(int)
    curves = [log[cuts[k] : cuts[k + 1]]._curve(log.space) for k in range(4, 20)]
    best = np.array([losses.min() for _, losses in curves])
    found = [np.interp(choices(log[:cut]), *c) for cut, c in zip(cuts[4:], curves, strict=False)]
    return 100 * (found - best[:, None]) / abs(best.mean())


def files():
    market = np.loadtxt(SHARED_DATA / "auctions/ipinyou_2997.txt", usecols=1)
    yield "iPinYou, a bid (seen)", rl.problems.first_price_bid(market, 100)
    yield "iPinYou, a price (seen)", rl.problems.posted_price(market)
    games = read_table(SHARED_DATA / "scores/nfl_games.csv", ["elo_prob1", "result1"])
    score, won = games.numbers("elo_prob1"), games.numbers("result1")
    decided = won != 0.5
    yield "NFL, a threshold (unseen)", rl.problems.threshold(score[decided], won[decided])


def rows():
    for kind, workloads in ("seen", tuning_logs.SEEN), ("unseen", tuning_logs.UNSEEN):
        for draw, size in workloads.items():
            name = f"{draw.__name__.replace('_', ' ').capitalize()}, {size:,} rows ({kind})"
            yield row(name, generated(draw, size))
    long_logs = generated(tuning_logs.scores_rise, 300_000, SEEDS[:10])
    yield row("Scores rise, 300,000 rows, 10 seeds (unseen)", long_logs)
    if SHARED_DATA.is_dir():
        for name, log in files():
            yield row(name, walked(log))
