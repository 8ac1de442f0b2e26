import html
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import regretless as rl
from regretless._cli.main import main

DEMAND = Path(__file__).parents[2] / "examples" / "demand.csv"
EXPERTS = ["calendar", "weather", "vendor"]


@pytest.mark.parametrize(
    "read",
    [
        lambda: pd.read_csv(DEMAND, parse_dates=["date"]),
        lambda: pl.read_csv(DEMAND, try_parse_dates=True, infer_schema_length=None),
    ],
    ids=["pandas", "polars"],
)
def test_a_frame_gives_the_commands_json_and_csv(read, tmp_path, capsys):
    flags = "--outcome demand --time date --current weather --switches 2 --json --out"
    assert main(["mix", str(DEMAND), *flags.split(), str(tmp_path / "command.csv")]) == 0
    printed, frame = json.loads(capsys.readouterr().out), read()
    for forecast in printed["forecasts"]:
        forecast["row"] -= 2  # a file's first row of data is its second line
    mixture = rl.mix(
        frame[EXPERTS], frame["demand"], times=frame["date"], current="weather", switches=2
    )
    assert mixture.to_dict() == printed
    mixture.to_csv(tmp_path / "python.csv")
    ours, theirs = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("python", "command"))
    assert ours.drop(columns="row").equals(theirs.drop(columns="row"))


def test_a_late_expert_that_polars_read_as_text_is_named():
    frame = pl.read_csv(DEMAND)  # it guesses types from the first 100 rows
    with pytest.raises(rl.InputError, match=r"'vendor'.* but text; convert the column"):
        rl.mix(frame[EXPERTS], frame["demand"])


@pytest.mark.parametrize("library", [pd, pl])
def test_a_mixer_reads_a_frames_row_by_name(library):
    assert rl.Mixer(["a", "b", "c"]).predict(library.DataFrame({"c": [4], "a": [2]})) == 3


def test_the_page_compares_with_today_over_the_rows_that_both_cover(tmp_path):
    forecasts = {"<old>": [4e6, None, 4e6, 4e6], "new": [1e6] * 4}
    mixture = rl.mix(forecasts, [0, 0, 0, None], current="<old>")
    own = float(mixture.losses[[0, 2]].sum())
    today = {"name": "<old>", "rounds": 2, "loss": 32e12, "mix_loss": own}
    assert mixture.to_dict()["current"] == today
    mixture.report(tmp_path / "page.html", source="sales", notes=["From the till."])
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert f"{1 - math.sqrt(own / 32e12):.1%} better than &lt;old&gt;, which is in use" in page
    assert all(text in page for text in ("Mix of sales", "From the till."))
    assert ",000,000,000" not in page
    assert "Mix of a table" in html.unescape(mixture._repr_html_())


def test_today_must_be_an_expert(capsys):
    with pytest.raises(rl.InputError, match="current must be the name of an expert"):
        rl.mix({"a": [1], "b": [2]}, [1], current="c")
    assert main(["mix", str(DEMAND), "--outcome", "demand", "--current", "date"]) == 2
    assert "'date' is not among the experts" in capsys.readouterr().err


def test_a_perfect_expert_has_no_percentage():
    view = rl.mix({"a": [1, 2], "b": [3, 5]}, [1, 2])._repr_html_()
    assert "far worse than the best expert" in view


def test_next_weights_are_those_of_the_next_row():
    gains = np.random.default_rng(0).normal(size=(40, 3))
    following = rl.mix(gains, loss="gains", delay=2).weights[-1]
    assert rl.mix(gains[:-1], loss="gains", delay=2).next_weights.tolist() == following.tolist()
