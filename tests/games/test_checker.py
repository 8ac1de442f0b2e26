import json

import numpy as np
import pytest

import regretless as rl

UNIT = rl.Interval(0, 1)


def brute_force(payoff, profiles, weights, deviations, ranges):
    """Each player's correlated and coarse gap, straight from the definition."""
    gaps = []
    for i, tried in enumerate(deviations):
        gains = {}
        for row, weight in zip(profiles.tolist(), weights, strict=True):
            moved = [payoff(*row[:i], b, *row[i + 1 :])[i] - payoff(*row)[i] for b in tried]
            gains[row[i]] = gains.get(row[i], 0) + weight * np.array(moved)
        correlated, coarse = sum(max(0, g.max()) for g in gains.values()), sum(gains.values()).max()
        gaps.append(np.array([correlated, max(0, coarse)]) / ranges[i])
    return np.array(gaps).T


def both(check):
    return np.array([check.gaps, check.coarse_gaps])


@pytest.mark.parametrize("shape", [(4,), (2, 3), (5, 1), (3, 4, 2), (2, 2, 3, 2)])
def test_finite_gaps_match_the_definition(shape):
    rng = np.random.default_rng(sum(shape))
    table = rng.normal(size=(len(shape), *shape))
    profiles, weights = rng.integers(shape, size=(12, len(shape))), rng.dirichlet(np.ones(12))
    ranges = [np.ptp(each) for each in table]
    expected = brute_force(lambda *a: table[:, *a], profiles, weights, map(range, shape), ranges)
    dense = np.zeros(shape)
    np.add.at(dense, tuple(profiles.T), weights)
    assert both(rl.check(rl.Game(table), profiles, weights)) == pytest.approx(expected)
    assert both(rl.check(rl.Game(table), dense)) == pytest.approx(expected)


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize("name", ["bertrand", "cournot", "first-price", "second-price", "all-pay"])
def test_exact_gaps_match_the_definition_and_the_search(name, players):
    rng, game = np.random.default_rng(players), rl.games.BUILT_IN[name](players=players)
    levels = rng.random(3)
    profiles, weights = rng.choice(levels, (6, players)), rng.dirichlet(np.ones(6))
    tried = [*np.linspace(0, 1, 101), *levels, *levels + 1e-12, *levels - 1e-12]
    expected = brute_force(game.payoffs, profiles, weights, [tried] * players, game.ranges)
    exact = rl.check(game, profiles, weights)
    assert (exact.kind, exact.error) == ("exact", 0)
    assert both(exact) == pytest.approx(expected, abs=3e-5 if name == "cournot" else 1e-10)

    plain = rl.Game(game.payoffs, game.spaces)
    searched = rl.check(plain, profiles, weights)
    assert (searched.kind, searched.error) == ("searched", np.inf)
    assert searched.gaps * plain.ranges == pytest.approx(exact.gaps * game.ranges, abs=1e-12)


@pytest.mark.parametrize("points", [6, None])
@pytest.mark.parametrize("bidders", [2, 3])
def test_private_values_match_the_definition(bidders, points):
    rng, values, levels = np.random.default_rng(1), [0, 0.5, 1], np.linspace(0, 1, 6)
    game = rl.games.private_values(players=bidders, values=3, points=points)

    def payoff(*actions):
        bids = np.reshape(levels[list(actions)] if points else actions, (bidders, 3))
        earned = np.zeros((bidders, 3))
        for types in np.ndindex(*[3] * bidders):
            made = [bids[i, t] for i, t in enumerate(types)]
            for i, t in enumerate(types):
                earned[i, t] += (
                    (values[t] - made[i]) * (made[i] == max(made)) / made.count(max(made))
                )
        return earned.ravel() / 3 ** (bidders - 1)

    picks, weights = rng.integers(4, size=(3, 3 * bidders)), rng.dirichlet(np.ones(3))
    profiles = picks if points else levels[picks]
    tried = range(6) if points else [*levels, *levels[:4] + 1e-12]
    expected = brute_force(payoff, profiles, weights, [tried] * 3 * bidders, game.ranges)
    check = rl.check(game, profiles, weights)
    assert both(check) == pytest.approx(expected, abs=1e-10)
    assert check.payoffs == pytest.approx(weights @ [payoff(*row) for row in profiles])


def test_private_values_ranges_are_those_of_the_table():
    game = rl.games.private_values(values=3, points=4)
    assert game.ranges == pytest.approx(rl.Game(game.payoffs, game.spaces).ranges)


def test_shapleys_cycle_has_no_gap():
    wins = np.roll(np.eye(3), 1, axis=1)
    assert rl.check(rl.Game([wins, wins.T]), (1 - np.eye(3)) / 6).gap == 0


def test_the_best_deviation_undercuts_by_one_double():
    check = rl.check(rl.games.bertrand(), [[0.6, 0.6]], [1])
    swap = check.deviations[0]
    assert (swap.recommended, swap.action) == (0.6, np.nextafter(0.6, 0))
    assert swap.gain == pytest.approx(0.3)
    assert json.loads(json.dumps(check.to_dict()))["coarse_deviations"][1]["recommended"] is None


def test_a_lipschitz_constant_bounds_a_peak_that_the_search_misses():
    def payoffs(x, y):
        return y + (1e-4 - abs(x - 0.123546)).clip(min=0), x

    check = rl.check(rl.Game(payoffs, [UNIT, UNIT], lipschitz=1), [[0.5, 0.5]], [1])
    assert check.kind == "bounded"
    assert check.gap <= 1e-4 <= check.gap + check.error < 1e-3


def test_many_distinct_profiles():
    draws = np.random.default_rng(0).random((1500, 2))
    check = rl.check(rl.games.cournot(), draws, np.full(1500, 1 / 1500))
    assert check.gaps[0] == pytest.approx(
        np.mean((draws[:, 0] - (1 - draws[:, 1]) / 2) ** 2) / 1.25
    )


@pytest.mark.parametrize(
    ("profiles", "weights", "message"),
    [
        ([[0, 0]], [0.5], "sum to 1"),
        ([[0, 0], [1, 1]], [2, -1], "negative"),
        ([[0, 0, 0]], [1], "must have shape"),
        ([[0, 2]], [1], "not in Finite"),
        ([[-1, 0]], [1], "not in Finite"),
        ([[0.5, 0]], [1], "not in Finite"),
        ([[np.nan, 0]], [1], "finite"),
        ([[1, 0]], None, "probabilities of shape"),
    ],
)
def test_bad_distributions(profiles, weights, message):
    with pytest.raises(rl.InputError, match=message):
        rl.check(rl.Game(np.zeros((2, 2, 2))), profiles, weights)
