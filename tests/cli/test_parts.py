"""A long Parquet log is read in parts, with the results of reading it whole."""

from dataclasses import replace

import duckdb
import numpy as np
import pytest

import regretless as rl
from regretless._tables import parts

TUNE = "tune price shop.parquet --value value --by product --json"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Write 600 generated rows in 7 groups, with columns given in SQL."""
    monkeypatch.chdir(tmp_path)

    def write(product="i * i % 13", value="1 + hash(i) % 1000 / 100"):
        columns = f"[i] AS other, {value} AS value, {product} AS product, i % 3 AS cost"
        duckdb.sql(f"SELECT {columns} FROM range(600) AS t(i)").write_parquet("shop.parquet")

    return write


def whole_and_in_parts(run, monkeypatch):
    whole = run()
    monkeypatch.setattr(parts, "SMALLEST_PART", 140)
    assert 2 < len(parts.split("shop.parquet", "product")) < 7
    return whole, run()


@pytest.mark.parametrize(
    "product",
    [
        "i * i % 13",
        "i // 86",
        "(i % 7 / 4)::DECIMAL(9, 3)",
        "DATE '2024-01-01' + (i % 7)::INTEGER",
        "repeat(' ', i % 2) || 'it''s ' || i % 7",
    ],
)
def test_parts_give_the_same_json_and_notices(cli, shop, product, monkeypatch):
    shop(product)
    whole, cut = whole_and_in_parts(lambda: cli(TUNE, "--cost cost --current cost"), monkeypatch)
    assert len(whole.json["groups"]) == 7
    assert cut == whole


def test_bad_rows_are_named_and_counted_as_in_the_whole_file(cli, shop, monkeypatch):
    shop("if(i = 500, NULL, i % 7)", "if(i IN (20, 399), NULL, 1 + i % 11)")
    whole, cut = whole_and_in_parts(lambda: cli(TUNE, "--skip-bad-rows"), monkeypatch)
    assert cut == whole
    assert "skipped 3 bad rows of 600; the first is row 21" in cut.err
    refused = cli(TUNE)
    assert refused.status == 2
    assert "shop.parquet, row 400, column 'value'" in refused.err


def test_other_processes_read_their_own_parts(cli, shop, monkeypatch):
    shop()
    whole = cli(TUNE, "--low 10.9")
    monkeypatch.setattr(parts, "SMALLEST_PART", 140)
    monkeypatch.setattr("regretless._tables.parquet.read_parquet", None)
    assert cli(TUNE, "--low 10.9 --workers 2") == whole
    assert whole.status == 3


@pytest.mark.parametrize("differs", [{"path": "nowhere"}, {"size": 1}, {"hashes": [1]}])
def test_workers_without_the_file_are_sent_their_groups(cli, shop, differs, monkeypatch):
    shop()
    whole = cli(TUNE)
    monkeypatch.setattr(parts, "SMALLEST_PART", 140)
    elsewhere = [replace(part, **differs) for part in parts.split("shop.parquet", "product")]
    monkeypatch.setattr("regretless._cli.tune.job.split", lambda *_: elsewhere)
    found = cli(TUNE)
    assert found.json == whole.json
    assert "so it is read here" in found.err


def test_from_python_a_result_reads_its_rows_again_when_asked(shop, monkeypatch):
    shop()
    whole, cut = whole_and_in_parts(
        lambda: rl.tune_parquet("shop.parquet", rl.problems.posted_price, ["value"], "product"),
        monkeypatch,
    )
    assert cut.to_dict() == whole.to_dict()
    assert len(cut["4"].problem) == 0
    assert cut["4"].run.regret == whole["4"].run.regret
    np.testing.assert_array_equal(cut["4"].curve(), whole["4"].curve())
    assert cut["4"]._repr_html_() == whole["4"]._repr_html_()
