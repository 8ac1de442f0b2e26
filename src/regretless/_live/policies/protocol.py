"""What a ``Tuner`` asks of the algorithm behind it.

A policy minimises loss. On a continuum it works on the unit cube, and on a ``Finite`` with the
indices themselves. The tuner deals with ids, signs, scales, limits, validation and storage.

A policy is shown every ask, outcome, failure, correction and old log, in the order in which they
happened: the same in memory, in a store and in a replay. It is deterministic, so the same calls
leave the same state, to the last bit. A replay calls neither ``distribution`` nor ``recommend``, so
those two must change nothing that a later call could show. A store hands back a copy of an ask, so
nothing may depend on an object's identity.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from regretless._core.piecewise import Piecewise
from regretless._decisions.records import Ask, Distribution, Limits, Point, Request
from regretless._types import Floats

if TYPE_CHECKING:
    from regretless._learners.base import Bound


class Revealed(NamedTuple):
    """The ``loss`` at every point from ``low`` to ``high``. They enclose the point used."""

    low: float
    high: float
    loss: Piecewise


class Observation(NamedTuple):
    """A ``loss`` at the ``point`` really used, which is the one asked unless the user said not."""

    point: Point
    loss: float
    revealed: Revealed | None = None
    units: float | None = None  # sold, or 1 for an auction won and 0 for one lost


class Policy(Protocol):
    state: Any
    """A dataclass of all that has been learnt: arrays, numbers, containers and ``Distribution``.

    To resume, the tuner makes a new policy and assigns its ``state`` before any other call.
    """

    version: int
    """Raise it when the state's fields or their meaning change. The log is then learnt again."""

    snapshot_every: int
    """Events between a store's snapshots: many if the state is large, few if learning is slow."""

    def distribution(
        self, limits: Limits | None = None, request: Request | None = None
    ) -> Distribution:
        """That of the next ask: the same object for as long as it and the arguments are the same.

        The ask is drawn from ``within(limits)`` of it, so a policy may ignore them.
        """

    def asked(self, ask: Ask) -> None:
        """Note an ask. Ids count up from 0. This may change the distribution, and must be cheap."""

    def learn(self, ask: Ask, seen: Observation) -> None:
        """Take an ask's first outcome, perhaps late and out of order. Any finite loss is valid."""

    def failed(self, ask: Ask) -> None:
        """Note that an ask will have no outcome."""

    def correct(self, ask: Ask, old: Observation, new: Observation) -> None:
        """Replace an outcome, however old.

        Of the ask, only ``id``, ``point``, ``cell``, ``probability`` and ``request`` are still
        known, and ``old`` no longer has what it revealed.
        """

    def warm(
        self,
        points: Floats,
        losses: Floats,
        requests: Sequence[Request] | None = None,
        units: Floats | None = None,
    ) -> None:
        """Take an old log without propensities: (rounds, dimensions) points and their losses."""

    def recommend(self, request: Request | None = None) -> Floats:
        """The best point so far, with shape (dimensions,)."""

    def bound(self) -> Bound | None:
        """What is proved of the outcomes learnt, given that each came before the next ask."""
