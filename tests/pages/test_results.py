"""What the result of every job offers: its command's JSON, a page, and a notebook view."""

import html
import json
from pathlib import Path

import pandas as pd
import pytest

import regretless as rl
from regretless._cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"


def read(name):
    return pd.read_csv(EXAMPLES / f"{name}.csv")


def tune_groups():
    groups = read("buyers").groupby("product", sort=False)["value"]
    return rl.tune_groups({key: rl.problems.posted_price(each) for key, each in groups}, workers=1)


def mix():
    table = read("demand").dropna(subset="demand")
    table.to_csv("known.csv", index=False)  # rows to forecast would be numbered by their lines
    return rl.mix(table[["calendar", "weather", "vendor"]], table["demand"])


def audit():
    log = read("decisions")
    plays = log[["p_2", "p_5", "p_9"]]
    return rl.audit(log["price"], log["revenue"], probabilities=plays, labels=[2, 5, 9])


JOBS = {
    "tune": (
        lambda: rl.tune(rl.problems.posted_price(read("buyers")["value"])),
        "tune price {}/buyers.csv --value value",
    ),
    "tune_groups": (tune_groups, "tune price {}/buyers.csv --value value --by product"),
    "mix": (mix, "mix known.csv --outcome demand --experts calendar,weather,vendor"),
    "solve": (lambda: rl.solve(rl.games.bertrand(points=5)), "solve bertrand --points 5"),
    "audit": (audit, "audit {}/decisions.csv --action price --outcome revenue --probabilities p_"),
}


def untimed(found):
    return {key: each for key, each in found.items() if key not in ("seconds", "history")}


@pytest.mark.parametrize(("call", "command"), JOBS.values(), ids=JOBS)
def test_json_page_and_notebook_view(call, command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    result = call()
    assert main([*(word.format(EXAMPLES) for word in command.split()), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (list(result.to_dict()), untimed(result.to_dict())) == (list(printed), untimed(printed))
    result.report("page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "<table" in page
    assert html.escape(page) in result._repr_html_()
