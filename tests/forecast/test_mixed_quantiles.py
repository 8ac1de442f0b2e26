"""Quantiles from ``mix`` and ``Mixer``."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import regretless as rl
from regretless._forecast.mixing.expert_quantiles import at_levels
from regretless._forecast.mixing.hit_rates import QuantileScores

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
NORMAL = np.array([*map(NormalDist().inv_cdf, LEVELS)])
both_kinds = pytest.mark.parametrize("own", [False, True])


def table(own, seed=0, rows=300, width=1.0, gaps=0.0):
    rng = np.random.default_rng(seed)
    truth, size = 100 + 10 * np.sin(np.arange(rows) / 9), np.exp(0.4 * rng.normal(size=rows))
    x = truth[:, None] + size[:, None] * rng.normal(size=(rows, 4)) * [0.3, 0.5, 1, 2]
    x[:, 1:][rng.random((rows, 3)) < gaps] = np.nan
    if own:
        x = x[:, :, None] + width * size[:, None, None] * NORMAL
    return x, truth + size * rng.normal(size=rows)


def pinball(quantiles, y, levels=LEVELS):
    errors = np.asarray(y)[:, None] - quantiles
    return np.maximum(levels * errors, (levels - 1) * errors).mean(axis=0)


def by_mlpol(x, y, levels=LEVELS, **options):
    options |= {"loss": "pinball", "learner": "mlpol", "screen": False}
    columns = (x[:, :, j] if x.ndim == 3 else x for j in range(len(levels)))
    mixes = (rl.mix(c, y, quantile=q, **options) for c, q in zip(columns, levels, strict=True))
    return np.column_stack([each.predictions for each in mixes])


@pytest.mark.parametrize(("own", "width"), [(False, 1), (True, 1), (True, 0.2), (True, 3)])
@pytest.mark.parametrize("delay", [0, 5])
def test_they_hit_their_levels_and_lose_no_more_than_mlpol(own, width, delay):
    rates, ratios = [], []
    for seed in range(8):
        x, y = table(own, seed, 1500, width, gaps=0.1)
        found = rl.mix(x, y, quantiles=LEVELS, delay=delay)
        assert (np.diff(found.quantiles) >= 0).all()
        assert found.hit_rates == pytest.approx((y[:, None] <= found.quantiles).mean(axis=0))
        rates.append(found.hit_rates)
        ratios.append(
            pinball(found.quantiles, y).sum() / pinball(by_mlpol(x, y, delay=delay), y).sum()
        )
    assert np.mean(rates, axis=0) == pytest.approx(LEVELS, abs=0.02)
    assert np.mean(ratios) <= 1


@both_kinds
def test_real_load_forecasts(shared_data, own):
    frame, levels = pd.read_csv(shared_data / "forecasts/regional_load.csv"), LEVELS.copy()
    levels[[1, 3]] = 0.1, 0.9
    x, y = frame.iloc[:, 1:-1].to_numpy(), frame["load"]
    x = x.reshape(-1, 13, 5) if own else x
    found = rl.mix(x, y, quantiles=levels)
    assert (pinball(found.quantiles, y, levels) <= pinball(by_mlpol(x, y, levels), y, levels)).all()
    assert found.hit_rates == pytest.approx(levels, abs=0.04)


@both_kinds
@pytest.mark.parametrize("delay", [0, 3])
@pytest.mark.parametrize("row", [0, 4, 50])
def test_a_later_outcome_changes_no_earlier_quantile(own, delay, row):
    x, y = table(own, rows=80, gaps=0.2)
    before = rl.mix(x, y, quantiles=LEVELS, delay=delay).quantiles
    y[row:] += 3
    after, same = rl.mix(x, y, quantiles=LEVELS, delay=delay).quantiles, row + delay + 1
    assert (before[:same] == after[:same]).all()
    assert (before[same:] != after[same:]).any()


@both_kinds
@pytest.mark.parametrize("learner", ["default", "hedge"])
def test_a_mixer_gives_the_same_bits_through_a_save(own, learner, tmp_path):
    x, y = table(own, rows=60, gaps=0.2)
    x[30, 0], y[7], times = 99999, np.nan, np.arange(60) // 2
    options = {"quantiles": LEVELS, "learner": learner, "low": 92}
    whole, mixer = rl.mix(x, y, times=times, delay=2, **options), rl.Mixer(4, **options)
    for t in range(60):
        assert mixer.predict(x[t], times[t]) == whole.predictions[t]
        if t >= 2:
            mixer.update(y[t - 2])
        if t % 13 == 5:
            rl.save(mixer, tmp_path / "m")
            mixer = rl.load(tmp_path / "m")
        assert (mixer.quantiles == whole.quantiles[t]).all()
    mixer.update(y[58])
    mixer.update(y[59])
    assert (mixer.hit_rates == whole.hit_rates).all()
    assert whole.quantiles.min() == 92


def test_the_experts_own_quantiles_by_name_or_as_lists():
    x, y = table(True, rows=20)
    x[0, 1] = np.nan
    whole = rl.mix(x, y, quantiles=LEVELS)
    named = rl.mix(
        dict(zip("abcd", map(pd.DataFrame, x.swapaxes(0, 1)), strict=True)), y, quantiles=LEVELS
    )
    assert named.names == tuple("abcd")
    assert (named.quantiles == whole.quantiles).all()
    assert (rl.mix(x.tolist(), y, quantiles=LEVELS).quantiles == whole.quantiles).all()
    assert (whole.predictions == rl.mix(x[:, :, 2], y).predictions).all()
    assert whole.quantiles[0] == pytest.approx(np.nanmedian(x[0], axis=0))
    mixer = rl.Mixer(["a", "b", "c", "d"], quantiles=LEVELS)
    mixer.predict({"d": x[0, 3].tolist(), "a": x[0, 0], "c": x[0, 2]})
    assert (mixer.quantiles == whole.quantiles[0]).all()


@both_kinds
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, -1e4)])
def test_units_do_not_matter(own, scale, shift):
    """A shift matters a little: errors are allowed to grow with the forecast's size."""
    x, y = table(own, rows=100)
    moved = rl.mix(x * scale + shift, y * scale + shift, quantiles=LEVELS).quantiles
    assert (moved - shift) / scale == pytest.approx(
        rl.mix(x, y, quantiles=LEVELS).quantiles, abs=0.2 if shift else 1e-3
    )


