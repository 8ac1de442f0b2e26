"""Earnings over 10,000 rounds, as a percentage of the best stationary policy's: a mean of 20 seeds,
with the worst tenth in brackets. The stock is 1,000 units, for the generated buyers d and a of
[context](#context). The bids are first-price, on iPinYou's campaign 2997 (as prepared by Cai et al.
2017), with a quarter of the free spend. All three were seen. The peers are Thompson sampling
without features, paced by a linear program (LP) or a dual price, at one setting and tuned for each.
"""

# The best stationary policy knows each action's chance of a deal, and keeps to the budget on
# average. For bids, it knows the whole file's market prices in each of 20 bands of worth. Bids run
# from 0 to 300. A win is worth its predicted click rate, scaled to a mean of 100, which is also the
# one feature.
#
# The unpaced `Tuner` runs on 5 seeds. It has the features, and stops at the first action that it
# cannot afford. The peers are Beta-Bernoulli on a grid, and use an impression's worth. One solves
# its program in each round, for what is left over the rounds left, and on the last 16 worths. The
# other moves its dual price by gradient steps. context_search.py chose their settings on 6 other
# seeds.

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
    blind = shares(unpaced, name, seeds[:5])
    parts = [f"({-worst_tenth(-own):.1f})", f"unpaced `Tuner` {brief(blind)}"]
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
