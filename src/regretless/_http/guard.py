"""What every request passes first: who may call, how much may be sent, and how many at once."""

import asyncio
import base64
import hashlib
import hmac
import ipaddress
import re
from contextlib import suppress
from functools import lru_cache
from time import perf_counter

from fastapi import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from regretless._http.metrics import Metrics
from regretless._http.replies import problem
from regretless._limits import MAX_BODY_BYTES, MAX_REQUESTS, MAX_WAITING_BYTES

_BODY_SECONDS = 10
_AUTHORITY = re.compile(rb"(?:\[([\da-f:.]+)\]|([\w.-]+))(:\d+)?")
_TOO_LARGE = f"the body is past the limit of {MAX_BODY_BYTES:,} bytes"


class Guard:
    """It puts the whole body in the scope. With ``loopback``, only this machine's names are served.

    Another site's page can reach a loopback port through the user's browser, but not with these
    names in ``Host`` and ``Origin``.
    """

    def __init__(self, app: ASGIApp, metrics: Metrics, token: str | None, loopback: bool) -> None:
        self._app, self._metrics, self._loopback = app, metrics, loopback
        self._token = None if token is None else _digest(token.encode())
        self._requests = self._bytes = 0
        self._reading: dict[asyncio.Timeout, float] = {}  # each body's, and when it began
        self._sweeping = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status, headers = perf_counter(), 500, dict(scope["headers"])
        # Routes see the path as it was sent, so that a name may hold an encoded slash.
        scope["path"], scope["body"] = scope["raw_path"].decode("latin-1"), bytearray()

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        self._requests += 1
        try:
            refusal = self._refusal(scope, headers)
            if refusal is None and (
                b"content-length" in headers or b"transfer-encoding" in headers
            ):
                refusal = await self._read(scope["body"], receive)
            await (refusal or self._app)(scope, receive, noting)
        finally:
            self._requests -= 1
            self._bytes -= len(scope["body"])
            route = getattr(scope.get("route"), "name", "none")
            self._metrics.observe(route, status, perf_counter() - start)

    def _refusal(self, scope: Scope, headers: dict[bytes, bytes]) -> Response | None:
        if self._loopback:
            if (port := _local_port(headers.get(b"host", b""))) is None:
                return problem(403, "the Host header must name this machine, as localhost", "Host")
            origin = headers.get(b"origin")
            if origin is not None and not (
                origin.startswith(b"http://") and _local_port(origin[7:]) == port
            ):
                return problem(403, "another site's page may not call this server", "Origin")
        route = scope["method"], scope["path"]
        if route == ("GET", "/health"):
            return None
        if self._token is not None:
            page = route == ("GET", "/")
            offered = _offered(headers.get(b"authorization", b""), page)
            if not hmac.compare_digest(_digest(offered), self._token):
                challenge = {"www-authenticate": 'Basic realm="regretless"' if page else "Bearer"}
                cause = "send the server's token, as Authorization: Bearer TOKEN"
                return problem(401, cause, "Authorization", challenge)
        if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            return problem(413, _TOO_LARGE)
        if self._requests > MAX_REQUESTS and route != ("GET", "/metrics"):
            return problem(503, "too many requests are under way")
        return None

    async def _read(self, body: bytearray, receive: Receive) -> Response | None:
        try:
            async with asyncio.Timeout(None) as timeout:
                self._reading[timeout] = perf_counter()
                if not self._sweeping:
                    self._sweep()
                while (message := await receive())["type"] == "http.request":
                    body += message["body"]
                    self._bytes += len(message["body"])
                    if len(body) > MAX_BODY_BYTES:
                        return problem(413, _TOO_LARGE)
                    if self._bytes > MAX_WAITING_BYTES:
                        return problem(503, "too many large requests are under way")
                    if not message.get("more_body"):
                        return None
        except TimeoutError:
            pass
        finally:
            del self._reading[timeout]
        cause = f"the body did not arrive within {_BODY_SECONDS} seconds"
        return problem(408, cause, headers={"connection": "close"})

    def _sweep(self) -> None:
        """One timer for all bodies, as one for each would add a tenth to the cost of a call."""
        for timeout, start in self._reading.items():
            if perf_counter() - start > _BODY_SECONDS and not timeout.expired():
                timeout.reschedule(0)
        self._sweeping = bool(self._reading)
        if self._sweeping:
            asyncio.get_running_loop().call_later(_BODY_SECONDS / 10, self._sweep)


def _offered(header: bytes, page: bool) -> bytes:
    """A browser can prompt only for a password, which it then sends unasked. Only / takes it."""
    scheme, _, given = header.partition(b" ")
    if page and scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(given).partition(b":")[2]
    return given.strip() if scheme.lower() == b"bearer" else b""


def _digest(token: bytes) -> bytes:
    """Digests are compared, so that the time taken does not show even the token's length."""
    return hashlib.sha256(token).digest()


@lru_cache(16)
def _local_port(authority: bytes) -> bytes | None:
    """The port, perhaps empty, if the host is this machine. A tunnel may change the port."""
    if found := _AUTHORITY.fullmatch(authority.lower()):
        host = (found[1] or found[2]).decode()
        with suppress(ValueError):
            if host == "localhost" or ipaddress.ip_address(host).is_loopback:
                return found[3] or b""
    return None
