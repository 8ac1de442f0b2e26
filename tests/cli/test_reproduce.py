import subprocess
import sys

import numpy as np
import pytest

SMALL = "reproduce discrete-fixed --quick --seeds 2"


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_list_names_each_experiment_once_and_writes_nothing(cli, tmp_path):
    names = [line.split()[0] for line in cli("reproduce --list").out.splitlines()[2:]]
    assert names == list(cli("reproduce --list --json").json["experiments"])
    assert {"lemma-5", *(f"theorem-{k}" for k in (4, 6, 7, 8, 9, 11))} <= set(names)
    assert sum(name.startswith(("discrete", "continuous")) for name in names) == 8
    assert not list(tmp_path.iterdir())


def test_the_table_the_json_and_the_page_tell_the_same(cli, tmp_path):
    text = cli(SMALL)
    found = cli(SMALL, "--json --report other.html").json["experiments"]["discrete-fixed"]
    own = next(
        s for s in found["series"] if (s["kind"], s["player"]) == ("external regret", "Hedge")
    )
    assert f" {np.mean(own['by_seed'], axis=0)[-1]:.1f} " in text.out
    assert f" {found['claims'][0]['bound'][-1]:.1f} " in text.out
    assert "running discrete-fixed (1 of 1)" in text.err
    page = (tmp_path / "reproduce.html").read_text(encoding="utf-8")
    assert page == (tmp_path / "other.html").read_text(encoding="utf-8")
    assert found["verdict"] in text.out
    assert found["verdict"] in page
    figure = page[page.index("<svg") : page.index("</svg>")]
    for words in ("Hedge", "Uniform play", "Swap regret", "External regret", "Proved bound"):
        assert words in figure


def test_seed_shifts_the_runs(cli):
    first, second = (
        cli(SMALL, f"--json --seed {seed}").json["experiments"]["discrete-fixed"]["series"][0]
        for seed in (0, 1)
    )
    assert first["by_seed"][1] == second["by_seed"][0] != first["by_seed"][0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("theorem-99", "choose from theorem-4"),
        ("--seeds 1", "--seeds"),
        ("--seeds 1001", "--seeds"),
        ("--seed -1", "--seed"),
        ("--report missing/page.html", "there is no folder"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, tmp_path, arguments, cause):
    result = cli("reproduce", arguments)
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert cause in result.err
    assert not list(tmp_path.iterdir())


def test_help_imports_neither_numpy_nor_numba():
    code = (
        "import sys; from regretless._cli.main import main; main(['reproduce', '--help']); "
        "assert not {'numpy', 'numba'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
