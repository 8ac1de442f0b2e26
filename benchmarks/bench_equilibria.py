"""Time for `solve` to reach and check a correlated equilibrium, as a multiple of H, the time of
SciPy's HiGHS on the logit game. Games have 201 actions unless stated. The peer is quantecon's
`lemke_howson`, at the best of three settings and with no check. A random game is the slowest of
three that have no pure equilibrium."""

# H is CPU time, on the full program. A Nash equilibrium is correlated too, so `lemke_howson` stands
# beside each game of two players. Its settings are of `capping`, each given up to 50,000 pivots.
#
# `solve` first looks for a pure equilibrium, which settles logit, first-price and most random
# games. Then it races regret matching, descent on the joint weights and, for two players, pivoting.
# So the random games are the first three seeds with no pure equilibrium.

import itertools
from functools import partial

import numpy as np
from game_peers import full_highs_seconds, payoffs
from harness import Row, seconds, worst_of

import regretless as rl


def without_pure_equilibrium(size, players):
    tables = (payoffs("random", size, players, seed) for seed in itertools.count())
    return list(itertools.islice(itertools.filterfalse(has_pure_equilibrium, tables), 3))


def has_pure_equilibrium(table):
    content = [own == own.max(axis=player, keepdims=True) for player, own in enumerate(table)]
    return np.all(content, axis=0).any()


def ours(table, gap):
    taken = seconds(lambda: rl.solve(rl.Game(table), gap))
    found = rl.solve(rl.Game(table), gap)
    return taken if found.gap <= gap else np.inf, found.gap


def lemke_howson(table):
    from quantecon import game_theory

    game = game_theory.NormalFormGame(np.moveaxis(table, 0, -1))
    results = []
    for capping in (None, 10, 100):
        find = partial(game_theory.lemke_howson, game, max_iter=50_000, capping=capping)
        joint = np.outer(*find()).clip(min=0)
        reached = rl.check(rl.Game(table), joint / joint.sum()).gap
        results.append((reached > 1e-4, seconds(find), reached))
    return min(results)[1:]


def compare(name, tables, gap=1e-4):
    highs = full_highs_seconds("logit")
    taken, reached = max(ours(table, gap) for table in tables)
    detail = f"{taken * 1e3:,.1f} ms, gap {reached:.1g}"
    if len(tables[0]) == 2:
        theirs, their_gap = max(map(lemke_howson, tables))
        detail += f"; quantecon {theirs * 1e3:,.1f} ms, gap {their_gap:.1g}"
        if theirs < taken and their_gap <= gap:
            detail += ", **ahead of `solve`**"
    return Row(f"{name}, to {gap:g}", taken / highs, at_most=0.1, detail=detail)


def rows():
    yield Row("H, in seconds", full_highs_seconds("logit"))
    yield compare("logit", [payoffs("logit")])
    yield compare("first-price", [payoffs("first-price")])
    yield compare("all-pay", [payoffs("all-pay")], 1e-3)
    yield compare("random", without_pure_equilibrium(201, 2))
    first = payoffs("random")[0]
    yield compare("random zero-sum", [np.array([first, 1 - first])])
    larger = [
        compare("logit, 3 players with 51 actions", [payoffs("logit", 51, 3)]),
        compare("all-pay, 3 players with 51 actions", [payoffs("all-pay", 51, 3)], 1e-3),
        compare("random, 3 players with 51 actions", without_pure_equilibrium(51, 3)),
        compare("random, 5 players with 8 actions", without_pure_equilibrium(8, 5)),
    ]
    yield from worst_of("More players", larger)
