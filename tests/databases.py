"""A PostgreSQL server for the tests and the benchmarks, by way of ``.ci/postgres``."""

import itertools
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

_SCRIPT = Path(__file__).resolve().parents[1] / ".ci" / "postgres"


class Postgres:
    def __init__(self, folder):
        self._folder, self._schemas = folder, itertools.count()
        self.url = self.control("start")
        self.password = urlsplit(self.url).password

    @property
    def pid(self):
        return int(Path(self._folder, "data", "postmaster.pid").read_text().split()[0])

    def control(self, verb):
        environment = os.environ | {"PYTHON": sys.executable}
        command = [_SCRIPT, verb, self._folder]
        return subprocess.check_output(command, env=environment, text=True).strip()

    def execute(self, statement, url=None):
        import psycopg

        with psycopg.connect(url or self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_store(self):
        """The URL of an empty schema."""
        schema = f"s{next(self._schemas)}"
        self.execute(f"CREATE SCHEMA {schema}")
        return f"{self.url}?options=-csearch_path%3D{schema}"


@contextmanager
def running():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        try:
            yield server
        finally:
            server.control("stop")
