import os
from pathlib import Path

import databases
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Keep a file's bytes out of a test's name.

    Parallel workers must collect the same names, and gzip and zip data hold the time of day.
    """
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party data, which is not part of this repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets in ../shared/data are absent")
    return folder


@pytest.fixture(scope="session")
def postgres():
    """A real server. Each of pytest's workers has its own, which a test may stop and resume."""
    if not os.environ.get("POSTGRES_BIN"):
        pytest.skip("no PostgreSQL: set POSTGRES_BIN to the folder of initdb, as .ci/run does")
    with databases.running() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """A place for a new store, of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "store.db")
    return request.getfixturevalue("postgres").new_store()
