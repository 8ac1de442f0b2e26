"""The default solver, and each method that it races, against a gap computed by plain loops."""

import itertools
import tracemalloc

import numpy as np
import pytest

import regretless as rl
from regretless._games.clock import Clock
from regretless._games.finite.methods import Candidate, Descent, FlatGame, Matching, Tracing
from regretless._games.finite.race import _trimmed, race


def slow_gap(table, profiles, weights):
    gaps = []
    for player, own in enumerate(table):
        gains = np.zeros((own.shape[player],) * 2)
        for profile, weight in zip(map(tuple, profiles), weights, strict=True):
            for target in range(len(gains)):
                moved = (*profile[:player], target, *profile[player + 1 :])
                gains[profile[player], target] += weight * (own[moved] - own[profile])
        gaps.append(gains.max(axis=1).sum())
    return max(gaps)


def random_table(shape, seed=0):
    return np.random.default_rng(seed).random((len(shape), *shape))


def impure_table(shape):
    arenas = ((random_table(shape, seed)) for seed in itertools.count())
    return next(table for table in arenas if (game := FlatGame(table)).gap(game.best_pure) > 0.01)


def all_pay(points, *values):
    bids = np.array(np.meshgrid(*[np.linspace(0, 1, points)] * len(values), indexing="ij"))
    wins = bids == bids.max(axis=0)
    return np.array([v * wins[i] / wins.sum(axis=0) - bids[i] for i, v in enumerate(values)]) / 2


BEATS = np.roll(np.eye(3), 1, axis=1)
ZERO_SUM = random_table((30, 24))[0]
GAMES = {
    "all zero": np.zeros((3, 4, 2, 3)),
    "one player": random_table((5,)),
    "one action each": random_table((1, 1)),
    "duplicate actions": np.array([BEATS, BEATS.T]).repeat(3, axis=1).repeat(2, axis=2),
    "shapley": np.array([BEATS, BEATS.T]),
    "lopsided shapley": np.array([BEATS * [1, 2, 3], BEATS.T * [3, 1, 2]]) / 3,
    "zero-sum": np.array([ZERO_SUM, 1 - ZERO_SUM]),
    "all-pay": all_pay(11, 1, 1),
    "unequal all-pay": all_pay(40, 1, 0.83),
    "all-pay of three": all_pay(11, 1, 0.9, 0.8),
    "2 x 30": impure_table((2, 30)),
    "3 x 1 x 5": impure_table((3, 1, 5)),
    "five players": impure_table((3, 2, 4, 3, 2)),
}


@pytest.mark.parametrize("name", GAMES)
def test_a_tight_gap_is_met_by_a_clean_distribution_every_time(name):
    table = GAMES[name].copy()
    (profiles, weights), status = race(table, 1e-6, Clock())
    assert status == "solved"
    assert slow_gap(table, profiles, weights) <= 1e-6
    assert weights.min() > 0
    assert weights.sum() == pytest.approx(1)
    assert len(np.unique(profiles, axis=0)) == len(profiles)
    assert np.array_equal(table, GAMES[name])
    assert np.array_equal(race(table, 1e-6, Clock()).joint.weights, weights)


@pytest.mark.parametrize("seed", range(40))
def test_small_games_with_many_ties(seed):
    rng = np.random.default_rng(seed)
    table = (random_table(rng.integers(2, 5, rng.integers(2, 4)), seed) * 4).round() / 4
    table[1] = 1 - table[0]
    assert slow_gap(table, *race(table, 1e-5, Clock()).joint) <= 1e-5


