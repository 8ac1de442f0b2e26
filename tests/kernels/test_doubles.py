import math

import numpy as np
import pytest

from regretless._kernels.doubles import careful_sum, double_before, touching

EDGES = [0.0, -0.0, 5e-324, -5e-324, 1.0, -1.0, 19.99, 2.0**-1022, 1.7e308, -1.7e308, math.inf]


@pytest.mark.parametrize("x", EDGES)
def test_the_double_before(x):
    assert double_before(x) == math.nextafter(x, -math.inf)


def test_touching_knots():
    rng = np.random.default_rng(0)
    some = np.append(rng.normal(size=100), [0.0, 5e-324, -5e-324])
    knots = np.unique(np.append(some, np.nextafter(some[::2], np.inf)))
    expected = np.flatnonzero(np.nextafter(knots[:-1], np.inf) == knots[1:])
    assert touching(knots).tolist() == expected.tolist()
    assert len(touching(knots[:1])) == 0


@pytest.mark.parametrize("seed", range(20))
def test_a_careful_sum_is_the_rounded_true_one(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=10_000) * 10.0 ** rng.integers(-4, 5, 10_000)
    assert careful_sum(values) == math.fsum(values)
    assert careful_sum(np.array([1e16, 1.0, -1e16])) == 1.0
