"""Internal Exp3 against the printed algorithm, and its ask and tell under real traffic."""

import copy
import dataclasses
import itertools
import math

import numpy as np
import oracles
import pytest

import regretless as rl

UNIT = rl.Interval(0, 1)


def moved(p, i, j):
    q = p.copy()
    q[i], q[j] = 0, p[i] + p[j]
    return q


def printed_play(history, n, rate, exploration):
    """Lines 5 to 7 of Algorithm 3, from each past round's play and estimated losses."""
    pairs = list(itertools.permutations(range(n), 2))
    totals = np.array([sum(moved(p, *pair) @ loss for p, loss in history) for pair in pairs])
    q = np.exp(-rate * (totals - totals.min()))
    q /= q.sum()
    image = [sum(w * moved(e, *pair) for w, pair in zip(q, pairs, strict=True)) for e in np.eye(n)]
    system = np.vstack([np.transpose(image) - np.eye(n), np.ones(n)])
    solved = np.linalg.lstsq(system, np.append(np.zeros(n), 1))[0]
    return (1 - exploration) * solved + exploration / n


def default_schedules(n, t):
    rate = math.sqrt(2 * math.log(n) / (n * t))
    return rate, min(0.5, n * rate)


def masses(learner, n):
    strategy = learner.strategy()
    if isinstance(learner.space, rl.Finite):
        return strategy.probabilities
    return np.diff(strategy.cdf(np.linspace(learner.space.lo, learner.space.hi, n + 1)))


@pytest.mark.parametrize("space", [rl.Finite(4), rl.Interval(0, 2)])
@pytest.mark.parametrize("given", [False, True])
def test_it_is_the_printed_algorithm(space, given):
    options = {"learning_rate": lambda t: 0.4 / t**0.3, "exploration": 0.2} if given else {}
    learner, rng = rl.InternalExp3(space, 64, 3, **options), np.random.default_rng(0)
    history, width = [], 1 if isinstance(space, rl.Finite) else 0.5
    for t in range(1, 65):
        p = printed_play(history, 4, *((0.4 / t**0.3, 0.2) if given else default_schedules(4, t)))
        np.testing.assert_allclose(masses(learner, 4), p, atol=1e-9)
        decision = learner.ask()
        drawn = int(decision.x / width)
        assert decision.propensity == pytest.approx(p[drawn] / width)
        loss = rng.random() * (drawn + 1) / 4
        learner.tell(decision.id, loss)
        history.append((p, np.eye(4)[drawn] * loss / p[drawn]))


def test_late_outcomes_are_credited_with_their_own_propensities():
    learner, history, waiting = rl.InternalExp3(rl.Finite(3), 40, 0), [], []
    for t in range(40):
        waiting.append((learner.ask(), masses(learner, 3)))
        if t >= 3:
            decision, p = waiting.pop(-1 if t % 2 else 0)
            loss = (decision.x + 1) / 3
            learner.tell(decision.id, loss)
            history.append((p, np.eye(3)[decision.x] * loss / p[decision.x]))
    expected = printed_play(history, 3, *default_schedules(3, 38))
    np.testing.assert_allclose(masses(learner, 3), expected, atol=1e-9)
    assert learner.n_told == 37
    assert learner.bound() is None


def test_a_cell_schedule_carries_the_estimates_over():
    cells = lambda t: 2 if t < 10 else 6  # noqa: E731
    learner, history = rl.InternalExp3(UNIT, 30, 0, cells=cells), []
    late = learner.ask(), masses(learner, 2)
    for t in range(1, 30):
        decision, p = late if t == 25 else (learner.ask(), masses(learner, cells(t)))
        learner.tell(decision.id, decision.x)
        drawn, fine = int(decision.x * len(p)), 6 // len(p)
        estimate = np.eye(len(p))[drawn] * decision.x / p[drawn]
        history.append((p.repeat(fine) / fine, estimate.repeat(fine)))
    expected = printed_play(history, 6, *default_schedules(6, 30))
    np.testing.assert_allclose(masses(learner, 6), expected, atol=1e-9)
    assert learner.bound() is None


