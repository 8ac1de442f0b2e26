import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import brentq

import regretless as rl
from regretless._evaluate.outcome_model import predictions

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(BENCHMARKS)
    LOGS = runpy.run_path(str(BENCHMARKS / "evaluate_logs.py"))


def made(world, rounds=2000, seed=0):
    return LOGS[world](np.random.default_rng(seed), rounds)


def ends(found):
    return found.value, found.low, found.high


def test_known_answers():
    actions, outcomes, chances = ["a", "b"] * 500, [3, 1] * 500, [0.5] * 1000
    mixed = rl.evaluate(actions, outcomes, chances, [0.75, 0.25] * 500)
    assert (mixed.value, mixed.logged, mixed.gain.value) == pytest.approx((2.5, 2, 0.5))
    assert (mixed.effective, mixed.mean_weight, mixed.max_weight) == pytest.approx((800, 1, 1.5))
    assert rl.evaluate(actions, outcomes, chances, choose="a").verdict == "better"
    costs = rl.evaluate(actions, outcomes, chances, choose="a", maximize=False)
    assert (costs.value, costs.gain.value, costs.verdict) == (3, -1, "worse")
    same = rl.evaluate(actions, outcomes, chances, chances)
    assert (same.value, same.verdict) == (2, "unclear")
    assert json.loads(json.dumps(same.to_dict()))["verdict"] == "unclear"


def test_the_proved_interval_follows_the_formula():
    (actions, outcomes, chances, target), _, _ = made("even", 255)
    stakes = 0.9 * 0.5 ** np.arange(7)

    def floor(gains):
        logs, weighted, mass, centres = np.zeros(7), 0.0, 0.0, 0.0
        for t, (y, w) in enumerate(zip(gains, target / chances, strict=True)):
            centre = ((0.5 + gains[:t].sum()) / (t + 1) + weighted) / (1 + mass)
            logs += np.log(1 + stakes * (w * y - centre))
            weighted, mass, centres = weighted + w * y, mass + w, centres + centre
        return brentq(lambda m: np.exp(logs - stakes * (m - centres)).mean() - 40, 0, 255) / 255

    proved = rl.evaluate(actions, outcomes, chances, target).proved
    assert (proved.low, proved.high) == pytest.approx((floor(outcomes), 1 - floor(1 - outcomes)))


@pytest.mark.parametrize(
    "world",
    [each.__name__ for kind in ("GOOD_OVERLAP", "HEAVY", "ADAPTIVE") for each in LOGS[kind]],
)
def test_intervals_cover_and_are_narrow_where_overlap_is_good(world):
    covered, ours, normal = 0, 0.0, 0.0
    for seed in range(60):
        log, options, true = made(world, 3000, seed)
        found = rl.evaluate(*log, **options)
        assert found.proved.low <= found.low <= found.value <= found.high <= found.proved.high
        covered += found.low <= true <= found.high
        ours, normal = ours + found.high - found.low, normal + np.ptp(LOGS["normal_interval"](*log))
    assert covered >= 0.93 * 60
    assert ours <= 1.5 * normal or LOGS[world] not in LOGS["GOOD_OVERLAP"]


def test_a_policy_that_is_no_better_is_seldom_called_better_or_worse():
    verdicts = [rl.evaluate(*made("greedy_on_ties", seed=seed)[0]).verdict for seed in range(100)]
    assert verdicts.count("better") + verdicts.count("worse") <= 5


def test_units_do_not_matter():
    (actions, outcomes, *rest), options, _ = made("with_features")
    plain, moved = (
        rl.evaluate(actions, y, *rest, **options) for y in (outcomes, outcomes * 1e-9 - 1e-6)
    )
    assert (np.array(ends(moved)) + 1e-6) * 1e9 == pytest.approx(ends(plain))


def test_it_says_when_the_log_cannot_judge():
    assert "overlap is poor" in rl.evaluate(*made("no_overlap")[0]).problem
    assert "at least 30" in rl.evaluate(*made("even", 20)[0]).problem
    actions, outcomes, chances, target = made("even")[0]
    wrong = rl.evaluate(actions, outcomes, chances / 2, target)
    assert (wrong.low, wrong.high, wrong.verdict) == (0, 1, "cannot judge")
    unseen = rl.evaluate(actions, outcomes, chances, choose=7)
    assert (*ends(unseen), unseen.verdict) == (None, 0, 1, "cannot judge")
    assert "cannot judge the policy" in unseen._repr_html_()
    assert rl.evaluate(actions, outcomes, chances * 1e-300, target).verdict == "cannot judge"


