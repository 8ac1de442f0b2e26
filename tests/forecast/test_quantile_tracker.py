import numpy as np
import pytest
from scipy.stats import norm

from regretless._errors import InputError
from regretless._forecast import quantiles
from regretless._forecast.mixing.rows import schedule

LEVELS = [0.025, 0.1, 0.25, 0.45, 0.5, 0.55, 0.75, 0.9, 0.975]


def tracked(points, outcomes, delay=0):
    steps = schedule(np.arange(len(points), dtype=float), delay)
    return quantiles.track(quantiles.start(LEVELS), points, outcomes, steps)[0]


@pytest.mark.parametrize("delay", [0, 24])
def test_levels_never_cross_and_each_is_hit_at_its_rate(delay):
    for seed in range(5):
        outcomes = np.random.default_rng(seed).exponential(size=4000) * np.linspace(1, 5, 4000)
        found = tracked(np.zeros(4000), outcomes, delay)
        assert (np.diff(found) >= 0).all()
        assert (outcomes[:, None] <= found)[50:].mean(0) == pytest.approx(LEVELS, abs=0.015)


def test_it_finds_the_normal_quantiles_behind_a_bias():
    found = tracked(np.zeros(6000), np.random.default_rng(0).normal(7, 2, 6000))
    assert np.median(found[1000:], axis=0) == pytest.approx(norm.ppf(LEVELS, 7, 2), abs=0.2)


def test_steps_in_any_order_equal_single_calls():
    rng = np.random.default_rng(1)
    points, outcomes = rng.normal(size=(2, 300))
    points[::17], outcomes[::13] = np.nan, np.nan
    moments = np.r_[np.arange(300), np.arange(300) + rng.exponential(9, 300)]
    steps = np.r_[np.arange(300), ~np.arange(300)][np.argsort(moments)]
    state, notes = quantiles.start(LEVELS), np.zeros((300, quantiles.note_size(len(LEVELS))))
    found = np.empty((300, len(LEVELS)))
    for step in steps:
        if step >= 0:
            quantiles.forecast(state, points[step], notes[step], found[step])
        else:
            quantiles.learn(state, notes[~step], outcomes[~step])
    batch, _ = quantiles.track(quantiles.start(LEVELS), points, outcomes, steps)
    np.testing.assert_array_equal(batch, found)
    assert (np.isnan(found).any(axis=1) == np.isnan(points)).all()


@pytest.mark.parametrize("levels", [[0, 0.5], [0.5, 1], [0.6, 0.4], [0.5, 0.5], [np.nan]])
def test_bad_levels_are_refused(levels):
    with pytest.raises(InputError, match="between 0 and 1"):
        quantiles.start(levels)


def test_rows_far_past_the_last_outcome_get_the_quantiles_of_recent_errors():
    outcomes = np.r_[np.random.default_rng(0).normal(size=600), np.full(2000, np.nan)]
    assert tracked(np.zeros(2600), outcomes)[-1] == pytest.approx(norm.ppf(LEVELS), abs=0.3)
