"""The default policy's kernels against slow, dense oracles."""

import numpy as np
import pytest
from scipy.stats import norm

from regretless import Piecewise
from regretless._live.policies import gaussian, tallies
from regretless._live.policies.protocol import Revealed
from regretless._live.policies.thompson_glimpses import Glimpses


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_posterior_matches_dense_algebra(axes):
    rng = np.random.default_rng(axes)
    points, centres = rng.random((20, axes)), rng.random((15, axes))
    counts, means, squares = rng.integers(1, 9, 20), rng.normal(size=20), rng.random(20)
    signal, noise, lengths = 1.7, 0.3, rng.uniform(0.1, 0.5, axes)

    def prior(a, b):
        distance = np.sqrt(3) * np.linalg.norm((a[:, None] - b) / lengths, axis=2)
        return signal * (1 + (1 + distance) * np.exp(-distance))

    errors = np.diag((squares + 4 * noise) / (counts + 3) / counts)
    gain = prior(centres, points) @ np.linalg.inv(prior(points, points) + errors)
    tally = np.column_stack([counts, means, squares, points])
    mean, factor = gaussian.posterior(tally, points, np.log([signal, noise, *lengths]), centres)
    assert mean == pytest.approx(gain @ means, abs=1e-6)
    covariance = prior(centres, centres) - gain @ prior(points, centres)
    assert factor @ factor.T == pytest.approx(covariance, abs=1e-6)


@pytest.mark.parametrize("factor", [[[1.0], [1.0]], [[1.0, 0.0], [0.0, 1.0]]])
def test_win_shares_match_the_normal_law(factor):
    normals, far = np.random.default_rng(0).normal(size=(20_000, 2)), np.full(2, np.inf)
    shares = gaussian.win_shares(np.array([0.0, 1.0]), np.array(factor), -far, far, normals)
    assert shares[0] == pytest.approx(norm.cdf(0.5**0.5), abs=0.01)


def test_joined_tallies_equal_the_tally_of_the_joined_outcomes():
    log = np.random.default_rng(0).random((200, 3))
    fine, whole = np.arange(9) * 512, np.array([0, 4096])
    parts, joined = np.zeros((8, 4)), np.zeros((1, 4))
    cells = tallies.locate(fine, tallies.keys_of(log[:, 2:].copy()))
    assert cells.tolist() == (8 * log[:, 2]).astype(int).tolist()
    tallies.add(parts, cells, log)
    tallies.carry(joined, whole, parts, fine, 1.0)
    assert joined[0] == pytest.approx(
        [200, log[:, 0].mean(), 200 * log[:, 0].var(), log[:, 2].mean()]
    )


def test_a_shift_is_a_change_and_an_outlier_is_not():
    log = np.random.default_rng(0).normal(size=(1000, 3))
    log[-3, 1] = 1e6
    assert tallies.changed_since(log, 20.0) == 0
    log[-3, 1] = 0
    log[-100:, 1] += 2
    assert tallies.changed_since(log, 20.0) == pytest.approx(100, abs=15)


def test_bounds_hold_the_true_mean_when_only_sales_reveal():
    rng, glimpses = np.random.default_rng(0), Glimpses()
    for x, value in rng.random((5000, 2)):
        revealed = Revealed(0, x, Piecewise([], [0], [-1])) if x <= value else None
        glimpses.add(x, -x * (x <= value), revealed, (0.0, 0.5))
    prices = np.linspace(0.1, 0.7, 7)
    floors, ceilings = glimpses.bounds(prices)
    truth = -prices * (1 - prices)
    assert (floors <= truth).all()
    assert (truth <= ceilings).all()
    assert (ceilings < truth / 2).all()
