import json

import numpy as np
import pytest

import regretless as rl
from regretless._games.continuous import refinement

CHICKEN = np.array([[[6, 2], [7, 0]], [[6, 7], [2, 0]]], float)
UNIT, SQUARE = rl.Interval(0, 1), rl.Box([0, 0], [1, 1])


def solved(game, *arguments, **options):
    result = rl.solve(game, *arguments, **options)
    assert result.status == "solved"
    assert (result.coarse_gap if result.coarse else result.gap) <= result.requested
    assert_honest(result)
    return result


def assert_honest(result):
    again = rl.check(result.game, result.profiles, result.weights)
    assert again.gap == pytest.approx(result.gap, abs=1e-12)
    json.dumps(result.to_dict(), allow_nan=False)


def dense(result):
    table = np.zeros([space.n for space in result.game.spaces])
    np.add.at(table, tuple(result.profiles.T), result.weights)
    return table


def mean(result):
    return result.weights @ result.profiles


def plain(game):
    return rl.Game(game.payoffs, game.spaces)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (1e9, 0), (1, -1), (1, 1e6)])
def test_chicken_in_any_units(scale, shift):
    game = rl.Game(CHICKEN * scale + shift)
    best, worst = solved(game, objective="welfare"), solved(game, objective="worst-welfare")
    assert dense(best).ravel() == pytest.approx([0.5, 0.25, 0.25, 0], abs=1e-7)
    assert (np.array([worst.value, best.value]) - 2 * shift) / scale == pytest.approx([7.2, 10.5])


def test_welfare_adds_unscaled_payoffs():
    best = solved(rl.Game(CHICKEN * [[[1e9]], [[1e-9]]]), objective="welfare")
    assert dense(best)[1, 0] == pytest.approx(1)


def test_arrays_and_callables_are_objectives():
    game = rl.Game(CHICKEN)
    assert solved(game, objective=[[1, 0], [0, 0]]).value == pytest.approx(0.5)
    assert solved(game, objective=lambda a, b: a + b, minimize=True).value == pytest.approx(0.5)
    spread = solved(game, objective="entropy")
    assert spread.value == pytest.approx(-spread.weights @ np.log(spread.weights))


@pytest.mark.parametrize("shape", [(3,), (1, 1), (2, 3), (3, 2, 4)])
def test_unequal_action_counts(shape):
    result = solved(rl.Game(np.random.default_rng(0).random((len(shape), *shape))))
    assert result.profiles.shape == (len(result.weights), len(shape))
    assert result.profiles.dtype.kind == "i"


@pytest.mark.parametrize("firms", [2, 3, 8])
def test_cournot(firms):
    assert mean(solved(rl.games.cournot(players=firms))) == pytest.approx(1 / (firms + 1), abs=1e-6)


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e6)])
def test_cournot_with_unequal_costs_in_any_units(scale, shift):
    market = rl.games.cournot(costs=[0, 0.1, 0.2])
    game = rl.Game(lambda *q: (market.payoffs(*q).T * [scale, 1, 1] + shift).T, market.spaces)
    assert mean(solved(game)) == pytest.approx([0.325, 0.225, 0.125], abs=1e-4)


def test_logit_prices():
    market = rl.games.logit()
    assert mean(solved(market)) == pytest.approx(1.472927, abs=1e-6)
    cartel = rl.Game(lambda p: market.payoffs(p, p).sum(axis=0), market.spaces[:1])
    assert mean(solved(cartel)) == pytest.approx(1.924981, abs=1e-6)


def test_bertrand_tells_correlated_from_coarse():
    assert solved(rl.games.bertrand(), objective="price").value == pytest.approx(0, abs=1e-3)
    coarse = solved(rl.games.bertrand(), objective="price", coarse=True)
    assert 0.71 < coarse.value < 2 / np.e
    assert coarse.gap > 0.01
    assert coarse.optimal_over == "the actions tried"


@pytest.mark.parametrize("values", [[1, 0.8], [0.12, 0.7, 0.33333]])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_second_price_bids_are_truthful(values, scale):
    values = scale * np.array(values)
    game = rl.games.second_price(values=values, high=scale)
    assert solved(game).profiles[0] == pytest.approx(values, rel=1e-9, abs=0)


def test_dominant_actions_are_preferred_in_callables_and_arrays():
    assert solved(plain(rl.games.second_price())).profiles.tolist() == [[1, 0.8]]
    assert solved(rl.games.second_price(players=3, points=11)).profiles.tolist() == [[10, 9, 8]]
    assert solved(rl.Game([[[0, 0], [0, 1]]] * 2)).profiles.tolist() == [[1, 1]]


def test_first_price_revenue():
    lowest, highest = rl.value_range(rl.games.first_price(), "revenue")
    assert lowest.status == highest.status == "solved"
    assert 0.799 < lowest.value < 0.801 < highest.value
    # Only some actions are tried, so this is a little above what a fine grid gives, about 0.26.
    assert (
        0.25 < solved(rl.games.first_price(), objective="worst-revenue", coarse=True).value < 0.29
    )


def test_a_range_holds_the_equilibrium_found_without_an_objective():
    game = rl.games.first_price(players=3)
    lowest, highest = rl.value_range(game)
    assert lowest.status == highest.status == "solved"
    assert lowest.value <= solved(game).values["welfare"] <= highest.value


