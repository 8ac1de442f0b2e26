"""Compiled code on disk. ``.ci/check-install`` also installs one build over another."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.caching import IndexDataCacheFile

import regretless
from regretless._cli.waiting import compile_notice
from regretless._kernels import cache, jit

JIT = "from regretless._kernels.jit import kernel\n"
BUILD = {
    "_constant.py": "STEP = 1\n",
    "_called.py": JIT + "from regretless._constant import STEP\n"
    "@kernel\ndef up(x):\n    return x + STEP\n",
    "_caller.py": JIT + "from regretless import _called\n"
    "@kernel\ndef twice(x):\n    return 2 * _called.up(x)\n",
}
PROBE = "from regretless._caller import twice as f; print(f(1), len(f.stats.cache_hits))"


@pytest.mark.slow
def test_a_change_in_any_file_that_a_kernel_uses_takes_effect(tmp_path):
    package = tmp_path / "regretless"
    shutil.copytree(regretless.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in BUILD.items():
        (package / name).write_text(text)

    def result_and_loads(name, old, new):
        (package / name).write_text(BUILD[name].replace(old, new))
        env = {**os.environ, "PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "kept")}
        return subprocess.check_output([sys.executable, "-B", "-c", PROBE], env=env).split()

    assert result_and_loads("_called.py", "", "") == [b"4", b"0"]
    assert result_and_loads("_called.py", "", "") == [b"4", b"1"]
    assert result_and_loads("_called.py", "x + STEP", "x + 2 * STEP") == [b"6", b"0"]
    assert result_and_loads("_constant.py", "1", "5") == [b"22", b"0"]
    assert len(list(Path(tmp_path / "kept").rglob("*.nbc"))) == 1  # older builds' code is gone


@pytest.mark.slow
def test_an_upgrade_under_a_running_process_leaves_no_stale_code(tmp_path):
    source = tmp_path / "upgraded.py"
    source.write_text(JIT + "@kernel\ndef version():\n    return 1\n")
    upgrade = f"open({str(source)!r}, 'w').write({source.read_text().replace('1', '22')!r})"

    def version(between):
        script = f"from upgraded import version; {between}; print(version())"
        return int(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path))

    assert (version(upgrade), version("pass")) == (1, 22)


def test_loading_compiled_code_imports_no_scipy_and_no_compiler():
    script = (
        "import sys, regretless as rl; rl.replay(rl.Swap(rl.Finite(2)), [[0, 1]]); "
        "print('scipy.linalg' in sys.modules or 'numba.np.arrayobj' in sys.modules)"
    )
    regretless.replay(regretless.Swap(regretless.Finite(2)), [[0, 1]])
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"False"]


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def no_folder(*_):
    raise RuntimeError("no locator available")


@pytest.mark.parametrize(
    ("owner", "name", "fault", "cause"),
    [
        (IndexDataCacheFile, "_open_for_write", full_disk, "No space left"),
        (cache, "_Cache", no_folder, "no folder"),
    ],
)
def test_with_no_room_it_runs_and_says_so(owner, name, fault, cause, monkeypatch, capsys):
    monkeypatch.setattr(owner, name, fault)
    try:
        with compile_notice():
            assert jit.kernel(lambda: 7)() == 7
    finally:
        cache.failures.clear()
    notices = capsys.readouterr().err
    assert "will be repeated" in notices
    assert cause in notices
