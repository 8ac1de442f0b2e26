import math

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl
from regretless._core import plays as plays_module
from regretless._regret import meter

UNIT = rl.Interval(0, 1)
seeds = st.integers(0, 9999)


@pytest.fixture(params=["one group", "many groups"], scope="module")
def grouping(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "many groups":
            patch.setattr(plays_module, "WORKING_SET", 1)
            patch.setattr(plays_module, "_NARROWEST_GROUP", 2)
        yield


@given(seeds, st.integers(1, 30), st.integers(1, 7))
def test_tables_agree_with_brute_force(grouping, seed, rounds, n):
    rng = np.random.default_rng(seed)
    plays, losses = rng.dirichlet(np.full(n, 0.3), rounds), rng.integers(-3, 4, (rounds, n))
    run = rl.measure(plays, losses)
    assert oracles.figures(run) == pytest.approx(oracles.regrets(plays, losses, losses), abs=1e-12)
    assert run.total_loss == pytest.approx((plays * losses).sum())
    assert run.best_fixed.total_loss == losses.sum(axis=0).min()
    assert run.regret.error == 0


@given(st.lists(oracles.piecewise(), min_size=1, max_size=8), seeds)
def test_atoms_agree_with_brute_force(grouping, losses, seed):
    rng = np.random.default_rng(seed)
    points = np.array([0, 0.1, 0.25, 0.3, 0.5, 0.6, 1])
    masses = np.zeros((len(losses), len(points)))
    for row in masses:
        row[rng.choice(len(points), 3, replace=False)] = rng.dirichlet(np.ones(3))
    run = rl.measure([rl.Strategy.atoms(UNIT, points[m > 0], m[m > 0]) for m in masses], losses)
    own = np.array([loss(points) for loss in losses])
    targets = np.array([loss(oracles.corner_points(losses)) for loss in losses])
    assert oracles.figures(run) == pytest.approx(oracles.regrets(masses, own, targets), abs=1e-12)
    assert run.regret.error == 0
    best = sum(loss(run.best_fixed.action) for loss in losses)
    assert run.best_fixed.total_loss == pytest.approx(best) == pytest.approx(targets.sum(0).min())
    if swap := run.regret.costliest:
        mass = masses[:, points == swap.source][:, 0]
        saved = mass @ [loss(swap.source) - loss(swap.target) for loss in losses]
        assert (swap.gain, swap.rounds) == pytest.approx((saved, mass.sum()), abs=1e-12)


@pytest.mark.parametrize("typo", [4e12, 4e15, 1e19, 1e25])
@pytest.mark.parametrize("lines", [([0, 0], [-1, 0]), ([0, -1], [0, 1])], ids=["price", "bid"])
def test_a_break_that_is_far_off_costs_only_rounding(grouping, lines, typo):
    rng, space, points = np.random.default_rng(0), rl.Interval(0, 2 * typo), np.arange(1, 10) / 10
    losses = [rl.Piecewise([at], *lines) for at in np.insert(rng.beta(2, 3, 199), 10, typo)]
    masses = rng.dirichlet(np.full(len(points), 0.3), len(losses))
    run = rl.measure([rl.Strategy.atoms(space, points, each) for each in masses], losses)
    corners = oracles.corner_points(losses, 0, space.hi)
    own, targets = (np.array([loss(xs) for loss in losses]) for xs in (points, corners))
    assert oracles.figures(run) == pytest.approx(oracles.regrets(masses, own, targets), rel=1e-12)


@given(st.lists(oracles.piecewise(), min_size=1, max_size=6), seeds)
def test_densities_agree_with_brute_force(grouping, losses, seed):
    rng = np.random.default_rng(seed)
    partitions = [np.concatenate([[0], np.sort(rng.random(2)), [1]]) for _ in losses]
    plays = [rl.Strategy.cells(edges, rng.dirichlet(np.ones(3))) for edges in partitions]
    edges, corners = np.unique(partitions), oracles.corner_points(losses)
    fine = np.union1d(edges, corners)
    cell = np.searchsorted(edges, fine[:-1], "right") - 1
    areas = [np.bincount(cell, loss((fine[:-1] + fine[1:]) / 2) * np.diff(fine)) for loss in losses]
    masses = np.array([np.diff(play.cdf(edges)) for play in plays])
    targets = np.array([loss(corners) for loss in losses])
    expected = oracles.regrets(masses, np.array(areas) / np.diff(edges), targets)
    assert oracles.figures(rl.measure(plays, losses)) == pytest.approx(expected, abs=1e-9)


def test_atoms_and_densities_in_one_run():
    plays = [rl.Strategy.atoms(UNIT, [0.2], [1]), rl.Strategy.cells([0, 1], [1])]
    run = rl.measure(plays, [rl.Piecewise([], [1], [-1]), rl.Piecewise([], [0], [1])])
    assert oracles.figures(run) == pytest.approx((0.3, 0.8, 1.3))


def test_external_regret_can_be_negative():
    assert oracles.figures(rl.measure([[1, 0], [0, 1]], [[0, 1], [1, 0]])) == (-1, 0, 0)


def test_an_optimum_on_a_single_point_is_found():
    losses = [
        rl.Piecewise([0.4], [0, 1], closed="right"),
        rl.Piecewise([0.4], [1, 0], None, "left"),
    ]
    run = rl.measure([rl.Strategy.atoms(UNIT, [0], [1])] * 2, losses)
    assert (run.best_fixed.action, run.regret.swap) == (0.4, 1)


def test_the_costliest_swap_in_words():
    run = rl.measure(
        [rl.Strategy.atoms(rl.Interval(0, 30), [10], [1])] * 3,
        rl.problems.posted_price([19.99] * 3),
    )
    assert (
        str(run.regret.costliest) == "when you chose about 10, 19.99 would have earned 29.97 more"
    )


@pytest.mark.parametrize("d", [1, 2, 3])
def test_callables_are_searched_and_the_error_bound_holds(d):
    rng = np.random.default_rng(d)
    space, centres = rl.Box([0] * d, [1] * d), rng.random((2, d))
    points = rng.random((2, d))
    losses = [lambda x, c=c: np.linalg.norm(x - c, axis=1) for c in centres] * 3
    plays = [rl.Strategy.atoms(space, [point], [1]) for point in points] * 3
    truth = 3 * np.linalg.norm(points - centres, axis=1).sum()
    regret = rl.measure(plays, losses, lipschitz=1).regret
    assert 0 <= truth - regret.swap <= min(regret.error, 1e-4)
    assert rl.measure(plays, losses).regret.error == math.inf


def test_past_the_work_limit_the_error_covers_the_truth(monkeypatch):
    losses = oracles.random_steps(np.random.default_rng(0), 50)
    exact = rl.replay(rl.Hedge(UNIT), losses)
    monkeypatch.setattr(meter, "MAX_SWAP_ACTIONS", 10)
    monkeypatch.setattr(meter, "MAX_METER_WORK", 10)
    with pytest.warns(UserWarning, match="only lower bounds"):
        rough = rl.replay(rl.Hedge(UNIT), losses)
    assert rough.regret.external == exact.regret.external
    for low, truth in zip(oracles.figures(rough), oracles.figures(exact), strict=True):
        assert low <= truth <= low + rough.regret.error


def test_a_prefix_is_measured_as_a_shorter_run():
    losses = rl.problems.posted_price(np.random.default_rng(0).random(300))
    whole, short = (rl.replay(rl.Swap(UNIT), part) for part in (losses, losses[:117]))
    assert oracles.figures(whole.until(117)) == pytest.approx(oracles.figures(short))


@pytest.mark.parametrize(
    ("plays", "losses", "cause"),
    [
        ([[0.5, 0.6]], [[0, 1]], "sum 1"),
        ([[1, 0]], [[0, 1], [1, 0]], "1 plays but 2 losses"),
        ([[1, 0]], [[0, np.nan]], "finite"),
        ([], [], "one or more"),
    ],
)
def test_bad_input(plays, losses, cause):
    with pytest.raises(rl.InputError, match=cause):
        rl.measure(plays, losses)
