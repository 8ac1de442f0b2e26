import numpy as np
import pytest

import regretless as rl

UNIT = rl.Interval(0, 1)


def test_nested_lists_are_copied_and_frozen():
    payoffs = np.arange(12.0).reshape(2, 2, 3)
    game = rl.Game(list(payoffs), players=["a", "b"], actions=[["x", "y"], None])
    payoffs[:] = 0
    assert game.spaces == (rl.Finite(2), rl.Finite(3))
    assert game.ranges.tolist() == [5, 5]
    assert game.actions == (("x", "y"), ("1", "2", "3"))
    with pytest.raises(ValueError, match="read-only"):
        game.payoffs[0, 0, 0] = 1


def test_a_callable_on_finite_spaces_gets_indices():
    table = np.random.default_rng(0).random((2, 3, 4))
    game = rl.Game(lambda a, b: table[:, a, b], [rl.Finite(3), rl.Finite(4)])
    dense = np.full((3, 4), 1 / 12)
    assert rl.check(game, dense).gap == rl.check(rl.Game(table), dense).gap > 0


@pytest.mark.parametrize(
    ("payoffs", "spaces", "message"),
    [
        ([[[1, np.nan]], [[0, 0]]], None, r"payoffs\[0, 0, 1\] is nan"),
        (np.zeros((3, 2, 2)), None, r"shape \(3, 2, 2\)"),
        (np.zeros((2, 2, 0)), None, "at least one action"),
        ([[[1, 2], [3]], [[1, 2], [3, 4]]], None, "real numbers"),
        ("chicken", None, "must have shape"),
        (np.zeros((2, 2, 2)), [UNIT, UNIT], "are for the spaces"),
        (lambda x, y: (x, y), None, "one space for each player"),
        (lambda x, y: x * y, [UNIT, UNIT], "must return 2 array"),
        (lambda x, y: (x, y[:3]), [UNIT, UNIT], "one real number per joint action"),
        (lambda x, y: (x, np.where(y > 0.9, np.nan, y)), [UNIT, UNIT], "returned nan as result 1"),
    ],
)
def test_bad_payoffs_are_named(payoffs, spaces, message):
    with pytest.raises(rl.InputError, match=message):
        rl.Game(payoffs, spaces)


def test_a_huge_game_is_refused_before_it_is_copied_or_evaluated():
    row = [0.0] * 100_000
    for make in (
        lambda: rl.Game(np.broadcast_to(0.0, (2, 100_000, 100_000))),
        lambda: rl.Game([[row] * 100_000] * 2),
        lambda: rl.Game(lambda a, b: 1 / 0, [rl.Finite(100_000)] * 2),
        lambda: rl.games.logit(points=100_000),
    ):
        with pytest.raises(rl.LimitError, match=r"100000 x 100000 actions takes 160\.0 GB"):
            make()


def test_a_size_beyond_any_double_is_refused_briefly():
    with pytest.raises(rl.LimitError, match=r"^3\.0e\+601 payoffs .* fewer players or actions\.$"):
        rl.games.logit(players=30, points=10**20)


def test_the_advised_private_values_take_an_objective():
    with pytest.raises(rl.LimitError, match="2 bidders with 3 values and 5 points"):
        rl.solve(rl.games.private_values(), objective="revenue")
    small = rl.games.private_values(values=3, points=5)
    assert rl.solve(small, objective="revenue").status == "solved"


def test_the_least_spread_gives_the_cheaper_seller_every_buyer():
    with pytest.raises(rl.InputError, match="at least 1e-300"):
        rl.games.logit(spread=1e-320)
    assert rl.games.logit(spread=1e-300).payoffs(1.5, 1.75).tolist() == [0.5, 0]


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize("name", ["bertrand", "cournot", "first-price", "second-price", "all-pay"])
def test_closed_form_ranges_agree_with_the_search(name, players):
    numbers = {"costs" if name in ("bertrand", "cournot") else "values": [0.3, 0.7, 0.4][:players]}
    game = rl.games.BUILT_IN[name](**numbers)
    searched = rl.Game(game.payoffs, game.spaces).ranges
    assert (searched <= game.ranges + 1e-15).all()
    assert searched == pytest.approx(game.ranges, rel=1e-3)


def test_grids_split_ties():
    game = rl.games.first_price(points=3)
    assert game.grid.tolist() == [0, 0.5, 1]
    assert game.payoffs[0].tolist() == [[0.5, 0, 0], [0.5, 0.25, 0], [0, 0, 0]]
    assert rl.games.second_price(points=3).payoffs[:, 2, 1].tolist() == [0.5, 0]
    assert rl.games.all_pay(players=3, points=3).payoffs[:, 1, 1, 1] == pytest.approx(-1 / 6)


@pytest.mark.parametrize(
    "wrong", [{"players": 1}, {"players": 3, "costs": [0, 1]}, {"points": 1}, {"slope": 0}]
)
def test_bad_parameters(wrong):
    with pytest.raises(rl.InputError):
        rl.games.cournot(**wrong)
