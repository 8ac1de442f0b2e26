"""Algorithms 1 and 2 of Sharma (2024)."""

import itertools
import math

import numpy as np
import pytest

import regretless as rl

UNIT = rl.Interval(0, 1)


def solve_system(gradient):
    """The algorithms' linear system: what flows into each expert flows out."""
    n = len(gradient)
    system = np.zeros((n, n))
    for i, j in itertools.permutations(range(n), 2):
        system[j, i] += gradient[i, j]
        system[i, i] -= gradient[i, j]
    system[-1] = 1
    return np.linalg.solve(system, np.eye(n)[-1])


def slow_plays(table, gradient, widths=None):
    """Algorithm 1, or with ``widths`` Algorithm 2, a line at a time."""
    n = table.shape[1]
    widths = np.ones(n) if widths is None else widths
    regret, plays = np.zeros((n, n)), []
    for loss in table:
        p = solve_system(gradient(regret))
        plays.append(p)
        for i, j in itertools.product(range(n), repeat=2):
            regret[i, j] += p[i] * (loss[i] - loss[j]) / widths[i]
    return np.array(plays)


def masses(run):
    return np.array([play._explicit()[1] for play in run.plays])


def masses_between(run, edges):
    return np.diff([play.cdf(edges) for play in run.plays])


def steps(rounds, seed=0):
    rng = np.random.default_rng(seed)
    return [rl.Piecewise(np.sort(rng.random(2)), rng.random(3)) for _ in range(rounds)]


@pytest.mark.parametrize("rate", [None, 1.0])
def test_depom_matches_algorithm_1_on_a_finite_set(rate):
    table = np.random.default_rng(0).random((200, 7)) * np.linspace(0.6, 1, 7)
    eta = rate or math.sqrt(4 * math.log(7) / 200)
    run = rl.replay(rl.DEPoM(rl.Finite(7), 200, learning_rate=rate), table)
    np.testing.assert_allclose(masses(run), slow_plays(table, lambda r: np.exp(eta * r)), atol=1e-9)


def test_depom_has_the_parameters_of_theorem_4():
    losses = [lambda x, c=c: abs(x - c) / 2 for c in np.random.default_rng(0).random(30)]
    learner = rl.DEPoM(UNIT, 30, lipschitz=0.5)
    points = learner._support.lows[:, 0]
    assert np.diff(points).max() <= 2 / (0.5 * 30)
    eta = math.sqrt(4 / 30 * math.log(3 * 0.5 * 0.5 * 30))
    slow = slow_plays(np.array([loss(points) for loss in losses]), lambda r: np.exp(eta * r))
    np.testing.assert_allclose(masses(rl.replay(learner, losses)), slow, atol=1e-9)
    assert learner.bound().value == pytest.approx(2 * math.log(len(points)) / eta + 15 * eta + 1)


def test_polynomial_plays_solve_the_linear_system():
    table, regret = np.random.default_rng(0).random((200, 7)), np.zeros((7, 7))
    run = rl.replay(rl.DEPoM(rl.Finite(7), 200, potential="polynomial"), table)
    for p, loss in zip(masses(run), table, strict=True):
        rates = np.maximum(regret, 0) ** 3
        np.testing.assert_allclose(p @ rates, p * rates.sum(axis=1), atol=1e-9)
        regret += p[:, None] * (loss[:, None] - loss)


@pytest.mark.parametrize("potential", ["exponential", "polynomial"])
@pytest.mark.parametrize("n", [2, 3, 12])
@pytest.mark.parametrize("aim", ["likeliest", "worst pair"])
def test_the_bound_holds_in_every_round_against_adaptive_losses(potential, n, aim):
    learner, regret = rl.DEPoM(rl.Finite(n), 400, potential=potential), np.zeros((n, n))
    for t in range(1, 801):
        p = learner.strategy().probabilities
        target = (regret - 1e9 * np.eye(n)).argmax() % n
        loss = np.eye(n)[p.argmax()] if aim == "likeliest" else 1 - np.eye(n)[target]
        learner.update(loss)
        regret += p[:, None] * (loss[:, None] - loss)
        assert regret.max() <= learner.bound().value
        if t == 400 and potential == "exponential":
            assert learner.bound().value == pytest.approx(2 * math.sqrt(400 * math.log(n)))


@pytest.mark.parametrize("space", [UNIT, rl.Ball([0, 0], 0.5)])
def test_the_bound_holds_on_a_continuum_against_adaptive_losses(space):
    learner, plays, losses = rl.DEPoM(space, 200, lipschitz=1, eps=0.2), [], []
    for _ in range(200):
        plays.append(learner.strategy())
        support, p = plays[-1]._explicit()
        rare = support.lows[p.argmin()]
        losses.append(
            lambda x, c=rare: np.linalg.norm(x.reshape(len(x), -1) - c, axis=1).clip(0, 1)
        )
        learner.update(losses[-1])
    assert rl.measure(plays, losses).regret.internal <= learner.bound().value