@both_kinds
@pytest.mark.parametrize("row", [2, 100])
@pytest.mark.parametrize("fault", ["outcome", "forecast", "stuck"])
def test_a_wild_cell_does_not_last(own, row, fault):
    ratios = []
    for seed in range(5):
        x, y = table(own, seed, 400)
        clean, dirty = rl.mix(x, y, quantiles=LEVELS).quantiles, y.copy()
        if fault == "outcome":
            dirty[row] = 1e9
        else:  # of an expert's own quantiles, only the highest
            x[(slice(row, None if fault == "stuck" else row + 1), 3, -1)[: x.ndim]] = 1e9
        found, later = rl.mix(x, dirty, quantiles=LEVELS).quantiles, slice(row + 50, None)
        ratios.append(pinball(found[later], y[later]).sum() / pinball(clean[later], y[later]).sum())
    assert np.mean(ratios) < 1.2


@both_kinds
def test_they_are_finite_and_ordered_on_any_table(own):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        shape = (50, 1 + seed % 4, 5)[: 2 + own]
        x = rng.normal(size=shape).round(seed % 3) * 10.0 ** rng.choice([-99, 0, 98], shape)
        x[:, 1:][rng.random(x[:, 1:].shape) < 0.5] = np.nan
        if own:
            x[::3, :, seed % 5] = np.nan
        y = rng.normal(size=50).round(seed % 2) * 10.0 ** rng.choice([-99, 0, 98], 50)
        found = rl.mix(x * (seed % 7 > 0), y * (seed % 5 > 0), quantiles=LEVELS).quantiles
        assert np.isfinite(found).all()
        assert (np.diff(found) >= 0).all()


def test_missing_levels_are_interpolated_and_never_extrapolated():
    cells = np.tile(3 + 2 * NORMAL, (1, 4, 1))
    cells[0, 0, [1, 2]] = cells[0, 1, :3] = cells[0, 2] = cells[0, 3, -1] = np.nan
    medians, filled = at_levels(cells, LEVELS, LEVELS)
    assert medians[0] == pytest.approx([3, 3 + 2 * NORMAL[3], np.nan, 3], nan_ok=True)
    assert filled[0, 0] == pytest.approx(3 + 2 * NORMAL)
    assert np.array_equal(filled[0, 1:], cells[0, 1:], equal_nan=True)


