"""Rules that hold for every flag of every command."""

from pathlib import Path

import pytest
import typer

import regretless as rl
from regretless._cli.app import app


def flags(command=None, path=()):
    command = command or typer.main.get_command(app)
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, (*path, name))
    yield from ((list(path), flag) for flag in command.params if flag.opts[0].startswith("--"))


def test_a_second_value_never_replaces_the_first():
    root = typer.main.get_command(app)
    for path, flag in flags():
        if flag.is_flag:
            words = flag.opts[:1] + flag.secondary_opts
        else:
            words = [flag.opts[0], *["1"] * flag.nargs, flag.opts[0], *["2"] * flag.nargs]
        if not flag.multiple and len(words) > 1:
            with pytest.raises(typer.BadParameter.__base__, match=r"given 2 times|not both"):
                root.main([*path, *words], standalone_mode=False)


def test_the_message_names_the_repeated_flag(cli):
    found = cli("mix log.csv --quantile 0.1 --quantile=0.9")
    assert found.status == 2
    assert "error: --quantile is given 2 times, but takes one value" in found.err


def test_switches_and_lists_may_repeat(cli, write):
    log = write("a,b,c,y\n1,2,3,2\n")
    found = cli("mix", log, "--outcome y --experts a --experts b --header --header --json --json")
    assert found.json == cli("mix", log, "--outcome y --experts a,b --json").json


@pytest.fixture
def kept(write):
    """A store and a state, which the test must leave as they are."""
    write("v,y,p\n1,0,0.5\n2,1,0.5\n")
    for store in ("a.db", "b.db"):
        rl.Tuner(rl.Finite(2), seed=0, store=store).close()
    Path("link").symlink_to("b.db")
    rl.save(rl.Hedge(rl.Finite(2)), "saved")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    yield
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


STORES = ["b.db", "link", "b.db-journal", "b.db-wal", "a.db-shm"]


@pytest.mark.parametrize(
    "command",
    [
        "status a.db --export",
        "status a.db --report",
        "tune price log.csv --value v --report",
        "tune price log.csv --value v --state",
        "mix log.csv --outcome y --out",
        "mix log.csv --outcome y --report",
        "audit log.csv --action v --outcome y --propensity p --report",
        "solve bertrand --points 3 --write",
        "solve bertrand --points 3 --report",
        "simulate --report",
        "reproduce --report",
    ],
)
def test_no_output_replaces_a_store_or_a_state(cli, kept, command):
    flag = command.split()[-1]
    for path in STORES + ["saved"] * (flag != "--state"):
        found = cli(command, path)
        assert found.status == 2
        assert found.err.startswith(f"error: {flag}: cannot write {path}: ")


def test_nor_does_python(kept):
    game = rl.games.bertrand(points=2)
    for path in STORES:
        with pytest.raises(rl.InputError, match="SQLite"):
            rl.save(rl.Hedge(rl.Finite(2)), path)
        with pytest.raises(rl.InputError, match="SQLite"):
            rl.write_nfg(game, path)
    with pytest.raises(rl.InputError, match="saved state"):
        rl.write_nfg(game, "saved")
