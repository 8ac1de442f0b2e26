import pytest
from servers import Server


@pytest.fixture(scope="session")
def served_store(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "store.db"


@pytest.fixture(scope="session")
def server(served_store):
    """One for all the tests that leave it running. Each uses its own names."""
    with Server(served_store) as running:
        yield running
        assert "Traceback" not in running.log()
