"""Every command's JSON on the examples. It may gain keys, but keeps those it has, and their values.

To pin a new command or a corrected result, delete its file and run this test.
"""

import json
import math
import shlex
import shutil
from pathlib import Path

import pytest

from regretless._cli.main import main

HERE = Path(__file__).parent
LOG = "examples/decisions.csv"
# A run is commands in one folder; the last one prints the JSON.
RUNS = {
    "tune-price": "tune price examples/buyers.csv --value value",
    "tune-groups": "tune price examples/buyers.csv --value value --by product",
    "tune-reserve": "tune reserve examples/buyers.csv --auction product --bid value",
    "tune-bid": "tune bid examples/buyers.csv --market value --value 30",
    "tune-threshold": "tune threshold scores.csv --score score --label label --fn-cost 3",
    "tune-knapsack": "tune knapsack items.csv --capacity 9",
    "tune-state": "tune price examples/buyers.csv --value value --state s;"
    "tune price examples/buyers.csv --value value --state s",
    "mix": "mix examples/demand.csv --outcome demand --time date",
    "audit": f"audit {LOG} --action price --outcome revenue --probabilities p_",
    "solve-cournot": "solve cournot --costs 0,0.1,0.2",
    "solve-grid": "solve first-price --points 11 --objective welfare",
    "simulate": "simulate --experts 4 --paths 20 --steps 50 --correlation leader",
    "reproduce": "reproduce theorem-7 --seeds 2",
    "ask": "ask s.db --low 1 --high 50 --seed 3;tell s.db 0 12.5;ask s.db",
    "status": "ask s.db --choices a,b,c --mode swap --seed 3;tell s.db 0 1;ask s.db;"
    "tell s.db 1 0;ask s.db;status s.db",
    "audit-store": "ask s.db --choices a,b --mode swap --seed 3;tell s.db 0 1;ask s.db;"
    "tell s.db 1 0;audit s.db",
}


def check(found, pinned, where):
    if isinstance(pinned, dict):
        for key in pinned:
            assert key in found, where
            if "seconds" not in key and key != "history":  # these hold times
                check(found[key], pinned[key], f"{where}.{key}")
    elif isinstance(pinned, list):
        assert len(found) == len(pinned), where
        for k, pair in enumerate(zip(found, pinned, strict=True)):
            check(*pair, f"{where}[{k}]")
    elif isinstance(pinned, float):  # processors differ in the last bits
        assert found == pytest.approx(pinned, rel=1e-4, abs=1e-7), where
    else:
        assert found == pinned, where


@pytest.mark.parametrize("name", RUNS)
def test_json_holds(name, tmp_path, monkeypatch, capsys):
    shutil.copytree(HERE.parents[1] / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    scores = (f"{math.sin(k) ** 2:.4f},{int(math.sin(k) ** 2 > k % 7 / 7)}" for k in range(300))
    Path("scores.csv").write_text("\n".join(["score,label", *scores]))
    items = (f"{k // 6},{1 + k * k % 11},{1 + k % 5}" for k in range(60))
    Path("items.csv").write_text("\n".join(["instance,value,weight", *items]))
    for command in (RUNS[name] + " --json").split(";"):
        capsys.readouterr()
        assert main(shlex.split(command)) == 0
    printed, pin = capsys.readouterr().out, HERE / f"{name}.json"
    if not pin.exists():
        pin.write_text(json.dumps(json.loads(printed)) + "\n")
        pytest.fail(f"wrote {pin.name}; read it, and commit it")
    check(json.loads(printed), json.loads(pin.read_text()), name)
