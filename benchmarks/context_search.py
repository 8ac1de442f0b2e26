"""Choose the settings of the peers in bench_budget.py or bench_context.py, and write them to
budget_settings.json or context_settings.json: `python benchmarks/context_search.py budget`.

Each peer goes downhill to the setting with the least geometric mean of regret over all workloads,
and on from there for each. The seeds are not those of the benchmarks. This takes some minutes: run
it again after a change to the workloads or the peers.
"""

import json
import sys
from functools import cache, partial

import budget_players
import budget_workloads
import context_players
import context_workloads
import numpy as np
from tuner_players import COMMON
from tuner_search import FIRST_SEED, downhill

ARMS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96)
UPDATES = {"rate": (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3), "coin": (0, 1)}
THOMPSON = {"arms": ARMS, "power": (0.25, 0.5, 1, 2, 3, 4, 6), "sharpen": (0.5, 1, 2, 4, 8, 16)}
# For each peer: its number of seeds, its grid, and its starting points.
SEARCHES = {
    "Thompson with an LP": (6, THOMPSON, (12, 2, 2)),
    "Beta with dual descent": (
        6,
        THOMPSON | {"step": (1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1)},
        (12, 2, 2, 3e-3),
    ),
    "CATS": (
        1,
        {
            "leaves": (2, 4, 8, 16, 32, 64),
            "reach": (0.5, 1, 2, 4),
            "epsilon": (0.02, 0.05, 0.1, 0.2, 0.4, 0.8),
            **UPDATES,
        },
        (16, 1, 0.2, 0.3, 1),
    ),
    "SquareCB": (
        1,
        {"arms": ARMS, "gamma": (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000), **UPDATES},
        (8, 100, 0.1, 0),
    ),
    "Linear": (
        3,
        {
            "arms": ARMS,
            "width": (0.003, 0.01, 0.03, 0.06, 0.12, 0.25, 0.5, 1, 2, 4),
            "ridge": (0.01, 0.1, 1, 10, 100, 1000, 10_000),
            "sample": (0, 1),
        },
        (8, 0.25, 1, 0),
        (4, 0.25, 100, 0),
        (24, 0.5, 10, 0),
        (12, 0.12, 10, 1),
    ),
}


def shortfall(*run, **setting):
    return 100 - budget_workloads.share(*run, **setting)


PARTS = {
    "budget": (budget_players, budget_workloads.WORKLOADS, shortfall),
    "context": (context_players, context_workloads.WORKLOADS, context_workloads.regret),
}


def settings(peer, player, workloads, regret):
    count, grid, *starts = SEARCHES[peer]

    @cache
    def mean_regret(name, point):
        seeds, setting = range(FIRST_SEED, FIRST_SEED + count), dict(zip(grid, point, strict=True))
        return np.mean([regret(player, name, seed, **setting) for seed in seeds])

    def cost(names, point):
        return np.exp(np.mean([np.log(mean_regret(name, point)) for name in names]))

    def search(key, starts):
        return min((downhill(grid, key, start) for start in starts), key=key)

    common = search(partial(cost, workloads), starts)
    for name in (COMMON, *workloads):
        key = partial(cost, workloads if name == COMMON else [name])
        point = search(key, [common, *starts[1:]])
        setting = dict(zip(grid, point, strict=True))
        ends = [
            axis
            for axis, values in grid.items()
            if values[2:] and setting[axis] in (values[0], values[-1])
        ]
        print(f"{peer}, {name}: {key(point):.1f} at {setting}; at an end: {ends}", flush=True)
        yield name, setting


def refined(peer, player, regret, found, count=20):
    """On downhill with more seeds, since a few can miss the runs that lock onto a poor arm."""
    grid, seeds = SEARCHES[peer][1], range(FIRST_SEED, FIRST_SEED + count)

    @cache
    def cost(name, point):
        setting = dict(zip(grid, point, strict=True))
        return np.mean([regret(player, name, seed, **setting) for seed in seeds])

    for name in [name for name in found if name != COMMON]:
        key, starts = partial(cost, name), (tuple(found[each].values()) for each in (name, COMMON))
        yield name, dict(zip(grid, downhill(grid, key, min(starts, key=key)), strict=True))


def main(part):
    players, workloads, regret = PARTS[part]
    found = {
        peer: dict(settings(peer, player, workloads, regret))
        for peer, player in players.PEERS.items()
    }
    if part == "context":
        found["Linear"] |= dict(refined("Linear", players.PEERS["Linear"], regret, found["Linear"]))
    players.SETTINGS.write_text(json.dumps(found, indent=2) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
