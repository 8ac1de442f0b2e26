"""Bayesian games: known equilibria, and the checker against plain sums."""

import itertools
import json

import numpy as np
import pytest
from scipy import stats

import regretless as rl

UNIT, WIDE = rl.Interval(0, 1), rl.Interval(0, 2)
VALUES = np.linspace(0, 1, 201)


def won(bids):
    top = np.array(bids) == np.max(bids, axis=0)
    return top / top.sum(axis=0)


def first_price(values, bids):
    return (np.array(values) - bids) * won(bids)


def ties_go_to_the_first(values, bids):
    winner = np.argmax(bids, axis=0)
    return [(v - b) * (winner == i) for i, (v, b) in enumerate(zip(values, bids, strict=True))]


def risk_averse(values, bids):
    return np.sqrt((np.array(values) - bids).clip(min=0)) * won(bids)


def auction(payoffs=first_price, bidders=2, **options):
    return rl.BayesianGame(payoffs, [UNIT] * bidders, [UNIT] * bidders, **options)


def solved(game):
    found = rl.solve(game)
    assert found.status == "solved"
    assert found.gap <= 1e-4
    return found


def error(found, player, types, bids):
    return np.sqrt(np.mean((found.mean_action(player, types) - bids) ** 2))


@pytest.fixture(scope="module")
def unequal():
    return solved(rl.BayesianGame(first_price, [UNIT, WIDE], [UNIT, WIDE], players=["<b>", "$x$"]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("payoffs", "bidders", "priors", "bids"),
    [
        (ties_go_to_the_first, 4, None, 3 * VALUES / 4),
        (lambda v, b: v * won(b) - b, 2, None, VALUES**2 / 2),
        (risk_averse, 2, [stats.beta(2, 1)] * 2, VALUES / 1.25),
        (lambda c, p: (np.array(p) - c) * won(np.negative(p)), 3, None, (1 + 2 * VALUES) / 3),
    ],
    ids=["four", "all-pay", "risk-averse with a prior", "procurement"],
)
def test_known_bids(payoffs, bidders, priors, bids):
    found = solved(auction(payoffs, bidders, priors=priors))
    assert error(found, bidders - 1, VALUES, bids) < 0.005
    assert found.mean_action(0, 1) == pytest.approx(bids[-1], abs=0.005)


def test_unequal_bidders(unequal):
    for player, (values, k) in enumerate([(VALUES, -0.75), (2 * VALUES, 0.75)]):
        assert error(unequal, player, values, values / (1 + np.sqrt(1 + k * values**2))) < 0.003


def test_the_gap_is_what_drawn_bids_show(unequal):
    evenly = (np.arange(1_000_000) + 0.5) / 1_000_000
    for player in (0, 1):
        rival = np.sort(unequal.sample(1 - player, (2 - player) * evenly, seed=0))
        values, tried = (1 + player) * evenly[250::500], np.linspace(0, 1, 2001)
        bids = unequal.sample(player, values, seed=1)
        best = ((values[:, None] - tried) * rival.searchsorted(tried)).max(axis=1)
        gain = np.mean(best - (values - bids) * rival.searchsorted(bids)) / len(rival)
        assert gain / unequal.game.ranges[player] == pytest.approx(
            unequal.check.gaps[player], abs=1e-5
        )


def test_the_result_as_json_and_as_a_page(unequal):
    shown = json.loads(json.dumps(unequal.to_dict(), allow_nan=False))["strategies"][1]
    assert shown["mean_actions"] == unequal.mean_action("$x$", shown["types"]).tolist()
    assert shown["mixes"][50] == unequal.mix(1, 1.0).tolist()
    page = unequal._html(None, ())
    assert (page.count("<svg"), "bid function" in page, "<b>" in page) == (2, True, False)


@pytest.mark.parametrize(
    ("payoffs", "bidders", "bid", "gain"),
    [
        (first_price, 4, lambda v: 3 * v / 4, 0),
        (first_price, 2, lambda v: v, 1 / 12),  # v / 2 would earn v^2 / 4
        (first_price, 3, lambda v: 0, 1 / 3),  # a hair above 0 wins all in place of a third
        (lambda s, b: (np.mean(s, axis=0) - b) * won(b), 2, lambda s: s / 2, 0),
    ],
)
def test_the_check_of_formulas(monkeypatch, payoffs, bidders, bid, gain):
    monkeypatch.setattr("regretless._games.check.strategies._WORK", 1 << 19)
    game = auction(payoffs, bidders)
    assert rl.check(game, [bid] * bidders).gaps * game.ranges == pytest.approx(gain, abs=5e-5)


def test_the_check_keeps_to_the_rule_for_ties():
    game = auction(ties_go_to_the_first, 3)
    gains = rl.check(game, [lambda v: 0] * 3).gaps * game.ranges
    assert gains == pytest.approx([0, 0.5, 0.5], abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_the_check_of_a_finite_game_is_the_plain_sum(seed):
    rng, players = np.random.default_rng(seed), 2 + seed % 2
    types, actions = rng.integers(1, 4, (2, players))
    table = rng.normal(size=(players, *types, *actions))
    prior = rng.dirichlet(np.ones(types.prod())).reshape(types)
    plans = [rng.integers(n, size=m) for m, n in zip(types, actions, strict=True)]
    game = rl.BayesianGame(
        lambda t, a: table[:, *t, *a],
        [rl.Finite(n) for n in types],
        [rl.Finite(n) for n in actions],
        joint_prior=prior,
    )

    def payoff(player, own):
        used = [own if i == player else plan for i, plan in enumerate(plans)]
        played = {t: [plan[k] for plan, k in zip(used, t, strict=True)] for t in np.ndindex(*types)}
        return sum(prior[t] * table[player, *t, *a] for t, a in played.items())

    found = rl.check(game, [plan.__getitem__ for plan in plans])
    for i in range(players):
        every = itertools.product(range(actions[i]), repeat=types[i])
        gain = max(payoff(i, own) for own in every) - payoff(i, plans[i])
        assert found.gaps[i] == pytest.approx(gain / np.ptp(table[i]), abs=1e-12)
        assert (found.kind, found.payoffs[i]) == ("exact", pytest.approx(payoff(i, plans[i])))


def test_cournot_with_a_private_cost():
    def profits(costs, quantities):
        return (1 - sum(quantities) - np.array(costs)) * quantities

    game = rl.BayesianGame(profits, [[0.1], [0.3, 0]], [UNIT] * 2, priors=[None, [0.25, 0.75]])
    found, first = solved(game), (1 - 0.2 + 0.075) / 3
    assert found.mean_action(0, 0.1) == pytest.approx(first, abs=0.002)
    assert found.mean_action(1, [0, 0.3]) == pytest.approx(
        (1 - first) / 2 - np.r_[0, 0.15], abs=2e-3
    )


def test_entry_has_a_cutoff():
    """Entering earns 0.8 alone and 0.3 together, less a private cost: it pays up to 8/15."""
    game = rl.BayesianGame(
        lambda c, a: (a[0] * (0.8 - a[1] / 2 - c[0]), a[1] * (0.8 - a[0] / 2 - c[1])),
        [UNIT] * 2,
        [rl.Finite(2)] * 2,
    )
    assert solved(game).sample(0, [0, 0.52, 0.55, 1]).tolist() == [1, 1, 0, 0]


def test_an_action_need_not_rise_or_fall_with_the_type():
    game = rl.BayesianGame(lambda t, a: -((a[0] - 4 * t[0] * (1 - t[0])) ** 2), [UNIT], [UNIT])
    assert error(solved(game), 0, VALUES, 4 * VALUES * (1 - VALUES)) < 0.015


def test_units_do_not_matter():
    space = rl.Interval(1e6, 1e6 + 100)
    game = rl.BayesianGame(lambda v, b: 1e-9 * first_price(v, b) - 1e-6, [space] * 2, [space] * 2)
    assert error(solved(game), 0, 1e6 + 100 * VALUES, 1e6 + 50 * VALUES) < 0.3


def test_private_values_are_the_agent_form_of_their_bayesian_game():
    game = rl.games.private_values(values=5, points=9)
    agents, bidders = rl.solve(game), solved(game.bayesian)
    assert agents.mean_action(0, game.values) == pytest.approx(bidders.mean_action(0, game.values))
    assert agents.payoffs[:5].mean() == pytest.approx(bidders.payoffs[0])


@pytest.mark.parametrize("calls", [None, 1, 8])
def test_a_search_cut_short_gives_its_true_gap(calls):
    left = [-1]

    def payoffs(values, bids):
        left[0] -= 1
        if not left[0]:
            raise KeyboardInterrupt
        return first_price(values, bids)

    game = rl.BayesianGame(payoffs, [[0, 0.5, 1]] * 2, [UNIT] * 2)
    left[0] = calls or -1
    found = rl.solve(game, 1e-9, time_limit=None if calls else 1e-6)
    assert found.status == ("interrupted" if calls else "time limit")
    assert rl.check(game, found.strategies).gap == pytest.approx(found.gap)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.BayesianGame(first_price, [UNIT], [UNIT] * 2), "each of 2 players, not 1"),
        (lambda: rl.BayesianGame(first_price, [[1, 1]] * 2, [UNIT] * 2), "none twice"),
        (lambda: rl.BayesianGame(first_price, [UNIT], [rl.Box([0], [1])]), "one number"),
        (lambda: auction(priors=[[0.5, 0.5]] * 2), "a density function"),
        (lambda: auction(priors=[stats.bernoulli(0.5)] * 2), "is discrete"),
        (lambda: auction(priors=[lambda v: v - 0.5] * 2), "cannot be negative"),
        (lambda: auction(joint_prior=np.eye(2)), "must be a function"),
        (lambda: auction(lambda v, b: [np.where(b[0] > v[0], np.nan, 0)] * 2), "nan .* types and"),
        (lambda: auction(lambda v, b: v[0]), "must return 2"),
        (lambda: rl.solve(auction(), objective="welfare"), "no objective"),
        (lambda: rl.value_range(auction()), "only be solved and checked"),
        (lambda: rl.check(auction(), [lambda v: 2 * v] * 2), "not in Interval"),
        (lambda: rl.check(auction(), [0.5, 0.5]), "must be a function"),
        (lambda: rl.solve(auction(lambda t, a: a * (sum(t) - sum(a)), 8)), "fewer players"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(rl.InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("player", "types", "message"),
    [(2, 0, "no player 2"), ("x", 0, "no player 'x'"), (0, [0, 1.5], "1.5 is not one of")],
)
def test_only_real_players_and_types_have_actions(unequal, player, types, message):
    with pytest.raises(rl.InputError, match=message):
        unequal.mean_action(player, types)