@pytest.mark.parametrize("potential", ["exponential", "polynomial"])
def test_it_stays_certain_far_past_the_horizon(potential):
    learner = rl.DEPoM(rl.Finite(3), 10, potential=potential)
    run = rl.replay(learner, np.repeat([[0, 1, 1], [1, 0, 1]], [100_000, 150_000], axis=0))
    assert run.plays[100_000].probabilities[0] == pytest.approx(1)
    assert learner.strategy().probabilities[1] == pytest.approx(1)
    assert run.regret.internal <= learner.bound().value


def test_online_splitting_matches_algorithm_2_on_the_final_pieces():
    losses = steps(20)
    edges = np.unique([0, 1, *np.concatenate([loss.breaks for loss in losses])])
    widths, eta = np.diff(edges), math.sqrt(4 / 20 * math.log(3 * 20))
    table = np.array([loss(edges[:-1] + widths / 2) for loss in losses])
    slow = slow_plays(table, lambda r: widths * np.exp(eta * r), widths)
    for schedule in (None, edges, lambda t: losses[t - 1].breaks):
        run = rl.replay(rl.CEPoM(UNIT, 20, pieces=3, schedule=schedule), losses)
        np.testing.assert_allclose(masses_between(run, edges) / widths, slow / widths, atol=1e-8)


def test_the_printed_rates_depend_on_pieces_yet_to_come():
    def mass_on_the_left(edges):
        widths, left = np.diff(edges), np.array(edges[1:]) <= 0.5
        return slow_plays(np.array([left, left], float), np.exp, widths)[1][left].sum()

    assert mass_on_the_left([0, 0.1, 0.5, 1]) > mass_on_the_left([0, 0.5, 1]) + 0.03


def test_cepom_does_not_depend_on_the_units_of_actions():
    wide = [rl.Piecewise(5 + 1e6 * loss.breaks, loss.values) for loss in steps(40)]
    np.testing.assert_allclose(
        rl.replay(rl.CEPoM(rl.Interval(5, 5 + 1e6), 40), wide).round_losses,
        rl.replay(rl.CEPoM(UNIT, 40), steps(40)).round_losses,
        atol=1e-8,
    )


@pytest.mark.parametrize("at", [0.0, 0.5, 1.0])
def test_very_narrow_pieces_stay_finite(at):
    rng, learner = np.random.default_rng(0), rl.CEPoM(UNIT, 100)
    for width in [1e-5, 1e-12, 2e-16, 1e-90, 5e-324] * 30:
        breaks = np.unique([at - width, at + width])
        values = np.array([1, 0, 1][: len(breaks) + 1])
        learner.update(rl.Piecewise(breaks, values if rng.random() < 0.9 else 1 - values))
        p = learner.strategy()._explicit()[1]
        assert (p >= 0).all()
        assert p.sum() == pytest.approx(1)


def test_at_the_cap_it_warns_once_and_keeps_its_pieces():
    learner, losses = rl.CEPoM(UNIT, 30, max_pieces=20), steps(30)
    with pytest.warns(RuntimeWarning, match="max_pieces=20 in round 9") as caught:
        run = rl.replay(learner, losses)
    assert len(caught) == 1
    fixed = rl.CEPoM(UNIT, 30, schedule=learner._support.lows[:, 0])
    np.testing.assert_allclose(rl.replay(fixed, losses).round_losses, run.round_losses, atol=1e-9)


def test_cepom_learns_from_sloped_and_callable_losses():
    for loss in (rl.Piecewise([0.7], [1, 1], [-1, 0]), lambda x: abs(x - 0.7)):
        run = rl.replay(rl.CEPoM(UNIT, 100), [loss] * 100)
        assert run.regret.external < rl.replay(rl.Uniform(UNIT), [loss] * 100).regret.external / 3


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: rl.DEPoM(UNIT, 10), "lipschitz or eps"),
        (lambda: rl.DEPoM(UNIT, 0, eps=0.1), "horizon"),
        (lambda: rl.DEPoM(rl.Finite(2), 10, eps=0.1), "no cover"),
        (lambda: rl.DEPoM(rl.Finite(10**6), 10), "limit"),
        (lambda: rl.DEPoM(rl.Finite(2), 10, potential="cubic"), "cubic"),
        (lambda: rl.DEPoM(rl.Finite(2), 10, potential="polynomial", learning_rate=1), "takes no"),
        (lambda: rl.CEPoM(rl.Finite(2), 10), "needs an Interval"),
        (lambda: rl.CEPoM(UNIT, 10, max_pieces=10**6), "limit"),
        (lambda: rl.CEPoM(UNIT, 10, schedule=[2]), "must lie in"),
        (lambda: rl.CEPoM(UNIT, 10, schedule=[0.1, 0.2], max_pieces=2), "limit of 2"),
    ],
)
def test_bad_settings_are_named(make, cause):
    with pytest.raises(rl.InputError, match=cause):
        make()
