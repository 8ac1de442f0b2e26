"""``BallHedge`` against its definition and its bound."""

import itertools
import math

import numpy as np
import pytest

import regretless as rl

UNIT = rl.Interval(0, 1)


def rules(n):
    """For each run of points and each target, the matrix that moves the one to the other."""
    for first, last in itertools.combinations(range(n + 1), 2):
        for target in range(n):
            move = np.eye(n)
            move[first:last] = np.eye(n)[target]
            yield move


def test_it_is_hedge_on_every_rule():
    losses, moves = np.random.default_rng(0).random((60, 5)) ** 3, np.array(list(rules(5)))
    run, totals = rl.replay(rl.BallHedge(rl.Finite(5), 60), losses), np.zeros(len(moves))
    for t, (play, loss) in enumerate(zip(run.plays, losses, strict=True), 1):
        p, weights = play.probabilities, np.exp(-math.sqrt(4 * math.log(len(moves)) / t) * totals)
        np.testing.assert_allclose(weights @ (p @ moves) / weights.sum(), p, atol=1e-10)
        totals += p @ moves @ loss


def test_the_bound_holds_for_every_rule_against_an_adversary_that_adapts():
    learner, moves = rl.BallHedge(rl.Finite(6), 1), np.array(list(rules(6)))
    regrets = np.zeros(len(moves))
    for _ in range(1000):
        p = learner.strategy().probabilities
        loss = 1.0 * (p >= np.median(p))
        learner.update(loss)
        regrets += (p - p @ moves) @ loss
        assert regrets.max() <= learner.bound().value


@pytest.mark.parametrize("stream", [rl.adversaries.hidden_threshold, rl.adversaries.lower_bound])
def test_ball_regret_is_within_the_bound_at_every_radius(stream):
    learner = rl.BallHedge(UNIT, 2000)
    run = rl.replay(learner, stream(2000))
    bound = learner.bound(jumps=1, density=5)
    assert (bound.regret, "in expectation" in bound.against) == ("ball", True)
    assert max(run.ball_regret(radius).value for radius in (0.01, 0.1, 1)) <= bound.value < 600


def test_it_learns_where_depom_on_as_many_points_does_not():
    ahead = []
    for seed in range(8):
        losses = rl.adversaries.hidden_threshold(900, seed)
        own, depom = rl.BallHedge(UNIT, 900), rl.DEPoM(UNIT, 900, eps=1 / 60)
        ahead.append(np.divide(*(rl.replay(each, losses).regret.external for each in (own, depom))))
    assert np.mean(ahead) < 0.4


def test_a_long_run_does_not_overflow():
    learner = rl.BallHedge(rl.Finite(3), 1)
    rl.replay(learner, np.tile([0.0, 1, 1], (20_000, 1)))
    assert learner.strategy().probabilities[0] > 0.999


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: rl.BallHedge(rl.Box([0, 0], [1, 1]), 9), "an Interval or a Finite"),
        (lambda: rl.BallHedge(rl.Finite(2), 9, cells=3), "cells needs an Interval"),
        (lambda: rl.BallHedge(UNIT, 10**9), "limit"),
        (lambda: rl.BallHedge(UNIT, 0), "horizon"),
    ],
)
def test_bad_input(make, cause):
    with pytest.raises(rl.InputError, match=cause):
        make()
