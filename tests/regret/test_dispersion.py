import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl
from regretless.adversaries import halving, lower_bound, smoothed

UNIT = rl.Interval(0, 1)


@given(st.integers(0, 999), st.integers(1, 20), st.floats(0, 1))
def test_counts_agree_with_brute_force(seed, rounds, width):
    losses = oracles.random_steps(np.random.default_rng(seed), rounds, jumps=3)
    breaks = np.array([loss.breaks for loss in losses])
    most = max(((breaks - x >= 0) & (breaks - x <= width)).any(axis=1).sum() for x in breaks.flat)
    assert rl.dispersion(losses, UNIT).count(width) == rl.dispersion(losses).count(width) == most


def test_a_bend_is_no_jump():
    auctions = rl.problems.reserve_price([1, 1, 2, 2], [0.3, 0.7, 0.3, 0.9])
    assert rl.dispersion(auctions).count(0.1) == 1
    assert rl.dispersion([rl.Piecewise([0.5], [1, 1])]).place is None


def test_beta_tells_dispersed_jumps_from_piles():
    assert rl.dispersion(smoothed(5000)).beta > 0.6
    assert not rl.dispersion(lower_bound(5000)).piled_up
    assert rl.dispersion(halving(5000)).beta < 0.1
    assert rl.dispersion(halving(48)).piled_up


def test_callables_are_refused():
    with pytest.raises(rl.InputError, match="Piecewise"):
        rl.dispersion([np.abs], UNIT)


@pytest.mark.parametrize("learner", [rl.Swap, rl.Hedge])
def test_halving_forces_linear_regret(learner):
    runs = [rl.replay(learner(UNIT), halving(48, seed)) for seed in range(20)]
    assert all(run.best_fixed.total_loss == 0 for run in runs)
    assert np.mean([run.regret.external for run in runs]) == pytest.approx(24, abs=2)


def test_the_lower_bound_forces_square_root_regret():
    runs = [rl.replay(rl.Swap(UNIT), lower_bound(1600, seed)) for seed in range(20)]
    assert np.mean([run.regret.external for run in runs]) > 0.6 * np.sqrt(1600 / 4 / np.pi)


def test_smoothed_jumps_have_the_stated_density():
    found = rl.dispersion(smoothed(20_000, jumps=1, density=10))
    jumps = 20_000 * (0.2**2 + 0.8**2)  # rounds in which the two pieces' losses differ
    assert found.count(0.1) == found.count(1) == pytest.approx(jumps, rel=0.02)
    assert found.count(0.01) == pytest.approx(jumps / 10, rel=0.1)
