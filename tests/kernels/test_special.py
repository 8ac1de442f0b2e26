"""The compiled special functions against SciPy's and against exact series."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, special

from regretless._kernels import expert_weights
from regretless._kernels.special import confluent_root, dawson, scaled_erfi, scaled_fall


def test_dawson():
    zs = np.concatenate([np.linspace(0, 12, 5001), np.geomspace(1e-200, 1e200, 401)])
    np.testing.assert_allclose([dawson(z)[0] for z in zs], special.dawsn(zs), rtol=5e-14)


@pytest.mark.parametrize("z", [1e-9, 0.1, 0.25, 0.26, 0.92, 2.0, 5.03, 7.97, 8.0, 11.0])
def test_erfi_and_the_fall_of_m0_match_their_series_in_exact_arithmetic(z):
    term, fall, integral = Fraction(1), Fraction(0), Fraction(1)
    for k in range(1, 300 if z > 1 else 30):
        term *= Fraction(z) ** 2 / k
        fall += term / (2 * k - 1)
        integral += term / (2 * k + 1)
    floor = math.exp(-z * z)
    assert scaled_fall(z, z, floor) / floor == pytest.approx(float(fall), rel=1e-12, abs=0)
    assert scaled_erfi(z, z) / floor == pytest.approx(z * float(integral), rel=1e-12, abs=0)


@pytest.mark.parametrize(("depth", "known"), [(0, 1.3069), (1, 1.7237), (9, 2.7211), (99, 3.7130)])
def test_lambda(depth, known):
    root = optimize.brentq(lambda x: special.hyp1f1(-0.5, 0.5, x * x / 2) + depth, 1, 5, xtol=1e-14)
    assert confluent_root(float(depth)) == pytest.approx(root, abs=1e-12)
    assert root == pytest.approx(known, abs=5e-5)


def test_gamma():
    assert pytest.approx(confluent_root(0.0), abs=1e-14) == expert_weights.GAMMA


@pytest.mark.parametrize("rule", range(4))
@pytest.mark.parametrize("time", [0.0, 1e-300, 1.0, 1e7, 1e100])
@pytest.mark.parametrize("size", [0.0, 1e-200, 1.0, 1e4, 1e100])
def test_every_rule_gives_probabilities_at_any_scale(rule, time, size):
    for regrets in ([size, -size], [size, size], [-size, -2 * size]):
        p = np.empty(2)
        expert_weights.weigh(rule, np.array(regrets), time, p)
        assert p.sum() == pytest.approx(1)
        assert p[0] >= p[1] >= 0
