"""Choose the settings of the peers in bench_markets.py, and write them to market_settings.json.

Each peer goes downhill to the setting with the least mean regret on markets that the benchmark does
not use. A family gets the best, on its own markets, of that setting and all the others tried; the
compiled peers go on downhill from there. This takes about three minutes: run it again after a
change to the markets or the peers.
"""

import json
from functools import cache, partial

import numpy as np
from market_players import PEERS, SETTINGS, regret_of
from markets import FAMILIES, market
from tuner_players import COMMON
from tuner_search import FIRST_SEED, downhill

MARKETS = {"Beta": 80, "UCB": 120, "CATS": 50}
ARMS = {"arms": (2, 3, 4, 6, 8, 12, 20, 32), "ends": (0, 1), "count_open": (0, 1)}
GRIDS = {
    "Beta": {
        **ARMS,
        "prior": (0, 0.3, 1, 4, 16),
        "forget": (0, 1e-4, 3e-4, 1e-3, 3e-3),
        "sharpen": (1, 2, 4, 8, 16, 32, 64),
    },
    "UCB": ARMS | {"delta": (0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 1.5, 2)},
    "CATS": {
        "leaves": (2, 4, 8, 16, 32, 64),
        "reach": (0.5, 1, 2),
        "epsilon": (0.02, 0.05, 0.1, 0.2, 0.4, 0.8),
    },
}
STARTS = {"Beta": (8, 1, 1, 1, 0, 8), "UCB": (6, 0, 1, 0.5), "CATS": (8, 0.5, 0.2)}
drawn = cache(market)


def settings(peer):
    grid, seeds, found = GRIDS[peer], range(FIRST_SEED, FIRST_SEED + MARKETS[peer]), {}

    def cost(seeds, point):
        known, setting = found.setdefault(point, {}), dict(zip(grid, point, strict=True))
        for seed in set(seeds) - set(known):
            known[seed] = regret_of(PEERS[peer], drawn(seed).traffic, seed, **setting)
        return np.mean([known[seed] for seed in seeds])

    downhill(grid, partial(cost, seeds), STARTS[peer])
    tried = list(found)
    for name in (COMMON, *FAMILIES):
        key = partial(cost, [s for s in seeds if name in {COMMON, *drawn(s).families}])
        point = min(tried, key=key)
        if peer != "CATS":
            point = downhill(grid, key, point)
        setting = dict(zip(grid, point, strict=True))
        print(f"{peer}, {name}: {key(point):.1f} at {setting}", flush=True)
        yield name, setting


def main():
    found = {peer: dict(settings(peer)) for peer in PEERS}
    SETTINGS.write_text(json.dumps(found, indent=2) + "\n")


if __name__ == "__main__":
    main()
