"""Rounds of ask and tell a CPU second on workloads of [context](#context), in memory and with a
call a round on each side. Memory grows until a tuner holds the 100,000 asks that it remembers."""

# CATS is at its one setting for all workloads. Each side plays 10,000 rounds with the same
# features, in the best of three runs taken in turns. The times include making each round's
# dictionary or line of text.
#
# The long runs meet the 10,000 buyers of workload a over and over, each in a new process. The old
# learner is then timed in turns with new ones, as a mean over three runs so that no fit is left
# out.

import multiprocessing
from functools import partial
from itertools import cycle

import numpy as np
from bench_tuner_speed import advance
from context_players import SETTINGS, cats, ours, pricer
from context_workloads import ROUNDS, world
from harness import Row, peak_megabytes, worst_of
from tuner_players import setting_of

PLAYERS = {"`Tuner`": ours, "`Pricer`": pricer}
FULL = 200_000
TIMED = ("a. Five numbers", "b. Thirty segments")


def against_cats(name):
    drawn, peer = world(name, 0), partial(cats, **setting_of("CATS", stored=SETTINGS))
    turns = [[advance(player(drawn, 0)) for player in (peer, *PLAYERS.values())] for _ in range(3)]
    rival, *speeds = 1 / np.min(turns, axis=0)
    for face, speed in zip(PLAYERS, speeds, strict=True):
        label, detail = f"{name}: {face}", f"{speed:,.0f} against {rival:,.0f}"
        yield Row(label, speed / rival, at_least=0.25, detail=detail)


def long_run(player, rounds):
    """Seconds a round, late and early; and the peak memory in MB at three ages."""
    drawn = world(TIMED[0], 0)
    old, peaks = player(drawn, 0, order=cycle), []
    for stretch in (ROUNDS, FULL - ROUNDS, rounds - FULL):
        advance(old, stretch)
        peaks.append(peak_megabytes())
    turns = [(advance(old), advance(player(drawn, 0))) for _ in range(3)]
    return np.mean(turns, axis=0), peaks


def rows(rounds=1_000_000):
    for speeds in zip(*map(against_cats, TIMED), strict=True):
        yield from worst_of("Times as fast as CATS", speeds, min)
    times, peaks = [], []
    for face, player in PLAYERS.items():
        # A small server does the forking, for peak_megabytes.
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            (late, early), (first, small, large) = pool.apply(long_run, (player, rounds))
        detail = f"{1e6 * late:.3g} against {1e6 * early:.3g} microseconds"
        times.append(Row(face, late / early, at_most=1.2, detail=detail))
        detail = f"{large:.0f} against {small:.0f} MB; {first:.0f} MB after {ROUNDS:,}"
        peaks.append(Row(face, large / small, at_most=1.2, detail=detail))
    yield from worst_of(f"Time a round, after {rounds:,} over the first {ROUNDS:,}", times)
    yield from worst_of(f"Peak memory, {rounds:,} rounds over {FULL:,}", peaks)
