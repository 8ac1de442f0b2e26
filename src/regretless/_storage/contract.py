"""What ask and tell needs of the place where one tuner's events are kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from regretless._decisions.records import Ask, Event, Outcome
from regretless._decisions.settings import TunerSettings

Given = TypeVar("Given")
Result = TypeVar("Result")


class Replica(Protocol):
    """What is learnt from the events. Storage that others write to keeps it up to date."""

    version: str
    snapshot_every: int

    def apply(self, event: Event) -> None:
        """Learn the next event."""

    def snapshot(self) -> bytes:
        """All that has been learnt."""

    def restore(self, snapshot: bytes | None) -> None:
        """Go back to a snapshot of this ``version``, or with None to the start."""


class Storage(Protocol):
    """The events are read and appended inside a ``transaction`` or a ``call``."""

    settings: TunerSettings

    def follow(self, replica: Replica) -> None:
        """From now on, each transaction starts with ``replica`` having applied every event."""

    def transaction(self, write: bool) -> AbstractContextManager[object]:
        """One caller's turn. A store keeps all that it appends, or after an error none of it.

        Memory cannot undo, so the caller checks everything before its first ``append``.
        """

    def call(self, work: Callable[[Given], Result], given: Given) -> Result:
        """``work(given)``, as in a transaction that writes, but perhaps more cheaply.

        Unless the settings are ``timed``, ``work`` may use only ``find`` and one ``append``, and
        change nothing before them: either may break it off, and it is then run again.
        """

    def append(self, event: Event) -> None:
        """Add an event, which the caller then applies to the replica itself."""

    def find(self, id: int) -> tuple[Ask, Outcome | None]:
        """An ask that was issued, and its latest outcome."""

    def next_open(self, start: int) -> Ask | None:
        """The open ask with the least id from ``start`` on."""

    def events(self) -> Iterator[Event]:
        """A store's every event in order; or those that memory holds, each ask before its own."""

    def close(self) -> None:
        """Release any file."""
