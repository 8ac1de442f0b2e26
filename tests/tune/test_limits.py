import json

import numpy as np
import pytest
from scipy.special import expit

import regretless as rl
from regretless._cli.main import main
from regretless.problems import posted_price, threshold

LIMITS = [("max_flagged", 0.05), ("min_precision", 0.5), ("min_recall", 0.9)]


def cases(seed, count, shift=0.0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(-3, 2, count)
    return expit(logits + shift), 1.0 * (rng.random(count) < expit(logits))


def rate(name, cut, scores, labels):
    flagged = scores >= cut
    if name == "max_flagged":
        return flagged.mean()
    return labels[flagged].mean() if name == "min_precision" else flagged[labels == 1].mean()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "value"), LIMITS)
@pytest.mark.parametrize("jump", [0, 1.5])
def test_a_limit_holds_on_new_rows_without_much_slack(name, value, jump):
    jump *= -1 if name == "min_recall" else 1
    new, reached = cases(99, 100_000, jump), []
    for seed in range(12):
        log = cases(seed, 5000, jump * (np.arange(5000) >= 3000))
        found = rl.tune(threshold(*log, 1, 8, **{name: value}))
        reached.append(rate(name, found.recommendation, *new))
    slack = (np.array(reached) - value) * (-1 if name == "max_flagged" else 1)
    assert (slack >= 0).mean() >= 0.8
    assert np.median(slack) < 0.3 * value


def test_a_limit_that_does_not_bind_changes_nothing():
    log = cases(0, 2000)
    free, bound = (rl.tune(threshold(*log, **limit)) for limit in ({}, {"max_flagged": 0.9}))
    assert bound.recommendation == free.recommendation


def test_pending_labels_count_only_in_the_share_flagged():
    found = rl.tune(threshold([0.1, 0.2, 0.8, 0.9, 0.95], [0, None, 1, 1, None]))
    assert found.to_dict()["rates"] == {
        "precision": 1,
        "recall": 1,
        "flagged": found.rates.flagged,
        "pending": 2,
    }
    assert found.rates.flagged == 0.6
    with pytest.raises(ValueError, match="every label is pending"):
        rl.tune(threshold([0.1, 0.2], [None, None]))


def test_late_labels_reach_no_play_before_they_arrive():
    scores, labels = cases(0, 300)
    other = np.append(labels[:100], 1 - labels[100:])
    first, second = (rl.tune(threshold(scores, each, delay=50)) for each in (labels, other))
    medians = [[run.run.plays[t].quantile([0.5])[0] for t in range(300)] for run in (first, second)]
    assert medians[0][:151] == medians[1][:151]
    assert medians[0] != medians[1]
    assert first.recommendation == rl.tune(threshold(scores, labels)).recommendation
    assert first.learner.rounds == 300


def test_limits_draw_on_earlier_runs():
    scores, labels = cases(0, 3000)
    whole = rl.tune(threshold(scores, labels, min_recall=0.9), 0, 1)
    learner = rl.tune(threshold(scores[:-5], labels[:-5]), 0, 1).learner
    later = rl.tune(threshold(scores[-5:], labels[-5:], min_recall=0.9), learner=learner)
    assert (later.recommendation, later.limits) == (whole.recommendation, whole.limits)


def test_costs_may_be_columns():
    problem = threshold([0.2, 0.6], [1, 0], fp_cost=[9, 3], fn_cost=[70, 9])
    assert [loss([0.1, 0.9]).tolist() for loss in problem] == [[0, 70], [3, 0]]
    with pytest.raises(ValueError, match="fn_cost must be one number or 2"):
        threshold([0.2, 0.6], [1, 0], fn_cost=[1, 2, 3])


def test_a_cost_raises_the_price():
    found = rl.tune(posted_price([3, 3, 3, 5] * 9, cost=2.5))
    assert (found.recommendation, found.best_fixed.total) == (5, 22.5)
    assert rl.tune(posted_price([1.99] * 9, cost=2)).recommendation >= 2


def test_the_command_says_what_cannot_be_met(tmp_path, capsys):
    rows = [
        f"{k / 400},{'' if k == 7 else int(k % 4 == 0)},{k % 9}"
        for k in np.random.default_rng(0).permutation(400)
    ]
    (path := tmp_path / "log.csv").write_text("\n".join(["s,y,amount", *rows]))
    command = f"tune threshold {path} --score s --label y --fn-cost amount --delay 9".split()
    assert main([*command, "--min-precision", "0.99", "--report", str(tmp_path / "p.html")]) == 0
    for text in capsys.readouterr().out, (tmp_path / "p.html").read_text("utf-8"):
        assert "a precision of at least 99% cannot be met" in text
        assert "its recall is" in text
    assert main([*command, "--max-flagged", "0.2", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["limits"][0]["reached"] < 0.2
    assert found["rates"]["pending"] == 1
    assert main([*command, "--min-recall", "90"]) == 2


@pytest.mark.parametrize(
    ("header", "warned"),
    [("price,Units Sold", True), ("value,units", False), ("price,region", False)],
)
def test_tune_price_knows_a_sales_history(tmp_path, capsys, header, warned):
    (path := tmp_path / "log.csv").write_text(f"{header}\n1.99,4\n2.49,3\n")
    assert main(["tune", "price", str(path), "--value", "1", "--cost", "2"]) == 0
    assert ("regretless price" in capsys.readouterr().err) == warned
