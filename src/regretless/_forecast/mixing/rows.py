"""What the mixing kernels share: the rows of a table, and the order in which they are met.

A *step* t >= 0 predicts row t, and a step ~t, which is negative, learns it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Bools, Floats, Ints

Tally = Any
"""A record that names the doubles in a state's ``tallies``: ``tallies.view(TALLY)[0]``."""


def record_of(names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.float64) for name in names.split()])


def zeroed(record: np.dtype[np.void]) -> Floats:
    """Room for one record, as plain doubles, which can be saved."""
    return np.zeros(1, record).view(np.float64)


class Feedback(NamedTuple):
    """What a learner takes from a row. The loss's tangent may rise by ``widest`` across it."""

    kind: int
    level: float
    gradient: bool
    widest: float


class Rows(NamedTuple):
    """The input; what the screen makes of it; and what the learner does."""

    forecasts: Floats
    outcomes: Floats
    times: Floats  # since the first row
    spans: Floats  # each open row's central, least and greatest forecast, in a ring
    aside: Bools  # the forecasts that the learner is not shown
    skipped: Bools  # the rows that it must not learn from, though they have an outcome
    notes: Floats  # what ``blending`` keeps of a row until it is learned
    weights: Floats
    predictions: Floats


unsigned = cast(Callable[[int], int], np.uint64)  # an index with no check for wrapping round


@kernel
def slot_of(t: int, ring: int) -> int:
    """Row t's place in a ring of open rows."""
    return unsigned(t) % unsigned(ring) if ring > 1 else unsigned(0)


@kernel
def schedule(times: Floats, delay: int) -> Ints:
    """A table's steps. A row is learned once ``delay`` more are predicted and time has moved on."""
    steps, learned, earlier = np.empty(2 * len(times), np.int64), 0, 0
    for t in range(len(times)):
        earlier = t if times[t] > times[earlier] else earlier
        while learned < min(earlier, t - delay):
            steps[t + learned] = ~learned
            learned += 1
        steps[t + learned] = t
    for t in range(learned, len(times)):
        steps[len(times) + t] = ~t
    return steps


@kernel
def most_open(steps: Ints) -> int:
    """The most rows that are predicted and not yet learned at any one moment."""
    most = now = 0
    for step in steps:
        now += 1 if step >= 0 else -1
        most = max(most, now)
    return most
