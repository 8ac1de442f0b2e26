"""The real experiments, at tiny sizes."""

import dataclasses
import math

import numpy as np
import pytest

import regretless as rl
from regretless._research.reproduce.design import SWAP, UNIFORM, Kind, Standing
from regretless._research.reproduce.measurements import conduct
from regretless._research.reproduce.reproduction import EXPERIMENTS, select
from regretless._research.reproduce.verdict import judge


@pytest.mark.parametrize("experiment", EXPERIMENTS, ids=lambda each: each.name)
def test_an_experiment_reads_every_player_repeats_and_keeps_its_proved_bound(experiment):
    found = conduct(dataclasses.replace(experiment, horizons=(8, 16)), [3, 4])
    assert all(np.isfinite(table).all() for table in found.values.values())
    for player in (experiment.learner, UNIFORM, SWAP):
        assert (found.values[Kind.SWAP, player] >= found.values[Kind.EXTERNAL, player]).all()
    again = experiment.trial(16, 4)
    assert again == {series: table[1, 1] for series, table in found.values.items()}
    assert again != {series: table[0, 1] for series, table in found.values.items()}
    for claim in experiment.claims:
        assert experiment.series(claim) in found.values
        assert claim.standing is not Standing.PROVED or judge(found, claim).holds


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("discrete-fixed", [math.sqrt(2 * math.log(40))]),
        ("continuous-anytime", [2 * math.sqrt(math.log(40))]),
        ("discrete-anytime-quantile", [2 * 2.7211, 2 * math.sqrt(2 * math.log(10))]),
    ],
)
def test_the_constants_of_the_table(name, expected):
    (experiment,) = select(name)
    assert [claim.curve(100) / 10 for claim in experiment.claims] == pytest.approx(expected, 1e-4)


def test_theorem_4s_curve_is_no_lower_than_the_learners_own_bound():
    learner = rl.DEPoM(rl.Interval(0, 1), 32, lipschitz=1)
    rl.replay(learner, [rl.Piecewise([], [0.5])] * 32)
    assert learner.bound().value <= select("theorem-4")[0].claims[0].curve(32)


@pytest.mark.parametrize("time", ["discrete", "continuous"])
def test_peak_regret_is_at_least_the_last_regret(time):
    for name, kind in (("anytime", Kind.EXTERNAL), ("anytime-quantile", Kind.QUANTILE)):
        (experiment,) = select(f"{time}-{name}")
        readings = experiment.trial(8, 0)
        for player in (experiment.learner, UNIFORM, SWAP):
            assert readings[Kind.PEAK, player] >= readings[kind, player] - 1e-9
