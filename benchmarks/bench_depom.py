"""Rounds a second of `DEPoM` on uniform random losses, as a multiple of OpenSpiel's. The two kinds
of row are those of [swap](#swap), and only "a call a round" is like for like."""

from functools import partial

import numpy as np
from peers import BATCH, beside_open_spiel, call_a_round

import regretless as rl


def compare(n, rounds):
    losses = np.random.default_rng(0).random((rounds, n))
    make = partial(rl.DEPoM, rl.Finite(n), rounds)
    yield call_a_round(f"{n:,} actions", make, losses, n)
    name = f"{n:,} actions: {BATCH}"
    yield beside_open_spiel(name, lambda: rl.replay(make(), losses), rounds, n, 10)


def rows():
    yield from compare(64, 10_000)
    yield from compare(256, 3000)
