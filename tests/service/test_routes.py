"""The service beside the same tuner in Python, which is its oracle."""

import json
import re
import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest

import regretless as rl
from regretless import _limits
from regretless._cli.main import main

ROOT = Path(__file__).resolve().parents[2]
SPACE = rl.Interval(1, 50)


def plain(decisions, choices=None):
    return [
        vars(each) | {"x": choices[each.x] if choices else np.asarray(each.x).tolist()}
        for each in decisions
    ]


def test_a_tuner_is_served_as_it_runs_in_python(server, served_store, capsys, tmp_path):
    made, twin = server.create("plain", seed=3), rl.Tuner(SPACE, seed=3)
    assert (made["kind"], made["seed"]) == ("tuner", 3)
    old = {"xs": [5, 60, 20], "values": [1, 2, 3]}
    with pytest.warns(UserWarning, match="left out"):
        twin.warm_start(**old)
    assert server.post("plain", "warm", **old) == {"used": 2, "skipped": [1], "new": True}
    for round in range(12):
        limits = {"low": 5, "high": 30} if round % 3 == 0 else {}
        a, b, c, d = asked = twin.ask_many(4, **limits)
        assert server.ask("plain", n=4, **limits) == plain(asked)
        twin.tell(b.id, b.x, holds=(None, b.x), slope=1)
        twin.tell(a.id, 2.0, x=7)
        twin.tell(d.id, 0.0)
        twin.fail(c.id)
        rows = {"id": b.id, "value": b.x, "holds": [None, b.x], "slope": 1}, {"id": a.id, "x": 7}
        for _ in range(2):
            assert server.tell("plain", rows[0], rows[1] | {"value": 2}, (d.id, 0))["accepted"] == 3
            server.post("plain", "fail", ids=[c.id])
    twin.correct(0, 9.0)
    server.post("plain", "correct", outcomes=[{"id": 0, "value": 9}])
    assert server.ok("POST", "/tuners/plain/ask")["decisions"] == plain([twin.ask()])
    assert server.get("/tuners/plain/recommend") == {"recommendation": twin.recommend()}
    densities = server.post("plain", "propensities", xs=[3, 20, 99])["propensities"]
    assert densities == twin.propensities([3, 20, 99]).tolist()

    log = tmp_path / "log.csv"
    assert main(["status", str(served_store), "--name=plain", "--json", f"--export={log}"]) == 0
    assert server.get("/tuners/plain") == json.loads(capsys.readouterr().out)
    assert server.get("/tuners/plain/export") == log.read_text()
    assert server.post("plain", "prune", keep=5) == {"removed": 44, "still_open": 0}
    assert server.ask("plain") == plain([twin.ask()])


def test_choices_and_boxes(server):
    names = ["red", "<b>"]
    server.create("arms", choices=names, seed=0, maximize=False)
    twin = rl.Tuner(rl.Finite(2), False, 0, choices=names)
    assert server.ask("arms", n=5) == plain(twin.ask_many(5), names)
    server.tell("arms", {"id": 0, "value": 1, "x": "red"})
    assert server.request("POST", "/tuners/arms/propensities", {"xs": ["red", [0]]}).status == 422
    assert server.ask("arms", low="<b>")[0]["x"] == "<b>"
    server.create("box", low=[1, 1], high=[2, 9], log_scale=True, seed=0)
    box = rl.Tuner(rl.Box([1, 1], [2, 9]), seed=0, log_scale=True)
    assert server.ask("box", high=[None, 3]) == plain([box.ask(high=[None, 3])])


