"""Equilibria that mix over a range, and their checker against plain sums."""

import json

import numpy as np
import pytest

import regretless as rl
from regretless._games.check import record
from regretless._games.report.summary import _mixes

UNIT = rl.Interval(0, 1)


def below(mix, bids, ties):
    """The chance that a mix is below each bid, with a tie counted as ``ties``."""
    low, high, chance = np.transpose(mix)[..., None]
    spread = ((bids - low) / np.where(high > low, high - low, 1)).clip(0, 1)
    return (chance * np.where(high > low, spread, (low < bids) + ties * (low == bids))).sum(axis=0)


def plain_all_pay_gains(values, mixes):
    """From the closed form. A uniform number breaks ties, and is averaged out."""
    nodes, weights = np.polynomial.legendre.leggauss(4)
    rule, gains = list(zip((nodes + 1) / 2, weights / 2, strict=True)), []
    for player, own in enumerate(mixes):

        def payoff(bids, player=player):
            rivals = [mix for i, mix in enumerate(mixes) if i != player]
            wins = sum(w * np.prod([below(m, bids, s) for m in rivals], axis=0) for s, w in rule)
            return values[player] * wins - bids

        edges = np.unique(np.concatenate([np.ravel(np.array(mix)[:, :2]) for mix in mixes]))
        tried = np.concatenate([edges, edges + 1e-15, np.linspace(0, 1, 201)]).clip(0, max(values))
        obeying = 0.0
        for low, high, chance in own:
            cuts = np.unique(np.r_[low, edges.clip(low, high), high])
            if low == high:
                obeying += chance * payoff(cuts)[0]
            else:
                parts = sum(w * payoff(cuts[:-1] + s * np.diff(cuts)) for s, w in rule)
                obeying += chance * parts @ np.diff(cuts) / (high - low)
        gains.append(payoff(tried).max() - obeying)
    return np.array(gains)


@pytest.mark.parametrize("seed", range(6))
def test_the_check_of_any_mixes_is_that_of_the_closed_form(seed):
    rng = np.random.default_rng(seed)
    values = [1, *rng.uniform(0.3, 1, 1 + seed % 3)]
    mixes = []
    for _ in values:  # overlapping ranges, and atoms that tie
        ends = np.vstack([np.sort(rng.random((3, 2))), [[0, 0], [0.5, 0.5], [1, 1]]])
        mixes.append(np.column_stack([ends, rng.dirichlet(np.ones(6))]))
    game = rl.games.all_pay(values=values)
    found, expected = rl.check(game, mixes=mixes), plain_all_pay_gains(values, mixes)
    assert found.kind == "exact"
    assert found.gaps * game.ranges == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("values", [[1, 1], [2e9, 5e9]], ids=str)
def test_all_pay_reaches_the_known_equilibrium(values):
    game = rl.games.all_pay(values=values)
    found = rl.solve(game)
    assert (found.status, found.check.kind) == ("solved", "exact")
    assert rl.check(game, mixes=found.mixes).gap == pytest.approx(found.gap, abs=1e-12)
    assert (plain_all_pay_gains(values, found.mixes) / game.ranges).max() <= 1e-4

    # Both mix up to the lower value, whose holder bids 0 often enough to leave no surplus.
    order, (second, first) = np.argsort(values), sorted(values)
    means = second**2 / first / 2, second / 2
    assert (found.weights @ found.profiles)[order] == pytest.approx(means, abs=2e-3 * first)
    assert found.payoffs[order] == pytest.approx([0, first - second], abs=1e-3 * first)
    assert found.weights.sum() == pytest.approx(1)


@pytest.mark.slow
def test_all_pay_among_three():
    found = rl.solve(rl.games.all_pay(players=3), 3e-4)
    assert (found.status, found.check.kind) == ("solved", "exact")
    assert found.values["revenue"] == pytest.approx(1, abs=0.01)
    assert plain_all_pay_gains([1, 1, 1], found.mixes).max() / 2 == pytest.approx(found.gap)


