"""Fits and verdicts, on made-up measurements whose answers are known."""

import math

import numpy as np
import pytest

from regretless._research.reproduce.design import UNIFORM, Claim, Experiment, Kind, Standing
from regretless._research.reproduce.fit import fit
from regretless._research.reproduce.measurements import conduct
from regretless._research.reproduce.report import page, table
from regretless._research.reproduce.verdict import against_uniform, agrees, verdict

HORIZONS = (16, 64, 256, 1024)


def noisy(rng, exponent, seeds=10):
    return np.power(HORIZONS, exponent) * rng.gamma(8, size=(seeds, len(HORIZONS)))


def outcome(own, blind=float, standings=(Standing.PROVED,), title="Made up"):
    def trial(horizon, seed):
        luck = 1 + 0.01 * math.sin(seed * horizon)
        return {
            (Kind.EXTERNAL, "Own"): own(horizon) * luck,
            (Kind.EXTERNAL, UNIFORM): blind(horizon) * luck,
        }

    claims = tuple(Claim(Kind.EXTERNAL, each, "sqrt(T)", math.sqrt) for each in standings)
    return conduct(Experiment("made-up", title, "", "Own", HORIZONS, trial, claims), range(5))


def test_fit_matches_a_plain_jackknife():
    values = noisy(np.random.default_rng(0), 0.7, seeds=5)

    def plain(rows):
        return np.polyfit(np.log(HORIZONS), np.log(rows.mean(axis=0)), 1)[0]

    others = np.array([plain(np.delete(values, k, axis=0)) for k in range(5)])
    reach = 2.7764451 * math.sqrt(4 / 5 * ((others - others.mean()) ** 2).sum())
    found = fit(HORIZONS, values)
    assert (found.low, found.exponent, found.high) == pytest.approx(
        plain(values) + np.array([-reach, 0, reach])
    )


def test_the_interval_covers_the_truth_as_often_as_it_says():
    rng = np.random.default_rng(1)
    fits = [fit(HORIZONS, noisy(rng, 0.5)) for _ in range(1000)]
    assert 0.92 < np.mean([each.low <= 0.5 <= each.high for each in fits]) < 0.98


def test_negative_runs_count_and_negative_means_are_left_out():
    values = np.outer([-1, 4, 4, 5], np.sqrt(HORIZONS))
    assert fit(HORIZONS, values).horizons == HORIZONS
    values[:, 0] = [-1, -1, -1, 9]  # positive only through one seed
    found = fit(HORIZONS, values)
    assert (found.horizons, found.exponent) == (HORIZONS[1:], pytest.approx(0.5))
    values[:, 1] = 0
    assert fit(HORIZONS, values) is None


@pytest.mark.parametrize(
    ("standing", "scale", "exponent", "opening", "words"),
    [
        (Standing.PROVED, 0.5, 0.5, "Agrees", "at most 51% of the proved bound"),
        (Standing.PROVED, 1, 0.5, "Disagrees", "reaches 1.01 times"),
        (Standing.RATE, 100, 0.3, "Agrees", "below the 0.50"),
        (Standing.RATE, 0.01, 0.9, "Disagrees", "above the 0.50"),
        (Standing.LOWER_RATE, 1, 0.3, "Disagrees", "below the 0.50"),
        (Standing.LOWER_RATE, 1, 0.9, "Agrees", "above the 0.50"),
        (Standing.RATE, -1, 0.5, "Inconclusive", "too seldom positive"),
    ],
)
def test_the_verdict_follows_the_measurement(standing, scale, exponent, opening, words):
    text = verdict(outcome(lambda t: scale * t**exponent, standings=[standing]))
    assert text.startswith(opening)
    assert words in text


@pytest.mark.parametrize(
    ("scale", "opening", "words"),
    [(3, "Disagrees", "all 2 learners stay at or above"), (0.5, "Inconclusive", "Own's mean")],
)
def test_a_floor_that_holds_refutes_the_source_whatever_the_slope(scale, opening, words):
    found = outcome(lambda t: scale * math.sqrt(t), standings=[Standing.RATE, Standing.FLOOR])
    assert verdict(found).startswith(opening)
    assert words in verdict(found)
    assert table([found]).rows[0][-2] == "floor 32.0"
    assert "Times the floor" in page([found], range(5))


def test_an_unproved_figure_is_reported_but_not_held_against_the_source():
    found = outcome(lambda t: 3 * t**0.4, standings=[Standing.RATE, Standing.UNPROVED])
    assert agrees(found)
    assert "times the unproved figure" in verdict(found)
    assert table([found]).rows[0][-2] == "unproved 32.0"


@pytest.mark.parametrize(
    ("share", "words"),
    [(1.2, "does no better"), (1, "does no better"), (0.95, "barely better"), (0.5, "beats")],
)
def test_a_learner_is_held_against_uniform_play(share, words):
    finding = against_uniform(outcome(lambda t: share * t))
    assert words in finding.text
    assert finding.holds == (words == "beats")


def test_a_page_survives_regret_that_is_never_positive_and_escapes_text():
    found = outcome(lambda t: -t, lambda t: 0, [Standing.RATE], title="<script>")
    assert table([found]).rows[0][-2:] == ["rate only", "no fit"]
    html = page([found], range(5))
    assert "Rate, not a bound" in html
    assert "<script>" not in html
