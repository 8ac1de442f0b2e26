"""A fork waits for the calls under way, so that the child inherits none of them half done."""

from __future__ import annotations

import os
import threading
from typing import Protocol
from weakref import WeakSet


class Guarded(Protocol):
    lock: threading.Lock

    def before_fork(self) -> None:
        """With ``lock`` held, let go of whatever must not cross a fork."""


_guarded: WeakSet[Guarded] = WeakSet()
_guarded_last: WeakSet[Guarded] = WeakSet()
_held: list[threading.Lock] = []
_registry = threading.Lock()


def guard(owner: Guarded, last: bool = False) -> None:
    """An owner comes ``last`` if others take its lock while they hold their own."""
    with _registry:
        (_guarded_last if last else _guarded).add(owner)


def _before() -> None:
    _registry.acquire()
    _held.append(_registry)
    for owner in [*_guarded, *_guarded_last]:
        owner.lock.acquire()
        _held.append(owner.lock)
        owner.before_fork()


def _after() -> None:
    for _ in range(len(_held)):  # the registry's comes last, and lets another thread fork
        _held.pop().release()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(before=_before, after_in_parent=_after, after_in_child=_after)
