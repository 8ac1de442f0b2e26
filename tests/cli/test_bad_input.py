"""Bad input gets status 2 and one message, before the long work, and changes no file."""

import os
from pathlib import Path

import pytest

from regretless._tune import groups

GOOD = "g,v,y\na,1,0\nb,20,1\n"
PRICE = "price log.csv --value v"
THRESHOLD = "threshold log.csv --score v --label y"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def refused(cli, write, monkeypatch):
    write("an earlier report", "page.html")
    monkeypatch.setattr(groups, "tune", lambda *_, **__: pytest.fail("the long work began"))

    def run(*command):
        before = contents()
        found = cli("tune", *command)
        assert (found.status, found.out, contents()) == (2, "", before)
        (message,) = found.err.splitlines()
        return message

    return run


@pytest.mark.parametrize(
    ("text", "command", "message"),
    [
        (GOOD, "price log.csv --value cost", "log.csv: there is no column 'cost'"),
        (GOOD, PRICE + " --by shop", "log.csv: there is no column 'shop'"),
        (GOOD, "price absent.csv --value v", "absent.csv: cannot be read"),
        ("", PRICE, "log.csv: the file is empty"),
        ("v\n", PRICE, "no rows"),
        ("v\n1\nabc\n", PRICE, "log.csv, row 3, column 'v': 'abc' is not a number"),
        ("v\n1\nNaN\n", PRICE, "log.csv, row 3, column 'v': 'NaN'"),
        ("v\n1\ninf\n", PRICE, "log.csv, row 3, column 'v': 'inf'"),
        ("v\nabc\n", PRICE + " --skip-bad-rows", "no good row is left"),
        ("g,v\na,1\n,2\n", PRICE + " --by g", "log.csv, row 3, column 'g': the cell is empty"),
        ("v,y\n1,0\n2,2\n", THRESHOLD, "log.csv, row 3, column 'y': '2' is not a label"),
        (
            "a,b\n1,5\n1,-2\n",
            "reserve log.csv --auction a --bid b",
            "log.csv, row 3, column 'b': a bid cannot be negative",
        ),
        ("2 10\n5 4\n6 x\n", "knapsack log.csv", "log.csv, row 3, column 'weight': 'x'"),
        ("Title\n\nv\n1\n2\n", PRICE + " --low 5", "log.csv: the price's range, 5 to 2, is empty"),
        ("g,v\na,9\nb,2\n", PRICE + " --by g --low 50", "log.csv, group 'a'"),
        (GOOD, PRICE + " --low 3 --high 3", "--low (3) must be below --high (3)"),
        (GOOD, PRICE + " --high nan", "--high must be finite"),
        (GOOD, PRICE + " --low cheap", "--low"),
        (GOOD, PRICE + " --decimal x", "--decimal"),
        (GOOD, PRICE + " --frobnicate", "--frobnicate"),
        (GOOD, "price log.csv", "--value"),
        (GOOD, "prize log.csv", "prize"),
        (GOOD, THRESHOLD + " --fp-cost -1", "--fp-cost must be at least 0"),
        (GOOD, THRESHOLD + " --fn-cost inf", "--fn-cost must be finite"),
        (GOOD, "bid log.csv --market v", "give one of --value and --value-column"),
        (GOOD, "bid log.csv --market v --value 1 --value-column y", "give one of"),
        (GOOD, "bid log.csv --market v --value nan", "--value must be finite"),
    ],
)
def test_bad_files_and_flags(refused, write, text, command, message):
    write(text)
    assert message in refused(command, "--json --report page.html")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("log.csv", "it is the input file"),
        ("./link.html", "it is the input file"),
        ("absent/page.html", "there is no folder"),
        ("log.csv/page.html", "there is no folder"),
        (".", "it names a folder"),
        ("new/", "it names a folder"),
        ("", "give a file's name"),
    ],
)
def test_bad_report_paths(refused, write, path, cause):
    Path("link.html").symlink_to(write(GOOD))
    assert cause in refused(PRICE, ["--report", path])


def test_a_read_only_folder(refused, write):
    write(GOOD)
    Path("locked").mkdir(mode=0o500)
    if os.access("locked", os.W_OK):
        pytest.skip("this user may write anywhere")
    assert "read-only" in refused(PRICE, "--report locked/page.html")


def test_a_message_stays_on_one_line(refused):
    assert "a\\n\\x1b[2J[/b]" in refused("price --value v", ["a\n\x1b[2J[/b]"])


def test_a_report_that_fails_late_leaves_only_its_message(cli, write):
    found = cli("tune price", write(GOOD), "--value v --report", "x" * 300)
    assert (found.status, found.out, len(found.err.splitlines())) == (2, "", 1)
    assert list(contents()) == [Path("log.csv")]
