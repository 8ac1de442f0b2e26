"""Choose the settings of `Tuner`'s peers, and write them to tuner_settings.json.

Each peer gets the setting with the least mean regret on each workload, and the one with the least
geometric mean over all workloads. The seeds are not those of the benchmark. This takes some
minutes: run it again after a change to the workloads or the peers.
"""

import json
from functools import cache, partial
from itertools import product

import numpy as np
from tuner_players import COMMON, PEERS, SETTINGS
from tuner_workloads import WORKLOADS, regrets

FIRST_SEED = 5000
SEEDS = {"UCB": 40, "CATS": 3, "HCT": 2}
GRIDS = {
    "UCB": {
        "arms": (2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 96, 128, 192, 256, 384, 512),
        "delta": (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 2.0),
    },
    "CATS": {
        "leaves": (4, 8, 16, 32, 64, 128, 256),
        "reach": (0.5, 1, 2, 4),  # at 0.5 the bands just cover the interval
        "epsilon": (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8),
    },
    "HCT": {"c": (0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64)},
}
# Regret is jagged in these settings, as an arm hits or misses a peak, so all are tried first.
SWEEPS = {
    "UCB": [point for point in product(*GRIDS["UCB"].values()) if point[0] <= 128],
    "HCT": [(0.01,), (0.02,), (0.04,), (0.08,)],
}
CATS_START = (32, 1, 0.1)


@cache
def mean_regret(peer, workload, point):
    seeds = range(FIRST_SEED, FIRST_SEED + SEEDS[peer])
    return regrets(PEERS[peer], workload, seeds, **named(peer, point)).mean()


def named(peer, point):
    return dict(zip(GRIDS[peer], point, strict=True))


def cost(peer, workloads, point):
    return np.mean([np.log(mean_regret(peer, workload, point)) for workload in workloads])


def neighbours(grid, point):
    for axis, values in enumerate(grid.values()):
        at = values.index(point[axis])
        for value in values[max(0, at - 1) : at + 2]:
            yield (*point[:axis], value, *point[axis + 1 :])


def downhill(grid, key, start):
    while key(best := min(neighbours(grid, start), key=key)) < key(start):
        start = best
    return start


def search(peer, workloads, start):
    """Go downhill, from the best of the peer's sweep or else from ``start``."""
    key = partial(cost, peer, workloads)
    return downhill(GRIDS[peer], key, min(SWEEPS.get(peer, [start]), key=key))


def settings(peer):
    common = search(peer, WORKLOADS, CATS_START)
    for name in (COMMON, *WORKLOADS):
        setting = named(peer, common if name == COMMON else search(peer, [name], common))
        ends = [axis for axis, grid in GRIDS[peer].items() if setting[axis] in (grid[0], grid[-1])]
        print(peer, name, setting, *(f"({axis} is at an end of its grid)" for axis in ends))
        yield name, setting


def main():
    found = {peer: dict(settings(peer)) for peer in PEERS}
    SETTINGS.write_text(json.dumps(found, indent=2) + "\n")


if __name__ == "__main__":
    main()
