import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regretless as rl

EXAMPLES = Path(__file__).parents[2] / "examples"
BACKTEST = EXAMPLES / "backtest.csv"
COLUMNS = {"outcome": "sold", "time": "date", "origin": "made", "by": "shop"}
COLUMNS |= {"model": "model", "forecast": "forecast"}
FLAGS = " ".join(f"--{flag} {col}" for flag, col in COLUMNS.items())
HUB = (
    "--outcome observed --time target_end_date --origin forecast_date --by location,target_type "
    "--model model --forecast predicted"
)

pytestmark = pytest.mark.usefixtures("write")


def test_the_example_is_what_its_script_writes():
    runpy.run_path(str(EXAMPLES / "make_backtest.py"))["write"](Path("made.csv"))
    assert Path("made.csv").read_text() == BACKTEST.read_text()


def test_the_json_csv_text_and_page_agree_with_the_library(cli):
    flags = f"{FLAGS} --quantiles 0.9,0.1 --quantiles 0.5 --current vendor"
    found = cli("mix", BACKTEST, flags, "--json --out o.csv --report p.html").json
    mixtures = rl.mix_table(BACKTEST, **COLUMNS, quantiles=[0.1, 0.5, 0.9], current="vendor")
    assert found == mixtures.to_dict()
    group, mixture = found["groups"]["south, 2"], mixtures["south", 2]
    assert group["key"] == {"shop": "south", "horizon": 2}
    assert [(each["origin"], each["time"]) for each in group["forecasts"]] == [
        ("2024-02-28", "2024-03-01"),
        ("2024-02-29", "2024-03-02"),
    ]
    written = pd.read_csv("o.csv").query("shop == 'south' and horizon == 2")
    assert written.filter(like="quantile").to_numpy() == pytest.approx(mixture.quantiles)
    assert written.filter(like="weight").to_numpy() == pytest.approx(mixture.weights)
    for text in (cli("mix", BACKTEST, flags).out, Path("p.html").read_text(encoding="utf-8")):
        assert f"{mixture.quantiles[-1, 2]:.2f}" in text
        assert f"{mixtures.hit_rates[0]:.1%}" in text
        assert "than vendor, which is in use today" in text


@pytest.mark.parametrize(
    ("file", "flags"),
    [("hub_point.csv", "--horizon horizon"), ("hub_quantile.csv.gz", "--level quantile_level")],
)
def test_the_hub_runs_as_it_is(cli, shared_data, file, flags):
    path = shared_data / "forecasts" / file
    found = cli("mix", path, HUB, flags, "--json").json
    assert (len(found["groups"]), sum(each["rounds"] for each in found["groups"].values())) == (
        24,
        256,
    )
    assert "144 rows with no forecast" in found["notices"][0]
    if scores := found["quantiles"]:
        keys = ["location", "target_type", "horizon", "target_end_date", "quantile_level"]
        median = pd.read_csv(path).groupby(keys)[["predicted", "observed"]].median().reset_index()
        error, level = median["observed"] - median["predicted"], median["quantile_level"]
        expected = 2 * np.maximum(level * error, (level - 1) * error).mean()
        assert scores["median_interval_score"] == pytest.approx(expected)
        assert scores["interval_score"] < 1.05 * expected


def test_a_cross_validation_runs_as_it_is(cli, shared_data):
    path, flags = (
        shared_data / "forecasts/cross_validation.csv",
        "--outcome y --time ds --by unique_id",
    )
    assert "name it with --origin" in cli("mix", path, flags).err
    result = cli("mix", path, flags, "--origin cutoff --json")
    third = pd.read_csv(path)[2::3]
    expected = rl.mix(third.iloc[:, 4:], third["y"], delay=2)
    assert result.json["groups"]["1.0, 3"]["rmse"] == pytest.approx(expected.rmse)
    assert result.err == ""


