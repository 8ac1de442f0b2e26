"""Remark 4: ``InternalExp3`` with a bound that holds with high probability."""

import math

import numpy as np
import oracles
import pytest

import regretless as rl


def test_it_is_its_definition():
    n, losses = 4, np.random.default_rng(0).random((60, 4))
    learner, regrets = rl.InternalExp3(rl.Finite(n), 60, 0, confidence=0.9), np.zeros((n, n))
    rates = np.sqrt(2 * math.log(n) / (n * np.arange(1, 62)))
    for rate, loss in zip(rates, losses, strict=False):
        p, decision = oracles.stationary(np.exp(rate * regrets)), learner.ask()
        np.testing.assert_allclose(learner.strategy().probabilities, p, atol=1e-9)
        learner.tell(decision.id, loss[decision.x])
        estimates = np.eye(n)[decision.x] * loss / (p + rate / 2)
        regrets += p[:, None] * (estimates[:, None] - estimates)
    events = math.log((n * n + 1) / 0.1)
    expected = math.log(n * (n - 1)) / rates[-1] + (n + 1) / 2 * rates[:-1].sum()
    luck = events * (1 / rates[-1] + 0.5) + math.sqrt(60 * events / 2)
    assert learner.bound().value == pytest.approx(expected + luck)
    assert learner.bound().against.startswith("with probability 0.9, every swap")


def test_the_bound_holds_in_each_run_against_an_adversary_that_hides_the_best_action():
    for seed in range(10):
        learner = rl.InternalExp3(rl.Finite(3), 1500, seed, confidence=0.9)
        regrets = np.zeros((3, 3))
        for t in range(1500):
            p = learner.strategy().probabilities
            # Action 0 is shunned at first, and then is free whenever it is unlikely to be seen.
            loss = np.array([1.0 if t < 300 or p[0] > 0.1 else 0.0, 0.5, 0.6])
            decision = learner.ask()
            learner.tell(decision.id, loss[decision.x])
            regrets += p[:, None] * (loss[:, None] - loss)
        assert regrets.max() <= learner.bound().value < 600


def test_it_learns_the_best_action():
    found = []
    for seed in range(10):
        losses = np.random.default_rng(seed).random((1500, 3)) < [0.6, 0.3, 0.6]
        learner = rl.InternalExp3(rl.Finite(3), 1500, seed, confidence=0.99)
        found.append((rl.replay(learner, 1.0 * losses).regret.external, learner.recommend()))
    regrets, best = zip(*found, strict=True)
    assert (np.mean(regrets) < 100, set(best)) == (True, {1})


def test_a_late_tell_is_learnt_but_ends_the_bound():
    learner = rl.InternalExp3(rl.Finite(3), 10, 0, confidence=0.9)
    for decision in reversed([learner.ask(), learner.ask()]):
        learner.tell(decision.id, 1.0)
    assert (learner.rounds, learner.bound()) == (2, None)


@pytest.mark.parametrize(
    "options",
    [
        *({"confidence": each} for each in (0, 1, 99, math.nan)),
        *(
            {"confidence": 0.9, name: value}
            for name, value in [("exploration", 0.1), ("cells", lambda t: 2 + t)]
        ),
    ],
)
def test_bad_input(options):
    with pytest.raises(rl.InputError, match="confidence"):
        rl.InternalExp3(rl.Interval(0, 1), 10, **options)