def test_a_bidder_and_a_pricer(server):
    server.create("bids", budget=60, horizon=50, features=["site", "hour"], seed=1)
    twin = rl.Bidder(SPACE, 60, 50, features=["site", "hour"], seed=1)
    contexts = [{"site": "news", "hour": 3}, {"site": None}] * 5
    asked = twin.ask_many(contexts, [40] * 10)
    assert server.ask("bids", contexts=contexts, value=40) == plain(asked)
    assert asked[-1].x is None
    twin.tell_many([each.id for each in asked], [each.id == 0 for each in asked])
    server.tell("bids", *({"id": each.id, "won": each.id == 0} for each in asked))
    twin.top_up(5)
    for _ in range(2):
        assert server.post("bids", "top-up", amount=5, key="k") == {"left": twin.left}
    request = {"context": contexts[0], "value": 9}
    assert server.post("bids", "recommend", **request) == {
        "recommendation": twin.recommend(**request)
    }
    status = server.get(f"/tuners/bids?value=9&context={quote(json.dumps(contexts[0]))}")
    assert (status["recommendation"], status["spent"]) == (twin.recommend(**request), twin.spent)

    server.create("stock", cost=1, stock=9, seed=1)
    first, second = server.ask("stock", n=2)
    server.tell("stock", {"id": 0, "units": 3}, (1, 2))
    server.post("stock", "correct", outcomes=[{"id": 0, "units": 1}])
    status = server.get("/tuners/stock")
    assert (status["left"], status["total"]) == (6, first["x"] - 1 + 2 * (second["x"] - 1))


def test_a_retried_ask_or_creation_changes_nothing(server):
    made = server.request("PUT", "/tuners/retry", {"low": 1, "high": 50})
    again = server.request("PUT", "/tuners/retry", {"low": 1, "high": 50})
    assert (made.status, again.status, again.body) == (201, 200, made.body)
    assert server.request("PUT", "/tuners/retry", {"low": 1, "high": 9}).status == 409
    assert server.ask("retry", n=3, key="a") == server.ask("retry", n=3, key="a")
    reused = server.request("POST", "/tuners/retry/ask", {"n": 2, "key": "a"})
    assert (reused.status, reused.body["field"], server.ask("retry")[0]["id"]) == (409, "key", 3)


def test_a_new_deadline_reaches_a_tuner_that_is_loaded(server):
    server.create("late")
    server.ask("late", n=3)
    server.create("late", deadline=0.01, default_outcome=0)
    time.sleep(0.02)
    assert server.get("/tuners/late")["n_expired"] == 3


@pytest.mark.parametrize("name", ["a/b", "a/ask", "50% ?#é", "%2F", "n" * 200])
def test_any_name_is_a_path(server, served_store, name):
    assert server.create(name)["name"] == name
    assert (server.ask(name)[0]["id"], rl.Tuner.open(served_store, name).n_open) == (0, 1)


def test_tuners_are_listed_by_pages(server):
    for name in ("~1", "~2", "~3"):
        server.create(name, stock=4)
    first = server.get("/tuners?after=~&limit=2&figures=true")
    assert [(each["name"], each["left"]) for each in first["tuners"]] == [("~1", 4), ("~2", 4)]
    assert server.get(f"/tuners?after={first['next']}")["tuners"][0]["name"] == "~3"


GOOD = {"id": 0, "value": 1}
MANY = _limits.MAX_SERVED_BATCH + 1


