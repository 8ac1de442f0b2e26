import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from forecast.calibration_oracle import calibrated
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import regretless as rl
from regretless._forecast.calibration.scores import score


def stream(seed, rows=3000, truth=lambda logits, t: logits / 2 + np.sin(6 * t), centre=0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(centre, 2, rows)
    chances = expit(truth(logits, np.arange(rows) / rows))
    return expit(logits), 1.0 * (rng.random(rows) < chances), chances


def losses(probabilities, labels, margin=0.0):
    chances = np.where(np.equal(labels, 1), probabilities, np.subtract(1, probabilities))
    with np.errstate(divide="ignore"):
        return -np.log(np.clip(chances, margin, 1 - margin))


@pytest.mark.parametrize("delay", [0, 5])
def test_it_matches_the_slow_oracle(delay):
    p, y, _ = stream(0, 120)
    assert rl.calibrate(p, y, delay).probabilities == pytest.approx(calibrated(p, y, delay), 1e-9)


@pytest.mark.parametrize("delay", [0, 24])
def test_under_drift_it_closes_most_of_the_gap_to_the_truth(delay):
    shares = []
    for p, y, chances in map(stream, range(10)):
        ours, best = losses(rl.calibrate(p, y, delay).probabilities, y), losses(chances, y)
        shares.append((ours - best).sum() / (losses(p, y) - best).sum())
    assert np.mean(shares) < 0.17


@pytest.mark.parametrize("centre", [-4, -11])
def test_rare_positives_are_repaired_and_keep_their_order(centre):
    shift, gaps = -7.5 - centre, []
    for seed in range(3):
        p, y, chances = stream(seed, 40_000, lambda logits, _: logits + shift, centre)
        found = rl.calibrate(p, y).probabilities
        gaps.append(np.median(np.abs(np.log(found / chances))[20_000:]))
    assert np.mean(gaps) < 0.6  # the input's is 3.5


@pytest.mark.parametrize("middle", [0.5, 0.1])
def test_probabilities_squeezed_into_a_narrow_range_are_spread_out(middle):
    excess = []
    for seed in range(5):
        _, y, chances = stream(seed, truth=lambda logits, _: logits)
        found = rl.calibrate(middle + (chances - 0.5) / 50, y).probabilities
        excess.append((losses(found, y) - losses(chances, y)).mean())
    assert np.mean(excess) < 0.02  # the input's is 0.22 or more


def test_exact_zeros_and_ones_are_taken_for_what_they_are_worth():
    rng = np.random.default_rng(0)
    p = rng.integers(2, size=4000)
    found = rl.calibrate(p, p ^ (rng.random(4000) < 0.2))
    assert 0 < found.probabilities.min() <= found.probabilities.max() < 1
    assert np.abs(found.probabilities - (0.2 + 0.6 * p))[2000:].mean() < 0.02
    assert "certain and wrong" in found.notices[0]


CHANCES = st.sampled_from([0.0, 1.0, 1e-300, 1e-9, 1 - 1e-9, 0.5]) | st.floats(0, 1)


@given(st.lists(st.tuples(CHANCES, st.integers(0, 1)), min_size=1, max_size=60), st.integers(0, 4))
def test_the_bound_holds_at_every_row_however_certainties_are_scored(rows, delay):
    p, y = np.array(rows).T
    found = rl.calibrate(p, y, delay)
    assert found.bound == pytest.approx(min(delay + 1, len(p)) * math.log(2))
    for margin in 0, 1e-15, 1e-6:
        excess = losses(found.probabilities, y, margin) - losses(p, y, margin)
        assert excess.cumsum().max() <= found.bound + 1e-9


@pytest.mark.parametrize("most_open", [1, 8])
def test_an_adversary_comes_near_the_bound_but_cannot_pass_it(most_open):
    """Each label is the one on which the answer loses, and they come in any order or never."""
    rng, calibrator, waiting, excess = np.random.default_rng(0), rl.Calibrator(), {}, [0.0]
    for t in range(4000):
        p = rng.uniform(0.01, 0.99)
        waiting[t] = p, calibrator.predict(p)
        if len(waiting) == most_open:
            row = rng.choice(calibrator.open)
            p, answer = waiting.pop(row)
            label = None if rng.random() < 0.1 else int(answer < p)
            calibrator.update(label, row)
            if label is not None:
                excess.append(excess[-1] + losses(answer, label) - losses(p, label))
    assert 0.9 <= max(excess) / (most_open * math.log(2)) <= 1 + 1e-9


def test_it_recovers_after_a_long_time_in_which_the_input_was_right():
    p, y, chances = stream(0, 40_000, lambda logits, t: logits + 2 * (t > 0.95))
    found = rl.calibrate(p, y).probabilities
    assert np.abs(found - p)[20_000:38_000].mean() < 0.003
    assert np.abs(found - chances)[38_500:].mean() < 0.04


def test_swap_regret_is_the_meter_s_on_the_rows_themselves():
    rng = np.random.default_rng(0)
    p = rng.choice([0.2, 0.5, 0.8], 1000)
    y = 1.0 * (rng.random(1000) < p**2)
    actions = np.array([0.2, 0.5, 0.8, *(y[p == each].mean() for each in (0.2, 0.5, 0.8))])
    run = rl.measure(1.0 * (p[:, None] == actions), (actions - y[:, None]) ** 2)
    assert rl.calibrate(p, y).before.swap_regret == pytest.approx(run.regret.swap)


def test_scores_of_a_known_case():
    before = rl.calibrate([0.9] * 100, [1, 0, 0, 0] * 25).before
    assert before.log_loss == pytest.approx(-(math.log(0.9) + 3 * math.log(0.1)) / 4)
    assert (before.brier, before.typical_gap) == pytest.approx((0.61, 0.65))
    assert (before.swap_regret, before.chance) == pytest.approx((42.25, 0.09))


@pytest.mark.parametrize("centre", [0, -7])
def test_chance_is_what_a_perfect_forecaster_scores(centre):
    p, rng = stream(0, 2000, centre=centre)[0], np.random.default_rng(1)
    found = [score(p, 1.0 * (rng.random(2000) < p)) for _ in range(400)]
    regrets = np.array([each.swap_regret for each in found])
    assert regrets.mean() == pytest.approx(found[0].chance, rel=0.12)
    assert 0.02 < (regrets > found[0].chance_high).mean() < 0.08


@pytest.mark.parametrize(
    "spell",
    [
        lambda y: y > 0,
        lambda y: 2 * y - 1,
        lambda y: pd.Series(y).astype("boolean"),
        lambda y: pl.Series(y > 0),
        lambda y: pd.DataFrame({"label": y}),
    ],
)
def test_spellings_of_labels(spell):
    p, y, _ = stream(0, 50)
    wanted, calibrator, found = rl.calibrate(p, y).probabilities.tolist(), rl.Calibrator(), []
    for chance, label in zip(p, np.ravel(spell(y)), strict=True):
        found.append(calibrator.predict(chance))
        calibrator.update(label)
    assert rl.calibrate(p, spell(y)).probabilities.tolist() == found == wanted


def test_with_no_label_the_input_comes_back():
    found = rl.calibrate([0.3, 0.9], [None, None])
    assert (found.probabilities.tolist(), found.before, found.after) == ([0.3, 0.9], None, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0.5, 1.2], [0, 1]), r"probabilities\[1\] is 1.2; a probability must lie in \[0, 1\]"),
        (([-1e-9], [0]), "must lie in"),
        (([None], [0]), r"probabilities\[0\] is nan"),
        (([0.5, 0.5], [1, 0.5]), r"labels\[1\] is 0.5"),
        (([0.5, 0.5], [0, -1]), r"labels\[1\] is -1"),
        (([0.5, 0.5], [1]), "2 probabilities but 1 labels"),
        (([[0.5, 0.5]], [1]), "one number a row"),
        (([], []), "no probabilities"),
        (([0.5], [1], -1), "delay must be at least 0"),
        (([0.5], [1], 0.5), "delay must be a whole number"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(rl.InputError, match=cause):
        rl.calibrate(*arguments)


def test_real_data(shared_data):
    elec = pd.read_csv(shared_data / "calibration/elec2.csv")
    games = pd.read_csv(shared_data / "scores/nfl_games.csv").query("result1 != 0.5")
    assert rl.calibrate(elec["probability"], elec["label"]).after.log_loss < 0.34
    assert rl.calibrate(games["elo_prob1"], games["result1"]).after.log_loss < 0.6105


def test_rows_sorted_by_label_get_a_notice():
    given, labels, _ = stream(0, 200)
    assert not rl.calibrate(given, labels).notices
    for order in np.argsort(labels), np.argsort(-labels):
        assert "sorted by label" in rl.calibrate(given[order], labels[order]).notices[0]
