"""The adversaries behind the floors: each has what its proof uses, and learners meet the floor."""

import math

import numpy as np
import pytest

import regretless as rl
from regretless._research.reproduce.design import Standing
from regretless._research.reproduce.reproduction import select

UNIT = rl.Interval(0, 1)


def mean_loss(losses, actions):
    return np.mean([loss(actions) for loss in losses], axis=0)


def jumps(losses):
    return np.concatenate([loss.breaks[np.diff(loss.values) != 0] for loss in losses])


def test_the_hidden_thresholds_mean_loss_is_the_distance_to_it():
    losses, actions = rl.adversaries.hidden_threshold(4000, 5), np.linspace(0, 1, 21)
    best = rl.replay(rl.Uniform(UNIT, cells=2), losses).best_fixed
    assert best.total_loss == 0
    np.testing.assert_allclose(mean_loss(losses, actions), abs(actions - best.action), atol=0.03)
    assert np.histogram(jumps(losses), 8, (0, 1))[0] == pytest.approx([500] * 8, rel=0.15)


def test_the_edge_knapsack_has_the_slope_and_the_setbacks_of_its_proof():
    losses, shares = rl.adversaries.edge_knapsack(5000), np.linspace(0, 1, 6)
    assert losses.space == rl.Interval(0, 10)
    means = mean_loss(losses, 10 * shares)
    assert (means - means[-1] >= 0.0977 * (1 - shares)).all()
    places = jumps(losses) / 10
    inside = np.histogram(places, 4, (0, 1))[0] / 5000
    assert inside == pytest.approx([0.9085 / 4] * 4, rel=0.1)
    late = np.array([np.diff(loss(np.array([8.75, 10])))[0] for loss in losses])
    assert (late > 0).mean() == pytest.approx(0.9085 / 32, rel=0.25)
    assert late[late > 0].min() >= 0.204


@pytest.mark.parametrize("width", [1, 0.1, 0.001])
def test_a_learner_built_for_the_hidden_threshold_cannot_pass_under_the_floor(width):
    """It plays evenly on a middle share of the actions that have never lost."""
    regrets = []
    for seed in range(30):
        losses, plays, low, high = rl.adversaries.hidden_threshold(60, seed), [], 0.0, 1.0
        for loss in losses:
            ends = (low + high) / 2 + width * (high - low) * np.array([-0.5, 0.5])
            edges = np.unique([0, *ends.clip(0, 1), 1])
            inside = (edges[:-1] >= ends[0] - 1e-15) & (edges[1:] <= ends[1] + 1e-15)
            plays.append(rl.Strategy.cells(edges, 1.0 * inside))
            (x,) = loss.breaks
            low, high = (max(low, x), high) if loss.values[0] else (low, min(high, x))
        regrets.append(rl.measure(plays, losses).density_regret().value)
    assert np.mean(regrets) >= 60 / (4 * math.log(4 * 61))


@pytest.mark.parametrize("name", ["theorem-6", "theorem-11"])
def test_a_floor_outgrows_the_rate_and_every_learner_meets_it(name):
    (experiment,) = select(name)
    rate, floor = experiment.claims
    assert floor.standing is Standing.FLOOR
    assert floor.curve(10**12) > 100 * rate.curve(10**12)
    readings = [experiment.trial(16, seed) for seed in range(3)]
    players = {player for kind, player in readings[0] if kind == floor.kind}
    offered = (getattr(rl, each) for each in rl.__all__)
    learners = {c.__name__ for c in offered if isinstance(c, type) and issubclass(c, rl.Learner)}
    assert learners - players == {"Learner", "TwoExperts", "Uniform"}  # the last is "Uniform play"
    for player in players:
        assert np.mean([each[floor.kind, player] for each in readings]) >= floor.curve(16)


def test_the_hidden_dip_is_a_tent_in_one_cell():
    cells, actions = math.ceil(16_000 ** (1 / 3)), np.linspace(0, 1, 281)
    losses = rl.adversaries.hidden_dip(8000, 0)
    centre = losses[0].breaks.mean()
    assert centre * cells % 1 == pytest.approx(0.5)
    means = mean_loss(losses, actions)
    tent = np.maximum(0.5 / cells - abs(actions - centre), 0)
    np.testing.assert_allclose(means.max() - means, tent, atol=0.005)
    assert means.max() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("confidence", [None, 0.99])
def test_a_bandit_learner_meets_the_hidden_dips_floor(confidence):
    regrets = [
        rl.replay(
            rl.InternalExp3(UNIT, 1000, seed, confidence=confidence),
            rl.adversaries.hidden_dip(1000, seed),
        ).regret.external
        for seed in range(10)
    ]
    assert np.mean(regrets) >= 1000 / (6 * 13)


@pytest.mark.parametrize("dimensions", [1, 3])
def test_sloped_losses_keep_their_range_slope_and_density(dimensions):
    losses = rl.adversaries.sloped(3000, dimensions=dimensions, jumps=1, density=2, lipschitz=0.3)
    points = np.array([[0.5] * dimensions, [0.52] + [0.5] * (dimensions - 1), [1] * dimensions])
    table = np.array([loss(points) for loss in losses])
    assert 0 <= table.min() < table.max() <= 1
    steps = abs(table[:, 0] - table[:, 1])
    jumped = steps > 0.3 * 0.02 + 1e-12
    assert (steps[jumped] > 0.49).all()
    assert 0 < jumped.mean() <= 1.2 * 2 * 0.02


@pytest.mark.parametrize("name", rl.adversaries.__all__)
def test_an_adversary_repeats_and_refuses_bad_sizes(name):
    make = getattr(rl.adversaries, name)
    first, again, other = (make(30, seed) for seed in (1, 1, 2))
    play = rl.Uniform(first.space, cells=4).strategy()
    totals = [sum(map(play.expect, each)) for each in (first, again, other)]
    assert totals[0] == totals[1] != totals[2]
    for rounds in (0, 10**9):
        with pytest.raises(rl.InputError):
            make(rounds)