@pytest.mark.parametrize(
    ("route", "body", "status", "field"),
    [
        ("PUT new", {"low": 1}, 422, "high"),
        ("PUT new", {"low": 2, "high": 1}, 422, "high"),
        ("PUT new", {"low": "1", "high": 2}, 422, "low"),
        ("PUT new", {"low": [1, True], "high": [2, 3]}, 422, "low"),
        ("PUT new", {"low": 0, "high": 2, "log_scale": True}, 422, "log_scale"),
        ("PUT new", {"low": 1, "high": 2, "hihg": 3}, 422, "hihg"),
        ("PUT new", {"low": 1, "high": 2, "deadline": 3}, 422, "deadline"),
        ("PUT new", {"low": 1, "high": 2, "features": ["a", "a"]}, 422, "features"),
        ("PUT new", {"low": 1, "high": 2, "stock": 3, "budget": 4}, 422, "budget"),
        ("PUT new", {"low": 1, "high": 2, "cost": 3}, 422, "cost"),
        ("PUT new", {"low": 1, "high": 2, "default_outcome": 0}, 422, "default_outcome"),
        ("PUT new", {"low": [0, 0], "high": [1, 1], "mode": "swap", "cells": 33}, 422, "cells"),
        ("PUT new", {"choices": 2, "kind": "pricer"}, 422, "choices"),
        ("PUT new", {"choices": 10**6}, 422, "choices"),
        ("PUT new", {"choices": ["a", "a"]}, 422, "choices"),
        ("PUT %00", {"choices": 2}, 422, "name"),
        ("PUT %FF", {"choices": 2}, 422, "name"),
        pytest.param("PUT " + "n" * 201, {"choices": 2}, 422, "name", id="long name"),
        ("POST new/ask", {}, 404, None),
        ("GET new", None, 404, None),
        ("GET t/ask", None, 405, None),
        ("GET t?contxt=1", None, 422, "contxt"),
        ("GET t?context=%7B", None, 422, "context"),
        ("POST t/ask?n=3", None, 422, "n"),
        ("POST t/ask", b'{"n": 1', 400, None),
        ("POST t/ask", b"[" * 9999, 400, None),
        ("POST t/ask", [], 422, None),
        ("POST t/ask", {"n": -1}, 422, "n"),
        ("POST t/ask", {"n": True}, 422, "n"),
        ("POST t/ask", {"n": MANY}, 413, "n"),
        ("POST t/ask", {"n": 2, "contexts": [{}]}, 422, "contexts"),
        ("POST t/ask", {"contexts": [{}, {"b": 1}]}, 422, "contexts[1]"),
        ("POST t/ask", {"contexts": [{"a": 1}, {"a": "x"}]}, 422, "contexts"),
        ("POST t/ask", {"contexts": [{"a": [1]}]}, 422, "contexts[0].a"),
        ("POST t/ask", {"context": {"b": 1}}, 422, "context"),
        ("POST t/ask", {"low": 60}, 422, "low"),
        ("POST t/ask", {"low": 9, "high": 8}, 422, "high"),
        ("POST t/ask", {"value": 1}, 422, "value"),
        ("POST t/ask", {"key": "\n"}, 422, "key"),
        ("POST b/ask", {}, 422, "value"),
        ("POST t/tell", {}, 422, "outcomes"),
        ("POST t/tell", {"outcomes": [GOOD] * MANY}, 413, "outcomes"),
        ("POST t/tell", [GOOD, {"id": 1}], 422, "outcomes[1].value"),
        ("POST t/tell", [GOOD, {"id": 1, "value": float("nan")}], 422, "outcomes[1].value"),
        ("POST t/tell", [GOOD, {"id": 1, "value": 1e200}], 422, "outcomes[1].value"),
        ("POST t/tell", [GOOD, {"id": 1, "value": "3"}], 422, "outcomes[1].value"),
        ("POST t/tell", [GOOD, {"id": 1, "value": 1, "x": 0}], 422, "outcomes[1].x"),
        ("POST t/tell", [GOOD, {"id": 1, "units": 1}], 422, "outcomes[1].units"),
        ("POST t/tell", [GOOD, {"id": 7, "value": 1}], 422, "outcomes[1].id"),
        ("POST t/tell", [GOOD, {"id": -1, "value": 1}], 422, "outcomes[1].id"),
        ("POST t/tell", [GOOD, {"id": 0, "value": 2}], 422, "outcomes[1].id"),
        ("POST b/tell", [GOOD, {"id": 1, "won": 2}], 422, "outcomes[1].won"),
        ("POST t/correct", [GOOD], 422, "outcomes[0].id"),
        ("POST t/fail", {"ids": [0, 7]}, 422, "ids[1]"),
        ("POST t/top-up", {"amount": 1}, 422, "amount"),
        ("POST t/warm", {"xs": [2], "units": [1]}, 422, "values"),
        ("POST t/warm", {"xs": [2, 3], "values": [1]}, 422, "xs"),
    ],
)
def test_bad_input_names_its_field_and_changes_nothing(server, route, body, status, field):
    server.create("t", features=["a"])
    server.create("b", kind="bidder")
    server.ask("t", n=2, key="two")
    server.ask("b", values=[5, 5], key="two")
    method, path = route.split()
    before = server.get("/tuners?figures=true&after=az&limit=1"), server.get("/tuners/t")
    body = {"outcomes": body} if body and isinstance(body, list) else body
    reply = server.request(method, f"/tuners/{path}", body)
    assert (reply.status, reply.body["field"]) == (status, field), reply.body
    assert before == (server.get("/tuners?figures=true&after=az&limit=1"), server.get("/tuners/t"))


