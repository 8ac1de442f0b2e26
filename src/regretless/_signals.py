"""Ending on SIGTERM or SIGHUP without leaving anything behind."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def tidy_exit() -> Iterator[None]:
    """In this block those signals raise ``SystemExit``, so that ``finally`` clauses run.

    It is for the few stretches that have a draft file or child processes. Elsewhere the signals
    keep their default, which unlike a handler also ends compiled code at once. A signal that the
    caller handles or ignores, as ``nohup`` does, is left alone.
    """
    in_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in _ENDINGS if in_main and signal.getsignal(each) is signal.SIG_DFL]
    try:
        for each in taken:
            signal.signal(each, _exit)
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)


def _exit(number: int, _: object) -> None:
    raise SystemExit(128 + number)
