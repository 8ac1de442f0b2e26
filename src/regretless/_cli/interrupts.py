"""Ctrl-C ends a command within a second, even in a compiled loop, where Python cannot act on it."""

import gc
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
_GRACE = 1.0  # seconds in which the command may end by itself
_SHOW_CURSOR = b"\x1b[?25h\n"  # a progress bar hides it
_spared = threading.Event()


@contextmanager
def prompt_ctrl_c() -> Iterator[None]:
    """Watch from a thread, which runs because kernels and libraries release the GIL."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    _spared.clear()
    done = threading.Event()
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    usual = signal.set_wakeup_fd(writer.fileno())
    threading.Thread(target=_watch, args=(reader, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()
        signal.set_wakeup_fd(usual)
        writer.close()


def spare_next_ctrl_c() -> None:
    """For a command that answers Ctrl-C with its result so far, however long that takes."""
    _spared.set()


def _watch(reader: socket.socket, done: threading.Event) -> None:
    with reader:
        while number := reader.recv(1):
            gc.freeze()  # the collections at exit would take most of the time to stop
            if number[0] != signal.SIGINT:
                continue
            if _spared.is_set():
                _spared.clear()
            elif not done.wait(_GRACE):
                if os.isatty(2):
                    os.write(2, _SHOW_CURSOR)
                os._exit(INTERRUPTED)