def test_a_long_table_taken_for_a_wide_one_is_pointed_out(cli, write):
    for file in (BACKTEST, write("model,forecast,sold\n,,3\nA,2,3\n")):
        assert (
            "in column 'model', give --model and --forecast"
            in cli("mix", file, "--outcome sold").err
        )


def test_a_daily_job_without_groups(cli, write):
    def day(text, flags=""):
        return cli("mix", write(text), "--outcome y --time t --state s.state", flags)

    assert day("t,a,b,y\n2024-01-01,110,101,\n", "--json").json["forecasts"][0]["forecast"] == 105.5
    saved = Path("s.state").read_bytes()
    assert day("t,a,b,y\n2024-01-01,,,oops\n").status == 2
    assert day("t,a,b,y\n2024-01-01,,,100\n", "--out s.state").status == 2
    assert Path("s.state").read_bytes() == saved
    assert "RMSE is 5.500" in day("t,y\n2024-01-01,100\n", "--out o.csv --report p.html").out
    assert "no new forecast" in day("t,a,b,y\n2024-01-01,,,100\n").out
    found = day("b;t;a;y\n104;2024-01-02;112;\n", "--json").json
    assert found["forecasts"] == [{"row": 2, "time": "2024-01-02", "forecast": 104}]
    assert found["all_runs"] == {"rounds": 1, "total_loss": 5.5**2}
    assert "1 round, and 1 forecast with no outcome yet" in found["notices"][-1]


def test_one_failed_group_does_not_sink_the_rest(cli, write):
    def table(day, models):
        lines = [f"{shop},{day},m{i},{i},1" for shop in "AB" for i in range(models[shop])]
        return write("\n".join(["shop,t,m,f,y", *lines]))

    flags = "--outcome y --time t --by shop --model m --forecast f --state s.state"
    assert cli("mix", table(1, {"A": 2, "B": 2}), flags).status == 0
    result = cli("mix", table(2, {"A": 2, "B": 101}), flags)
    assert (result.status, "group 'B' was not mixed" in result.err) == (3, True)
    found = cli("mix", table(2, {"A": 2, "B": 2}), flags, "--json").json
    assert (list(found["groups"]), found["groups"]["B"]["all_runs"]["rounds"]) == (["B"], 2)


def test_groups_keep_the_files_order_and_their_names_stay_text(cli, write):
    file = write("time,a,b\n=z,1,0\n<i>,0,1\n=z,1,0\nx,oops,1\n<i>,0,1\n")
    flags = "--gains --by time --skip-bad-rows --out o.csv --report p.html --json"
    found = cli("mix", file, flags).json["groups"]
    assert [(name, each["next_weights"]["a"]) for name, each in found.items()] == [
        ("=z", 1),
        ("<i>", 0),
    ]
    assert pd.read_csv("o.csv").iloc[:, 0].tolist() == ["'=z", "'=z", "<i>", "<i>"]
    assert "<i>" not in Path("p.html").read_text(encoding="utf-8")


def test_a_dask_cluster_gives_the_same_results(cli):
    distributed = pytest.importorskip("distributed")
    command = "mix", BACKTEST, FLAGS, "--quantiles 0.1,0.9 --json"
    options = {"n_workers": 1, "processes": False, "host": "127.0.0.1", "protocol": "tcp://"}
    with distributed.LocalCluster(**options, dashboard_address=None) as cluster:
        assert cli(*command, "--scheduler", cluster.scheduler_address).json == cli(*command).json


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--quantiles 10,90", "strictly between 0 and 1"),
        ("--quantiles low", "takes levels such as"),
        ("--quantiles 0.5 --quantile 0.5", "not both"),
        ("--low 0", "none are asked for"),
        ("--workers 2 --scheduler x", "not both"),
        ("--state log.csv", "it is the input file"),
        ("--state s.state", "need --time"),
    ],
)
def test_bad_flags(cli, write, flags, message):
    result = cli("mix", write("a,y\n1,2\n"), "--outcome y", flags)
    assert (result.status, result.out, message in result.err) == (2, "", True)
