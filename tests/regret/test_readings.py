import itertools
import math

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl

UNIT = rl.Interval(0, 1)
POINTS = np.array([0, 0.1, 0.25, 0.3, 0.52, 0.9])
seeds = st.integers(0, 9999)
some_losses = st.lists(oracles.piecewise(), min_size=1, max_size=5)


def atoms(losses, seed):
    masses = np.random.default_rng(seed).dirichlet(np.ones(len(POINTS)), len(losses))
    return masses, rl.measure([rl.Strategy.atoms(UNIT, POINTS, row) for row in masses], losses)


def densities(losses, seed):
    rng = np.random.default_rng(seed)
    edges = [[0, *np.sort(rng.choice(np.arange(1, 20), 2, replace=False)) / 20, 1] for _ in losses]
    plays = [rl.Strategy.cells(each, rng.dirichlet(np.ones(3))) for each in edges]
    return plays, rl.measure(plays, losses)


@given(some_losses, seeds)
def test_lemma_1_a_small_ball_gives_the_finite_internal_regret(losses, seed):
    masses, run = atoms(losses, seed)
    finite = []
    for extra in oracles.corner_points(losses):
        table = [loss(np.append(POINTS, extra)) for loss in losses]
        finite.append(rl.measure(np.pad(masses, [(0, 0), (0, 1)]), table).regret.internal)
    reading = run.ball_regret(0.01)
    assert (reading.value, reading.error) == pytest.approx((max(finite), 0), abs=1e-12)
    # With the paper's division by the radius, the limit is not finite.
    assert max(finite) < 1e-9 or run.density_regret().value == math.inf


@given(some_losses, seeds, st.sampled_from([0.031, 0.111, 0.333, 2]))
def test_balls_of_atoms_agree_with_brute_force(losses, seed, radius):
    masses, run = atoms(losses, seed)
    own = np.array([loss(POINTS) for loss in losses])
    targets = np.array([loss(oracles.corner_points(losses)) for loss in losses])
    table = (masses * own).sum(axis=0)[:, None] - masses.T @ targets
    inside = np.abs(np.linspace(0, 1, 2001)[:, None] - POINTS) <= radius
    assert run.ball_regret(radius).value == pytest.approx(max(0, (inside @ table).max()), abs=1e-12)


@given(some_losses, seeds)
def test_densities_agree_with_a_fine_grid(losses, seed):
    plays, run = densities(losses, seed)
    edges = np.linspace(0, 1, 4001)
    masses = np.array([np.diff(play.cdf(edges)) for play in plays])
    own = np.array([loss((edges[:-1] + edges[1:]) / 2) for loss in losses])
    targets = np.array([loss(oracles.corner_points(losses)) for loss in losses])
    table = (masses * own).sum(axis=0)[:, None] - masses.T @ targets
    sums = np.pad(table.cumsum(axis=0), [(1, 0), (0, 0)])
    centres = np.arange(4001)
    balls = sums[(centres + 400).clip(max=4000)] - sums[(centres - 400).clip(min=0)]
    reading = run.ball_regret(0.1)
    assert reading.value == pytest.approx(max(0, balls.max()), abs=reading.error + 0.01)
    assert run.density_regret().value >= table.max() * 4000 - 1e-6


def test_known_readings():
    plays = [rl.Strategy.cells([0, 0.5, 1], [0.2, 0.8])] * 3
    step = rl.measure(plays, [rl.Piecewise([0.5], [0, 1])] * 3)
    assert step.density_regret().value == pytest.approx(3 * 1.6)
    assert (step.ball_regret(0.1).value, step.ball_regret(0.1).error) == pytest.approx((0.96, 0))
    assert step.ball_regret(1e-6).value / 2e-6 == pytest.approx(step.density_regret().value)
    ramp = rl.measure(plays, [rl.Piecewise([], [0], [1])] * 3)
    assert ramp.density_regret().value == pytest.approx(3 * 1.6)
    assert abs(ramp.ball_regret(0.1).value - 0.96 * 0.9) <= ramp.ball_regret(0.1).error
    # The double at the breakpoint has the left piece's loss and the right cell's density.
    other = rl.measure(plays, [rl.Piecewise([0.5], [1, 0])] * 3)
    assert other.density_regret().value == pytest.approx(3 * 0.4)


def test_a_ball_as_the_space():
    space = rl.Ball([1, 1], 1)

    def loss(x):
        assert (np.linalg.norm(x - 1, axis=1) <= 1).all()
        return x.sum(axis=1)

    learner = rl.Swap(space)
    run = rl.replay(learner, [loss] * 200)
    assert run.best_fixed.action == pytest.approx([1 - 0.5**0.5] * 2, abs=1e-3)
    assert learner.recommend() == pytest.approx(run.best_fixed.action, abs=1e-2)
    assert run.ball_regret(1e-9).value == pytest.approx(run.regret.internal, abs=1e-4)
    assert run.ball_regret(3).value == pytest.approx(run.regret.external, abs=1e-4)


def test_quantile_regret():
    run = rl.measure(np.eye(100)[[50]], np.arange(100)[None, ::-1])
    assert [run.quantile_regret(eps) for eps in (1e-9, 0.01, 0.07, 0.071, 1)] == [
        49,
        49,
        43,
        42,
        -50,
    ]
    with pytest.raises(rl.InputError, match="at most 1"):
        run.quantile_regret(1.5)


@given(st.lists(oracles.piecewise(), min_size=1, max_size=6), st.integers(0, 6))
def test_shifting_regret_agrees_with_every_choice_of_switches(losses, switches):
    table = np.array([loss(oracles.corner_points(losses)) for loss in losses])
    best = min(
        sum(part.sum(axis=0).min() for part in np.split(table, cuts))
        for cuts in itertools.combinations(range(1, len(losses)), min(switches, len(losses) - 1))
    )
    for run in (
        rl.replay(rl.Swap(UNIT), losses),
        rl.replay(rl.Swap(rl.Finite(len(table.T))), table),
    ):
        assert run.shifting_regret(switches) == pytest.approx(run.total_loss - best, abs=1e-12)
        assert run.shifting_regret(0) == pytest.approx(run.regret.external, abs=1e-12)
