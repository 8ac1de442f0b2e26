"""``serve``: a store's tuners over HTTP."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from regretless._cli import output
from regretless._cli.flags import option
from regretless._cli.interrupts import spare_next_ctrl_c
from regretless._cli.live import Store
from regretless._errors import InputError

_STRONG = 16  # characters in a token


def serve(
    store: Store,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="With 0, a free one is chosen.")
    ] = 8000,
    token_file: Annotated[
        str | None,
        option("--token-file", "FILE", "It holds the token. By default, REGRETLESS_TOKEN does."),
    ] = None,
    memory: Annotated[
        int, typer.Option(metavar="MB", min=1, help="For loaded tuners. Others load on demand.")
    ] = 512,
) -> None:
    """Serve a store's tuners over HTTP, until SIGTERM or Ctrl-C. The store is made if need be."""
    token = _token(token_file)
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise InputError(
            "serve needs the serve extra: in the clone of regretless, run pip install '.[serve]'"
        )
    from regretless._cli.waiting import compile_notice
    from regretless._http import server

    def ready(name: str, url: str) -> None:
        spare_next_ctrl_c()
        output.show(f"Serving {name} at {url}")

    with compile_notice():
        server.serve(store, host, port, token, memory * 1e6, ready)


def _token(file: str | None) -> str | None:
    source, token = "REGRETLESS_TOKEN", os.environ.get("REGRETLESS_TOKEN")
    if file is not None:
        try:
            source, token = file, Path(file).read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"--token-file: cannot read {file}: {error.strerror}") from None
    if token is None:
        return None
    token = token.strip()
    if not (token and token.isascii() and token.isprintable() and " " not in token):
        raise InputError(f"{source} must hold one word of ASCII letters, digits and signs")
    if len(token) < _STRONG:
        output.notice(f"a token of fewer than {_STRONG} characters could be guessed")
    return token