@pytest.mark.parametrize(
    "options", [{}, {"lipschitz": 1}, {"cells": lambda t: 2 + t // 17}, {"maximize": True}]
)
@pytest.mark.parametrize("wrap", [lambda loss: loss, lambda loss: lambda x: loss(x)])
def test_replay_plays_as_ask_and_tell_do(options, wrap):
    sign, rng = -1 if "maximize" in options else 1, np.random.default_rng(0)
    losses = [rl.Piecewise([v], [sign, sign], [-sign, 0]) for v in rng.random(60)]
    whole, asked = (rl.InternalExp3(UNIT, 60, 5, **options) for _ in range(2))
    run = rl.replay(whole, map(wrap, losses))
    for t, loss in enumerate(losses):
        xs = np.linspace(0, 1, 13)
        np.testing.assert_allclose(run.plays[t].cdf(xs), asked.strategy().cdf(xs), atol=1e-12)
        decision = asked.ask()
        asked.tell(decision.id, sign * loss(decision.x))
    assert whole.ask().x == asked.ask().x
    assert whole.recommend() == asked.recommend()
    assert whole.bound() == asked.bound()


def test_it_calls_a_loss_only_at_the_action_drawn():
    learner, seen = rl.InternalExp3(UNIT, 100), []
    expected = copy.deepcopy(learner).ask().x
    learner.update(lambda x: seen.append(x) or x)
    assert np.concatenate(seen).tolist() == [expected]


def test_draws_follow_the_propensities_and_the_seed():
    learner = rl.InternalExp3(UNIT, 27, 0, learning_rate=0.1, exploration=0.1)
    rl.replay(learner, [rl.Piecewise([0.4], [0, 1])] * 30)
    xs = np.sort([learner.ask().x for _ in range(4000)])
    assert np.abs(learner.strategy().cdf(xs) - np.arange(4000) / 4000).max() < 0.03
    assert len({rl.InternalExp3(UNIT, 27, seed).ask().x for seed in (0, 1, 2, 2, 2**80)}) == 4


def test_a_copy_with_open_asks_continues_identically():
    learner = rl.InternalExp3(UNIT, 100)
    first = [learner.ask() for _ in range(3)]
    assert len({decision.x for decision in first}) == 3
    with pytest.raises(dataclasses.FrozenInstanceError):
        first[0].x = 0.5
    learner.tell(first[2].id, 0.7)
    twin = copy.deepcopy(learner)
    for each in (learner, twin):
        each.tell(first[0].id, 0.2)
    assert [learner.ask() for _ in range(5)] == [twin.ask() for _ in range(5)]


def test_bad_and_repeated_tells_change_nothing():
    learner = rl.InternalExp3(UNIT, 100, learning_rate=lambda t: 0.1 if t < 4 else -1)
    told, failed, waiting, last = (learner.ask().id for _ in range(4))
    learner.tell(told, 0.5)
    learner.fail(failed)
    twin = copy.deepcopy(learner)
    learner.tell(told, 0.5)
    learner.fail(failed)
    for id_, value, cause in [
        (told, 0.6, "already told"),
        (failed, 0.5, "failed"),
        (99, 0.5, "never issued"),
        (-1, 0.5, "id"),
        ("2", 0.5, "id"),
        (waiting, math.nan, "finite"),
        (waiting, math.inf, "finite"),
        (waiting, 20_000, "loss_range"),
    ]:
        with pytest.raises(rl.InputError, match=cause):
            learner.tell(id_, value)
    for id_ in (told, 99):
        with pytest.raises(rl.InputError):
            learner.fail(id_)
    for each in (learner, twin):
        each.tell(waiting, 0.9)
    with pytest.raises(rl.InputError, match=r"learning_rate\(4\)"):
        learner.tell(last, 0.1)
    assert learner.n_told == 2
    assert learner.ask() == twin.ask()


@pytest.mark.parametrize(
    ("space", "options"),
    [
        (rl.Box([0, 0], [1, 1]), {}),
        (rl.Finite(3), {"cells": 3}),
        (rl.Finite(3), {"lipschitz": 1}),
        (rl.Finite(9000), {}),
        (UNIT, {"lipschitz": 1, "cells": 4}),
        (UNIT, {"eps": 1e-9}),
        (UNIT, {"exploration": 1.5}),
        (UNIT, {"cells": lambda t: 2.5}),
        (rl.Interval(1, 1 + 1e-15), {"cells": 100}),
    ],
)
def test_bad_options_are_refused(space, options):
    with pytest.raises(rl.InputError):
        rl.InternalExp3(space, 100, **options)


@pytest.mark.parametrize(("gain", "best"), [(lambda x: 1 - abs(x - 0.1), 0.1), (lambda x: x, 1)])
def test_it_finds_an_optimum_near_an_edge(gain, best):
    learner = rl.InternalExp3(UNIT, 1000, 0, maximize=True)
    for _ in range(1000):
        decision = learner.ask()
        learner.tell(decision.id, gain(decision.x))
    assert learner.recommend() == pytest.approx(best, abs=0.051)


def test_a_long_run_stays_finite_and_sure():
    learner = rl.InternalExp3(rl.Finite(2), 100_000, 0)
    run = rl.replay(learner, np.tile([0.0, 1.0], (100_000, 1)))
    assert learner.strategy().probabilities[0] > 0.99
    assert oracles.figures(run)[1] <= learner.bound().value < 2000


def test_the_bound_holds_in_expectation_against_an_adaptive_adversary():
    regrets = np.zeros((3, 3))
    for seed in range(4):
        learner = rl.InternalExp3(rl.Finite(3), 3000, seed)
        for _ in range(3000):
            p = learner.strategy().probabilities
            loss = np.array([1, p[1] > 0.3, 0.3 * (p[2] > 0.6)])
            regrets += p[:, None] * (loss[:, None] - loss) / 4
            decision = learner.ask()
            learner.tell(decision.id, loss[decision.x])
    assert 0 < regrets.max() <= learner.bound().value < 1000  # what uniform play would regret
