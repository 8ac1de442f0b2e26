import pytest


@pytest.fixture(autouse=True)
def _no_wait_for_the_disk(monkeypatch):
    """Waiting matters only when the power fails, and would take most of the time."""
    monkeypatch.setattr("regretless._storage.sqlite._SYNCHRONOUS", "OFF")
