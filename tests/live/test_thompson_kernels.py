"""The default policy's kernels against slow, dense oracles."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from regretless import Piecewise
from regretless._live.policies.evidence import Evidence
from regretless._live.policies.protocol import Observation, Revealed
from regretless._live.policies.thompson import cells, gaussian, tallies
from regretless._live.policies.thompson.stretches import Stretches


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_posterior_matches_dense_algebra(axes):
    rng = np.random.default_rng(axes)
    points, centres = rng.random((20, axes)), rng.random((15, axes))
    means, errors = rng.normal(size=20), rng.random(20)
    signal, lengths = 1.7, rng.uniform(0.1, 0.5, axes)

    def prior(a, b):
        distance = np.sqrt(3) * np.linalg.norm((a[:, None] - b) / lengths, axis=2)
        return signal * (1 + (1 + distance) * np.exp(-distance))

    marginal, settings = prior(points, points) + np.diag(errors), np.log([signal, 1, *lengths])
    density = multivariate_normal(cov=marginal).logpdf(means) + 10 * np.log(2 * np.pi)
    assert gaussian.likelihood(means, errors, points, settings) == pytest.approx(density)
    gain = prior(centres, points) @ np.linalg.inv(marginal)
    mean, factor = gaussian.posterior(means, errors, points, settings, centres)
    assert mean == pytest.approx(gain @ means, abs=1e-6)
    covariance = prior(centres, centres) - gain @ prior(points, centres)
    assert factor @ factor.T == pytest.approx(covariance, abs=1e-6)


@pytest.mark.parametrize("factor", [[[1.0], [1.0]], [[1.0, 0.0], [0.0, 1.0]]])
def test_win_shares_match_the_normal_law(factor):
    normals, far = np.random.default_rng(0).normal(size=(20_000, 2)), np.full(2, np.inf)
    shares = gaussian.win_shares(np.array([0.0, 1.0]), np.array(factor), -far, far, normals)
    assert shares[0] == pytest.approx(norm.cdf(0.5**0.5), abs=0.01)


def logged(points, losses):
    """Rows of asks that were each told at once."""
    evidence = Evidence.empty(points.shape[1])
    evidence.asked, evidence.asks = points.ravel().tolist(), len(points)
    ids = np.arange(len(points))
    evidence.told = np.column_stack([ids, losses, ids + 1, points]).ravel().tolist()
    evidence.update()
    return evidence.rows


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_points_lie_in_their_cells(axes):
    starts, points = cells.first_starts(axes), np.random.default_rng(0).random((500, axes))
    found = cells.locate(starts, points)
    assert (cells.corners(starts[found], axes, 0) <= points).all()
    assert (points < cells.corners(starts[found + 1] - 1, axes, 1)).all()


def test_joined_and_moved_tallies_equal_the_tally_of_the_outcomes():
    points, values = np.random.default_rng(0).random((2, 200))
    fine, parts, points = np.arange(9) * 512, np.zeros((8, 4)), points[:, None]
    tallies.add(parts, cells.locate(fine, points), logged(points, values), values, np.ones(200))
    joined, moved = cells.carry(parts, fine, np.array([0, 4096])), 3 * values - 2
    tallies.move(joined, 3.0, -2.0)
    assert joined[0] == pytest.approx([200, moved.sum(), moved @ moved, points.sum()])


def change(places, values):
    rows = logged(places[:, None] / 4, values)
    return tallies.change(4, places, rows, values, np.ones(len(rows)), 1.0)


def test_a_shift_is_a_change_and_an_outlier_or_a_new_habit_is_not():
    rng = np.random.default_rng(0)
    places, values = rng.integers(0, 4, 1000), rng.normal(size=1000)
    assert change(places, values + 2 * (np.arange(1000) >= 900)) == pytest.approx(900, abs=5)
    for row in (0, 3, 500, 997):
        assert np.isnan(change(places, values + 1e6 * (np.arange(1000) == row)))
    assert np.isnan(change(np.sort(places), values + 10 * np.sort(places)))


def test_bounds_hold_the_true_mean_when_only_sales_reveal():
    rng, stretches = np.random.default_rng(0), Stretches(0, 0.0)
    for x, value in rng.random((5000, 2)):
        revealed = Revealed(0, x, Piecewise([], [0], [-1])) if x <= value else None
        stretches.asked(x)
        stretches.add(x, Observation((x,), -x * (x <= value), revealed))
    prices = np.linspace(0.1, 0.7, 7)
    floors, ceilings = stretches.bounds(prices)
    truth = -prices * (1 - prices)
    assert (floors <= truth).all()
    assert (truth <= ceilings).all()
    assert (ceilings < truth / 2).all()
