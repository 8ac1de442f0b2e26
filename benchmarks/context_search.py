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
import numpy as np
from tuner_players import COMMON
from tuner_search import FIRST_SEED, downhill

ARMS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96)
THOMPSON = {"arms": ARMS, "power": (0.25, 0.5, 1, 2, 3, 4, 6), "sharpen": (0.5, 1, 2, 4, 8, 16)}
# For each peer: its number of seeds, its grid, and where it starts.
SEARCHES = {
    "Thompson with an LP": (6, THOMPSON, (12, 2, 2)),
    "Beta with dual descent": (
        6,
        THOMPSON | {"step": (1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1)},
        (12, 2, 2, 3e-3),
    ),
}


def shortfall(*run, **setting):
    return 100 - budget_workloads.share(*run, **setting)


PARTS = {"budget": (budget_players, budget_workloads.WORKLOADS, shortfall)}


def settings(peer, player, workloads, regret):
    count, grid, start = SEARCHES[peer]

    @cache
    def mean_regret(name, point):
        seeds, setting = range(FIRST_SEED, FIRST_SEED + count), dict(zip(grid, point, strict=True))
        return np.mean([regret(player, name, seed, **setting) for seed in seeds])

    def cost(names, point):
        return np.exp(np.mean([np.log(mean_regret(name, point)) for name in names]))

    common = downhill(grid, partial(cost, workloads), start)
    for name in (COMMON, *workloads):
        key = partial(cost, workloads if name == COMMON else [name])
        point = downhill(grid, key, common)
        setting = dict(zip(grid, point, strict=True))
        ends = [axis for axis, values in grid.items() if setting[axis] in (values[0], values[-1])]
        print(f"{peer}, {name}: {key(point):.1f} at {setting}; at an end: {ends}", flush=True)
        yield name, setting


def main(part):
    players, *task = PARTS[part]
    found = {peer: dict(settings(peer, player, *task)) for peer, player in players.PEERS.items()}
    players.SETTINGS.write_text(json.dumps(found, indent=2) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
