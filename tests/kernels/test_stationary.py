import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regretless._kernels.exponential import exp
from regretless._kernels.stationary import UNKNOWN, balance, eliminate, flows


def by_elimination(rates):
    p = np.empty(len(rates))
    eliminate(np.array(rates, float), None, p)
    return p


def by_iteration(rates, tolerance=1e-12):
    rates = np.array(rates, float)
    n, scale = len(rates), rates.max() or 1.0
    p, inflow, outflow = np.full(n, 1 / n), np.empty(n), np.empty(n)
    flows(rates, None, p, inflow, outflow)
    balance(rates, None, p, inflow, outflow, tolerance * scale, 1e-3 * scale, 0.0)
    return p


def chain(seed, n, decades, density=1.0):
    rng = np.random.default_rng(seed)
    rates = 10.0 ** rng.uniform(-decades, decades, (n, n)) * (rng.random((n, n)) < density)
    np.fill_diagonal(rates, 0)
    return rates


@given(st.integers(0, 999), st.integers(1, 6), st.sampled_from([0.5, 8, 25]))
def test_elimination_has_small_relative_error_on_badly_scaled_chains(seed, n, decades):
    rates = chain(seed, n, decades)
    np.testing.assert_allclose(by_elimination(rates), oracles.stationary(rates), rtol=1e-12)


@pytest.mark.parametrize("solve", [by_elimination, by_iteration])
@given(st.integers(0, 9999), st.integers(1, 12), st.sampled_from([0, 6, 140]), st.floats(0, 1))
def test_any_chain_gets_a_balanced_distribution(solve, seed, n, decades, density):
    rates = chain(seed, n, decades, density)
    p = solve(rates)
    assert p.min() >= 0
    assert p.sum() == pytest.approx(1, abs=1e-12)
    assert oracles.imbalance(rates, p) <= 1e-11 * rates.max()


@pytest.mark.parametrize("solve", [by_elimination, by_iteration])
def test_known_chains(solve):
    assert solve([[0, 1], [3, 0]]) == pytest.approx([0.75, 0.25])
    assert solve([[0, 1, 0], [0, 0, 0], [1, 1, 0]]) == pytest.approx([0, 1, 0], abs=1e-11)
    assert solve([[0, -5], [2, 0]]) == pytest.approx([1, 0], abs=1e-11)
    backwards = np.roll(np.diag([1.0, 2, 4, 8]), -1, axis=1)
    assert solve(backwards) == pytest.approx(np.array([8, 4, 2, 1]) / 15)


def test_rates_whose_ratio_overflows():
    assert by_elimination([[0, 1e300], [1e-300, 0]]).tolist() == [0, 1]


def test_a_slowly_mixing_chain_falls_back_to_elimination():
    n = 60
    rates = np.eye(n, k=1) * 1.05 + np.eye(n, k=-1)
    exact = 1.05 ** np.arange(n)
    np.testing.assert_allclose(by_iteration(rates), exact / exact.sum(), rtol=1e-10)


def test_the_vectorised_exponential():
    xs = np.append(np.random.default_rng(0).uniform(-699, 700, 5000), [0, 1e-20, -1e-9])
    np.testing.assert_allclose([exp(x) for x in xs], np.exp(xs), rtol=2e-13)
    assert exp(-701.0) == exp(-1e300) == 0


@pytest.mark.parametrize("seed", range(20))
def test_a_trend_counts_as_part_of_the_rates_and_wakes_states_with_no_mass(seed):
    rng = np.random.default_rng(seed)
    rates, trend = rng.normal(size=(9, 9)) * (1 - np.eye(9)), rng.normal(size=9)
    p, inflow, outflow = np.eye(9)[0].copy(), np.empty(9), np.empty(9)
    flows(rates, trend, p, inflow, outflow)
    outflow[1:] = UNKNOWN
    balance(rates, trend, p, inflow, outflow, 1e-12, 1e-3, 0.0)
    assert p.sum() == pytest.approx(1)
    assert oracles.imbalance(np.maximum(rates + trend[:, None] - trend, 0), p) <= 1e-11
