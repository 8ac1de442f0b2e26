from pathlib import Path

import numpy as np
import polars
import pytest

VALUES = 100 * np.random.default_rng(0).beta(2, 3, 2000)


def log(values):
    return "value\n" + "\n".join(map(str, values))


def test_an_ordinary_log_gets_no_warning(cli, write):
    text = cli("tune price", write(log(VALUES)), "--value value").out
    assert "pile up" not in text
    assert "time order" not in text


def test_jumps_that_pile_up_are_named(cli, write):
    name = write(log(np.where(VALUES > 50, 19.99, VALUES)))
    found = cli("tune price", name, "--value value --json --report page.html").json["dispersion"]
    assert (found["piled_up"], found["place"]) == (True, 19.99)
    assert "Jumps pile up" in Path("page.html").read_text(encoding="utf-8")


def test_a_sorted_log_is_pointed_to_the_best_fixed_value(cli, write):
    assert "time order" in cli("tune price", write(log(np.sort(VALUES))), "--value value").out
    command = "tune price", write(log(np.append(VALUES, VALUES / 10))), "--value value"
    assert "Rows are read as time order" in cli(*command).out
    result = cli(*command, "--json")
    assert result.json["drifted"]
    assert "time order" in result.err


def test_a_change_is_told_with_its_row(cli, write):
    command = "tune price", write(log([10] * 300 + [4] * 100)), "--value value"
    sentence = "The data changed at about row 302: the best price moved from about 10 to 4."
    assert sentence in cli(*command, "--report page.html").out
    assert sentence in Path("page.html").read_text(encoding="utf-8")
    assert cli(*command, "--json").json["change"] == {"round": 300, "before": 10}


def test_a_typo_is_named_and_is_not_the_next_price(cli, write):
    write((Path(__file__).parents[2] / "examples/buyers.csv").read_text() + "hoodie,99999\n")
    found = cli("tune price log.csv --value value --json")
    assert (found.json["recommendation"], found.json["best_fixed"]["action"]) == (19.99, 99999)
    assert "rests on row 4002 alone" in found.err
    assert "group 'hoodie': the best" in cli("tune price log.csv --value value --by product").err


def test_an_absurd_bid_is_named_by_its_own_row(cli, write):
    write("lot,bid\n" + "".join(f"{9 - k % 9},{1e6 if k == 20 else k % 7}\n" for k in range(27)))
    assert "rests on row 22 alone" in cli("tune reserve log.csv --auction lot --bid bid").err


@pytest.mark.parametrize("labels", [(0, 1), (0, 0)])
def test_a_threshold_separates_single_precision_scores(cli, tmp_path, labels):
    scores = np.float32([0.99999976, 0.9999998])
    polars.DataFrame({"s": scores, "y": labels}).write_parquet(path := tmp_path / "log.parquet")
    command = "tune threshold", path, "--score s --label y"
    for value in cli(*command, "--json").json["recommendation"], cli(*command).out.split()[2]:
        assert tuple(scores >= np.float32(value)) == labels
        assert tuple(scores.astype(float) >= float(value)) == labels
