"""What the commands ``simulate`` and ``reproduce`` give, from Python."""

import json

import numpy as np
import pandas
import polars
import pytest

import regretless as rl
from regretless._cli.main import main

PRICES = {"a": [10.0, 11, 12, 11], "b": [10.0, 9, 9, 13]}
DAYS = ["2024-01-30", "2024-01-31", "2024-01-31", "2024-02-03"]
ROWS = np.column_stack(list(PRICES.values()))


@pytest.fixture
def printed(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command):
        assert main([*command.split(), "--json", "--report", "command.html"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    ("command", "call"),
    [
        (
            "simulate --experts 3 --paths 9 --steps 20 --uneven --drift 1,0,0 --learner hedge",
            lambda: rl.compare_simulated(
                3, ["hedge"], paths=9, steps=20, uneven=True, drift=[1, 0, 0]
            ),
        ),
        (
            "reproduce discrete-fixed --quick --seeds 2 --seed 4",
            lambda: rl.reproduce("discrete-fixed", quick=True, seeds=2, seed=4),
        ),
    ],
    ids=["simulate", "reproduce"],
)
def test_python_gives_the_commands_json_and_page(printed, tmp_path, command, call):
    result = call()
    assert result.to_dict() == printed(command)
    result.report("own.html")
    assert (tmp_path / "own.html").read_bytes() == (tmp_path / "command.html").read_bytes()


@pytest.mark.parametrize("library", [pandas, polars], ids=["pandas", "polars"])
def test_frames_and_dates_give_what_the_file_gives(printed, library):
    pandas.DataFrame({"day": DAYS, **PRICES}).to_csv("p.csv", index=False)
    days = library.Series(np.array(DAYS, "datetime64[D]"))
    found = rl.compare_observed(library.DataFrame(PRICES), times=days, volatility=0.1)
    assert found.to_dict() == printed("simulate p.csv --time day --volatility 0.1")
    assert found.learners["fixed-hedge"]["time"] == 4


@pytest.mark.parametrize("library", [pandas, polars], ids=["pandas", "polars"])
def test_a_simulation_takes_columns_and_frames(library):
    def run(column, frame):
        matrix = frame({"a": [1.0, 0.5], "b": [0.5, 1]})
        each = {"drift": column([0.0, 1]), "volatility": column([1.0, 0.5]), "correlation": matrix}
        one = rl.simulate(rl.ContinuousHedge(2), paths=5, times=column([0.0, 1, 3]), **each)
        series = rl.ContinuousHedge(2).replay(matrix, column([1.0, 2]))
        several = rl.compare_simulated(2, paths=5, steps=5, **each)
        return one.to_dict(), series.reward.tolist(), several.to_dict(), several.description

    plain = run(list, lambda columns: list(columns.values()))
    assert run(library.Series, library.DataFrame) == plain


def test_one_simulation_shows_itself():
    result = rl.simulate(rl.ContinuousHedge(3, horizon=2), paths=3, steps=5000)
    assert "fixed-hedge: multiplicative weights, known horizon" in result._repr_html_()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rl.compare_observed(ROWS, ["swap"]), "choose from hedge"),
        (lambda: rl.compare_observed(ROWS, []), "at least one"),
        (lambda: rl.compare_observed(ROWS, ["fixed-hedge"]), "known horizon"),
        (lambda: rl.compare_observed(ROWS, values="returns"), "one of prices"),
        (lambda: rl.compare_observed(ROWS[:1]), "too few"),
        (lambda: rl.compare_observed(ROWS - 9), r"series\[1, 1\]: a price"),
        (lambda: rl.compare_observed(ROWS, times=[1, 3, 2, 4]), "never fall"),
        (lambda: rl.compare_observed(ROWS, times=[1, 2]), "each of 4 rows"),
        (lambda: rl.compare_observed(ROWS, times=np.array([*DAYS[:3], "NaT"], "M8[D]")), "nan"),
        (lambda: rl.compare_simulated(volatility=[]), "volatility"),
        (lambda: rl.reproduce("theorem-99"), "choose from theorem-4"),
        (lambda: rl.reproduce(seeds=1), "at least 2"),
        (lambda: rl.reproduce(seeds=10**6), "limit"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(rl.InputError, match=cause):
        call()
