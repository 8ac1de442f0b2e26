"""The continuous-time learners and the simulator."""

import math

import numpy as np
import pytest
from scipy import special

import regretless as rl

N = 4
MAKERS = {
    "hedge": lambda n=N, v=1: rl.ContinuousHedge(n, volatility=v),
    "fixed": lambda n=N, v=1: rl.ContinuousHedge(n, 1.0, volatility=v),
    "quantile": lambda n=N, v=1: rl.ContinuousQuantile(rl.Finite(n), volatility=v),
    "independent": lambda n=N, v=1: rl.ContinuousQuantile(n, True, volatility=v),
}
ORACLES = {
    "hedge": lambda t, gains, _: np.exp(math.sqrt(math.log(N) / t) * gains),
    "fixed": lambda t, gains, _: np.exp(math.sqrt(2 * math.log(N)) * gains),
    "quantile": lambda t, _, regrets: special.erfi(regrets.clip(0) / (2 * math.sqrt(2 * t))),
    "independent": lambda t, _, regrets: special.erfi(regrets.clip(0) / math.sqrt(2 * t)),
}
MATRIX = np.array([[1, 0.8, -0.3], [0.8, 1, 0], [-0.3, 0, 1]])
each_rule = pytest.mark.parametrize("name", MAKERS)


def increments(steps=200):
    rng = np.random.default_rng(0)
    dt = rng.exponential(0.01, steps) * (np.arange(steps) % 7 != 3)
    return rng.normal(0, 0.1, (steps, N)), dt


@each_rule
def test_the_loop_and_replay_follow_the_paper_line_by_line(name):
    moves, dts = increments()
    learner, series = MAKERS[name](), MAKERS[name]().replay(moves, dts)
    t, gains, reward = 0.0, np.zeros(N), 0.0
    for k, (move, dt) in enumerate(zip(moves, dts, strict=True)):
        weights = ORACLES[name](t, gains, gains - reward) if t else np.ones(N)
        p = weights / weights.sum() if weights.any() else np.full(N, 1 / N)
        np.testing.assert_allclose(learner.strategy().probabilities, p, atol=1e-9)
        np.testing.assert_allclose(series.weights[k], p, atol=1e-9)
        learner.update(move, dt)
        t, gains, reward = t + dt, gains + move, reward + p @ move
    assert (learner.time, learner.reward) == pytest.approx((t, reward))
    assert series.regret[-1] == pytest.approx(gains.max() - reward)
    np.testing.assert_allclose(learner.regrets, gains - reward, atol=1e-9)


@each_rule
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_weights_do_not_depend_on_units(name, unit):
    moves, dt = increments()
    plain, scaled = MAKERS[name]().replay(moves, dt), MAKERS[name](v=unit).replay(moves * unit, dt)
    np.testing.assert_allclose(scaled.weights, plain.weights, atol=1e-9)
    np.testing.assert_allclose(scaled.bound, plain.bound * unit)


@pytest.mark.parametrize("name", ["hedge", "quantile", "independent"])
def test_gains_before_any_time_passes_make_it_follow_the_leader(name):
    learner = MAKERS[name]()
    learner.update([1e100, 0, 1e99, -1e100], 0)
    assert learner.strategy().probabilities.tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("gains", "dt"),
    [([0] * 3, 1), ([np.nan] * N, 1), ([1] * N, -1), ([1] * N, np.inf), ([1] * N, [1]), ("a", 1)],
)
def test_a_bad_step_changes_nothing(gains, dt):
    learner = rl.ContinuousQuantile(N)
    with pytest.raises(rl.InputError):
        learner.update(gains, dt)
    assert not learner.time
    assert not learner.regrets.any()


def test_the_bounds_are_the_papers():
    known = {"hedge": 2 * math.log(100) ** 0.5, "fixed": (2 * math.log(100)) ** 0.5}
    for name, value in (known | {"quantile": 2 * 3.7130}).items():
        learner = MAKERS[name](100)
        learner.update(np.zeros(100), 1)
        assert learner.bound().value == pytest.approx(value, rel=1e-4)
        assert "time grid" in learner.bound().against
    assert learner.bound(0.1).value == pytest.approx(2 * 2.7211, rel=1e-4)
    learner = MAKERS["independent"]()
    learner.update(np.zeros(N), 1)
    assert special.hyp1f1(-0.5, 0.5, learner.bound().value ** 2 / 2) == pytest.approx(1 - 3 * N)


@each_rule
def test_simulated_paths_are_what_the_learner_does_on_those_gains(name):
    times = np.append(0, increments(60)[1].cumsum())
    result = rl.simulate(MAKERS[name](v=3), paths=3, times=times, correlation="leader", eps=0.5)
    for path, gains in enumerate(result.gains):
        series = MAKERS[name](v=3).replay(np.diff(gains, axis=0), np.diff(times))
        np.testing.assert_allclose(result.reward[path], series.reward, atol=1e-8)
        np.testing.assert_allclose(result.regret[path], series.regret, atol=1e-8)
        second = np.sort(gains)[:, -2] - series.reward
        np.testing.assert_allclose(result.quantile_regret[path], second, atol=1e-8)


def common(rho):
    return rho + (1 - rho) * np.eye(3)


