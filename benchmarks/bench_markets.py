"""`Tuner` with its defaults in 200 generated markets that played no part in choosing its constants.
Those were chosen with up to 300 others, from seed 6,000 on.
Regret is the expected revenue lost, as a percentage of what each round's best price would bring.
Each figure is a mean over markets, with the mean of the worst tenth in brackets. `Tuner` should be
best over all markets, and in no family worse than uniform play.

benchmarks/markets.py draws each market: 10,000 to 15,000 asks, a range of prices with the best one
anywhere, conversion there of 0.2 to 50%, and one of five shapes of demand. Some have heavy-tailed
order sizes, seasons or drift, and outcomes that come late, in batches or never. So a market is in
several families. All players meet the same visitors and the same rule for when an outcome is told.
None is told the market's kind, and `Tuner` is given no deadline.

Beta is Beta-Bernoulli Thompson sampling on equally spaced prices. It plays the highest price times
sampled conversion, so the size of an order does not disturb it. It may forget, sharpen its
posterior, and centre its prior on the mean revenue so far. UCB sees revenue, with a bonus in units
of the root mean square outcome. Both may count an open ask as no sale, which protects them from
late and missing tells. Vowpal Wabbit's CATS sees revenue over the highest price. Uniform play's
regret is computed, not sampled. Textbook Beta has 20 prices, flat priors and none of those aids.

Each peer is shown at one setting for all markets, and then tuned for the family.
benchmarks/market_search.py chose both on other markets: 80 for Beta, 120 for UCB and 50 for CATS.
A small family has few of those, so its tuned setting can do worse than the common one."""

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
    yield Row("All markets: `Tuner`", own.mean(), at_most=target, detail=spread(own))
    yield Row("All markets: uniform play", of("uniform").mean(), detail=spread(of("uniform")))
    yield Row("All markets: textbook Beta", of("textbook").mean(), detail=spread(of("textbook")))
    for peer in PEERS:
        runs, setting = of((peer, COMMON)), setting_of(peer, COMMON, SETTINGS)
        chosen = ", ".join(f"{key} {value:g}" for key, value in setting.items())
        yield Row(f"All markets: {peer}", runs.mean(), detail=f"{spread(runs)}; {chosen}")


def family_row(family, of):
    own, uniform = of("Tuner"), of("uniform")
    parts = [spread(own), f"uniform {brief(uniform)}"]
    for peer in PEERS:
        common, tuned = of((peer, COMMON)), of((peer, family))
        ahead = ", **ahead of `Tuner`**" if min(common.mean(), tuned.mean()) < own.mean() else ""
        parts.append(f"{peer} {brief(common)}, tuned {brief(tuned)}{ahead}")
    name = f"{family.capitalize()}, {len(own)} markets: `Tuner`"
    return Row(name, own.mean(), at_most=round(uniform.mean(), 2), detail="; ".join(parts))


def rows(seeds=SEEDS):
    results = [measure(seed) for seed in seeds]
    yield from overall(columns(results))
    for family in FAMILIES:
        if sum(family in families for families, _ in results) > 1:
            yield family_row(family, columns(results, family))
