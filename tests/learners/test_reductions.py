"""Blum-Mansour, Stoltz-Lugosi and TreeSwap against their definitions and their bounds."""

import itertools
from functools import partial

import numpy as np
import oracles
import pytest

import regretless as rl

BASES = [rl.Hedge, partial(rl.Hedge, learning_rate=2), rl.Swap, rl.FixedShare]
TREE = partial(rl.TreeSwap, horizon=512, depth=3)


def plays(run):
    return np.array([strategy.probabilities for strategy in run.plays])


def random_losses(rounds, n):
    return np.random.default_rng(0).random((rounds, n)) * np.linspace(0.4, 1, n)


def is_fixed_point(p, image):
    return np.allclose(p, image, atol=1e-12) and p.sum() == pytest.approx(1) and p.min() >= 0


@pytest.mark.parametrize("base", BASES)
def test_blum_mansour_is_its_definition(base):
    losses, learner = random_losses(40, 4), rl.BlumMansour(rl.Finite(4), base, loss_range=(-2, 2))
    rows = [base(rl.Finite(4)) for _ in range(4)]
    for p, loss in zip(plays(rl.replay(learner, losses * 4 - 2)), losses, strict=True):
        assert is_fixed_point(p, p @ [row.strategy().probabilities for row in rows])
        for mass, row in zip(p, rows, strict=True):
            row.update(mass * loss)
    assert learner.bound().value == pytest.approx(4 * sum(row.bound().value for row in rows))


@pytest.mark.parametrize("base", BASES)
def test_stoltz_lugosi_is_its_definition(base):
    losses, learner = random_losses(40, 4), rl.StoltzLugosi(rl.Finite(4), base)
    inner, charges, run = base(rl.Finite(12)), [], rl.replay(learner, losses)
    for p, loss in zip(plays(run), losses, strict=True):
        moved = np.tile(p, (12, 1))
        for row, (i, j) in zip(moved, itertools.permutations(range(4), 2), strict=True):
            row[i], row[j] = 0, p[i] + p[j]
        assert is_fixed_point(p, inner.strategy().probabilities @ moved)
        charges.append(moved @ loss)
        inner.update(charges[-1])
    external = rl.replay(base(rl.Finite(12)), charges).regret.external
    assert run.regret.internal == pytest.approx(max(external, 0))
    assert learner.bound().value == pytest.approx(inner.bound().value)


@pytest.mark.parametrize("base", [None, rl.Swap])
@pytest.mark.parametrize(("depth", "branching"), [(1, 27), (3, 3), (2, 6)])
def test_tree_swap_is_its_definition_even_past_the_horizon(base, depth, branching):
    losses, learner = random_losses(70, 3), rl.TreeSwap(rl.Finite(3), 27, base, depth=depth)
    assert learner.branching == branching
    played = np.vstack([plays(rl.replay(learner, part)) for part in np.split(losses, [1, 14, 36])])
    for t, p in enumerate(played):
        mixture = np.zeros(3)
        for period in branching ** np.arange(depth):
            node = (base or partial(rl.Hedge, horizon=branching))(rl.Finite(3))
            for start in range(t - t % (period * branching), t - t % period, period):
                node.update(losses[start : start + period].mean(axis=0))
            mixture += node.strategy().probabilities / depth
        np.testing.assert_allclose(p, mixture, atol=1e-9)


def test_tree_swap_shapes():
    space = rl.Finite(2)
    assert rl.TreeSwap(space, 1000, branching=10).depth == 3
    assert rl.TreeSwap(space, 1001, branching=10).depth == 4
    assert rl.TreeSwap(space, 10**15, depth=5).branching == 1000
    assert rl.TreeSwap(space, 1).depth == 1
    for options in ({"depth": 2, "branching": 2}, {"depth": 11}, {"depth": 0}, {"branching": 1}):
        with pytest.raises(rl.InputError):
            rl.TreeSwap(space, 1000, **options)


def test_tree_swap_meets_the_published_bound_on_a_full_tree():
    learner = rl.TreeSwap(rl.Interval(0, 1), 4096, depth=3, cells=4)
    edges = [0.25, 0.5, 0.75]
    losses = [rl.Piecewise(edges, 1 - np.eye(4)[t // 100 % 4]) for t in range(4096)]
    assert rl.replay(learner, losses).regret.swap <= learner.bound().value
    assert learner.bound().value == pytest.approx(4096 * (np.sqrt(np.log(4) / 32) + 1 / 3))


@pytest.mark.parametrize("make", [rl.BlumMansour, rl.StoltzLugosi, TREE])
@pytest.mark.parametrize(
    "adversary",
    [lambda p: p == p.max(), lambda p: p > p.min(), lambda p: np.arange(3) != (p.argmax() + 1) % 3],
)
def test_bounds_hold_against_adaptive_adversaries(make, adversary):
    learner, pair_regret = make(rl.Finite(3)), np.zeros((3, 3))
    for _ in range(300):
        p = learner.strategy().probabilities
        loss = adversary(p).astype(float)
        learner.update(loss)
        pair_regret += p[:, None] * (loss[:, None] - loss)
        best, bound = pair_regret.max(axis=1), learner.bound()
        assert (best.sum() if bound.regret == "swap" else best.max()) <= bound.value


@pytest.mark.parametrize("make", [rl.BlumMansour, rl.StoltzLugosi, TREE])
def test_a_base_without_a_proof_gives_no_bound(make):
    learner = make(rl.Finite(3), base=rl.Uniform)
    learner.update([0, 1, 1])
    assert learner.bound() is None


@pytest.mark.parametrize("make", [rl.BlumMansour, rl.StoltzLugosi, TREE])
def test_a_base_that_fails_changes_nothing(make):
    narrow = partial(rl.Hedge, loss_range=(0, 0.3))
    learner, untouched = (make(rl.Finite(3), base=narrow) for _ in range(2))
    for each in (learner, untouched):
        rl.replay(each, [[0.3, 0.1, 0]] * 30)
    with pytest.raises(rl.InputError):
        learner.update([0, 0.1, 1])
    losses = random_losses(20, 3) * 0.3
    np.testing.assert_array_equal(*(oracles.stepwise(x, losses)[1] for x in (learner, untouched)))


def test_bases_are_checked_and_never_shared():
    space, losses = rl.Finite(3), random_losses(20, 3)
    one = rl.Hedge(space)
    shared, apart = rl.BlumMansour(space, lambda _: one), rl.BlumMansour(space)
    np.testing.assert_allclose(plays(rl.replay(shared, losses)), plays(rl.replay(apart, losses)))
    assert one.rounds == 0
    for base in (one, lambda _: 3):
        with pytest.raises(TypeError, match="base must"):
            rl.BlumMansour(space, base)
    with pytest.raises(rl.InputError, match="new learner on"):
        rl.StoltzLugosi(space, lambda _: one)
    with pytest.raises(rl.InputError, match="Finite"):
        rl.BlumMansour(rl.Interval(0, 1))