@pytest.mark.parametrize(
    ("correlation", "expected"),
    [
        (0, common(0)),
        (0.6, common(0.6)),
        (-0.5, common(-0.5)),
        ("wave", common(0.5)),
        (MATRIX, MATRIX),
        (np.ones((3, 3)), common(1)),
        (lambda t, gains: MATRIX, MATRIX),
        (lambda t, gains: np.broadcast_to(MATRIX, (len(gains), 3, 3)), MATRIX),
    ],
)
def test_mean_and_covariance(correlation, expected):
    drift, spread = np.array([1, 0, -2]), np.array([1, 2, 0.5])
    model = {"correlation": correlation, "drift": drift, "volatility": spread}
    result = rl.simulate(rl.ContinuousHedge(3), paths=20_000, times=[0, 1, 1, 2], **model)
    scaled = (result.gains[:, -1] - 2 * drift) / spread / math.sqrt(2)
    np.testing.assert_allclose(scaled.mean(axis=0), 0, atol=0.03)
    np.testing.assert_allclose(np.cov(scaled.T), expected, atol=0.04)


def test_the_leader_moves_against_the_others_built_in_or_by_function():
    def leader(t, gains):
        signs = np.where(np.arange(3) == gains.argmax(axis=1)[:, None], 1, -1)
        return signs[:, :, None] * signs[:, None, :]

    for kind in ("leader", leader):
        gains = rl.simulate(rl.ContinuousHedge(3), paths=1, steps=2000, correlation=kind).gains[0]
        moves = np.diff(gains, axis=0)
        ahead = np.take_along_axis(moves, gains[:-1].argmax(axis=1)[:, None], axis=1)[:, 0]
        np.testing.assert_allclose(moves.sum(axis=1), -ahead, atol=1e-7)
        assert (ahead**2).sum() == pytest.approx(1, abs=0.1)


def test_seeds_repeat_however_the_work_is_split(monkeypatch):
    def run(seed):
        return rl.simulate(rl.ContinuousQuantile(3), paths=5, steps=50, seed=seed).regret

    first = run(1)
    monkeypatch.setattr("regretless._research.simulate.simulation._STRIP", 100)
    np.testing.assert_array_equal(run(1), first)
    assert not np.array_equal(run(2), first)


@each_rule
def test_any_excess_over_a_bound_is_small_and_falls_with_the_step(name):
    kind = 0 if name == "independent" else "leader"
    coarse, fine = (
        rl.simulate(MAKERS[name](2), paths=300, steps=steps, correlation=kind).to_dict()
        for steps in (20, 2000)
    )
    assert fine["proved"]
    assert fine["regret"]["worst"] < fine["regret"]["bound"]
    assert fine["regret"]["largest_excess"] <= coarse["regret"]["largest_excess"] / 3


@pytest.mark.parametrize(
    ("name", "model", "proved"),
    [
        ("hedge", {"correlation": "wave", "volatility": 0.5}, True),
        ("hedge", {"drift": [1, 0, 0, 0]}, False),
        ("quantile", {"volatility": 1.1}, False),
        ("independent", {"correlation": np.eye(N)}, True),
        ("independent", {"correlation": 0.1}, False),
        ("independent", {"correlation": lambda t, gains: np.eye(N)}, False),
        ("independent", {"volatility": 0.5}, False),
    ],
)
def test_a_bound_is_called_proved_only_under_its_conditions(name, model, proved):
    assert rl.simulate(MAKERS[name](), paths=2, steps=3, **model).proved is proved


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"paths": 10**9}, "limit"),
        ({"steps": 10**15}, "limit"),
        ({"correlation": -0.9}, "between -0.333"),
        ({"correlation": "waves"}, "wave"),
        ({"correlation": MATRIX}, "shape"),
        ({"correlation": 2 * np.eye(N)}, "diagonal"),
        ({"correlation": 2 * np.eye(N) - 1}, "eigenvalue"),
        ({"times": [0, 2, 1]}, "never fall"),
        ({"times": [0, 1], "steps": 3}, "either"),
        ({"drift": [1, 2]}, "drift"),
        ({"volatility": -1}, "negative"),
        ({"eps": 0}, "eps"),
    ],
)
def test_bad_requests_name_their_cause(model, cause):
    with pytest.raises(rl.InputError, match=cause):
        rl.simulate(rl.ContinuousHedge(N), **model)


def ito_residual(steps, covariance):
    """The reward, less Ito's formula for it with F = log sum exp(eta G) / eta."""
    result = rl.simulate(rl.ContinuousHedge(3, 1.0), paths=200, steps=steps, correlation=MATRIX)
    eta = math.sqrt(2 * math.log(3))
    ends = special.logsumexp(eta * result.gains[:, [0, -1]], axis=2) / eta
    p = special.softmax(eta * result.gains[:, :-1], axis=2)
    # The sum over i and j of the Hessian, eta (diag p - p p'), times the covariance.
    curvature = eta * (p @ covariance.diagonal() - np.vecdot(p @ covariance, p))
    formula = ends[:, 1] - ends[:, 0] - curvature.sum(axis=1) / steps / 2
    return np.sqrt(np.mean((result.reward[:, -1] - formula) ** 2))


def test_the_ito_residual_falls_as_the_root_of_the_step_but_only_with_the_double_sum():
    steps = [16, 160, 1600]
    residuals = [ito_residual(each, MATRIX) for each in steps]
    assert np.polyfit(np.log(steps), np.log(residuals), 1)[0] == pytest.approx(-0.5, abs=0.08)
    assert ito_residual(1600, np.eye(3)) > 4 * residuals[-1]


@each_rule
def test_on_the_dow_jones_stocks(name, shared_data):
    prices = np.loadtxt(shared_data / "portfolio" / "djia.csv", delimiter=",", skiprows=1)
    returns = np.diff(np.log(prices), axis=0)
    series = MAKERS[name](30, 1.0).replay(returns, dt=1 / len(returns))
    assert series.regret[-1] < series.bound[-1]
    returns[300:] *= -1
    changed = MAKERS[name](30, 1.0).replay(returns, dt=1 / len(returns))
    np.testing.assert_array_equal(changed.weights[:301], series.weights[:301])
    assert not np.allclose(changed.weights[301], series.weights[301])
