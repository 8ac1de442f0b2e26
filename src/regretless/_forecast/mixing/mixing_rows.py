"""What the mixing kernels share: the rows of a table, and the order in which they are met.

A *step* t >= 0 predicts row t, and a step ~t, which is negative, learns it.
"""

from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Bools, Floats, Ints


class Lesson(NamedTuple):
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
    spans: Floats  # each row's central, least and greatest forecast
    aside: Bools  # the forecasts that the learner is not shown
    skipped: Bools  # the rows that it must not learn from, though they have an outcome
    notes: Floats
    weights: Floats
    predictions: Floats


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