def test_a_few_picks_that_the_log_never_took_may_have_any_outcome():
    picks = np.where(np.arange(4000) % 50, 1, 9)
    for seed in range(20):
        found = rl.evaluate(*made("rare_clicks", 4000, seed)[0][:3], choose=picks)
        assert found.high > 0.98 * 0.008 + 0.02
        assert found.gain.high > 0.02
    assert "In 80 of the rounds" in found.caveats[0]


def test_a_gap_too_small_to_see_is_left_to_the_proved_interval():
    for seed in range(20):
        log, _, true = made("hidden_gap", 4000, seed)
        found = rl.evaluate(*log)
        assert found.proved.low < true < found.proved.high
        assert found.high == found.proved.high or "Only the proved" in found.caveats[0]


def test_an_estimate_that_rests_on_one_row_names_it():
    actions, outcomes, *rest = made("even")[0]
    assert "one row" not in "".join(rl.evaluate(actions, outcomes, *rest).caveats)
    outcomes = np.where(np.arange(2000) == 100, 99_999, outcomes)
    found = rl.evaluate(actions, outcomes, *rest)
    assert "decision 101, counting from 1, with the outcome 99999" in found.caveats[0]
    assert found.verdict == "unclear"


def test_the_model_never_sees_its_own_row_or_a_later_one():
    rng = np.random.default_rng(0)
    x, kind = rng.normal(size=400), rng.choice(np.array(["a", "b", None]), 400)
    gains, weights = (x > 0) * 0.5 + (kind == "a") * 0.5, rng.choice([0.0, 1.0, 2.0], 400)
    whole = predictions(gains, weights, [x, kind])
    assert np.abs(whole - gains)[200:].mean() < 0.1
    for t in range(0, 400, 7):
        changed = (np.append(each[:t], rng.random(400 - t)) for each in (gains, weights))
        later = np.append(x[: t + 1], 9 * x[t + 1 :])
        assert predictions(*changed, [later, kind])[: t + 1] == pytest.approx(whole[: t + 1])


def test_features_narrow_the_interval_and_useless_ones_cost_little():
    log, options, _ = made("with_features", 5000)
    rng = np.random.default_rng(1)
    useless = {k: rng.normal(size=5000) for k in range(20)} | {"id": np.arange(5000).astype(str)}
    found = [rl.evaluate(*log, features=each) for each in (None, options["features"], useless)]
    bare, informed, misled = (each.high - each.low for each in found)
    assert informed < 0.8 * bare
    assert misled < 1.05 * bare


def test_the_model_repairs_propensities_that_are_wrong():
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=20_000)
    actions = (rng.random(20_000) < np.where(kind, 0.8, 0.2)).astype(int)
    log = actions, kind * actions, np.full(20_000, 0.5)
    assert rl.evaluate(*log, choose=1).value == pytest.approx(0.8, abs=0.02)
    assert rl.evaluate(*log, choose=1, features=kind).value == pytest.approx(0.5, abs=0.02)


def test_features_come_in_any_form():
    log, _, _ = made("even", 300)
    columns = {"x": [None, *log[1][1:].tolist()], "kind": ["a", None, "b"] * 100}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    frame = pd.DataFrame(columns)
    forms = rows, frame, frame.convert_dtypes(), pl.DataFrame(columns), frame.to_numpy()
    for form in forms:
        assert rl.evaluate(*log, features=form) == rl.evaluate(*log, features=columns)


def test_a_choice_is_a_column_of_ones_and_zeros_or_a_window():
    actions, outcomes, chances, _ = made("even")[0]
    picks = np.arange(2000) % 4
    given = rl.evaluate(actions, outcomes, chances, picks == actions)
    assert rl.evaluate(actions, outcomes, chances, choose=picks) == given
    assert rl.evaluate(np.float32(actions / 10), outcomes, chances, choose=picks / 10) == given
    *log, target = made("revenue")[0]
    assert rl.evaluate(*log, choose=5, width=2) == rl.evaluate(*log, target)
    cut = rl.evaluate(*log, choose=0, width=4, space=rl.Interval(0, 10))
    assert cut == rl.evaluate(*log, (log[0] <= 2) / 2)
    with pytest.raises(rl.InputError, match="Give a width"):
        rl.evaluate(*log, choose=5)


