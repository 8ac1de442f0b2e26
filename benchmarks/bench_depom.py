"""Rounds a second of `replay(DEPoM(Finite(n)))`, meter included, as a multiple of OpenSpiel's."""

import numpy as np
from peers import beside_open_spiel

import regretless as rl


def compare(n, rounds):
    losses = np.random.default_rng(0).random((rounds, n))
    name = f"{n:,} actions, {rounds:,} uniform random rounds"
    return beside_open_spiel(
        name, lambda: rl.replay(rl.DEPoM(rl.Finite(n), rounds), losses), rounds, n, 10
    )


def rows():
    yield compare(64, 10_000)
    yield compare(256, 3000)
