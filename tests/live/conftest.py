import pytest

import regretless as rl


@pytest.fixture(autouse=True)
def _no_wait_for_the_disk(monkeypatch):
    """Waiting matters only when the power fails, and would take most of the time."""
    monkeypatch.setattr("regretless._storage.sqlite._SYNCHRONOUS", "OFF")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a store?#%.db"


@pytest.fixture
def frequent_snapshots(monkeypatch):
    monkeypatch.setattr(type(rl.Tuner(rl.Interval(1, 9))._engine.policy), "snapshot_every", 64)
