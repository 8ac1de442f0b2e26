"""Schemathesis makes requests from our OpenAPI description, and checks the replies against it."""

import os
import subprocess
import sys

import pytest
from servers import Server

CONFIG = """
[dictionaries.names]
values = ["plain", "features", "pricer", "bidder", "box"]
[parameters]
"path.name" = { dictionary = "names", probability = 0.8 }
[checks.negative_data_rejection]
expected-statuses = [400, 404, 405, 413, 422]
"""


@pytest.mark.slow
def test_no_request_brings_a_fault_or_a_reply_that_is_not_described(tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with Server(tmp_path / "s.db") as server:
        server.create("plain", seed=0)
        server.create("features", seed=0, choices=["a", "b"], features=["0", "a"])
        server.create("pricer", seed=0, stock=1e6, deadline_asks=50)
        server.create("bidder", seed=0, budget=1e6)
        server.create("box", seed=0, low=[0, 0], high=[1, 1])
        # A request may fit the description and yet be refused, as for an id that was never issued.
        options = "--checks=all --exclude-checks=positive_data_acceptance --no-color"
        options += " --phases=examples,coverage,fuzzing --suppress-health-check=all"
        options += f" --seed={os.environ.get('FUZZ') or 1} --max-examples=15"
        options += " --generation-database=none"
        done = subprocess.run(
            [
                sys.executable,
                "-m",
                "schemathesis.cli",
                "run",
                f"{server.url}/openapi.json",
                *options.split(),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            env=os.environ | {"NO_PROXY": "127.0.0.1"},
        )
        assert done.returncode == 0, done.stdout + done.stderr + server.log()
        assert "Traceback" not in server.log()
        assert server.metric("regretless_decisions_total") > 0
