"""The best welfare of a correlated equilibrium, through `rl.solve`, with 201 actions each unless
stated. The peer is SciPy's HiGHS on the full sparse program: one run in CPU seconds, without the
time to build its matrix. An error is the distance from its optimum, as a share of welfare's range.
OpenSpiel's `jpsro._mwce` runs at sizes at which it finishes; a ratio below 1 is a win for it."""

from functools import partial
from pathlib import Path

import numpy as np
from game_peers import full_highs, full_highs_welfare, payoffs
from harness import Row, process, seconds

import regretless as rl

TARGETS = {"logit": 10, "first-price": 3, "random": 10}
OPEN_SPIEL_SIZES = {"logit": 201, "first-price": 21, "all-pay": 21, "random": 21}


def solve(table, objective="welfare", time_limit=None):
    return rl.solve(rl.Game(table), objective=objective, time_limit=time_limit)


def against_highs(label, table, peer, target=None, objective="welfare"):
    optimum, theirs = peer
    found = solve(table, objective)
    ours = seconds(partial(solve, table, objective), 3 if target else 1)
    detail = f"{ours:.3f} against {theirs:.1f} s; {found.status}"
    yield Row(f"{label}: times faster than HiGHS", theirs / ours, at_least=target, detail=detail)
    error = abs(found.value - abs(optimum)) / np.ptp(table.sum(axis=0))
    yield Row(f"{label}: error", error, at_most=1e-6, detail=f"gap {found.gap:.0e}")


def against_open_spiel(name, size):
    from open_spiel.python.algorithms import jpsro

    table, answers = payoffs(name, size), []
    repeats = [np.ones(size, int)] * 2
    theirs = seconds(lambda: answers.append(jpsro._mwce(table, repeats)[0]), 1 + (size > 100))
    ours = seconds(partial(solve, table))
    apart = abs((answers[0] * table).sum() - solve(table).value)
    detail = f"{ours:.3f} against {theirs:.3f} s; welfare {apart:.0e} apart"
    return Row(f"{name}, {size} actions: times faster than OpenSpiel", theirs / ours, detail=detail)


def rows():
    for name, target in TARGETS.items():
        yield from against_highs(name, payoffs(name), full_highs_welfare(name), target)
        _, peak = process(Path(__file__), name)
        yield Row(f"{name}: peak MB", peak, at_most=1000)
        worst = partial(solve, payoffs(name), "worst-welfare", 10)
        yield Row(f"{name}, worst welfare: seconds", seconds(worst, 1), detail=worst().status)
    yield from against_highs(
        "all-pay, 41 actions", payoffs("all-pay", 41), full_highs_welfare("all-pay", 41)
    )
    table = payoffs("random", 31)
    peer = full_highs(table, -table.sum(axis=0))
    yield from against_highs("random, 31 actions, worst", table, peer, objective="worst-welfare")
    for size in (51, 101, 201):
        found = solve(payoffs("all-pay", size), time_limit=30)
        detail = f"{found.status}; welfare {found.value:.6f}, gap {found.gap:.0e}"
        yield Row(f"all-pay, {size} actions: seconds", found.seconds, detail=detail)
    for name, size in OPEN_SPIEL_SIZES.items():
        yield against_open_spiel(name, size)


if __name__ == "__main__":
    import sys

    solve(payoffs(sys.argv[1]))
