"""Rounds a second of `replay(Swap(...))`, meter included, as a multiple of OpenSpiel's."""

from functools import partial

import numpy as np
import streams
from harness import Row, seconds
from peers import open_spiel_rate

import regretless as rl


def compare(name, space, make_losses, rounds, peer_actions, target):
    ours = rounds / seconds(lambda: rl.replay(rl.Swap(space), make_losses()))
    theirs = open_spiel_rate(peer_actions)
    return Row(name, ours / theirs, at_least=target, detail=f"{ours:,.0f} against {theirs:,.0f}")


def rows():
    rng = np.random.default_rng(0)
    for n, rounds, target in [
        (16, 20_000, 40),
        (64, 10_000, 30),
        (256, 5000, 25),
        (1024, 1000, 10),
    ]:
        name, losses = f"{n:,} actions, {rounds:,} uniform random rounds", rng.random((rounds, n))
        yield compare(name, rl.Finite(n), losses.view, rounds, n, target)
    prices = partial(rl.problems.posted_price, streams.price(rng, 100_000))
    name = "Interval, 100,000 rounds of price (OpenSpiel at 64 actions)"
    yield compare(name, rl.Interval(0, 1), prices, 100_000, 64, 20)
