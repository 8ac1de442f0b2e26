from pathlib import Path

import numpy as np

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
