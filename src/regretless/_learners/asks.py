"""The books of ask and tell: which ids exist, which are open, and what each was told."""

from __future__ import annotations

import math
import secrets
from array import array
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from regretless._errors import InputError
from regretless._limits import MAX_OPEN_ASKS, MAX_REMEMBERED_TELLS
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


def own_seed(seed: int | None) -> int:
    """The seed given, or a new one. The regret bounds fail for rivals that share their draws."""
    # 53 bits, so that a program which reads JSON numbers as doubles gets it exactly.
    return secrets.randbits(53) if seed is None else count(seed, "seed", least=0)


def random_key(seed: int | None) -> int:
    """The key for the kernel ``uniforms``, which gives each id its random numbers."""
    return int(np.random.SeedSequence(own_seed(seed)).generate_state(1, np.uint64)[0]) >> 1


def check_issued(id: int, asks: int) -> None:
    if id >= asks:
        newest = f"the newest is {asks - 1}" if asks else "nothing has been asked yet"
        raise InputError(f"id {id} was never issued; {newest}")


def check_repeat(id: int, known: float | None, value: float | None) -> None:
    """Refuse a second report that contradicts the first. None stands for a failed trial."""
    if value != known:
        was = "reported as failed" if known is None else f"told the value {known!r}"
        raise InputError(f"id {id} was already {was}, and that cannot be changed")


class Asks(Generic[Ticket]):
    """Ids count from 0. An open one holds a *ticket*: what a learner needs to credit its outcome.

    Memory is bounded. Past ``MAX_OPEN_ASKS`` the oldest open id lapses. The last
    ``MAX_REMEMBERED_TELLS`` reports at least are kept, NaN for a failure, so that a repeat can be
    told from a contradiction. A report on any other old id is refused, since it cannot be checked.

    ``claim`` only looks and ``close`` cannot fail, so whatever may go wrong belongs between them.
    """

    def __init__(self) -> None:
        self.next_id = 0
        self.open: dict[int, Ticket] = {}
        self._oldest = 0  # no id below this is open
        self._reports = array("d")  # id, value, id, value, ...

    def issue(self, ticket: Ticket) -> int:
        id = self.next_id
        self.open[id] = ticket
        self.next_id = id + 1
        while len(self.open) > MAX_OPEN_ASKS:
            self.open.pop(self._oldest, None)
            self._oldest += 1
        return id

    def record(self, values: Floats) -> None:
        """Issue an id for each of ``values``, already told."""
        ids = np.arange(self.next_id, self.next_id + len(values))
        self._reports.frombytes(np.column_stack([ids, values]).tobytes())
        self.next_id += len(values)
        self._forget()

    def claim(self, id: int, value: float | None) -> Ticket | None:
        """The ticket of an open id, or None for a repeat. A ``value`` of None is a failure."""
        if type(id) is not int or id < 0:
            id = count(id, "id", least=0)
        if id in self.open:
            return self.open[id]
        check_issued(id, self.next_id)
        found = np.flatnonzero(np.frombuffer(self._reports)[::2] == id)
        if not len(found):
            raise InputError(
                f"id {id} is too old: it was settled over {MAX_REMEMBERED_TELLS:,} reports ago, or "
                f"lapsed behind {MAX_OPEN_ASKS:,} newer open asks. A store forgets nothing"
            )
        known = self._reports[2 * found[0] + 1]
        check_repeat(id, None if math.isnan(known) else known, value)
        return None

    def close(self, id: int, value: float | None) -> None:
        """Settle an id whose ticket was claimed."""
        del self.open[int(id)]
        self._reports.fromlist([id, math.nan if value is None else value])
        self._forget()

    def _forget(self) -> None:
        if len(self._reports) > 2.5 * MAX_REMEMBERED_TELLS:  # in bulk, as it moves all the rest
            del self._reports[: -2 * MAX_REMEMBERED_TELLS]
