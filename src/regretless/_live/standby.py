"""A stored tuner without its policy, for a command that would spend most of its time loading one.

A tell needs only the counts and the budget. Between two refits the default policy draws from one
distribution, which its snapshots hold, so most asks need no more.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from regretless import __version__
from regretless._decisions.records import Ask, Distribution, Limits, OldLog, Outcome, Request
from regretless._live.ledger import VERSION, Ledger
from regretless._live.policies.schedule import Schedule


class PolicyNeeded(Exception):
    """The call was undone, and must be made with an ``Engine``."""


def add_distribution(learnt: dict[str, Any], distribution: Callable[[], Distribution]) -> None:
    """To the default policy's snapshot, unless a refit is due."""
    if not Schedule(**learnt["policy"]["schedule"]).due:
        learnt["standing"] = {"release": __version__, "distribution": vars(distribution())}


class Standby(Ledger):
    """It counts down to the next refit as ``Thompson`` does, and gives up wherever it is unsure."""

    version, snapshot_every = "", 4096
    _standing: Distribution | None
    _schedule: Schedule

    def accepts(self, version: str) -> bool:
        return version.startswith(f"{VERSION}.")

    def snapshot(self) -> bytes:
        raise PolicyNeeded

    def restore(self, snapshot: bytes | None) -> None:
        self._standing, self._schedule = None, Schedule()
        super().restore(snapshot)

    def resume(self, learnt: dict[str, Any]) -> None:
        super().resume(learnt)
        if (standing := learnt.get("standing")) and standing["release"] == __version__:
            self._standing = Distribution(**standing["distribution"])
            self._schedule = Schedule(**learnt["policy"]["schedule"])

    def _distribution(self, limits: Limits | None, request: Request | None) -> Distribution:
        if self._standing is None or self._schedule.due or limits:
            raise PolicyNeeded
        return self._standing

    def _asked(self, ask: Ask) -> None:
        if self._schedule.due:
            self._standing = None
        self._schedule.asks -= 1

    def _settled(self, ask: Ask, earlier: Outcome | None, outcome: Outcome) -> None:
        if earlier is not None:
            self._standing = None
        elif outcome.value is not None:
            self._schedule.told(self._sign * outcome.value - self._schedule.usual)

    def _warmed(self, log: OldLog) -> None:
        self._standing = None
