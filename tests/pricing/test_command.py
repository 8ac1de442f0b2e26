import csv
import json
import runpy
from pathlib import Path

import pandas as pd
import pytest

import regretless as rl
from regretless._cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"
FLAGS = ["--price", "price", "--units", "units"]


def run(capsys, *args):
    status = main(["price", *map(str, args)])
    return status, *capsys.readouterr()


def test_the_example_is_what_its_script_writes(tmp_path):
    runpy.run_path(str(EXAMPLES / "make_sales.py"))["write"](tmp_path / "sales.csv")
    assert (tmp_path / "sales.csv").read_text() == (EXAMPLES / "sales.csv").read_text()


def test_a_shuffled_file_gives_what_python_does(capsys, tmp_path):
    sales = pd.read_csv(EXAMPLES / "sales.csv")
    sales.sample(frac=1, random_state=0).to_csv(path := tmp_path / "sales.csv", index=False)
    flags = "--cost cost --by product --time week --features advertised --endings .49,.99 --json"
    status, out, _ = run(capsys, path, *FLAGS, *flags.split())
    columns = [sales[name] for name in ("price", "units", "cost", "product", "week")]
    expected = rl.price_list(*columns, sales[["advertised"]], endings=[0.49, 0.99])
    assert status == 0
    assert {k: v["next_price"] for k, v in json.loads(out)["products"].items()} == expected.prices
    assert json.loads(out)["uplift"]["value"] == pytest.approx(expected.uplift)


def test_names_stay_text_and_a_conflict_leaves_the_other_prices(capsys, tmp_path):
    rows = ["=1+1,2.49,5,1", "=1+1,2.49,-1,1", "<b>é,9.5,6,", "<b>é,10,4,2"]
    (path := tmp_path / "s.csv").write_text("\n".join(["name,price,units,cost", *rows]), "utf-8")
    out, page = tmp_path / "out.csv", tmp_path / "page.html"
    flags = ["--by", "name", "--cost", "cost", "--max-step", 0.1, "--endings", 0.99]
    status, _, notes = run(capsys, path, *FLAGS, *flags, "--out", out, "--report", page)
    assert status == 3
    assert "returns; the first is row 3" in notes
    assert "first in row 4" in notes
    first, second = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    assert (first["product"], first["next_price"], first["status"]) == ("'=1+1", "", "conflict")
    assert "no price with an allowed ending" in first["note"]
    assert second["next_price"].endswith(".99")
    assert "<b>" not in page.read_text("utf-8")
    assert page.read_text("utf-8").count("<svg") == 2


def test_offers_may_be_yes_or_no(capsys, tmp_path):
    rows = ["8,yes", "8,yes", "8,no", "12,no", "12,no", "12,yes"] * 50
    (path := tmp_path / "s.csv").write_text("\n".join(["price,units", *rows]))
    status, out, _ = run(capsys, path, *FLAGS, "--cost", 5, "--json")
    assert status == 0
    assert 10 < json.loads(out)["products"][""]["next_price"] < 13


@pytest.mark.parametrize(
    ("cells", "flags", "message"),
    [
        ("-1,2,1", [], "row 3, column 'price'"),
        ("1,,1", [], "row 3, column 'units'"),
        ("1,2,-1", ["--cost", "cost"], "row 3, column 'cost'"),
        ("1,2,1", ["--features", "price"], "different columns"),
        ("1,2,1", ["--stock", 4], "--periods"),
        ("1,2,1", ["--endings", "x"], "--endings"),
        ("1,2,1", ["--floor", 3, "--ceiling", 2], "the rules conflict"),
    ],
)
def test_bad_input_writes_nothing(capsys, tmp_path, cells, flags, message):
    (path := tmp_path / "s.csv").write_text(f"price,units,cost\n2,1,1\n{cells}\n")
    status, out, error = run(capsys, path, *FLAGS, *flags, "--out", tmp_path / "out.csv")
    assert (status, out) == (2, "")
    assert message in error
    assert not (tmp_path / "out.csv").exists()


def test_juice_is_elastic(capsys, shared_data):
    flags = ["--price", "PriceTrop", "--units", "TropSales", "--time", "week", "--json"]
    _, out, _ = run(capsys, shared_data / "sales" / "juice_weekly.csv", *flags)
    assert -5 < json.loads(out)["products"][""]["elasticity"] < -2
