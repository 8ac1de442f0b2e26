"""``mix`` and ``Mixer`` on generated tables, against oracles and known answers."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import regretless as rl
from regretless._forecast.mixing.engine import LEARNERS
from regretless._forecast.mixing.losses import Loss
from regretless._kernels import turns
from regretless._regret import comparators

every_learner = pytest.mark.parametrize("learner", LEARNERS)


def table(asleep=0.2):
    rng = np.random.default_rng(0)
    outcomes = rng.normal(size=80)
    forecasts = outcomes[:, None] + rng.normal(size=(80, 5)) * [1, 0.5, 2, 1, 3]
    forecasts[:, 1:][rng.random((80, 4)) < asleep] = np.nan
    return forecasts, outcomes


@every_learner
@pytest.mark.parametrize("delay", [0, 3])
@pytest.mark.parametrize("gradient", [True, False])
def test_no_looking_ahead_and_no_dependence_on_units(learner, delay, gradient):
    (x, y), options = table(), {"learner": learner, "delay": delay, "gradient": gradient}
    first = rl.mix(x, y, **options).predictions
    changed = rl.mix(x, np.append(y[:40], -1e3 * y[40:]), **options).predictions
    assert (first[: 41 + delay] == changed[: 41 + delay]).all()
    assert (first != changed).any()
    assert ((np.nanmin(x, 1) <= first) & (first <= np.nanmax(x, 1))).all()
    for scale, shift in ((1e-90, 0), (1e90, 0), (1, 1e6)):
        moved = rl.mix(x * scale + shift, y * scale + shift, **options).predictions
        assert (moved - shift) / scale == pytest.approx(first, abs=1e-5)


@every_learner
@pytest.mark.parametrize("delay", [0, 2])
def test_a_saved_mixer_gives_the_numbers_of_mix(learner, delay, tmp_path):
    (x, y), times, mixer, said = table(), np.arange(80) ** 2 // 9, rl.Mixer(5, learner=learner), []
    y[7] = np.nan
    for t in range(80):
        said.append(mixer.predict(x[t], times[t]))
        if t == 30:
            rl.save(mixer, tmp_path / "a")
            mixer = rl.load(tmp_path / "a")
        if t >= delay:
            mixer.update(y[t - delay])
    assert said == rl.mix(x, y, learner=learner, delay=delay, times=times).predictions.tolist()


def test_the_frozen_mixer_goes_on():
    mixer, (x, y) = rl.load(Path(__file__).with_name("mixer.state")), table()
    mixer.update(y[9])
    assert mixer.predict(x[10]) == pytest.approx(rl.mix(x, y).predictions[10])


@every_learner
def test_gains_and_sure_probabilities(learner):
    mixer, gains = rl.Mixer(5, loss="gains", learner=learner), table()[0]
    for row, weights in zip(
        gains, rl.mix(gains, loss="gains", learner=learner).weights, strict=True
    ):
        assert (mixer.allocate(~np.isnan(row)) == weights).all()
        mixer.update(row)
    sure = rl.mix([[0, 1]] * 60, [0, 1, 1] * 20, loss="log", learner=learner)
    assert np.isfinite(sure.losses).all()
    assert rl.mix([[0, 1]] * 100_000, loss="losses", learner=learner).weights[-1, 0] > 0.99
    assert rl.mix([[3], [4]], [1, 2], learner=learner).predictions.tolist() == [3, 4]


def test_mlpol_is_its_formula():
    (x, y), regrets, squares, peak = table(0), np.zeros(5), np.zeros(5), 1e-300
    for row, outcome, ours in zip(x, y, rl.mix(x, y, learner="mlpol").predictions, strict=True):
        weights = np.maximum(regrets, 0) / (squares + peak)
        said = np.average(row, weights=weights if weights.any() else None)
        assert ours == pytest.approx(said)
        new = 2 * (said - outcome) * (said - row)
        regrets, squares, peak = regrets + new, squares + new**2, max(peak, *new**2)


@pytest.mark.parametrize("name", ["square", "absolute", "percentage", "pinball", "log"])
def test_a_gradient_is_the_slope_of_its_loss(name):
    loss, (x, y) = Loss.named(name, None), np.random.default_rng(0).uniform(0.1, 0.9, (2, 30))
    rise = loss.value(x + 1e-7, y) - loss.value(x - 1e-7, y)
    assert loss.gradient(x, y) == pytest.approx(rise / 2e-7, abs=1e-5)


@pytest.mark.parametrize("learner", ["hedge", "quantile"])
def test_regret_is_within_the_bound(learner):
    mixture = rl.mix(*table(0), learner=learner)
    best = mixture.loss.value(*table(0)).sum(axis=0).min()
    assert mixture.total_loss - best <= mixture.bound().value
    assert rl.mix(*table(), learner=learner).bound() is None


def test_the_default_follows_a_change():
    forecasts, outcomes = [[0, 1]] * 1000, [-1] * 500 + [2] * 500
    assert rl.mix(forecasts, outcomes).weights[550, 1] > 0.9


@pytest.mark.parametrize(
    ("name", "mlpol", "most"), [("weekly", 1457.5, 1450), ("regional", 1056.9, 1050)]
)
def test_the_load_tables(shared_data, name, mlpol, most):
    frame = pd.read_csv(shared_data / "forecasts" / f"{name}_load.csv").select_dtypes("number")
    data = frame.drop(columns="load"), frame["load"]
    assert round(rl.mix(*data, learner="mlpol").rmse, 1) == mlpol
    assert rl.mix(*data).rmse <= most


@pytest.mark.parametrize("make", [dict, pl.DataFrame, lambda d: pd.DataFrame(d, dtype="Float64")])
def test_frames_keep_names_and_nulls(make):
    days = pd.to_datetime(["2020-01-01"] * 2, utc=True)
    mixture = rl.mix(make({"a": [100, None], "b": [110, 7]}), pl.Series([200, None]), times=days)
    assert (mixture.names, mixture.predictions.tolist()) == (("a", "b"), [105, 7])


@pytest.mark.parametrize(
    ("row", "outcome", "options"),
    [
        ([None, np.nan], 1, {}),
        ([1, "x"], 1, {}),
        ([1, np.inf], 1, {}),
        ([1, 1], 1, {"times": [2, 1]}),
        ([1, 1], 0, {"loss": "percentage"}),
        ([1, 2], 1, {"loss": "log"}),
    ],
)
def test_a_fault_names_its_row(row, outcome, options):
    with pytest.raises(rl.InputError, match="row 1") as caught:
        rl.mix([[1, 1], row], [1, outcome], **options)
    assert caught.value.row == 1


@pytest.mark.parametrize(
    ("forecasts", "options", "message"),
    [
        ({"a": {0: 5.0}, "b": {0: 7.0}}, {}, "column 'a' must be a list"),
        ({"a": 5.0, "b": 7.0}, {}, "column 'a' must be a list"),
        ([[5.0]], {"names": ["a", "b"]}, "one cell for each of 2 experts, not 1"),
        ([[5.0]], {"times": ["2024-01-05"]}, "a number or a date, not text"),
    ],
)
def test_a_table_of_the_wrong_kind_is_named(forecasts, options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.mix(forecasts, [6.0], **options)


@every_learner
@pytest.mark.parametrize("delay", [0, 1, 6])
def test_rows_of_one_time_are_all_predicted_before_any_is_learned(learner, delay):
    (x, y), times = table(0), np.arange(80) // 4
    options = {"learner": learner, "delay": delay, "times": times}
    mixture = rl.mix(x, y, **options)
    changed = rl.mix(x, np.append(y[:40], -y[40:]), **options)
    unaffected = max(44, 41 + delay)
    assert (mixture.weights[:unaffected] == changed.weights[:unaffected]).all()
    assert (mixture.weights[unaffected:] != changed.weights[unaffected:]).any()
    assert rl.mix(x, y, learner=learner, times=times).bound() is None


@pytest.mark.parametrize("learner", ["default", "swap"])
def test_work_done_in_many_turns_gives_the_same_numbers(learner, monkeypatch):
    x, y = table()
    y[3], x[50, 1] = 1e6, 1e6
    whole = rl.mix(x, y, learner=learner, delay=2)
    least, calls = whole.hindsight().best_switching, []
    extend = comparators.extend_sequences
    monkeypatch.setattr(comparators, "extend_sequences", lambda *a: calls.append(extend(*a)))
    monkeypatch.setattr(turns, "_TURN", 1)
    parts = rl.mix(x, y, learner=learner, delay=2)
    assert (parts.weights == whole.weights).all()
    assert (parts.wild, parts.hindsight().best_switching, len(calls)) == (whole.wild, least, 80)