def test_an_objective_that_stalls_still_gives_an_equilibrium(monkeypatch):
    monkeypatch.setattr(refinement, "_WIDEST_OPTIMUM", 0)
    result = rl.solve(rl.games.first_price(), objective="welfare")
    assert (result.status, result.optimal_over) == ("stalled", None)
    assert result.gap <= result.requested
    assert_honest(result)


def test_an_objective_that_runs_out_of_time_still_gives_an_equilibrium(monkeypatch):
    def out_of_time(record, *_):
        record.clock.limit = 0
        return restricted(record, *_)

    restricted = refinement._solve_restricted
    monkeypatch.setattr(refinement, "_solve_restricted", out_of_time)
    result = rl.solve(rl.games.cournot(), objective="welfare")
    assert (result.status, result.optimal_over) == ("time limit", None)
    assert result.gap <= result.requested


@pytest.mark.parametrize("seed", [0, 3])
def test_games_with_ties_are_solved_as_plain_callables_too(seed):
    values = np.random.default_rng(seed).uniform(0.2, 1, 2 + seed % 2)
    values = values if seed > 1 else np.full_like(values, values[0])
    auction = rl.games.first_price(values=values, high=1)
    assert solved(auction).values["revenue"] > np.sort(values)[-2] - 0.01
    for game in auction, rl.games.second_price(values=values), rl.games.bertrand(costs=1 - values):
        found = solved(plain(game))
        assert rl.check(game, found.profiles, found.weights).gap <= 1e-4


@pytest.fixture
def without_mixes(monkeypatch):
    monkeypatch.setattr(refinement, "mix", lambda record: None)
    monkeypatch.setattr(refinement, "_CELLS", (5**2, 15**2))


def test_play_that_spreads_is_given_up_sooner(monkeypatch, without_mixes):
    patient = rl.solve(rl.games.all_pay())
    monkeypatch.setattr(refinement, "_SPREAD", 10)
    brief = rl.solve(rl.games.all_pay())
    assert brief.status == "stalled"
    assert len(brief.history) < len(patient.history)


def test_a_search_that_stalls_says_how_far_it_got(without_mixes):
    result = rl.solve(rl.games.all_pay())
    assert result.status == "stalled"
    assert 1e-4 < result.gap < 0.03
    assert mean(result) == pytest.approx(0.5, abs=0.05)
    assert_honest(result)


@pytest.mark.parametrize(("bidders", "points"), [(2, 41), (3, 21)])
def test_private_values_shade_their_bids(bidders, points):
    game = rl.games.private_values(players=bidders, points=points)
    bids = mean(found := solved(game)).reshape(bidders, -1) * game.grid[1]
    assert found.mean_action(1, game.values) == pytest.approx(bids[1])
    assert np.abs(bids - np.linspace(0, 1, 11) * (bidders - 1) / bidders).max() < 2 / points


def test_boxes_and_mixed_spaces():
    def payoffs(k, x, y):
        return -((k - 4 * x) ** 2), -((x - y[..., 1]) ** 2), -((y - [0.3, 0.75]) ** 2).sum(axis=-1)

    result = solved(rl.Game(payoffs, [rl.Finite(5), UNIT, SQUARE]))
    expected = np.array([[[3, np.nan], [0.75, np.nan], [0.3, 0.75]]])
    assert result.profiles == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_a_chase_on_a_square_has_no_pure_equilibrium():
    def payoffs(x, y):
        return ((x - y) ** 2).sum(axis=-1), -((x - y) ** 2).sum(axis=-1)

    result = solved(rl.Game(payoffs, [SQUARE, SQUARE]))
    assert result.payoffs == pytest.approx([0.5, -0.5], abs=1e-3)


@pytest.mark.parametrize("objective", [None, "welfare"])
@pytest.mark.parametrize("points", [None, 60])
def test_a_time_limit_gives_the_true_gap(points, objective):
    result = rl.solve(rl.games.all_pay(points=points), 1e-9, objective, time_limit=1e-6)
    assert result.status == "time limit"
    assert_honest(result)


@pytest.mark.parametrize("objective", [None, "welfare"])
@pytest.mark.parametrize("calls", [1, 50])
def test_ctrl_c_at_any_moment_gives_the_true_gap(calls, objective):
    auction, left = rl.games.first_price(), [-1]

    def payoffs(x, y):
        left[0] -= 1
        if not left[0]:
            raise KeyboardInterrupt
        return auction.payoffs(x, y)

    game = rl.Game(payoffs, auction.spaces)
    left[0] = -1
    rl.solve(game)
    settling = -1 - left[0]  # these calls come before the objective's search
    left[0] = settling + calls if objective else 8 * calls
    result = rl.solve(game, objective=objective)
    assert result.status == "interrupted"
    assert_honest(result)


@pytest.mark.parametrize("feedback", ["full", "bandit"])
def test_learners_are_judged_by_the_checker(feedback):
    result = rl.solve(rl.Game(CHICKEN), 1e-12, feedback=feedback, rounds=50)
    assert result.status == ("solved" if result.gap <= 1e-12 else "stalled")
    assert_honest(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gap": 0}, "above 0"),
        ({"time_limit": -1}, "above 0"),
        ({"objective": "revenue"}, "it has welfare, entropy"),
        ({"objective": [1, 2]}, "must have shape"),
        ({"objective": "worst-entropy"}, "only be maximised"),
        ({"objective": "welfare", "learner": "swap"}, "leave out the objective"),
        ({"minimize": True}, "needs an objective"),
        ({"feedback": "none"}, "feedback"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.solve(rl.Game(CHICKEN), **options)
