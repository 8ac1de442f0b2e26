"""Listening, serving until a signal comes, and finishing the requests under way."""

import gc
import ipaddress
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import closing

import uvicorn

from regretless._errors import InputError
from regretless._http.guard import Guard
from regretless._http.metrics import Metrics
from regretless._http.routes import application
from regretless._live.serving.rehearsal import rehearse
from regretless._live.serving.service import Service
from regretless._storage.locations import Location

_DRAIN_SECONDS = 20
_IDLE_SECONDS = 75  # longer than proxies keep a connection, so that they close it first
_NEW_OBJECTS = 50_000  # between collections, so that the requests under way do not set one off
_SWITCH_SECONDS = 0.0005  # for which a thread that is refitting can keep Python's lock from others


def serve(
    store: Location,
    host: str,
    port: int,
    token: str | None,
    memory: float,
    ready: Callable[[str, str], None],
) -> None:
    """``ready`` is given the store's name and the URL. ``memory`` is the bytes for tuners."""
    listener, loopback = _bound(host, port, token)
    with listener, closing(Service(store, memory)) as service:
        metrics = Metrics(service.scheduler)
        app = application(service, metrics, token is not None)
        config = uvicorn.Config(
            Guard(app, metrics, token, loopback),
            lifespan="off",
            ws="none",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        server = uvicorn.Server(config)
        rehearse("default", None, False)
        config.load()
        gc.freeze()
        gc.set_threshold(_NEW_OBJECTS)
        sys.setswitchinterval(_SWITCH_SECONDS)
        # Once drained, uvicorn raises the signal again, for the handler that it found.
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, server.handle_exit)
        listener.listen(config.backlog)
        address, port = listener.getsockname()[:2]
        ready(service.name, f"http://{f'[{address}]' if ':' in address else address}:{port}")
        server.run([listener])


def _bound(host: str, port: int, token: str | None) -> tuple[socket.socket, bool]:
    """A socket that is not yet listening, and whether only this machine can reach it."""
    try:
        found = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(f"--host: there is no address for {host!r:.80}") from None
    family, kind, protocol, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    loopback = ipaddress.ip_address(address[0]).is_loopback
    if token is None and not loopback:
        raise InputError(
            f"other machines could reach {address[0]}, so it needs a token: set REGRETLESS_TOKEN, "
            "or give --token-file"
        )
    listener = socket.socket(family, kind, protocol)
    try:
        if sys.platform != "win32":  # where it would let two servers have one port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise InputError(f"cannot listen on {address[0]}, port {port}: {error.strerror}") from None
    return listener, loopback
