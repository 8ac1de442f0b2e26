"""Recovery from wild cells, and belief in real changes."""

import numpy as np
import pytest

import regretless as rl
from regretless._forecast.mixing.engine import LEARNERS

LOSSES = ["square", "absolute", "percentage", "pinball"]
FAULTS = ["forecast", "stuck", "outcome"]


def table(seed, experts=3, rows=300):
    rng, truth = np.random.default_rng(seed), 1000 + 50 * np.sin(np.arange(rows) / 9)
    errors = rng.normal(size=(rows, experts)) * np.linspace(5, 15, experts)
    return truth[:, None] + errors, truth + 5 * rng.normal(size=rows)


def spoilt(x, y, fault, row, value):
    x, y = x.copy(), y.copy()
    if fault == "stuck":
        return np.c_[np.where(np.arange(len(y)) < row, np.nan, value), x], y
    (y if fault == "outcome" else x[:, 0])[row] = value
    return x, y


def later_error(mixture, outcomes, row):
    return np.sqrt(np.mean((mixture.predictions - outcomes)[row + 50 :] ** 2))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    "options",
    [*({"loss": name} for name in LOSSES), *({"learner": n} for n in LEARNERS[1:]), {"delay": 5}],
    ids=str,
)
def test_it_recovers_and_names_the_cell(fault, options):
    for seed, row in enumerate([0, 1, 5, 8, 9, 20, 100, 200]):
        x, y = table(seed, 2 + seed % 3)
        clean = rl.mix(x, y, **options)
        for value in (1e-3, 99999, -99999, 1e9, -1e90):
            dirty = rl.mix(*spoilt(x, y, fault, row, value), **options)
            assert later_error(dirty, y, row) <= 1.2 * later_error(clean, y, row)
            assert rl.WildCell(row, None if fault == "outcome" else "expert 0", value) in dirty.wild
            assert f"in row {row}" in "".join(dirty.notices)


@pytest.mark.parametrize("loss", ["log", "brier"])
@pytest.mark.parametrize("row", [0, 2, 100])
def test_it_recovers_from_a_sure_forecast_that_is_wrong(loss, row):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        odds = 2 * rng.normal(size=(400, 1))
        y = 1.0 * (rng.logistic(size=400) < odds[:, 0])
        x = 1 / (1 + np.exp(-odds - rng.normal(size=(400, 2)) * [0.2, 4]))
        dirty = rl.mix(*spoilt(x, y, "forecast", row, 1 - y[row]), loss=loss)
        assert later_error(dirty, y, row) <= 1.2 * later_error(rl.mix(x, y, loss=loss), y, row)
        assert (rl.WildCell(row, "expert 0", 1 - y[row]) in dirty.wild) == (loss == "log")


@pytest.mark.parametrize("row", [0, 100])
@pytest.mark.parametrize("value", [1e9, -1e9])
def test_one_wild_gain_does_not_decide_the_weights(row, value):
    gains = np.random.default_rng(0).normal(size=(400, 3)) + np.array([0, 1, 0])
    gains[row, 0] = value
    mixture = rl.mix(gains, loss="gains")
    assert mixture.wild == (rl.WildCell(row, "expert 0", value),)
    assert mixture.weights[row + 50 :, 1].mean() > 0.9


def test_clean_tables_are_left_alone():
    touched = 0
    for seed in range(200):
        screened, plain = (rl.mix(*table(seed), screen=flag) for flag in (True, False))
        assert screened.wild or (screened.weights == plain.weights).all()
        touched += bool(screened.wild)
    assert touched <= 4


def test_an_expert_that_is_merely_poor_is_no_dirt():
    touched = 0
    for seed in range(40):
        x, y = table(seed)
        x[:, 0] += 200 * np.random.default_rng(seed).normal(size=300)
        touched += bool(rl.mix(x, y).wild)
    assert touched <= 2


@pytest.mark.parametrize("shift", [300, -1e5])
@pytest.mark.parametrize("lag", [0, 1])
@pytest.mark.parametrize("followers", range(4))
def test_a_lasting_shift_is_believed(shift, lag, followers):
    ratios = []
    for seed in range(10):
        x, y = table(seed)
        y[100:] += shift
        x[100 + lag :, :followers] += shift
        screened, plain = rl.mix(x, y), rl.mix(x, y, screen=False)
        assert screened.wild == ()
        ratios.append(later_error(screened, y, 100) / later_error(plain, y, 100))
    assert np.median(ratios) <= 1.1


def test_spikes_that_keep_coming_are_believed():
    x, y = table(0, rows=1000)
    y[30::20] += 1000
    assert max(cell.row for cell in rl.mix(x, y).wild) < 200


def test_a_wild_outcome_on_many_rows_of_one_time_is_no_shift():
    x, y = table(0)
    y[100:110] = 99999
    assert [cell.row for cell in rl.mix(x, y, times=np.arange(300) // 10).wild] == [
        *range(100, 110)
    ]


def test_a_wild_forecast_stays_out_of_the_forecast_to_come():
    x, y = table(0)
    x[-1, 0], y[-1] = 99999, np.nan
    mixture = rl.mix(x, y)
    assert (mixture.weights[-1, 0], mixture.wild) == (0, (rl.WildCell(299, "expert 0", 99999),))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("row", [2, 30])
@pytest.mark.parametrize("delay", [0, 3])
def test_a_saved_mixer_screens_as_mix_does(fault, row, delay, tmp_path):
    (x, y), times = spoilt(*table(0, rows=60), fault, row, 1e9), np.arange(60) // 2
    mixer, said = rl.Mixer(x.shape[1]), []
    for t in range(60):
        said.append(mixer.predict(x[t], times[t]))
        if t >= delay:
            mixer.update(y[t - delay])
        if t in (5, 32):
            rl.save(mixer, tmp_path / "a")
            mixer = rl.load(tmp_path / "a")
    mixture = rl.mix(x, y, delay=delay, times=times)
    assert (said, mixer.notices) == (mixture.predictions.tolist(), mixture.notices)


def test_a_mixer_remembers_a_bounded_number_of_cells():
    mixer = rl.Mixer(3)
    for row, outcome in zip(*spoilt(*table(0, 2, 1100), "stuck", 0, 1e9), strict=True):
        mixer.predict(row)
        mixer.update(outcome)
    assert (len(mixer.wild), mixer.wild[-1].row) == (1000, 1099)


@pytest.mark.parametrize("loss", ["absolute", "pinball"])
def test_the_guarantees_count_the_rows_set_aside(loss):
    for seed in range(20):
        x, y = table(seed)
        y[[seed % 9, 50, 120]] = 3000, -500, 1e4
        ours, theirs, hedge = (
            rl.mix(x, y, loss=loss, learner=name) for name in ("default", "mlpol", "hedge")
        )
        assert (ours.losses.cumsum() <= 1.009 * theirs.losses.cumsum()).all()
        assert hedge.hindsight().best_expert.regret <= hedge.bound().value
