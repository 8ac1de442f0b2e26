"""``RegretlessSampler`` in real studies."""

import importlib
import math
import pickle
import sys

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState

import regretless as rl
from regretless.integrations.optuna import RegretlessSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


def bowl(trial, centres=(1.3,)):
    return sum((trial.suggest_float(f"x{k}", -5, 5) - c) ** 2 for k, c in enumerate(centres))


def run(objective, trials, sampler=None, **options):
    study = optuna.create_study(sampler=sampler or RegretlessSampler(0), **options)
    study.optimize(objective, trials)
    return study


def late(study, name, last=20):
    return np.array([trial.params[name] for trial in study.trials if name in trial.params][-last:])


@pytest.mark.parametrize("centres", [(1.3, -2.1), (1.3, -2.1, 3.2, 0.4, -3.7)])
def test_it_beats_random_sampling(centres):
    def best(make):
        studies = [run(lambda trial: bowl(trial, centres), 80, make(seed)) for seed in range(3)]
        return np.mean([study.best_value for study in studies])

    assert best(RegretlessSampler) < best(optuna.samplers.RandomSampler) / 2


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_both_directions_with_infinite_values(direction, sign):
    def objective(trial):
        value = bowl(trial)
        return sign * (math.inf if trial.params["x0"] < -1 else value)

    assert np.median(abs(late(run(objective, 60, direction=direction), "x0") - 1.3)) < 0.7


def test_every_kind_of_parameter_and_a_conditional_space():
    def objective(trial):
        rate = trial.suggest_float("rate", 1e-6, 1, log=True)
        trial.suggest_float("tenths", 0.1, 0.7, step=0.1)
        trial.suggest_int("odd", 1, 9, step=2)
        trial.suggest_int("width", 1, 1024, log=True)
        trial.suggest_int("only", 4, 4)
        if trial.suggest_categorical("kind", [None, "tree", 2.5]) == "tree":
            return abs(math.log10(rate) + 4) + trial.suggest_int("depth", 1, 3) / 10
        return 9

    study = run(objective, 80)
    assert set(late(study, "odd", 80)) == {1, 3, 5, 7, 9}
    assert set(late(study, "tenths", 80).round(9) * 10 // 0.999) == set(range(1, 8))
    assert all(type(trial.params["width"]) is int for trial in study.trials)
    assert (late(study, "kind") == "tree").mean() > 0.6
    assert abs(math.log10(study.best_params["rate"]) + 4) < 0.3


def test_pruned_trials_are_avoided_and_failed_ones_ignored():
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        if trial.number % 7 == 0:
            raise KeyError
        if x < 0.6:
            if trial.number % 2:
                trial.report(math.nan if x < 0.2 else -100, 0)
            raise optuna.TrialPruned
        return x

    study = optuna.create_study(sampler=RegretlessSampler(0))
    study.optimize(objective, 70, catch=KeyError)
    assert (late(study, "x", 30) >= 0.6).mean() > 0.6


def test_a_stored_study_warms_it_even_with_another_range(tmp_path):
    where = {"storage": f"sqlite:///{tmp_path}/study.db", "study_name": "s"}
    run(bowl, 30, optuna.samplers.RandomSampler(0), **where)
    study = optuna.load_study(sampler=RegretlessSampler(0), **where)
    study.optimize(lambda trial: (trial.suggest_float("x0", -4, 6) - 1.3) ** 2, 9)
    assert np.median(abs(late(study, "x0", 9) - 1.3)) < 1


def test_seeds_repeat_and_a_pickled_sampler_continues_identically():
    whole, study = run(bowl, 30), run(bowl, 17)
    study.sampler = pickle.loads(pickle.dumps(study.sampler))
    study.optimize(bowl, 13)
    assert late(study, "x0", 30).tolist() == late(whole, "x0", 30).tolist()


def test_reseeded_copies_differ():
    data, asked = pickle.dumps(run(bowl, 17)), set()
    for study in (pickle.loads(data), pickle.loads(data)):
        study.sampler.reseed_rng()
        asked.add(study.ask().suggest_float("x0", -5, 5))
    assert len(asked) == 2


def test_threads():
    study = optuna.create_study(sampler=RegretlessSampler())
    study.optimize(lambda trial: bowl(trial, (1, 2)), 40, n_jobs=4)
    assert {trial.state for trial in study.trials} == {TrialState.COMPLETE}
    assert len(set(late(study, "x0", 40))) == 40


def test_one_sampler_keeps_studies_apart():
    sampler = RegretlessSampler(0)
    run(lambda trial: bowl(trial, (-4,)), 30, sampler, study_name="same")
    second = run(bowl, 30, sampler, study_name="same")
    assert late(second, "x0").tolist() == late(run(bowl, 30), "x0").tolist()


def test_several_objectives_are_refused():
    with pytest.raises(rl.InputError, match="one objective"):
        run(lambda trial: (bowl(trial), 0), 1, directions=["minimize"] * 2)


def test_a_missing_optuna_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    monkeypatch.delitem(sys.modules, "regretless.integrations.optuna")
    with pytest.raises(ImportError, match=r"regretless\[optuna\]"):
        importlib.import_module("regretless.integrations.optuna")
