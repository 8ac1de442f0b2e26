import re

import numpy as np
import pytest
from scipy.spatial import KDTree

import regretless as rl
from regretless._learners.cover import enclosing_radius, greedy_cover
from regretless._limits import MAX_COVER


def cube(d):
    return rl.Box([0] * d, [1] * d)


def check(space, eps):
    points, rng = greedy_cover(space, eps), np.random.default_rng(0)
    low, high = space._corners()
    inside = rng.uniform(low, high, (3000, len(low)))
    far = (low + high) / 2 + (high - low) * rng.normal(size=inside.shape)
    corners = np.where(rng.random((500, len(low))) < 0.5, low, high)
    actions = space._project(np.vstack([inside, far, corners]))
    assert KDTree(points).query(actions)[0].max() <= eps * (1 + 1e-12)
    np.testing.assert_array_equal(space._project(points), points)
    assert len(points) <= min(MAX_COVER, (3 * enclosing_radius(space) / eps) ** len(low))


@pytest.mark.parametrize(
    ("space", "eps"),
    [
        (rl.Interval(0, 1), 1e-3),
        (rl.Interval(0, 1), 0.5),
        (rl.Interval(0, 1), 0.49),
        (rl.Interval(1e6, 1e6 + 1), 0.01),
        (rl.Interval(0, 1e-50), 1e-52),
        (rl.Box([0, 0], [1000, 1]), 2),
        (cube(2), 0.03),
        (cube(3), 0.15),
        (cube(6), 0.7),
        (cube(12), 1.6),
        (cube(40), 3.17),
        (rl.Ball([1, -2], 3), 0.2),
        (rl.Ball([0] * 3, 1), 0.3),
        (rl.Ball([0] * 5, 1), 0.8),
        (rl.Ball([0] * 100, 1), 1),
    ],
)
def test_it_covers_the_whole_space_within_the_count_of_lemma_3(space, eps):
    check(space, eps)


@pytest.mark.slow
@pytest.mark.parametrize("space", [rl.Interval(0, 1), cube(2), rl.Ball([0] * 4, 2)])
def test_a_refusal_names_an_eps_that_fits(space):
    with pytest.raises(rl.LimitError, match="4,096") as refusal:
        rl.DEPoM(space, 10**9, lipschitz=1)
    eps = float(re.search(r"eps=(\S+) fits", str(refusal.value))[1])
    check(space, eps)
    with pytest.raises(rl.LimitError):
        greedy_cover(space, 0.95 * eps)
