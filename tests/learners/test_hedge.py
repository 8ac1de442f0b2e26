import math

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl
from regretless._kernels import interval_tree as tree

UNIT = rl.Interval(0, 1)


@pytest.mark.parametrize("horizon", [None, 200])
def test_finite_play_is_the_formula(horizon):
    losses = np.random.default_rng(0).random((200, 6))
    run = rl.replay(rl.Hedge(rl.Finite(6), horizon), losses)
    for t in range(200):
        rate = math.sqrt(8 * math.log(6) / horizon if horizon else 4 * math.log(6) / (t + 1))
        weights = np.exp(-rate * losses[:t].sum(axis=0))
        np.testing.assert_allclose(run.plays[t].probabilities, weights / weights.sum(), rtol=1e-11)


@given(st.lists(oracles.piecewise(sloped=False), min_size=1, max_size=12), st.floats(0.1, 30))
def test_the_tree_holds_the_exact_density(losses, rate):
    edges = np.unique(np.concatenate([[0, 1], *(loss.breaks.clip(0, 1) for loss in losses)]))
    at_cells = np.array([loss((edges[:-1] + edges[1:]) / 2) for loss in losses])
    weights = np.diff(edges) * np.exp(-rate * (at_cells.cumsum(axis=0) - at_cells))
    masses = weights / weights.sum(axis=1, keepdims=True)
    learner, shares, kept = rl.Hedge(UNIT, learning_rate=rate), np.array([0.1, 0.37, 0.93]), []
    for loss, mass in zip(losses, masses, strict=True):
        kept.append(learner.strategy())
        np.testing.assert_allclose(np.diff(kept[-1].cdf(edges)), mass, atol=1e-9)
        np.testing.assert_allclose(kept[-1].cdf(kept[-1].quantile(shares)), shares, atol=1e-9)
        learner.update(loss)
    for strategy, mass in zip(kept, masses, strict=True):
        np.testing.assert_allclose(np.diff(strategy.cdf(edges)), mass, atol=1e-9)
    run = rl.replay(rl.Hedge(UNIT, learning_rate=rate), losses)
    np.testing.assert_allclose(run.round_losses, (masses * at_cells).sum(axis=1), atol=1e-9)


def test_its_regret_on_the_continuum_agrees_with_brute_force():
    losses = oracles.random_steps(np.random.default_rng(3), 40)
    strategies, _ = oracles.stepwise(rl.Hedge(UNIT), losses)
    edges = np.unique(np.concatenate([[0, 1], *(loss.breaks for loss in losses)]))
    at_cells = np.array([loss((edges[:-1] + edges[1:]) / 2) for loss in losses])
    masses = np.array([np.diff(strategy.cdf(edges)) for strategy in strategies])
    run = rl.replay(rl.Hedge(UNIT), losses)
    assert oracles.figures(run) == pytest.approx(oracles.regrets(masses, at_cells, at_cells))
    assert run.regret.error == 0


def test_the_tree_stays_shallow_when_jumps_come_in_order():
    learner, n = rl.Hedge(UNIT), 4000
    learner.update(rl.Piecewise(np.arange(1, n) / n, np.arange(n) % 2))
    nodes = learner._steps.nodes
    level, height = nodes[0, [tree.ROOT]].astype(int), 0
    while len(level):
        children = nodes[level][:, [tree.LEFT, tree.RIGHT]].astype(int)
        level, height = children[children > 0], height + 1
    assert height < 4.5 * math.log(n)


@pytest.mark.parametrize("horizon", [None, 2000])
def test_the_bound_holds_against_an_adaptive_adversary(horizon):
    learner, losses = rl.Hedge(rl.Finite(4), horizon), []
    for _ in range(2000):
        p = learner.strategy().probabilities
        losses.append(np.eye(4)[np.argsort(p)[2:]].sum(axis=0))
        learner.update(losses[-1])
    regret = rl.replay(rl.Hedge(rl.Finite(4), horizon), losses).regret.external
    assert 0 < regret <= learner.bound().value
    assert learner.bound().value <= math.sqrt(2000 * math.log(4) / (2 if horizon else 1)) + 1e-9


@pytest.mark.parametrize("generate", ["steps", "slopes"])
def test_the_bound_holds_against_the_best_cell(generate):
    values = np.random.default_rng(0).beta(2, 3, 3000)
    losses = rl.problems.posted_price(values)
    if generate == "steps":
        losses = [rl.Piecewise([v, v + 0.2], [0, -1, 0]) for v in values]
    learner = rl.Hedge(UNIT, loss_range=(-1, 0))
    assert 0 < rl.replay(learner, losses).regret.external < learner.bound().value


@pytest.mark.parametrize("horizon", [None, 10])
def test_weights_do_not_overflow_on_a_long_run(horizon):
    finite = rl.Hedge(rl.Finite(2), horizon)
    rl.replay(finite, np.tile([0.0, 1.0], (100_000, 1)))
    assert finite.strategy().probabilities[0] > 1 - 1e-12
    halves = rl.Hedge(UNIT, horizon)
    run = rl.replay(halves, rl.problems.threshold(np.full(100_000, 0.5), np.zeros(100_000)))
    assert halves.strategy().cdf(0.5) < 1e-12
    assert run.regret.error == 0
    assert run.regret.swap == pytest.approx(run.total_loss)


def test_a_narrow_excursion_from_the_range_is_refused():
    spike = rl.Piecewise([0.5, 0.5 + 1e-9], [0, 2, 0], [0.1, 0, 0])
    with pytest.raises(rl.InputError, match="a loss of 2 is outside"):
        rl.Hedge(UNIT).update(spike)
