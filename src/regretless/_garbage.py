"""A pause of Python's search for reference cycles, for work that makes many lasting objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    if was_on := gc.isenabled():  # else the pause may be another thread's, which is about to end
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
