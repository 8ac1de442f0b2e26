"""Who may call, and how much. The guard is given requests directly, so no port is ever open."""

import asyncio
import base64
import socket
import sys
from types import SimpleNamespace

import pytest
from fastapi import Response

from regretless import _limits
from regretless._cli.main import main
from regretless._http import guard

TOKEN = "a-token-for-this-test"
UNCOUNTED = SimpleNamespace(observe=lambda *_: None)


async def call(guarded, route="GET /tuners", chunks=(), **headers):
    method, path = route.split()
    pairs = [(name.replace("_", "-").encode(), text.encode()) for name, text in headers.items()]
    scope = {"type": "http", "method": method, "raw_path": path.encode(), "headers": pairs}
    sent, left = [], list(chunks)

    async def receive():
        if not left:
            await asyncio.Event().wait()
        chunk = left.pop(0)
        return {"type": "http.request", "body": chunk or b"", "more_body": chunk is not None}

    async def send(message):
        sent.append(message)

    await guarded(scope, receive, send)
    return sent[0]["status"]


def status(token, loopback, *request, **headers):
    return asyncio.run(
        call(guard.Guard(Response(), UNCOUNTED, token, loopback), *request, **headers)
    )


@pytest.mark.parametrize(
    ("host", "origin", "expected"),
    [
        ("localhost:8000", None, 200),
        ("LOCALHOST", None, 200),
        ("[::1]:9", "http://[::1]:9", 200),
        ("127.0.0.1:8000", "http://localhost:8000", 200),
        ("", None, 403),
        ("other.invalid:8000", None, 403),
        ("localhost.other.invalid", None, 403),
        ("127.0.0.1.other.invalid", None, 403),
        ("localhost:80@other.invalid", None, 403),
        ("localhost:8000", "http://other.invalid:8000", 403),
        ("localhost:8000", "http://localhost:3000", 403),
        ("localhost:8000", "null", 403),
    ],
)
def test_on_loopback_only_this_machines_names_are_served(host, origin, expected):
    headers = {"host": host} | ({"origin": origin} if origin else {})
    assert status(None, True, **headers) == status(None, True, "GET /health", **headers) == expected


@pytest.mark.parametrize("loopback", [False, True])
def test_with_a_token_only_the_health_check_is_open(loopback):
    def offering(route, authorization):
        host = "localhost" if loopback else "tuners.invalid"
        return status(TOKEN, loopback, route, host=host, authorization=authorization)

    password = "Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    for route in ("GET /", "GET /metrics", "GET /openapi.json", "GET /health/", "PUT /tuners/a"):
        for wrong in ("", "Bearer", TOKEN, f"Bearer {TOKEN}x", "Bearer é", "Basic !", "Basic Og=="):
            assert offering(route, wrong) == 401
        assert offering(route, f"bearer {TOKEN}") == 200
        assert offering(route, password) == (200 if route == "GET /" else 401)
    assert offering("GET /health", "") == 200


def test_a_body_that_is_too_large_or_too_slow_is_refused(monkeypatch):
    most, route = _limits.MAX_BODY_BYTES, "POST /tuners/a/tell"
    assert status(None, False, route, content_length=str(most + 1)) == 413
    assert status(None, False, route, [b" " * most, None], transfer_encoding="chunked") == 200
    assert status(None, False, route, [b" " * most, b" "], transfer_encoding="chunked") == 413
    monkeypatch.setattr(guard, "_BODY_SECONDS", 0.01)
    assert status(None, False, route, [b"{"], content_length="2") == 408


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 3), ("MAX_WAITING_BYTES", 30)])
def test_too_much_at_once_is_refused_and_then_forgotten(monkeypatch, limit, value):
    monkeypatch.setattr(guard, limit, value)

    async def slow(*request):
        await asyncio.sleep(0)
        await Response()(*request)

    async def burst(guarded):
        request = "POST /tuners/a/tell", [b" " * 10, None]
        return await asyncio.gather(
            *(call(guarded, *request, content_length="10") for _ in "12345")
        )

    guarded = guard.Guard(slow, UNCOUNTED, None, False)
    assert asyncio.run(burst(guarded)) == asyncio.run(burst(guarded)) == [200] * 3 + [503] * 2


def test_the_command_refuses_before_it_makes_a_store(tmp_path, monkeypatch, capsys):
    def refusal(*flags):
        assert main(["serve", str(tmp_path / "s.db"), *map(str, flags)]) == 2
        assert not (tmp_path / "s.db").exists()
        return capsys.readouterr().err

    monkeypatch.delenv("REGRETLESS_TOKEN", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen on 127.0.0.1" in refusal("--port", taken.getsockname()[1])
    monkeypatch.setattr(socket.socket, "bind", lambda *_: pytest.fail("it must not listen"))
    for host in ("0.0.0.0", ""):
        assert "needs a token" in refusal("--host", host)
    assert "cannot read" in refusal("--token-file", tmp_path / "absent")
    monkeypatch.setenv("REGRETLESS_TOKEN", " ")
    assert "REGRETLESS_TOKEN must hold one word" in refusal("--host", "0.0.0.0")
    monkeypatch.delenv("REGRETLESS_TOKEN")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install '.[serve]'" in refusal()