def test_overload_is_refused_at_once(server, served_store):
    """While another process holds the store, calls wait until there is no room for more."""
    server.create("busy")
    old = {"xs": [5] * _limits.MAX_SERVED_BATCH, "values": [1] * _limits.MAX_SERVED_BATCH}
    fit = _limits.MAX_WAITING_FOR_ONE // _limits.MAX_SERVED_BATCH
    with ThreadPoolExecutor(fit + 1) as pool:
        with closing(sqlite3.connect(served_store, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            request = server.request, "POST", "/tuners/busy/warm", old
            calls = [pool.submit(*request) for _ in range(fit + 1)]
            first = next(as_completed(calls)).result()
        assert (first.status, first.headers["retry-after"]) == (429, "1")
    assert sorted(each.result().status for each in calls) == [200] * fit + [429]


def test_metrics_count_without_names(server):
    server.create("counted")
    names = "decisions_total", "outcomes_total", 'request_seconds_count{route="ask",status="200"}'
    before = [server.metric(f"regretless_{name}") for name in names]
    server.tell("counted", (server.ask("counted", n=3)[0]["id"], 1))
    after = [server.metric(f"regretless_{name}") for name in names]
    assert np.subtract(after, before).tolist() == [3, 1, 1]
    assert "counted" not in server.get("/metrics")


def test_the_manual_and_the_description_have_the_same_routes(server):
    paths = server.get("/openapi.json")["paths"]
    described = {f"{verb.upper()} {path}" for path, verbs in paths.items() for verb in verbs}
    manual = (ROOT / "docs" / "serve.md").read_text().replace("/NAME", "/{name}")
    listed = set(re.findall(r"`((?:GET|POST|PUT) /[^` ]*)`", manual))
    assert listed == described | {"GET /openapi.json"}


def outline(value):
    """What a page may promise of a reply: all but the digits of its real numbers."""
    if isinstance(value, dict):
        return {key: outline(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(outline, value))
    return float if isinstance(value, float) else value


@pytest.mark.skipif(not shutil.which("curl"), reason="no curl")
@pytest.mark.parametrize("page", ["README.md", "docs/lessons/service.md"])
def test_the_exchanges_in_the_docs_run(server, page, tmp_path):
    text = (ROOT / page).read_text().replace("localhost:8000", f"127.0.0.1:{server.port}")
    blocks = re.findall(r"^```(console|py)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert blocks
    for language, code in blocks:
        if language == "py":
            exec(code, {})
            continue
        for line, shown in re.findall(r"^\$ (curl .*)\n([^$]*)", code, re.MULTILINE):
            command = line.replace("curl", "curl --noproxy '*'")
            done = subprocess.run(
                command, shell=True, cwd=tmp_path, capture_output=True, check=True
            )
            if shown:
                assert outline(json.loads(done.stdout)) == outline(json.loads(shown)), line
            else:
                assert b'"error"' not in done.stdout
