"""Revenue that `Tuner` loses in 200 unseen generated markets, as a percentage of the best price's.
Each figure is a mean, with its standard error, and the worst tenth in brackets. Markets vary in
demand, conversion (0.2 to 50%), order sizes, seasons, drift and late or lost outcomes, so each is
in several families. The target is the best peer over all markets, and uniform play in a family.

Beta is Thompson sampling on a grid of prices, and CATS is Vowpal Wabbit's. Beta, UCB and CATS were
tuned on other markets, once for all and once for each family; a small family's setting can do
worse. A family's row shows the peers that are ahead of `Tuner`."""

# `Tuner`'s constants were chosen with up to 300 other markets, from seed 6,000 on. Regret is
# expected revenue, against each round's best price. markets.py draws each market: 10,000 to 15,000
# asks, a range of prices with the best one anywhere, and one of five shapes of demand. All players
# meet the same visitors and the same rule for when an outcome is told. None is told the market's
# kind, and `Tuner` is given no deadline.
#
# Beta is Beta-Bernoulli, on equally spaced prices. It plays the highest price times sampled
# conversion, so the size of an order does not disturb it. It may forget, sharpen its posterior, and
# centre its prior on the mean revenue so far. UCB sees revenue, with a bonus in units of the root
# mean square outcome. Both may count an open ask as no sale, which protects them from late and
# missing tells. CATS sees revenue over the highest price. Uniform play's regret is computed, not
# sampled. Textbook Beta has 20 prices, flat priors and none of those aids.
#
# market_search.py chose the settings in market_settings.json: on 80 markets for Beta, 120 for UCB
# and 50 for CATS.

from functools import cache

import numpy as np
from harness import Row, worst_tenth
from market_players import PEERS, SETTINGS, TEXTBOOK, Ours, regret_of
from markets import FAMILIES, market, uniform_regret
from tuner_players import COMMON, setting_of

SEEDS = range(200)


def brief(runs):
    return f"{np.mean(runs):.1f} ({worst_tenth(runs):.1f})"


def spread(runs):
    return f"± {np.std(runs, ddof=1) / np.sqrt(len(runs)):.2g} ({worst_tenth(runs):.1f})"


def measure(seed):
    """A market's families, and the regret of each player: a peer's by the family of its setting."""
    traffic, families = market(seed)
    run = cache(lambda peer, **setting: regret_of(PEERS[peer], traffic, seed, **setting))
    found = {"Tuner": regret_of(Ours, traffic, seed), "uniform": uniform_regret(traffic)}
    found["textbook"] = run("Beta", **TEXTBOOK)
    for peer in PEERS:
        for family in (COMMON, *families):
            found[peer, family] = run(peer, **setting_of(peer, family, SETTINGS))
    return families, found


def columns(results, family=COMMON):
    """Each player's regrets in the markets of a family."""
    chosen = [found for families, found in results if family in {COMMON, *families}]
    return lambda player: np.array([found[player] for found in chosen])


def overall(of):
    own, best = of("Tuner"), min(of((peer, COMMON)).mean() for peer in PEERS)
    target = round(min(best, of("uniform").mean()), 2)
    players = {"uniform play": "uniform", "textbook Beta": "textbook"}
    parts = [spread(own), *(f"{name} {brief(of(key))}" for name, key in players.items())]
    for peer in PEERS:
        runs = of((peer, COMMON))
        ahead = ", **ahead of `Tuner`**" if runs.mean() < own.mean() else ""
        parts.append(f"{peer} {runs.mean():.1f} {spread(runs)}{ahead}")
    return Row("All markets", own.mean(), at_most=target, detail="; ".join(parts))


def family_row(family, of):
    """With the peers that are ahead. If none is, it is a check, with all of them."""
    own, uniform = of("Tuner"), of("uniform")
    parts, ahead = [], []
    for peer in PEERS:
        common, tuned = of((peer, COMMON)), of((peer, family))
        parts.append(f"{peer} {brief(common)}, tuned {brief(tuned)}")
        if min(common.mean(), tuned.mean()) < own.mean():
            ahead.append(f"{parts[-1]}, **ahead**")
    name = f"{family.capitalize()}, {len(own)} markets"
    detail, target = "; ".join([spread(own), *(ahead or parts)]), round(uniform.mean(), 2)
    return Row(name, own.mean(), at_most=target, detail=detail, check=not ahead)


def rows(seeds=SEEDS):
    results = [measure(seed) for seed in seeds]
    yield overall(columns(results))
    found = {
        family: family_row(family, columns(results, family))
        for family in FAMILIES
        if sum(family in families for families, _ in results) > 1
    }
    won = [family for family, row in found.items() if row.check]
    name = f"Families of {len(found)} in which `Tuner` is ahead of every peer"
    yield Row(name, len(won), detail="; ".join(won))
    yield from found.values()
