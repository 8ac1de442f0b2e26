"""``RegretlessSampler`` in real studies."""

import importlib
import math
import pickle
import sys

import numpy as np
import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

import regretless as rl
from regretless.integrations import optuna as integration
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
    odd, tenths = set(late(study, "odd", 80)), set((10 * late(study, "tenths", 80)).round(9))
    assert {1, 9} < odd <= {1, 3, 5, 7, 9}
    assert {1, 7} < tenths <= set(range(1, 8))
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
    def where():
        journal = JournalStorage(JournalFileBackend(str(tmp_path / "study.log")))
        return {"storage": journal, "study_name": "s"}

    run(bowl, 30, optuna.samplers.RandomSampler(0), **where())
    study = optuna.load_study(sampler=RegretlessSampler(0), **where())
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


@pytest.mark.skipif(not hasattr(optuna.Trial, "set_constraint"), reason="needs Optuna 5")
@pytest.mark.parametrize("limits", [{"low": 7}, {"low": 7, "slack": -1000}])
def test_constraints_are_met_more_often_than_at_random(limits):
    def objective(trial):
        x = trial.suggest_float("x", 0, 10)
        for name, least in limits.items():
            trial.set_constraint(name, least - x)
        return x

    studies = [run(objective, 50, RegretlessSampler(k)) for k in range(6)]
    mirrored = run(lambda trial: -objective(trial), 50, direction="maximize")
    assert late(mirrored, "x", 50).tolist() == late(studies[0], "x", 50).tolist()
    assert np.mean([late(study, "x", 50) >= 7 for study in studies]) > 0.55  # at random, 0.3
    assert np.median([study.best_params["x"] for study in studies]) < 7.1


def training(trial):
    error = bowl(trial)
    for step in range(9):
        trial.report(error + 1 / (step + 1), step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return error


@pytest.fixture
def builds(monkeypatch):
    """Each tuner that is made, and so has to learn the whole study."""
    made, make = [], integration.new_policy
    monkeypatch.setattr(integration, "new_policy", lambda each: made.append(each) or make(each))
    return made


def test_no_pruner_adds_rebuilds(builds):
    run(bowl, 150)
    plain = len(builds)
    for name in ("Median", "SuccessiveHalving", "Hyperband"):
        builds.clear()
        pruner = getattr(optuna.pruners, f"{name}Pruner")()
        study = run(training, 150, pruner=pruner, study_name="s")
        assert len(builds) == plain < 25, name
        assert np.median(abs(late(study, "x0", 50) - 1.3)) < 0.5, name


def test_trials_that_finish_in_reverse_add_no_rebuilds(builds):
    study = optuna.create_study(sampler=RegretlessSampler(0))
    for trial, value in [(trial, bowl(trial)) for trial in [study.ask() for _ in range(60)]][::-1]:
        study.tell(trial, value)
        bowl(study.ask())
    assert len(builds) < 25


@pytest.mark.filterwarnings("ignore:Choices for a categorical")
def test_choices_that_cannot_be_hashed():
    study = run(lambda trial: sum(trial.suggest_categorical("layers", [[8], [8, 8]])), 20)
    assert study.best_params == {"layers": [8]}


def test_workers_with_copies_of_a_sampler_never_share_a_draw():
    study, asked = run(bowl, 17), set()
    for data in [pickle.dumps(study.sampler)] * 4:
        study.sampler = pickle.loads(data)
        asked.add(bowl(study.ask()))
    assert len(asked) == 4


def test_without_a_seed_each_study_has_its_own_draws():
    shared = RegretlessSampler()
    samplers = [shared, shared, RegretlessSampler()]
    assert len(np.unique([late(run(bowl, 5, each), "x0") for each in samplers])) == 15
