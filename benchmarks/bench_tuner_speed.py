"""Rounds of ask and tell a CPU second, with a call a round on each side: `Tuner` in memory, and
each peer's own library. UCB slows as its arms grow, so it runs at both its common and its tuned
setting."""

# The other peers are at their one setting for all workloads. Each posts 10,000 prices, in the best
# of six runs, or of three for the proved modes. The learners are timed in turns, and so are an old
# and a new tuner.

import sys
import time
from functools import partial
from itertools import islice

import numpy as np
from harness import Row, process, worst_of
from tuner_players import cats, hct, ours, river_ucb, setting_of


def endless(player=ours):
    """A run on price that keeps nothing of its own."""
    rng = np.random.default_rng(0)
    return player(lambda t, x: x if x <= rng.beta(2, 3) else 0.0, sys.maxsize, 0)


def advance(run, rounds=10_000):
    """The CPU seconds a round of the next ``rounds``."""
    start = time.process_time()
    for _ in islice(run, rounds):
        pass
    return (time.process_time() - start) / rounds


def against_peers():
    peers = {"CATS": partial(cats, **setting_of("CATS")), "HCT": partial(hct, **setting_of("HCT"))}
    for setting in (setting_of("UCB"), setting_of("UCB", "price")):
        peers[f"river's UCB on {setting['arms']} arms"] = partial(river_ucb, **setting)
    turns = [[advance(endless(player)) for player in (ours, *peers.values())] for _ in range(6)]
    own, *others = 1 / np.min(turns, axis=0)
    for name, speed in zip(peers, others, strict=True):
        target, detail = 1 if name == "CATS" else None, f"{own:,.0f} against {speed:,.0f}"
        yield Row(f"Times as fast as {name}", own / speed, at_least=target, detail=detail)


def proved_modes(modes=("swap", "internal-exp3")):
    players = partial(cats, **setting_of("CATS")), *(partial(ours, mode=mode) for mode in modes)
    turns = [[advance(endless(player)) for player in players] for _ in range(3)]
    rival, *speeds = 1 / np.min(turns, axis=0)
    for mode, own in zip(modes, speeds, strict=True):
        detail = f"{own:,.0f} against {rival:,.0f}"
        yield Row(f'`mode="{mode}"`', own / rival, detail=detail)


def rows():
    yield from against_peers()
    yield from worst_of("Proved modes, times as fast as CATS", proved_modes(), min)
    old = endless()
    advance(old, 1_000_000)
    late, early = np.min([(advance(old), advance(endless())) for _ in range(5)], axis=0)
    detail = f"{1e6 * late:.3g} against {1e6 * early:.3g} microseconds"
    name = "Time a round, after 1e6 over the first 1e4"
    yield Row(name, late / early, at_most=1.2, detail=detail, check=True)
    small, large = (process(__file__, rounds)[1] for rounds in (10_000, 1_000_000))
    detail = f"{large:.0f} against {small:.0f} MB"
    name = "Peak memory, 1e6 rounds over 1e4"
    yield Row(name, large / small, at_most=1.2, detail=detail, check=True)


if __name__ == "__main__":
    advance(endless(), int(sys.argv[1]))
