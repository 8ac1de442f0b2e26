"""Rounds a second of `Swap` on random losses, as a multiple of OpenSpiel's internal-regret Hedge.
"A call a round" is like for like: each side draws an action and then updates. OpenSpiel has no
batch, so much of a batch's ratio is the cost of Python's calls. A bare pass reads and writes the N
x N matrix once. `Swap` makes one pass a block of rounds, and less steady losses may shorten the
blocks."""

# Losses are uniform, for 20,000 rounds at 16 actions down to 1,000 at 1,024. The interval has
# 100,000 posted prices in a batch, and the first 20,000 of them by calls. A batch is `replay` on a
# whole log, meter included, against a Python loop of updates. The goals beyond the targets are 50
# and 80 for a call a round, and 1.3 for bare passes.

from dataclasses import replace
from functools import partial

import numba
import numpy as np
import streams
from harness import Row, seconds
from peers import BATCH, beside_open_spiel, call_a_round

import regretless as rl
from regretless._kernels.jit import scratch

CALL_TARGETS = {"16 actions": 20, "64 actions": 35}
PASS_TARGETS = {256: 2.5, 1024: 2}


def compare(name, space, make_losses, rounds, peer_actions, target):
    def work():
        rl.replay(rl.Swap(space), make_losses())

    losses, make = list(make_losses()[:20_000]), partial(rl.Swap, space)
    yield call_a_round(name, make, losses, peer_actions, CALL_TARGETS.get(name))
    yield beside_open_spiel(f"{name}: {BATCH}", work, rounds, peer_actions, target)


@numba.njit
def bare_passes(matrix, passes):
    for _ in range(passes):
        for k in range(len(matrix)):
            matrix[k] += 1.0


def passes_a_round(n, losses):
    matrix = scratch(n * n)
    matrix[:] = 0
    bare = seconds(lambda: bare_passes(matrix, len(losses)))
    ours = seconds(lambda: rl.replay(rl.Swap(rl.Finite(n)), losses))
    detail = f"{ours / len(losses) * 1e6:.1f} against {bare / len(losses) * 1e6:.1f} microseconds"
    name = f"{n:,} actions: `replay`, in bare passes a round"
    return Row(name, ours / bare, at_most=PASS_TARGETS[n], detail=detail)


def rows():
    rng = np.random.default_rng(0)
    for n, rounds, target in [
        (16, 20_000, 40),
        (64, 10_000, 30),
        (256, 5000, 25),
        (1024, 1000, 10),
    ]:
        name, losses = f"{n:,} actions", rng.random((rounds, n))
        for row in compare(name, rl.Finite(n), losses.view, rounds, n, target):
            yield replace(row, check=n == 256)
        if n in PASS_TARGETS:
            yield passes_a_round(n, losses)
    prices = partial(rl.problems.posted_price, streams.price(rng, 100_000))
    name = "Interval, posted price (OpenSpiel at 64 actions)"
    yield from compare(name, rl.Interval(0, 1), prices, 100_000, 64, 20)