def test_a_hit_rate_that_is_far_off_is_a_warning_everywhere(tmp_path):
    x, y = table(False)
    found = rl.mix(x[:, :2], y, loss="pinball", quantile=0.95)
    assert found.quantiles is None
    assert found.hit_rates == [np.mean(y <= found.predictions)]
    assert found.to_dict()["quantiles"]["far_off"] == [True]
    found.report(tmp_path / "p.html")
    for text in (*found.notices, *found.to_dict()["notices"], (tmp_path / "p.html").read_text()):
        assert f"far from its level: {found.hit_rates[0]:.1%} for 95%" in text
    mixer = rl.Mixer(2, quantiles=[0.95], high=90)
    for row, outcome in zip(x[:40, :2], y, strict=False):
        mixer.predict(row)
        mixer.update(outcome)
    assert "far from its level" in mixer.notices[0]


def test_chance_and_ties_seldom_raise_the_warning():
    rng, warned = np.random.default_rng(0), 0
    for rows in [10, 40, 300] * 100:
        scores = QuantileScores.of(LEVELS, np.tile(NORMAL, (rows, 1)), rng.normal(size=rows))
        warned += bool(scores.warning)
    assert warned <= 6
    assert not QuantileScores.of(LEVELS, np.zeros((500, 5)), np.zeros(500)).warning


def test_the_json_and_the_csv(tmp_path):
    x, y = table(True, rows=40, gaps=0.3)
    y[-1] = np.nan
    found = rl.mix(x, y, quantiles=LEVELS)
    told = found.to_dict()
    assert told["forecasts"][0]["quantiles"] == found.quantiles[-1].tolist()
    assert told["quantiles"]["pinball"] == pytest.approx(pinball(found.quantiles[:-1], y[:-1]))
    low, middle, high = np.split(np.nanmedian(x[:-1], axis=1), [2, 3], axis=1)
    high, alpha, y = high[:, ::-1], 2 * LEVELS[:2], y[:-1, None]
    each = high - low + 2 / alpha * (np.maximum(low - y, 0) + np.maximum(y - high, 0))
    weighted = (abs(y - middle)[:, 0] / 2 + each @ (alpha / 2)) / 2.5
    assert told["quantiles"]["median_interval_score"] == pytest.approx(weighted.mean())
    found.to_csv(tmp_path / "o.csv")
    assert pd.read_csv(tmp_path / "o.csv")["quantile_0.95"].to_numpy() == pytest.approx(
        found.quantiles[:, -1]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"quantiles": [0.5, q]}, "strictly between 0 and 1") for q in (0, 1, 95)),
        *(({"quantiles": q}, "levels that ascend") for q in ([], [0.9, 0.1], [0.5, 0.5])),
        ({"quantiles": 0.9}, "must be a list"),
        ({"quantiles": [np.nan]}, "level"),
        ({"quantiles": np.arange(1, 999) / 1000}, "200"),
        ({"quantiles": [0.5], "loss": "pinball"}, "not both"),
        ({"quantiles": [0.5], "loss": "log"}, "forecasts of amounts"),
        ({"quantiles": [0.5], "low": 2, "high": 1}, "must be below"),
        ({"low": 0}, "none are asked for"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        rl.mix([[0, 1]], [1], **options)
    with pytest.raises(ValueError, match=message):
        rl.Mixer(2, **options)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([[1, 2, 3], [1, 2, 3]], "a cell for each level"),
        ([[1, 2], [1, np.inf]], "column 'expert 1': a number must be finite"),
        ([[1, 2], [1, "x"]], "not a number"),
        ([[np.nan] * 2] * 2, "no expert is awake"),
    ],
)
def test_bad_quantiles_change_nothing(row, message):
    mixer = rl.Mixer(2, quantiles=[0.1, 0.9])
    with pytest.raises(ValueError, match=message):
        mixer.predict(row)
    assert (mixer.rows, mixer.quantiles) == (0, None)
    with pytest.raises(ValueError, match=message):
        rl.mix([row], [1], quantiles=[0.1, 0.9])
