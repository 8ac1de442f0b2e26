"""Revenue that `Tuner` loses on generated, seen traffic, as a percentage of the best price's;
uniform play loses 32. Prices lie in [1, 50], and the share c of visitors buy at the best one. Each
figure is a mean of 30 seeds, with its standard error, and the worst tenth in brackets. Beta is
textbook Thompson sampling on 20 prices, and tuned Beta has the one setting of [markets](#markets).
"""

# The workloads were in view on other seeds. A sale at x has the chance c exp(1 - x / 15), so the
# best price is 15. Regret is in expected revenue. A day is 500 asks, and the wild outcome falls at
# random in the first half of a run. Beta is Beta-Bernoulli with flat priors, and its tuned setting
# was chosen on other traffic.

from functools import partial

import numpy as np
from bench_markets import brief, spread
from harness import Row
from market_players import SETTINGS, TEXTBOOK, Ours, beta, play, regret_of
from markets import BLOCK, POINTS, Traffic, reports
from tuner_players import COMMON, setting_of

SEEDS = range(30)
DAY = 500
ARMS = np.array([0.01, 0.01, 0.02, 0.01, 0.01])


def shop(seed, conversion, rounds, late=(0, 0), weekend=1, wild=False):
    """``late`` is the delay, in asks, of a sale and of no sale."""
    rng, now = np.random.default_rng([8, seed]), np.arange(rounds)
    level = conversion * np.where(now[::BLOCK] // DAY % 7 >= 5, weekend, 1)
    chances = np.outer(level, np.exp(1 - np.linspace(1, 50, POINTS) / 15))
    visitors = rng.random(rounds), np.ones(rounds), int(rng.integers(rounds // 2)) if wild else -1
    return Traffic(1.0, 50.0, True, chances, *visitors, *reports(now + late[0], now + late[1]))


steady = partial(shop, conversion=0.2, rounds=15_000)
weekly = partial(shop, conversion=0.15, rounds=21_000, weekend=2)
# A workload's traffic, its target, and the first ask that counts.
WORKLOADS = {
    "c = 0.5%, 20,000 asks": (partial(shop, conversion=0.005, rounds=20_000), 22, 0),
    "c = 1%, 20,000 asks": (partial(shop, conversion=0.01, rounds=20_000), 15, 0),
    "c = 2%, 20,000 asks": (partial(shop, conversion=0.02, rounds=20_000), 12, 0),
    "c = 20%, 15,000 asks; a sale told at once, no sale 300 asks later": (
        partial(steady, late=(0, 300)),
        8,
        0,
    ),
    "The same, 3,000 asks later": (partial(steady, late=(0, 3000)), 15, 0),
    "The same, all told at once; one outcome is 99,999": (partial(steady, wild=True), 6, 0),
    "c = 15%, doubled on two days of seven, 21,000 asks": (weekly, 5, 0),
    "The same, all told 3,000 asks later: the last quarter": (
        partial(weekly, late=(3000, 3000)),
        4.4,
        15_750,
    ),
}


def recommends_wrongly(make, seed, rounds=10_000):
    chances = np.tile(ARMS, (rounds // BLOCK, 1))
    traffic = shop(seed, 0, rounds)._replace(low=0.0, high=4.0, priced=False, chances=chances)
    play(player := make(traffic, seed), traffic)
    return player.recommend() != ARMS.argmax()


def rows(seeds=SEEDS):
    peers = {
        "Beta": partial(beta, **TEXTBOOK),
        "tuned Beta": partial(beta, **setting_of("Beta", COMMON, SETTINGS)),
    }
    for name, (traffic, target, start) in WORKLOADS.items():
        own, *others = (
            np.array([regret_of(make, traffic(seed), seed, start) for seed in seeds])
            for make in (Ours, *peers.values())
        )
        parts = [spread(own)]
        for peer, runs in zip(peers, others, strict=True):
            ahead = ", **ahead of `Tuner`**" if runs.mean() < own.mean() else ""
            parts.append(f"{peer} {brief(runs)}{ahead}")
        yield Row(name, own.mean(), at_most=target, detail="; ".join(parts))
    own, *others = (
        sum(recommends_wrongly(make, seed) for seed in seeds) for make in (Ours, *peers.values())
    )
    name = f"Five arms at 1, 1, 2, 1 and 1%, 10,000 asks: wrong recommendations in {len(seeds)}"
    detail = "; ".join(f"{peer} {wrong}" for peer, wrong in zip(peers, others, strict=True))
    yield Row(name, own, at_most=1, detail=detail)
