"""What ask and tell needs of the place where one tuner's events are kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from regretless._decisions.records import Ask, Event, Outcome, Receipt
from regretless._decisions.settings import TunerSettings

Given = TypeVar("Given")
Result = TypeVar("Result")


class Replica(Protocol):
    """What is learnt from the events. Storage that others write to keeps it up to date."""

    version: str
    snapshot_every: int

    def accepts(self, version: str) -> bool:
        """Whether a snapshot of this version is as good as learning its events."""

    def apply(self, event: Event) -> None:
        """Learn the next event."""

    def snapshot(self) -> bytes:
        """All that has been learnt."""

    def restore(self, snapshot: bytes | None) -> None:
        """Go back to a snapshot, or with None to the start.

        It is one that it ``accepts``, unless events have been pruned.
        """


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

    def expect(self, ids: Iterable[int]) -> None:
        """Say which asks ``find`` is about to be given, so that they can be read together."""

    def find(self, id: int) -> tuple[Ask, Outcome | None]:
        """An ask that was issued, and its latest outcome."""

    def next_open(self, start: int) -> Ask | None:
        """The open ask with the least id from ``start`` on."""

    def receipt(self, key: str) -> Receipt | None:
        """That of the call which was made with this key, if one was."""

    def keep_receipt(self, key: str, receipt: Receipt) -> None:
        """After the call's events, of which there is at least one."""

    def events(self) -> Iterator[Event]:
        """All that a store has, in order; or those that memory holds, each ask before its own."""

    def close(self) -> None:
        """Release any file or connection."""
