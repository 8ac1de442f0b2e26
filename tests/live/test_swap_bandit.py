import math

import numpy as np
import pytest

import regretless as rl
from regretless._decisions.records import Ask
from regretless._live.policies.protocol import Observation
from regretless._live.policies.swap_bandit import SwapBandit


def draw(policy, rng):
    play = policy.distribution()
    cell = int(np.searchsorted(play.probabilities.cumsum()[:-1], rng.random(), "right"))
    return Ask(0, tuple(play.lows[cell]), cell, play.probabilities[cell], play)


def test_follows_the_algorithm_line_by_line():
    n, rng = 4, np.random.default_rng(0)
    policy = SwapBandit(rl.Finite(n), (-3, 7))
    totals, gaps = np.zeros((n, n)), np.ones(n)
    for t in range(1, 400):
        rates = math.log(n) / gaps
        rows = np.exp(-rates[:, None] * totals)
        rows /= rows.sum(axis=1, keepdims=True)
        system = np.vstack([rows.T - np.eye(n), np.ones(n)])
        p = np.linalg.lstsq(system, np.eye(n + 1)[n], rcond=None)[0]
        assert policy.distribution().probabilities == pytest.approx(p, abs=1e-9)
        asked = draw(policy, rng)
        loss = rng.random() ** (1 + asked.cell)
        policy.learn(asked, Observation((), 10 * loss - 3))
        estimate = np.eye(n)[asked.cell] * loss / (p + math.sqrt(math.log(n) / t) / 2)
        for i in range(n):
            charges = p[i] * estimate
            gaps[i] += (
                rows[i] @ charges + math.log(rows[i] @ np.exp(-rates[i] * charges)) / rates[i]
            )
            totals[i] += charges


ADVERSARIES = {
    "punishes the favourite": lambda t, p, last: 1.0 * (p == p.max()),
    "beats the last draw": lambda t, p, last: np.roll([0.5, 0.0, 1.0], last),
    "rewards the neglected": lambda t, p, last: 1.0 * (p > p.min()),
    "switches": lambda t, p, last: np.roll([0.0, 1.0, 1.0], t // 4000),
}


@pytest.mark.parametrize("name", ADVERSARIES)
def test_bound_holds_against_adversaries_that_adapt(name):
    rounds, regrets = 6000, []
    for seed in range(2):
        policy, rng, last = SwapBandit(rl.Finite(3), (0, 1)), np.random.default_rng(seed), 0
        plays, losses = np.empty((2, rounds, 3))
        for t in range(rounds):
            plays[t] = policy.distribution().probabilities
            losses[t] = ADVERSARIES[name](t, plays[t], last)
            asked = draw(policy, rng)
            last = asked.cell
            policy.learn(asked, Observation((), losses[t, last]))
        regrets.append(rl.measure(plays, losses).regret.swap)
    assert np.mean(regrets) <= policy.bound().value < rounds / 5


def test_a_loss_outside_the_range_changes_nothing():
    policy = SwapBandit(rl.Finite(3), (0, 1))
    asked = draw(policy, np.random.default_rng(0))
    with pytest.raises(ValueError, match="outside"):
        policy.learn(asked, Observation((), 20_000))
    assert policy.distribution() is asked.distribution
    assert policy.bound().value == 0


@pytest.mark.parametrize("space", [rl.Interval(2, 5), rl.Box([0, 0], [1, 9])])
@pytest.mark.parametrize("seed", range(4))
def test_finds_the_best_cell(space, seed):
    policy, rng = SwapBandit(space, (0, 1)), np.random.default_rng(seed)
    play = policy.distribution()
    assert (play.highs - play.lows).prod(axis=1).sum() == pytest.approx(1)
    for _ in range(3000):
        asked = draw(policy, rng)
        policy.learn(asked, Observation((), 0.1 if asked.cell == 5 else 0.9))
    assert policy.distribution().probabilities[5] > 0.5
    assert policy.recommend() == pytest.approx((play.lows[5] + play.highs[5]) / 2)


def test_one_action():
    policy = SwapBandit(rl.Finite(1), (0, 1))
    policy.learn(draw(policy, np.random.default_rng(0)), Observation((), 1.0))
    assert policy.distribution().probabilities.tolist() == [1.0]
    assert policy.bound().value == 0


def test_a_reopened_store_goes_on_as_one_run(tmp_path):
    options = {"mode": "swap", "value_range": (0, 5), "cells": 4, "seed": 0}
    unbroken = rl.Tuner(rl.Interval(0, 5), **options)
    for _ in range(4):
        with rl.Tuner(rl.Interval(0, 5), store=tmp_path / "s.db", **options) as stored:
            for _ in range(10):
                decision = stored.ask()
                assert decision == unbroken.ask()
                with pytest.raises(ValueError, match="outside"):
                    stored.tell(decision.id, 6)
                stored.tell(decision.id, decision.x)
                unbroken.tell(decision.id, decision.x)
