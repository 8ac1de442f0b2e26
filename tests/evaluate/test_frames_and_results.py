import html
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import regretless as rl
from regretless._cli.main import main

LOG = Path(__file__).parents[2] / "examples" / "decisions.csv"
PICKS = np.random.default_rng(0).integers(2, size=400)


@pytest.mark.parametrize(
    "ids",
    [
        [2**63 + 1, 2**63 + 2, 5],
        [2**63 + 1, 2**63 + 2, -5],
        [2**70 + 1, 2**70 + 2, 5],
        [2**53, 2**53 + 1, 0.5],
        [np.uint64(2**63 + 1), np.uint64(2**63 + 2), np.int64(5)],
    ],
)
@pytest.mark.parametrize("listed", [False, True])
def test_long_ids_stay_apart(ids, listed):
    actions = [ids[0], *[ids[1]] * 2, *[ids[2]] * 3]
    found = rl.audit(actions, range(6), [1 / 3] * 6, labels=ids if listed else None)
    chosen = {each.action: each.chosen for each in found.alternatives}
    assert chosen == dict(zip(map(str, ids), (1, 2, 3), strict=True))
    assert "merged" not in str(found.caveats)


def test_ids_that_were_doubles_already_get_a_caveat():
    found = rl.audit(np.array([2**63 + 1, 2**63 + 2, 5], float), range(3), [1 / 3] * 3)
    assert "distinct ids may have merged" in found.caveats[-1]
    with pytest.raises(rl.InputError, match="must be finite"):
        rl.audit([2**63 + 1, np.inf, 5], range(3), [1 / 3] * 3)


@pytest.mark.parametrize("column", [iter, pd.Series, lambda ids: pl.Series(ids, dtype=pl.Int128)])
def test_long_ids_stay_apart_in_any_column(column):
    ids = [2**70 + 1, 2**70 + 2]
    found = rl.audit(column(ids), [0, 1], [0.5, 0.5])
    assert [each.action for each in found.alternatives] == [*map(str, ids)]


@pytest.mark.parametrize(
    "actions",
    [
        ["a", np.nan, "b"],
        ["a", None, "b"],
        [2**63 + 1, np.nan, 5],
        pd.Series(["a", None, "b"]),
        pd.Series([2**60 + 1, None, 5], dtype="Int64"),
        pl.Series(["a", None, "b"]),
        pl.Series([2**60 + 1, None, 5]),
    ],
)
def test_a_missing_action_is_named(actions):
    with pytest.raises(rl.InputError, match=r"actions\[1\] is missing"):
        rl.audit(actions, range(3), [1 / 3] * 3)


def test_an_action_may_be_called_nan():
    assert rl.audit(["nan", "a"], [0, 1], [0.5, 0.5]).alternatives[1].action == "nan"


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("labels", [["low", "high"], [9, 4], [1, 0], [2**63 + 1, 2**63 + 2]])
def test_columns_and_frames(library, labels):
    actions, plays = np.array(labels)[PICKS], np.tile([0.4, 0.6], (400, 1))
    log = library.DataFrame({"x": actions, "y": PICKS * 1.0, "p": plays[0, PICKS]})
    frame = library.DataFrame(dict(zip(map(str, labels), plays.T, strict=True)))
    whole = rl.audit(actions, PICKS, probabilities=plays, labels=labels)
    assert rl.audit(log["x"], log["y"], log["p"], probabilities=frame) == whole
    named = library.Series(np.array(labels))
    assert rl.audit(log["x"], log["y"], probabilities=plays, labels=named) == whole
    assert rl.audit(log["x"], log["y"], log["p"]) == rl.audit(actions, PICKS, plays[0, PICKS])


def test_python_gives_the_commands_json_and_page(tmp_path, capsys):
    flags = "--action price --outcome revenue --probabilities p_ --json --report"
    assert main(["audit", str(LOG), *flags.split(), str(tmp_path / "command.html")]) == 0
    log = pd.read_csv(LOG, dtype={"price": str})
    plays = log.filter(like="p_").rename(columns=lambda name: name[2:])
    found = rl.audit(log["price"], log["revenue"], probabilities=plays)
    assert found.to_dict() == json.loads(capsys.readouterr().out)
    found.report(tmp_path / "python.html", source="decisions.csv")
    assert (tmp_path / "python.html").read_bytes() == (tmp_path / "command.html").read_bytes()
    share = f"That is {found.habit.gain.value / found.total:.1%} of the total"
    assert share in html.unescape(found._repr_html_())


def test_no_percentage_is_taken_of_gains_and_losses_that_cancel():
    view = rl.audit(PICKS, 2 * PICKS - 0.9, [0.5] * 400)._repr_html_()
    assert "Per decision" in view
    assert "of the total" not in view.lower()
