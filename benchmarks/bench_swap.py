"""Rounds a second of `replay(Swap(...))`, meter included, as a multiple of OpenSpiel's.

The goals, beyond the targets, are 100 up to 256 actions and 50 at 1,024. A bare pass reads and
writes each entry of the N x N matrix once, which no dense round can beat."""

from functools import partial

import numba
import numpy as np
import streams
from harness import Row, seconds
from peers import beside_open_spiel

import regretless as rl
from regretless._kernels.jit import scratch


def compare(name, space, make_losses, rounds, peer_actions, target):
    def work():
        rl.replay(rl.Swap(space), make_losses())

    return beside_open_spiel(name, work, rounds, peer_actions, target)


@numba.njit
def bare_passes(matrix, passes):
    for _ in range(passes):
        for k in range(len(matrix)):
            matrix[k] += 1.0


def passes_a_round(n, losses):
    matrix = scratch(n * n)
    matrix[:] = 0
    bare = seconds(lambda: bare_passes(matrix, len(losses)))
    ours = seconds(lambda: rl.Swap(rl.Finite(n))._matcher.play(losses))
    detail = f"{ours / len(losses) * 1e6:.2f} against {bare / len(losses) * 1e6:.2f} microseconds"
    return Row(f"{n:,} actions: the step alone, in bare passes", ours / bare, detail=detail)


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
        yield passes_a_round(n, losses)
    prices = partial(rl.problems.posted_price, streams.price(rng, 100_000))
    name = "Interval, 100,000 rounds of price (OpenSpiel at 64 actions)"
    yield compare(name, rl.Interval(0, 1), prices, 100_000, 64, 20)
