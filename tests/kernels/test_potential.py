from decimal import Decimal, localcontext

import numpy as np
import pytest

from regretless._kernels.potential import _solve, exponential_stationary, polynomial_stationary


def exact_stationary(exponents):
    """Gauss-Jordan on the balance equations, with enough digits for any cancellation here."""
    n = len(exponents)
    rates = [[Decimal(x).exp() for x in row] for row in exponents.tolist()]
    with localcontext(prec=100 + int(np.ptp(exponents))):
        rows = [[rates[i][j] for i in range(n)] + [0] for j in range(n)]
        for j in range(n):
            rows[j][j] = -sum(rates[j][k] for k in range(n) if k != j)
        rows[-1] = [Decimal(1)] * (n + 1)
        for k in range(n):
            rows[k] = [x / rows[k][k] for x in rows[k]]
            for i in set(range(n)) - {k}:
                rows[i] = [x - rows[i][k] * y for x, y in zip(rows[i], rows[k], strict=True)]
        return np.array([float(row[-1]) for row in rows])


@pytest.mark.parametrize("scale", [0.1, 3, 30, 300, 2000])
def test_it_matches_exact_arithmetic_from_any_start(scale):
    rng = np.random.default_rng(0)
    for n in [2, 3, 4, 5, 6] * 4:
        regrets, log_prior = rng.normal(size=(n, n)), rng.normal(size=n)
        exact = exact_stationary(log_prior + scale * regrets)
        for p in (np.eye(n)[0], rng.dirichlet(np.ones(n))):
            exponential_stationary(regrets, float(scale), log_prior, p)
            np.testing.assert_allclose(p, exact, atol=1e-10)


@pytest.mark.parametrize("barrier", [10, 40, 500, 5000])
def test_two_classes_share_mass_by_their_tiny_rates(barrier):
    regrets = np.zeros((6, 6))
    regrets[:3, 3:], regrets[3:, :3] = -barrier, np.log(4) - barrier
    p = np.full(6, 1 / 6)  # already balanced to within exp(-barrier)
    exponential_stationary(regrets, 1.0, np.zeros(6), p)
    np.testing.assert_allclose(p, np.repeat([0.8, 0.2], 3) / 3, atol=1e-10)


@pytest.mark.parametrize("share", [0.1, 0.3, 1])
def test_polynomial_rates_balance_on_reducible_chains_too(share):
    rng = np.random.default_rng(0)
    for _ in range(50):
        regrets = rng.normal(size=(7, 7)) * (rng.random((7, 7)) < share) * (1 - np.eye(7))
        p, rates = rng.dirichlet(np.ones(7)), np.maximum(regrets, 0) ** 3
        polynomial_stationary(regrets, 3, p)
        assert p.sum() == pytest.approx(1)
        np.testing.assert_allclose(p @ rates, p * rates.sum(axis=1), atol=1e-10)


@pytest.mark.parametrize("barrier", [8, 300, 900])
def test_a_slow_chain_with_underflowed_rates_matches_exact_arithmetic(barrier):
    rng = np.random.default_rng(0)
    for _ in range(5):
        regrets = rng.normal(size=(6, 6))
        regrets[:3, 3:] -= barrier
        regrets[3:, :3] -= barrier
        regrets[rng.integers(3), 3 + rng.integers(3)] = -1000
        p = np.full(6, 1 / 6)
        exponential_stationary(regrets, 1.0, np.zeros(6), p)
        np.testing.assert_allclose(p, exact_stationary(regrets), rtol=1e-9)


def test_harmless_underflow_does_not_need_the_slow_elimination():
    rates = np.array([[1, 1, 0, 0], [1, 1, 1e-9, 0], [0, 0, 1, 1], [1e-9, 0, 1, 1]])
    p = np.array([0.7, 0.1, 0.1, 0.1])
    assert _solve(rates, np.zeros(4), np.full(4, 0.25), p, False)
    np.testing.assert_allclose(p, 0.25)
