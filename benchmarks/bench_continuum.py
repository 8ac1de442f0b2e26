"""Continuous games: the gap against the whole action space, asked to be 1e-4, and the seconds.

A "plain callable" has the built-in game's payoffs but not its closed-form best replies, so its
deviations are found by search. Times are the shorter of two runs, which leaves out compilation.
"""

from harness import Row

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


def row(name, game, at_most=1e-4):
    result = min((rl.solve(game) for _ in range(2)), key=lambda each: each.seconds)
    detail = f"{result.seconds:.2f} s; {result.status}; {result.check.kind}"
    return Row(name, result.gap, at_most=at_most, detail=detail)


def rows():
    for name, make in GAMES.items():
        game = make()
        yield row(name, game)
        if not name.startswith("logit"):
            yield row(f"{name}, plain callable", rl.Game(game.payoffs, game.spaces))
    yield row("all-pay", rl.games.all_pay(), at_most=None)
    yield row("private values, any bid", rl.games.private_values(points=None), at_most=None)