def test_the_listed_joint_actions_are_near_an_equilibrium_too(monkeypatch):
    monkeypatch.setattr(record, "_LISTED", 100**2)
    found = rl.solve(rl.games.all_pay())
    assert rl.check(found.game, found.profiles, found.weights).gap < 0.003
    printed = json.loads(json.dumps(found.to_dict()))
    assert rl.check(found.game, mixes=printed["mixes"]).gap == pytest.approx(found.gap)
    assert "How each player draws" in found._repr_html_()


def test_a_request_that_joint_actions_can_meet_gets_them(monkeypatch):
    monkeypatch.setattr("regretless._games.continuous.refinement._CELLS", (17**2, 40**2))
    found = rl.solve(rl.games.all_pay(), gap=0.007)
    assert (found.status, found.mixes) == ("solved", None)


@pytest.mark.slow
def test_sellers_with_loyal_buyers_mix_their_prices():
    """Varian's model of sales: each has 1 loyal buyer, and 2 more take the lower price."""

    def profits(p, q):
        cheaper = (p < q) + (p == q) / 2
        return p * (1 + 2 * cheaper), q * (3 - 2 * cheaper)

    found = rl.solve(rl.Game(profits, [UNIT, UNIT]))
    assert (found.status, found.check.kind) == ("solved", "searched")
    prices = np.linspace(0.35, 0.99, 20)
    assert below(found.mixes[0], prices, 0) == pytest.approx(1.5 - 0.5 / prices, abs=0.003)


def test_private_values_with_any_bid_are_solved():
    found = rl.solve(rl.games.private_values(values=2, points=None))
    # The low value bids 0. The high one mixes up to 1/2, with a mean of 1 - log 2.
    assert (found.status, len(found.mixes)) == ("solved", 4)
    assert found.mean_action(1, [0, 1]) == pytest.approx([0, 1 - np.log(2)], abs=0.002)
    assert found.payoffs == pytest.approx([0, 0.5, 0, 0.5], abs=0.001)
    assert found.values["revenue"] == pytest.approx(0.25, abs=0.002)


def test_private_values_with_too_many_joint_bids_to_check_get_mixes(monkeypatch):
    monkeypatch.setattr("regretless._games.model.private_values.MAX_CHECK_WORK", 0)
    found = rl.solve(rl.games.private_values(values=3, points=9))
    assert (found.status, found.check.kind, len(found.mixes)) == ("solved", "exact", 6)


def test_mixes_of_finitely_many_actions_have_the_gap_of_their_product():
    game = rl.Game(np.random.default_rng(0).random((3, 2, 2, 2)))
    chances = np.array([[0.3, 0.7], [0.5, 0.5], [0.9, 0.1]])
    found = rl.check(game, mixes=[[[0, 0, p], [1, 1, q]] for p, q in chances])
    listed = rl.check(game, np.einsum("a,b,c->abc", *chances))
    assert (found.kind, found.gaps) == ("exact", pytest.approx(listed.gaps))


@pytest.mark.parametrize(
    ("mix", "message"),
    [
        ([[0, 1]], "rows of low, high and probability"),
        ([[0, 2, 1]], "action 2, which is not in"),
        ([[1, 0, 1]], "low end is above"),
        ([[0, 1, 0.5]], "sum to 1"),
        ([[0, 1, 2], [0, 1, -1]], "none of them negative"),
    ],
)
def test_bad_mixes(mix, message):
    with pytest.raises(rl.InputError, match=message):
        rl.check(rl.games.all_pay(), mixes=[[[0, 1, 1]], mix])


def test_single_actions_that_print_alike_are_listed_once():
    pieces = np.array([[0, 0, 0.25], [0, 1e-12, 0.25], [1e-12, 1, 0.5]])
    assert _mixes(rl.games.all_pay(), [pieces] * 2).rows[0][-1] == "0 (50%)"
