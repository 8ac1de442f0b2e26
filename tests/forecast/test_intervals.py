import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import expon

import regretless as rl
from regretless._forecast import quantiles
from regretless._forecast.intervals.windows import running_coverage, worst_by_chance

ROWS = 3000
TIME, ZEROS = np.arange(ROWS) / ROWS, np.zeros(ROWS)
ERRORS = {
    "steady": lambda rng: rng.normal(size=ROWS),
    "heavy tails": lambda rng: rng.standard_cauchy(ROWS),
    "jumps": lambda rng: rng.normal(size=ROWS) * np.where(TIME < 0.5, 1, 20) + 50 * (TIME > 0.75),
    "growing": lambda rng: rng.normal(size=ROWS) * np.exp(8 * TIME),
    "persistent": lambda rng: lfilter([1], [1, -0.95], rng.normal(size=ROWS)),
    "counts": lambda rng: rng.poisson(2, ROWS),
}


def errors(kind, seed=0):
    return 1.0 * ERRORS[kind](np.random.default_rng(seed))


@pytest.mark.parametrize("kind", ERRORS)
@pytest.mark.parametrize(("level", "delay"), [(0.9, 0), (0.9, 24), (0.5, 0), (0.99, 0)])
def test_coverage_is_kept(kind, level, delay):
    found = [rl.intervals(ZEROS, errors(kind, seed), level, delay).coverage for seed in range(5)]
    assert found == pytest.approx([level] * 5, abs=0.015 if delay else 0.01)


def test_rows_of_one_time_count_alike_though_they_are_learned_in_turn():
    sizes, rows = np.tile([1, 10, 1000], 4000), np.arange(12_000)
    outcomes = sizes * np.random.default_rng(0).normal(10, 1, 12_000)
    found = rl.intervals(10 * sizes, outcomes, times=rows // 3)
    assert found.coverage == pytest.approx(0.9, abs=0.004)


def test_outcomes_that_are_always_sparse_raise_no_doubt_about_the_last_rows():
    found = rl.intervals(ZEROS, np.where(np.arange(ROWS) % 10, np.nan, errors("steady")))
    assert found.coverage == pytest.approx(0.9, abs=0.02)
    assert len(found.notices) == 1


def test_persistent_errors_get_a_band_as_narrow_as_their_news():
    widths = [rl.intervals(ZEROS, errors("persistent", seed)).mean_width for seed in range(5)]
    assert np.mean(widths) == pytest.approx(3.29, rel=0.1)  # the errors' own spread gives 10.5


@pytest.mark.parametrize(
    ("shape", "below", "above"),
    [
        ({}, 0.05, 0.05),
        ({"below": 0.02}, 0.02, 0.08),
        ({"side": "upper"}, 0, 0.1),
        ({"side": "lower"}, 0.1, 0),
    ],
)
def test_each_end_finds_its_own_quantile_of_a_skewed_error(shape, below, above):
    found = rl.intervals(ZEROS, np.random.default_rng(0).exponential(size=ROWS), **shape)
    assert (found.below, found.above) == pytest.approx((below, above), abs=0.005)
    wanted = expon.ppf(below) if below else -math.inf, expon.ppf(1 - above)
    assert (np.median(found.low), np.median(found.high)) == pytest.approx(wanted, 0.12, 0.03)


def test_a_wild_outcome_or_forecast_is_soon_forgotten():
    for seed in range(5):
        clean, wild = errors("steady", seed), np.where(np.arange(ROWS) == 500, 1e9, 0)
        usual = rl.intervals(ZEROS, clean)
        for found in rl.intervals(ZEROS, clean + wild), rl.intervals(wild, clean):
            ratio = (found.high - found.low)[550:700] / (usual.high - usual.low)[550:700]
            assert ratio.mean() < 1.2


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e6)])
def test_units_do_not_matter(factor, shift):
    points = 10 + np.sin(TIME * 50)
    outcomes = points + errors("persistent")
    found = rl.intervals(points * factor + shift, outcomes * factor + shift)
    usual = rl.intervals(points, outcomes)
    assert found.interval_score / factor == pytest.approx(usual.interval_score, rel=0.01)


NUMBERS = st.sampled_from([0.0, 1e100, 1e-300, 1.0]) | st.floats(0, 1e100)


@given(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=80), st.integers(0, 3))
def test_a_band_is_finite_ordered_and_within_its_bounds(rows, delay):
    points, outcomes = np.array(rows).T
    found = rl.intervals(points - 1, outcomes, delay=delay, low=0)
    assert (np.diff([np.zeros(len(rows)), found.low, found.centre, found.high], axis=0) >= 0).all()
    assert np.isfinite(found.high).all()


def test_outcomes_that_are_mostly_zero():
    rng = np.random.default_rng(0)
    outcomes = np.minimum(rng.exponential(size=ROWS) * (rng.random(ROWS) < 0.3), 4)
    found = rl.intervals(ZEROS + 0.3, outcomes, low=0, high=4)
    assert np.median(found.low) == 0
    assert found.high.max() <= 4
    assert found.above == pytest.approx(0.05, abs=0.01)
    assert found.below < 0.06


