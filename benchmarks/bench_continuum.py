"""The gap of `solve` in continuous games, against the whole action space, and its CPU seconds. A
"plain callable" has no closed-form best replies, so its deviations are found by search."""

# A plain callable has the built-in game's payoffs. The results for MIXING are independent mixes
# over ranges.

import time

from harness import Row, worst_of

import regretless as rl

GAMES = {
    "logit, 2 sellers": rl.games.logit,
    "logit, 5 sellers": lambda: rl.games.logit(players=5),
    "Cournot, costs 0, 0.1 and 0.2": lambda: rl.games.cournot(costs=[0, 0.1, 0.2]),
    "Bertrand, cost 0.237": lambda: rl.games.bertrand(costs=0.237),
    "first-price, 2 bidders": rl.games.first_price,
    "first-price, 3 bidders": lambda: rl.games.first_price(players=3),
    "second-price": rl.games.second_price,
}
# Equilibria that mix over a range, with the gap asked for.
MIXING = {
    "all-pay": (rl.games.all_pay, 1e-4),
    "all-pay, values 1 and 0.6": (lambda: rl.games.all_pay(values=[1, 0.6]), 1e-4),
    "all-pay, asked for 1e-6": (rl.games.all_pay, 1e-6),
    "all-pay, values 1 and 0.6, asked for 1e-6": (lambda: rl.games.all_pay(values=[1, 0.6]), 1e-6),
    "all-pay, 3 bidders": (lambda: rl.games.all_pay(players=3), 1e-4),
    "all-pay, values 1, 0.8 and 0.5": (lambda: rl.games.all_pay(values=[1, 0.8, 0.5]), 1e-4),
    "private values, any bid": (lambda: rl.games.private_values(points=None), 1e-4),
}


def row(name, game, gap=1e-4):
    start = time.process_time()
    result = rl.solve(game, gap)
    detail = f"{time.process_time() - start:.2f} s; {result.status}; {result.check.kind}"
    return Row(name, result.gap, at_most=gap, detail=detail)


def simple_rows():
    for name, make in GAMES.items():
        game = make()
        yield row(name, game)
        if not name.startswith("logit"):
            yield row(f"{name}, plain callable", rl.Game(game.payoffs, game.spaces))


def rows():
    rl.solve(rl.games.all_pay(players=3, points=5)), rl.solve(rl.games.all_pay())  # to compile
    yield from worst_of("Pricing, Cournot and auctions", simple_rows())
    mixing = (row(name, make(), gap) for name, (make, gap) in MIXING.items())
    keep = "all-pay", "all-pay, values 1 and 0.6, asked for 1e-6"
    yield from worst_of("Mixing over a range", mixing, keep=keep)
