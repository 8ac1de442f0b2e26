"""CPU time for `solve` to find the correlated equilibrium of best or worst welfare, against SciPy's
HiGHS on the full program and OpenSpiel's `jpsro._mwce`. `solve` is far ahead where the optimum uses
few joint actions. Where it uses many, a game past about 70 actions may not finish. An error is the
distance from HiGHS's optimum, as a share of welfare's range."""

# HiGHS has one run on the sparse program, without the time to build its matrix. `solve` adds joint
# actions as it needs them, and where it needs many an interior-point method takes over. OpenSpiel
# runs at sizes at which it finishes. The limit of 20 seconds is on the clock.

import time
from functools import partial
from pathlib import Path

import numpy as np
from game_peers import full_highs, full_highs_welfare, payoffs
from harness import Row, cpu_seconds, process, worst_of

import regretless as rl

# The game, each player's actions, which welfare, and the target in times HiGHS.
CASES = [
    ("logit", 201, "best", 10),
    ("first-price", 201, "best", 3),
    ("random", 201, "best", 10),
    ("all-pay", 41, "best", 5),
    ("random", 31, "worst", 1.5),
]
OPEN_SPIEL_SIZES = {"logit": 201, "first-price": 21, "all-pay": 21, "random": 21}


def solve(table, objective="welfare", time_limit=None):
    return rl.solve(rl.Game(table), objective=objective, time_limit=time_limit)


def described(found, table):
    used = np.count_nonzero(found.weights > 1e-9)
    return f"{found.status}, on {used:,} of {table[0].size:,} joint actions"


def against_highs(name, size, which, target):
    table, label = payoffs(name, size), f"{name}, {size} actions, {which} welfare"
    if which == "best":
        objective, (optimum, theirs) = "welfare", full_highs_welfare(name, size)
    else:
        objective, (optimum, theirs) = "worst-welfare", full_highs(table, -table.sum(axis=0))
    found = solve(table, objective)
    ours = cpu_seconds(partial(solve, table, objective))
    detail = f"{ours:.3f} against {theirs:.1f} s; {described(found, table)}"
    speed = Row(f"{label}: times as fast as HiGHS", theirs / ours, at_least=target, detail=detail)
    error = abs(found.value - abs(optimum)) / np.ptp(table.sum(axis=0))
    return speed, Row(label, error, at_most=1e-6, detail=f"gap {found.gap:.0e}")


def against_open_spiel(name, size):
    from open_spiel.python.algorithms import jpsro

    table, answers = payoffs(name, size), []
    repeats = [np.ones(size, int)] * 2
    theirs = cpu_seconds(lambda: answers.append(jpsro._mwce(table, repeats)[0]), 1 + (size > 100))
    ours = cpu_seconds(partial(solve, table))
    found = solve(table)
    apart = abs((answers[0] * table).sum() - found.value)
    detail = f"{ours:.3f} against {theirs:.3f} s; {described(found, table)}; {apart:.0e} apart"
    return Row(f"{name}, {size} actions", theirs / ours, detail=detail)


def within_limit(name, size, which):
    table, start = payoffs(name, size), time.process_time()
    found = solve(table, f"{which}-welfare", time_limit=20)
    label = f"{name}, {size} actions, {which} welfare: CPU seconds, given 20"
    detail = f"{described(found, table)}; welfare {found.value:.6f}, gap {found.gap:.0e}"
    return Row(label, time.process_time() - start, detail=detail, check=found.status == "solved")


def rows():
    speeds, errors = zip(*(against_highs(*case) for case in CASES), strict=True)
    yield from speeds
    yield from worst_of("Error", errors)
    for name in ("logit", "first-price", "random"):
        _, peak = process(Path(__file__), name)
        yield Row(f"{name}, 201 actions, best welfare: peak MB", peak, at_most=1000, check=True)
        yield within_limit(name, 201, "worst")
    for size in (51, 101):
        yield within_limit("all-pay", size, "best")
    speeds = (against_open_spiel(*each) for each in OPEN_SPIEL_SIZES.items())
    yield from worst_of("Times as fast as OpenSpiel", speeds, min)


if __name__ == "__main__":
    import sys

    solve(payoffs(sys.argv[1]))
