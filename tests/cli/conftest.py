import json
from dataclasses import dataclass

import pytest

from regretless._cli.main import main


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process. Strings are split at spaces; other arguments not."""

    def run(*parts):
        args = []
        for part in parts:
            if isinstance(part, str):
                args += part.split()
            else:
                args += part if isinstance(part, list) else [str(part)]
        status = main(args)
        out, err = capsys.readouterr()
        lines = [line for line in err.splitlines(True) if not line.startswith("note: compiling")]
        return Result(status, out, "".join(lines))

    return run


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in an empty working folder, and return its name."""
    monkeypatch.chdir(tmp_path)

    def write(text, name="log.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return write