def test_a_tuner_is_a_policy_and_its_store_a_log(tmp_path):
    *log, _ = made("revenue", 6000)[0]
    tuner = rl.Tuner(rl.Interval(0, 10), seed=0)
    tuner.warm_start(*made("revenue", seed=1)[0][:2])
    grid = np.linspace(0, 10, 10_001)
    true = np.average(grid * (1 - grid / 10), weights=tuner.propensities(grid))
    found = rl.evaluate(*log, tuner)
    assert found.logged < found.low < true < found.high
    with rl.Tuner(rl.Finite(2), False, 0, tmp_path / "a.db", choices=["x", "y"]) as stored:
        asked = stored.ask_many(200)
        stored.tell_many([each.id for each in asked], [each.x for each in asked])
    by_name = rl.evaluate(tmp_path / "a.db", choose="x")
    assert (by_name.value, by_name.verdict) == (0, "better")
    assert by_name == rl.evaluate(tmp_path / "a.db", choose=0)


def test_a_policy_with_features_is_given_contexts():
    class Copycat:
        features = ("hint",)

        def propensities(self, xs, contexts):
            assert contexts[0] == {"hint": None}
            return [x == (each["hint"] or 0) for x, each in zip(xs, contexts, strict=True)]

    hints, actions = np.random.default_rng(0).integers(2, size=(2, 500))
    log = actions, hints == actions, [0.5] * 500, Copycat()
    features = {"hint": [np.nan, *hints[1:]], "other": hints}
    assert rl.evaluate(*log, features=features).value == pytest.approx(1, abs=0.02)
    with pytest.raises(rl.InputError, match="not given: hint"):
        rl.evaluate(*log)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"target": None}, "give the policy"),
        ({"choose": 1}, "give the policy"),
        ({"target": 0.5}, "use choose="),
        ({"target": [0.5]}, "2 outcomes but 1 entries"),
        ({"target": [0.5, -1]}, "row 1 .* negative"),
        ({"target": [0.5, 2]}, "at most 1"),
        ({"propensities": [0.5, 0]}, "above 0"),
        ({"propensities": [50, 50]}, "at most 1"),
        ({"outcomes": [0, np.nan]}, "not missing"),
        ({"actions": [0, None]}, "missing"),
        ({"actions": [], "outcomes": [], "propensities": []}, "no decision"),
        ({"width": 1}, "needs choose"),
        ({"target": None, "choose": 1, "width": 1}, "discrete"),
        ({"target": None, "choose": "1"}, "such as 0"),
        ({"target": None, "choose": [1, None]}, r"choose\[1\] is missing"),
        ({"features": {"x": [1, np.inf]}}, "row 1 .* finite"),
        ({"features": {"x": ["a", 1]}}, "all numbers or all text"),
        ({"features": {"x": [1]}}, "shape"),
        ({"features": np.zeros((2, 257))}, "limit of 256"),
        ({"outcome_range": (0, 0.5)}, "outside the declared"),
        ({"space": rl.Interval(0, 0.5)}, "outside"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"maximize": "no"}, "True or False"),
    ],
)
def test_bad_input(change, cause):
    good = {"actions": [0, 1], "outcomes": [0, 1], "propensities": [0.5] * 2, "target": [0.5] * 2}
    with pytest.raises(rl.InputError, match=cause):
        rl.evaluate(**good | change)


def test_a_real_thompson_log_predicts_the_uniform_one(shared_data):
    thompson, uniform = (
        pd.read_csv(shared_data / "logs" / f"obd_{name}_men.csv") for name in ("thompson", "random")
    )
    log = thompson.item_id, thompson.click, thompson.propensity_score, uniform.propensity_score
    found = rl.evaluate(*log, features=thompson[["position"]])
    assert found.low < uniform.click.mean() < found.high
    assert found.value == pytest.approx(uniform.click.mean(), abs=0.002)