@pytest.mark.parametrize("delay", [0, 7])
def test_the_proved_bound_on_misses_holds_against_an_adversary(delay):
    """Outcomes in [-1, 1] fall just outside the band whenever they can."""
    rng, tracker, waiting, above = np.random.default_rng(0), rl.IntervalTracker(), [], 0
    for t in range(4000):
        high = tracker.predict(0).high
        waiting.append(max(high + 0.01, -1) if high < 0.99 else rng.uniform(-1, 1))
        above += delay < t < 4000 - delay and waiting[-1] > high
        if t >= delay:
            tracker.update(waiting.pop(0))
    theta = tracker._state[quantiles._HEAD :].view(quantiles._LEVEL)["theta"][1]
    step = 0.007 / math.sqrt(0.05 * 0.95 * (1 + delay))
    assert above <= 0.05 * (4000 - 2 * delay - 1) + (theta + 0.75) / step
    assert above < 0.1 * 4000


def test_the_window_holds_the_latest_errors_in_order():
    state, outcomes = quantiles.start([0.5]), errors("counts") + errors("steady").round(1)
    quantiles.track(state, ZEROS, outcomes, np.c_[np.arange(ROWS), ~np.arange(ROWS)].ravel())
    window = state[: quantiles._HEAD].view(quantiles._SHARED)[0]["window"]
    assert window["ordered"].tolist() == sorted(outcomes[-512:])


def test_the_figures_are_those_of_the_plain_formulas():
    points, outcomes = ZEROS[:400].copy(), errors("steady")[:400]
    points[[0, 50]], outcomes[[1, 90, 399]] = np.nan, np.nan
    found = rl.intervals(points, outcomes, 0.8, delay=3)
    rows = [t for t in range(6, 399) if t not in (50, 90)]  # row 2 is first used in row 6
    low, high, y = found.low[rows], found.high[rows], outcomes[rows]
    hits = (low <= y) & (y <= high)
    windows = [hits[t : t + 100].mean() for t in range(len(rows) - 99)]
    first = np.argmin(windows)
    assert np.flatnonzero(found.scored).tolist() == rows
    assert found.coverage == hits.mean()
    assert found.worst_window[:4] == (min(windows), rows[first], rows[first + 99], 100)
    scores = high - low + 10 * np.maximum(low - y, 0) + 10 * np.maximum(y - high, 0)
    assert found.interval_score == pytest.approx(scores.mean())
    assert np.isnan([found.low[50], found.centre[50], found.high[50]]).all()
    assert [notice.split(";")[0] for notice in found.notices] == [
        "the forecast is missing in 2 rows, of which the first is row 0",
        "the outcome is missing in 2 rows, of which the first is row 1",
    ]


@pytest.mark.parametrize(
    ("rows", "length", "level"), [(110, 100, 0.9), (400, 100, 0.5), (20_000, 500, 0.99)]
)
def test_the_worst_window_by_chance_agrees_with_simulation(rows, length, level):
    rng = np.random.default_rng(0)
    worst = [running_coverage(rng.random(rows) < level, length).min() for _ in range(201)]
    assert worst_by_chance(rows, length, level) == pytest.approx(np.median(worst), abs=1.1 / length)


@pytest.mark.parametrize(
    ("outcomes", "notice"),
    [
        ([None, None], "no band could be tested"),
        ([1, 2, 3, None], "only 2 rows could be scored, and a 90% band needs 40"),
        (ZEROS, "as 100.0% of outcomes lie exactly on an end"),
        (3.0 ** np.arange(100), "far from that of a 90% band"),
        ([*errors("steady"), None, None, None], "a delay of 2 tests them that far"),
    ],
)
def test_a_band_that_cannot_be_trusted_says_so(outcomes, notice):
    assert notice in " ".join(rl.intervals(np.zeros(len(outcomes)), outcomes).notices)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        *(({"level": level}, "level must lie between 0 and 1") for level in (0, 1, 90, -0.1)),
        ({"level": math.nan}, "level is nan"),
        ({"side": "top"}, "side must be both, upper or lower"),
        ({"below": 0.1}, "below must lie between 0 and 0.1"),
        ({"below": 0.01, "side": "upper"}, "there is one"),
        ({"low": 2, "high": 2}, "must be below high"),
        ({"low": math.inf}, "low is inf"),
    ],
)
def test_a_bad_shape_is_refused(shape, cause):
    with pytest.raises(rl.InputError, match=cause):
        rl.intervals([1], [1], **shape)
    with pytest.raises(rl.InputError, match=cause):
        rl.IntervalTracker(**shape)


def test_a_bad_outcome_is_named():
    with pytest.raises(rl.InputError, match=r"outcomes\[1\] is -1.0; .* in \[0, inf\]"):
        rl.intervals([1, 1], [1, -1], low=0)
    with pytest.raises(rl.InputError, match=r"outcomes\[0\] is inf"):
        rl.intervals([1], [math.inf])


@pytest.mark.parametrize(("name", "most"), [("sp500", 41.9), ("victoria", 0.4)])
def test_real_data(shared_data, name, most):
    table = pd.read_csv(shared_data / f"calibration/{name}.csv")
    found = rl.intervals(table["forecast"], table["outcome"])
    assert found.interval_score < most
    assert found.coverage == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("row", [0, 150])
def test_a_wild_cell_is_named(row):
    outcomes, forecasts = errors("steady")[:300], np.zeros(300)
    assert not rl.intervals(forecasts, outcomes).notices
    forecasts[row] = 99999
    for pair in (forecasts, outcomes), (outcomes, forecasts):
        assert f"far out of line in row {row}," in rl.intervals(*pair).notices[0]
