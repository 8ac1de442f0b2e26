"""`Pricer` with a stock and `Bidder` with a budget, over 10,000 rounds with their defaults. Each
figure is what a run earns, as a percentage of the expected earnings of the best stationary policy:
one that knows each action's chance of a deal, and keeps to the budget on average. It is a mean over
20 seeds, with the mean of the worst tenth in brackets. All three workloads were in view while the
constants were chosen.

The stock is 1,000 units, for the generated buyers of rows d and a under "context". The bids are
first-price, from 0 to 300, on impressions drawn from iPinYou's campaign 2997 (as prepared by Cai et
al. 2017). A win is worth its predicted click rate, scaled to a mean of 100, which is also the one
feature. The best policy knows the whole file's market prices in each of 20 bands of worth, and the
budget is a quarter of what it would spend freely.

The unpaced `Tuner` runs on 5 seeds. It has the features, and stops at the first action that it
cannot afford. The peers are Beta-Bernoulli Thompson sampling on a grid; they use an impression's
worth, but no features. One solves a linear program in each round, for what is left over the rounds
left, and on the last 16 worths. The other moves a dual price by gradient steps. Each is shown at
one setting for all workloads, and tuned for each. benchmarks/context_search.py chose both on 6
other seeds."""

import numpy as np
from budget_players import PEERS, SETTINGS, ours, unpaced
from budget_workloads import IPINYOU, WORKLOADS, share
from harness import Row, worst_tenth
from tuner_players import COMMON, setting_of

TARGETS = dict(zip(WORKLOADS, (97, 96, 91), strict=True))


def shares(player, name, seeds, **setting):
    return np.array([share(player, name, seed, **setting) for seed in seeds])


def brief(runs):
    return f"{runs.mean():.1f} ({-worst_tenth(-runs):.1f})"


def compare(name, seeds):
    own, face = shares(ours, name, seeds), "`Bidder`" if name == "iPinYou" else "`Pricer`"
    parts = [brief(own), f"unpaced `Tuner` {brief(shares(unpaced, name, seeds[:5]))}"]
    for peer, player in PEERS.items():
        common, tuned = (
            shares(player, name, seeds, **setting_of(peer, key, SETTINGS)) for key in (COMMON, name)
        )
        ahead = f", **ahead of {face}**" if max(common.mean(), tuned.mean()) > own.mean() else ""
        parts.append(f"{peer} {brief(common)}, tuned {brief(tuned)}{ahead}")
    return Row(f"{name}: {face}", own.mean(), at_least=TARGETS[name], detail="; ".join(parts))


def rows(seeds=range(20)):
    for name in WORKLOADS:
        if name == "iPinYou" and not IPINYOU.exists():
            yield Row(name, np.nan, detail=f"skipped: there is no {IPINYOU.name}")
        else:
            yield compare(name, seeds)
