"""Start-up, waiting and endings."""

import os
import signal
import subprocess
import sys
import time

import numba
import pytest

import regretless
from regretless._cli.waiting import compile_notice

COMMAND = [sys.executable, "-m", "regretless"]
PRICE = ["tune", "price", "log.csv", "--value", "v"]


def imported_by(*commands):
    script = (
        "import sys; from regretless._cli.main import main\n"
        f"assert not any(main(args) for args in {commands!r})\n"
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return set(done.stdout.decode().splitlines()[-1].split()), done.stderr.decode()


def test_help_imports_nothing_heavy():
    problems = [["tune", name] for name in ("price", "reserve", "bid", "threshold", "knapsack")]
    modules, _ = imported_by(["--version"], *([*c, "--help"] for c in ([], ["tune"], *problems)))
    assert not modules & {"numba", "numpy", "matplotlib", "scipy", "duckdb", "jinja2"}


def test_a_warm_job_neither_compiles_nor_imports_matplotlib(cli, write):
    write("v\n1\n2\n")
    assert cli(PRICE).status == 0
    modules, err = imported_by(PRICE)
    assert "numba" in modules
    assert not modules & {"matplotlib", "jinja2"}
    assert "compiling" not in err


def test_version(cli):
    assert cli("--version").out == f"regretless {regretless.__version__}\n"


def test_a_bare_command_shows_help(cli):
    found = cli("tune")
    assert "knapsack" in found.out
    assert not found.err


def test_compiling_gives_one_notice(capsys):
    with compile_notice():
        numba.njit(lambda: 1)()
        numba.njit(lambda: 2)()
    assert capsys.readouterr().err.count("compiling") == 1


def test_a_terminal_gets_a_progress_bar_and_json_stays_clean(cli, write, monkeypatch):
    write("v\n1\n2\n")
    assert "Learning" not in cli(PRICE, "--json").err
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    found = cli(PRICE, "--json")
    assert "Learning" in found.err
    assert found.json["rounds"] == 2


def test_a_closed_pipe_ends_quietly(write):
    write("v\n1\n2\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *PRICE, "--high", "3"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert [line for line in done.stderr.splitlines() if b"compiling" not in line] == []


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(tmp_path / "log.csv")
    with (
        subprocess.Popen(
            [*COMMAND, *PRICE],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # A test run in the background hands down a SIGINT that is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        (tmp_path / "log.csv").open("w"),  # returns once the command is reading
    ):
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == b""
    assert process.returncode == 130


# A command, or each of its workers, enters a call that does not return to Python.
STUCK = """
import hashlib, os, signal, sys
from regretless._cli import app, main
from regretless._groups import parallel

def stuck(_):
    os.write(1, b"begun\\n")
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)

if __name__ == "__main__":
    for each in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    from stuck import stuck  # workers do not run the script, so they need it by this name

    workers = int(sys.argv[1])
    app.run = (lambda _: list(parallel.spread(stuck, [0, 1], [1, 1], 2))) if workers else stuck
    sys.exit(main.main([]))
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("workers", "name", "status"),
    [
        (0, "SIGINT", 130),
        (0, "SIGTERM", -15),
        (2, "SIGINT", 130),
        (2, "SIGTERM", 143),
        (2, "SIGHUP", 129),
        (2, "SIGKILL", -9),
    ],
)
def test_a_signal_ends_every_process_even_in_compiled_code(write, workers, name, status):
    command = [sys.executable, write(STUCK, "stuck.py"), str(workers)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            assert all(process.stdout.readline() for _ in range(workers or 1))
            process.send_signal(getattr(signal, name))
            _, err = process.communicate(timeout=60)  # ends when no process holds the pipes
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == status
    assert not err or name == "SIGKILL"


def test_ctrl_c_inside_compiled_code_ends_quietly(cli, write, monkeypatch):
    def interrupted(*_, **__):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr("regretless._tune.groups.tune", interrupted)
    write("v\n1\n2\n")
    found = cli(PRICE)
    assert (found.status, found.out, found.err) == (130, "", "")


def test_ctrl_c_inside_a_finaliser_is_not_lost(cli, write, monkeypatch):
    class Interrupted:
        def __del__(self):
            raise KeyboardInterrupt

    def work(*_, **__):
        Interrupted()
        for _ in range(1000):
            time.sleep(0.01)

    monkeypatch.setattr("regretless._tune.groups.tune", work)
    write("v\n1\n2\n")
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        found = cli(PRICE)
    finally:
        signal.signal(signal.SIGINT, inherited)
    assert (found.status, found.out, found.err) == (130, "", "")
