"""``tune_groups``, and the comparison with the value in use."""

import json
import subprocess
import sys
from collections.abc import Mapping

import numpy as np
import pytest

import regretless as rl
from regretless._cli.main import main
from regretless.problems import posted_price, threshold

VALUES = np.random.default_rng(0).uniform(1, 90, 300).round(2)
SHOP = {"tea": posted_price(VALUES[:100]), 7: posted_price(VALUES[100:])}


def test_each_group_is_what_tune_gives():
    played = []
    found = rl.tune_groups(SHOP, current=30, progress=played.append)
    assert isinstance(found, Mapping)
    assert (list(found), sum(played)) == (["tea", 7], 300)
    assert list(json.loads(json.dumps(found.to_dict()))["groups"]) == ["tea", "7"]
    for key, problem in SHOP.items():
        own, alone = found[key], rl.tune(problem, current=30)
        assert isinstance(own, rl.Tuning)
        assert own.to_dict() == alone.to_dict()
        np.testing.assert_array_equal(own.run.round_losses, alone.run.round_losses)
        np.testing.assert_array_equal(own.curve(), alone.curve())
        assert own.learner.recommend() == alone.recommendation
        assert own.dispersion.count(5) == alone.dispersion.count(5)


def test_a_page_is_the_same_whenever_it_is_drawn():
    page = rl.tune_groups(SHOP, by="product")._repr_html_()
    assert "product: tea" in page
    assert page == rl.tune_groups(SHOP, by="product", draw=True)._repr_html_()


def test_a_failure_spoils_no_other_group():
    found = rl.tune_groups({"a": posted_price([30]), "b": posted_price([2])}, low=5)
    assert list(found) == ["a"]
    assert "is empty" in found.failures["b"]
    assert found.to_dict()["failed_groups"] == found.failures
    assert any("'b' was not tuned" in notice for notice in found.notices)
    with pytest.raises(rl.InputError, match=r"^group 'b': the price's range"):
        rl.tune_groups({"b": posted_price([2])}, low=5)


def test_problems_may_be_of_several_kinds_but_not_in_a_state(tmp_path):
    mixed = {"price": posted_price([3]), "cut": threshold([1, 2], [0, 1])}
    assert "Which value to use next" in rl.tune_groups(mixed, current=1)._repr_html_()
    with pytest.raises(rl.InputError, match="one kind"):
        rl.tune_groups(mixed, state=tmp_path / "s")


def test_python_and_the_command_take_turns_on_a_state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rl.tune_groups({7: posted_price(VALUES[:100])}, high=100, state=tmp_path / "s")
    rows = (f"7,{value}" for value in VALUES[100:200])
    (tmp_path / "log.csv").write_text("\n".join(["shop,v", *rows]))
    assert main(["tune", "price", "log.csv", "--value", "v", "--by", "shop", "--state", "s"]) == 0
    last = rl.tune_groups({7: posted_price(VALUES[200:])}, state="s")[7]
    whole = rl.tune(posted_price(VALUES), high=100)
    assert (last.earlier_rounds, last.recommendation) == (200, whole.recommendation)
    np.testing.assert_allclose(last.run.round_losses, whole.run.round_losses[200:])


def test_a_state_may_be_saved_later_unless_another_run_came_first(tmp_path):
    first, second = (rl.tune_groups(SHOP, state=tmp_path / "s", save=False) for _ in range(2))
    assert not (tmp_path / "s").exists()
    first.save_state()
    with pytest.raises(rl.InputError, match="another run"):
        second.save_state()
    assert rl.tune_groups(SHOP, state=tmp_path / "s")["tea"].earlier_rounds == 100


def test_a_script_needs_no_main_guard_for_workers(tmp_path):
    (tmp_path / "nightly.py").write_text(
        "import regretless as rl\n"
        "found = rl.tune_groups({k: rl.problems.posted_price([k]) for k in (3, 4)}, workers=2)\n"
        "print([each.recommendation for each in found.values()])\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "nightly.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[3.0, 4.0]\n", "")


@pytest.mark.parametrize(
    ("problems", "options", "cause"),
    [
        ({}, {}, "no groups"),
        ([SHOP[7]], {}, "mapping"),
        ({"a": [1, 2]}, {}, "group 'a' is a list"),
        ({**SHOP, "7": SHOP[7]}, {}, "both written '7'"),
        (SHOP, {"workers": 0}, "workers must be at least 1"),
        (SHOP, {"workers": 2, "scheduler": "somewhere"}, "not both"),
        (SHOP, {"high": np.inf}, "high is inf"),
        (SHOP, {"current": np.nan}, "current is nan"),
        (SHOP, {"current": {"jam": 3}}, "none of the groups"),
        (SHOP, {"current": {"tea": "cheap"}}, r"current\['tea'\]"),
    ],
)
def test_bad_arguments_change_nothing(tmp_path, problems, options, cause):
    with pytest.raises((rl.InputError, TypeError), match=cause):
        rl.tune_groups(problems, state=tmp_path / "s", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("problem", "current", "total", "gain", "share"),
    [
        (posted_price([10, 10, 10, 4]), 4, 16, 14, 0.875),
        (posted_price([10, 10, 10, 4]), 10, 30, 0, 0),
        (posted_price([10, 10, 10, 4]), 11, 0, 30, None),
        (threshold([1, 2, 3, 4], [0, 0, 1, 1], fn_cost=3), 4, 3, 3, 1),
    ],
)
def test_the_gain_over_the_value_in_use(problem, current, total, gain, share):
    expected = {"action": current, "total": total, "gain": gain, "gain_share": share}
    assert rl.tune(problem, current=current).to_dict()["current"] == expected
    assert rl.tune(problem).current is None


def test_groups_and_current_values_from_data_frames():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    data = {"shop": ["a", "b", "a"], "value": [5, 8, 5], "now": [4, None, 4]}
    frame = pd.DataFrame(data).convert_dtypes()
    current = frame.groupby("shop")["now"].last()
    for groups in frame.groupby("shop"), pl.DataFrame(data).group_by("shop", maintain_order=True):
        problems = {key: posted_price(rows["value"]) for key, rows in groups}
        found = rl.tune_groups(problems, current=current).to_dict()["groups"]
        assert (found["a"]["current"]["gain"], found["b"]["current"]) == (2, None)
