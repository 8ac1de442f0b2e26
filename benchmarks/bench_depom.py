"""Rounds a second of `replay(DEPoM(Finite(n)))`, meter included, as a multiple of OpenSpiel's."""

import numpy as np
from harness import Row, seconds
from peers import open_spiel_rate

import regretless as rl


def compare(n, rounds):
    losses = np.random.default_rng(0).random((rounds, n))
    ours = rounds / seconds(lambda: rl.replay(rl.DEPoM(rl.Finite(n), rounds), losses))
    theirs = open_spiel_rate(n)
    name = f"{n:,} actions, {rounds:,} uniform random rounds"
    return Row(name, ours / theirs, at_least=10, detail=f"{ours:,.0f} against {theirs:,.0f}")


def rows():
    yield compare(64, 10_000)
    yield compare(256, 3000)