@pytest.mark.parametrize("shape", [(4,), (3, 5), (2, 4, 3), (2, 1, 3, 2)])
def test_the_compiled_gap(shape):
    table, rng = random_table(shape), np.random.default_rng(1)
    cells = rng.permutation(table[0].size)[: table[0].size // 2]
    weights = rng.random(len(cells))
    expected = slow_gap(table, np.transpose(np.unravel_index(cells, shape)), weights / sum(weights))
    assert FlatGame(table).gap(Candidate(cells, weights)) == pytest.approx(expected, abs=1e-14)

    game = FlatGame(table)
    mixed = game.independent(game.marginals(np.bincount(cells, weights, game.cells)), 0.0)
    expected = slow_gap(table, np.transpose(np.unravel_index(mixed.cells, shape)), mixed.weights)
    assert game.gap(mixed) == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize(
    ("make", "gap"),
    [
        (lambda game: Matching(game, np.full((2, 11), 1 / 11), alternate=True), 1e-4),
        (lambda game: Matching(game, np.full((2, 11), 1 / 11), alternate=False), 1e-4),
        (Descent, 1e-4),
        (Tracing, 1e-9),
    ],
)
def test_each_method_converges_alone(make, gap):
    game = FlatGame(all_pay(11, 1, 0.75))
    method = make(game)
    offers = (each for _ in range(400) for each in method.advance(10**6, 0.0))
    assert game.gap(game.best_pure) > 0.01
    assert any(game.gap(each) <= gap for each in offers)


def test_the_only_equilibrium_of_a_2_by_2_game():
    table = np.array([[[1, 0], [0, 0.5]], [[0, 0.25], [1, 0]]])
    profiles, weights = race(table, 1e-9, Clock()).joint
    expected = np.outer([0.8, 0.2], [1 / 3, 2 / 3])
    assert weights == pytest.approx(expected[tuple(profiles.T)], abs=1e-7)


def test_dust_is_trimmed_from_a_result():
    game = FlatGame(np.array([np.eye(3), np.eye(3)]))
    dusty = Candidate(np.array([4, 8, 2]), np.array([0.5, 0.5 - 1e-9, 1e-9]))
    assert _trimmed(game, dusty, 1e-6).cells.tolist() == [4, 8]


def test_it_ends_by_itself_when_the_gap_cannot_be_met():
    found = race(GAMES["zero-sum"], 1e-300, Clock())
    assert found.status == "stalled"
    assert slow_gap(GAMES["zero-sum"], *found.joint) < 1e-9


def test_a_time_limit_and_ctrl_c_return_the_best_so_far():
    table = all_pay(31, 1, 1, 1)
    assert race(table, 1e-9, Clock(limit=0)).status == "time limit"

    def interrupt(gap):
        if gap < 0.01:
            raise KeyboardInterrupt

    clock = Clock(progress=interrupt)
    found = race(table, 1e-9, clock)
    assert found.status == "interrupted"
    assert slow_gap(table, *found.joint) == pytest.approx(clock.history[-1][1])


def test_very_many_actions_are_refused_unless_there_is_a_pure_equilibrium():
    pennies = np.array([np.eye(2), 1 - np.eye(2)]).repeat(5000, axis=2)
    with pytest.raises(rl.LimitError, match="10,000 actions"):
        race(pennies, 1e-4, Clock())
    assert race(pennies[[0, 0]], 1e-4, Clock()).status == "solved"


@pytest.mark.parametrize("shape", [(7, 5), (3, 4, 2), (6,)])
def test_the_best_pure_joint_action_is_found_across_blocks(shape, monkeypatch):
    monkeypatch.setattr("regretless._games.finite.methods.BLOCK", 10)
    for seed in range(20):
        game = FlatGame(np.random.default_rng(seed).random((len(shape), *shape)))
        gaps = [game.gap(Candidate(np.array([cell]), np.ones(1))) for cell in range(game.cells)]
        assert gaps[game.best_pure.cells[0]] == min(gaps) == game.gap(game.best_pure)


@pytest.mark.parametrize("name", ["bertrand", "second_price"])
def test_a_pure_equilibrium_takes_the_stated_memory(name):
    tracemalloc.start()
    try:
        found = rl.solve(getattr(rl.games, name)(points=2000))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found.status == "solved"
    assert peak < 2.5 * found.game.payoffs.nbytes
