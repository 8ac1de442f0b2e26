"""Fixed share against its definition and its bound on shifting regret."""

import math

import numpy as np
import oracles
import pytest

import regretless as rl


def slow(losses, rate, share):
    p, plays = np.full(losses.shape[1], 1 / losses.shape[1]), []
    for t, loss in enumerate(losses, 1):
        plays.append(p)
        v = (p * np.exp(-rate(t) * loss)) ** (rate(t + 1) / rate(t))
        p = (1 - share(t)) * v / v.sum() + share(t) / len(p)
    return np.array(plays)


def cost(t, share):
    return 3 * math.log(4) - 2 * math.log(share) - t * math.log(1 - share)


@pytest.mark.parametrize(
    ("options", "rate", "share"),
    [
        ({"share": 0.1, "learning_rate": 2}, lambda _: 2, lambda _: 0.1),
        ({"horizon": 81}, lambda _: math.sqrt(8 * cost(81, 1 / 40) / 81), lambda _: 1 / 40),
        ({}, lambda t: math.sqrt(4 * cost(t, 2 / (t + 2)) / t), lambda t: 2 / (t + 2)),
    ],
)
def test_it_is_its_definition(options, rate, share):
    table = np.random.default_rng(0).random((81, 4))
    expected, edges = slow(table, rate, share), np.linspace(0, 1, 5)
    run = rl.replay(rl.FixedShare(rl.Finite(4), switches=2, **options), table)
    np.testing.assert_allclose([each.probabilities for each in run.plays], expected, atol=1e-10)
    learner = rl.FixedShare(rl.Interval(0, 1), switches=2, cells=4, **options)
    on_cells = rl.replay(learner, [rl.Piecewise(edges[1:-1], row) for row in table])
    np.testing.assert_allclose([np.diff(s.cdf(edges)) for s in on_cells.plays], expected, atol=1e-9)
    assert oracles.figures(on_cells) == pytest.approx(oracles.figures(run))


@pytest.mark.parametrize("options", [{"switches": 0}, {"share": 0}])
def test_without_sharing_it_is_hedge_and_weights_come_back_from_underflow(options):
    losses = [[0, 1]] * 1000 + [[1, 0]] * 1100
    share = rl.FixedShare(rl.Finite(2), learning_rate=1, **options)
    hedge = rl.Hedge(rl.Finite(2), learning_rate=1)
    np.testing.assert_allclose(
        *(rl.replay(x, losses).round_losses for x in (share, hedge)), atol=1e-9
    )
    assert share.bound().value == pytest.approx(hedge.bound().value)


@pytest.mark.parametrize("options", [{}, {"horizon": 600}, {"share": 0.05}, {"learning_rate": 1}])
@pytest.mark.parametrize("switches", [0, 1, 5])
def test_the_bound_holds_against_an_adversary_that_moves_to_the_weakest_action(options, switches):
    learner = rl.FixedShare(rl.Finite(4), switches=switches, **options)
    strategies, losses = [], []
    for t in range(600):
        strategies.append(learner.strategy())
        p = strategies[-1].probabilities
        if t % (600 // (switches + 1)) == 0:
            good = p.argmin()
        losses.append((np.arange(4) != good) * (1.0 if p[good] < 0.9 else 0.1))
        learner.update(losses[-1])
        if t in (0, 10, 300, 599):
            assert rl.measure(strategies, losses).shifting_regret(switches) <= learner.bound().value
    assert learner.bound().value < 250


def test_at_the_horizon_the_bound_is_the_known_one():
    learner = rl.FixedShare(rl.Finite(4), 81, switches=2)
    rl.replay(learner, np.zeros((81, 4)))
    assert learner.bound().value == pytest.approx(math.sqrt(81 * cost(81, 1 / 40) / 2))


def test_it_follows_a_moving_price_where_hedge_cannot():
    losses = [rl.Piecewise([v], [1, 1], [-1, 0]) for v in np.repeat([0.9, 0.4], 1000)]
    space = rl.Interval(0, 1)
    share, hedge = (rl.replay(x(space, cells=64), losses) for x in (rl.FixedShare, rl.Hedge))
    assert share.shifting_regret(1) < hedge.shifting_regret(1) / 2


@pytest.mark.parametrize("options", [{"share": 1}, {"share": -0.1}, {"switches": -1}, {"cells": 1}])
def test_bad_options_are_refused(options):
    with pytest.raises(rl.InputError):
        rl.FixedShare(rl.Interval(0, 1), **options)
