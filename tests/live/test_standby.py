"""Commands that leave the policy unloaded must do exactly what a whole tuner does."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import regretless as rl
from regretless._cli.live import _on_standby_first
from regretless._kernels.bandit import uniforms
from regretless._live import draws, standby, stored

SPACE = rl.Interval(1, 9)


def ask(path, **options):
    """Also say whether it was done on standby."""
    settings, typed = stored.settings_for(path, None, {}), stored.Typed([], [], None)
    return _on_standby_first(
        lambda quick: (stored.ask(path, None, settings, typed, options, quick)[0], quick)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings", [{}, {"maximize": False, "deadline_asks": 5, "default_outcome": 0}]
)
def test_commands_continue_as_a_tuner_in_memory(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(standby.Standby, "snapshot_every", 40)
    path, rng, quick = str(tmp_path / "t.db"), np.random.default_rng(0), []
    twin, other = (rl.Tuner(SPACE, seed=0, store=each, **settings) for each in (None, path))
    for tuner in (twin, other):
        for _ in range(10):
            asked = tuner.ask_many(30)
            tuner.tell_many([each.id for each in asked], [np.sin(each.x) for each in asked])
    for round in range(150):
        limits = {"high": 5} if round % 31 == 0 else {}
        asked = twin.ask(**limits)
        if round % 13 == 5:
            expected = other.ask(**limits)
        else:
            expected, was_quick = ask(path, **limits)
            quick.append(was_quick)
        assert asked == expected
        value = float(np.sin(asked.x) + rng.normal() + 9 * (100 < round < 110))
        works = {
            7: [lambda t, d=asked: t.fail(d.id)],
            8: [],
            9: [lambda t, d=asked, v=value: t.tell(d.id, v, holds=(None, d.x), slope=0.1)],
            10: [lambda t, d=asked: t.tell(d.id, 0.0, x=2), lambda t, d=asked: t.correct(d.id, 1)],
        }.get(round % 23, [lambda t, d=asked, v=value: t.tell(d.id, v)])
        for work in works:
            work(twin)
            _on_standby_first(partial(stored.report, path, None, work))
        if round == 70:
            assert other.warm_start([3], [1]) == twin.warm_start([3], [1])
    assert 0.7 < np.mean(quick) < 1
    assert other.status().to_dict() == twin.status().to_dict()


def test_another_releases_distribution_is_not_used(tmp_path, monkeypatch):
    rl.Tuner(SPACE, store=(path := str(tmp_path / "t.db")))
    assert [ask(path)[1] for _ in range(2)] == [False, True]
    monkeypatch.setattr(standby, "__version__", "next")
    assert not ask(path)[1]


def test_a_tell_and_a_usual_ask_import_no_compiler(tmp_path):
    path = str(tmp_path / "t.db")
    rl.Tuner(SPACE, store=path)
    ask(path)
    pricer = rl.Pricer(SPACE, stock=99, features=["a"], store=path, name="p")
    pricer.ask_many([{"a": "x"}] * 3)
    pricer._engine.storage.snapshot_now()
    pricer.ask()
    commands = [["ask", path], ["tell", path, "0", "1"], ["tell", path, "1", "7", "--name=p"]]
    program = (
        "import sys; from regretless._cli.main import main\n"
        f"assert not any(map(main, {commands!r}))\n"
        "assert not {'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert (rl.Tuner.open(path).n_told, pricer.spent) == (1, 7)


@pytest.mark.parametrize(("key", "block"), [(0, 0), (2**63 - 1, 3), (12345, 10**12)])
def test_the_random_numbers_are_those_of_the_learners(key, block):
    assert draws._uniforms(key, block) == uniforms(key, 128 * block, 128).reshape(64, 4).tolist()
