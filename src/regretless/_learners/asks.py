"""The books of ask and tell: which ids exist, which are open, and what each was told."""

from __future__ import annotations

import math
from array import array
from dataclasses import dataclass
from typing import Generic, TypeVar

from regretless._errors import InputError
from regretless._types import Action, Floats
from regretless._validation import count

Ticket = TypeVar("Ticket")


@dataclass(frozen=True)
class Decision:
    """Use ``x``, then report its outcome under ``id``.

    ``propensity`` is the probability of ``x`` where single actions are drawn, and the density at
    ``x``, per unit of the action, where they are drawn from cells of an interval.
    """

    id: int
    x: Action
    propensity: float


class Asks(Generic[Ticket]):
    """Ids count from 0. An open one holds a *ticket*: what a learner needs to credit its outcome.

    ``outcomes`` has a double for each id, so that a repeat can be told from a contradiction. It is
    NaN while the id is open, and stays so if the trial failed. ``claim`` only looks and ``close``
    cannot fail, so whatever may go wrong belongs between the two.
    """

    def __init__(self) -> None:
        self.outcomes = array("d")
        self.open: dict[int, Ticket] = {}

    @property
    def next_id(self) -> int:
        return len(self.outcomes)

    def issue(self, ticket: Ticket) -> int:
        self.open[self.next_id] = ticket
        self.outcomes.append(math.nan)
        return self.next_id - 1

    def record(self, values: Floats) -> None:
        """Issue an id for each of ``values``, already told."""
        self.outcomes.frombytes(values.tobytes())

    def claim(self, id: int, value: float | None) -> Ticket | None:
        """The ticket of an open id, or None for a repeat. A ``value`` of None is a failure."""
        id = count(id, "id", least=0)
        if id in self.open:
            return self.open[id]
        if id >= self.next_id:
            raise InputError(f"id {id} was never issued; there have been {self.next_id:,} asks")
        known = None if math.isnan(self.outcomes[id]) else self.outcomes[id]
        if value != known:
            was = "reported as failed" if known is None else f"told the value {known!r}"
            raise InputError(f"id {id} was already {was}, and that cannot be changed")
        return None

    def close(self, id: int, value: float | None) -> None:
        """Settle an id whose ticket was claimed."""
        del self.open[int(id)]
        self.outcomes[id] = math.nan if value is None else value
