"""Rounds a second of `DEPoM`, as a multiple of OpenSpiel's, measured as in [swap](#swap)."""

# Losses are uniform. Only "a call a round" is like for like.

from dataclasses import replace
from functools import partial

import numpy as np
from peers import BATCH, beside_open_spiel, call_a_round

import regretless as rl


def compare(n, rounds):
    losses = np.random.default_rng(0).random((rounds, n))
    make = partial(rl.DEPoM, rl.Finite(n), rounds)
    yield call_a_round(f"{n:,} actions", make, losses, n)
    name = f"{n:,} actions: {BATCH}"
    batch = beside_open_spiel(name, lambda: rl.replay(make(), losses), rounds, n, 10)
    yield replace(batch, check=True)


def rows():
    yield from compare(64, 10_000)
    yield from compare(256, 3000)
