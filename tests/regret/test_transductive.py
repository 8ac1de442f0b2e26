"""Regret against swaps that depend on the previous action, and the learner that has little."""

import itertools
import math

import numpy as np
import oracles
import pytest

import regretless as rl

UNIT = rl.Interval(0, 1)


def test_it_is_the_best_rules_gain_averaged_over_every_sequence_of_draws():
    rng = np.random.default_rng(0)
    plays, losses = rng.dirichlet([1, 1], 6), rng.random((6, 2))
    gains = np.zeros((3, 2, 2))  # by previous action, where 2 is none; source; and target
    for drawn in itertools.product(range(2), repeat=6):
        chance = plays[range(6), drawn].prod()
        for loss, previous, source in zip(losses, (2, *drawn), drawn, strict=False):
            gains[previous, source] += chance * (loss[source] - loss)
    found = rl.transductive_regret(rl.measure(plays, losses))
    assert (found.value, found.error) == (pytest.approx(gains.max(axis=2).sum()), 0)
    previous = 2 if found.previous is None else found.previous
    assert found.gain == pytest.approx(gains.max()) == gains[previous, found.source, found.target]


@pytest.mark.parametrize("kind", ["atoms", "cells"])
def test_on_an_interval_it_is_exact_while_the_sources_change(kind):
    rng = np.random.default_rng(1)
    losses, edges = oracles.random_steps(rng, 25), np.array([0, 0.2, 0.5, 0.6, 1])
    masses = rng.dirichlet(np.ones(4), 25)
    if kind == "atoms":
        masses[:9, 3] = masses[15:, 0] = 0
        masses /= masses.sum(axis=1, keepdims=True)
        plays = [rl.Strategy.atoms(UNIT, edges[1:][p > 0], p[p > 0]) for p in masses]
        sources = [rl.Strategy.atoms(UNIT, [x], [1]) for x in edges[1:]]
    else:
        plays = [rl.Strategy.cells(edges, p) for p in masses]
        sources = [rl.Strategy.cells(edges, p) for p in np.eye(4)]
    own = np.array([[each.expect(loss) for each in sources] for loss in losses])
    targets = np.array([loss(oracles.corner_points(losses)) for loss in losses])
    wanted = oracles.regrets(masses[:1], own[:1], targets[:1])[2]
    for before in masses[:-1].T:
        wanted += oracles.regrets(before[:, None] * masses[1:], own[1:], targets[1:])[2]
    assert rl.transductive_regret(rl.measure(plays, losses)).value == pytest.approx(wanted)


@pytest.mark.parametrize("make", [rl.Swap, lambda space: rl.Hedge(space, cells=8)])
def test_it_is_at_least_swap_regret_and_equal_in_one_round(make):
    run = rl.replay(make(UNIT), rl.adversaries.smoothed(20))
    assert rl.transductive_regret(run).value > run.regret.swap
    first = rl.transductive_regret(run.until(1))
    assert (first.value, first.previous) == (pytest.approx(run.until(1).regret.swap), None)


def test_conditional_swap_is_its_definition():
    n, losses = 3, np.random.default_rng(0).random((30, 3))
    learner, totals, before = rl.ConditionalSwap(rl.Finite(n)), np.zeros((4, n, n)), np.eye(4)[n]
    for t, loss in enumerate(losses, 1):
        rows = np.exp(-math.sqrt(4 * n * (n + 1) * math.log(n) / t) * totals)
        p = oracles.stationary(np.tensordot(before, rows / rows.sum(axis=2, keepdims=True), 1))
        np.testing.assert_allclose(learner.strategy().probabilities, p, atol=1e-10)
        learner.update(loss)
        totals += np.einsum("h,i,j->hij", before, p, loss)
        before = np.append(p, 0)


def test_conditional_swap_keeps_its_bound_against_an_adversary_that_adapts():
    learner, plays, losses = rl.ConditionalSwap(rl.Finite(3)), [np.ones(3)], []
    for _ in range(1500):
        losses.append(1.0 - np.eye(3)[(plays[-1].argmax() + 1) % 3])  # the last play's next is free
        plays.append(learner.strategy().probabilities)
        learner.update(losses[-1])
    regret = rl.transductive_regret(rl.measure(plays[1:], losses)).value
    assert regret <= learner.bound().value <= math.sqrt(12 * 1500 * math.log(3))


def test_bad_input(monkeypatch):
    with pytest.raises(TypeError, match="expected a run"):
        rl.transductive_regret([[0, 1]])
    monkeypatch.setattr("regretless._regret.transductive.MAX_TRANSDUCTIVE_WORK", 1000)
    with pytest.raises(rl.LimitError, match="pairs of sources"):
        rl.transductive_regret(rl.replay(rl.Uniform(rl.Finite(5)), np.zeros((100, 5))))
