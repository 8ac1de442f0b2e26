"""What the mixing kernels share: the rows of a table, and the order in which they are met.

A *step* t >= 0 predicts row t, and a step ~t, which is negative, learns it. A kernel takes an
engine's *memory* and a sheet's *block*, which are laid out as ``packing.py`` says.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from regretless._forecast.mixing.packing import cube, flag_matrix, flag_vector, matrix, pack, vector
from regretless._kernels.jit import borrowing_kernel
from regretless._types import Bools, Floats, Ints

SETTINGS, SCREEN, LEARNER = 0, 1, 5
"""Where each part's arrays start in an engine's memory."""


class Feedback(NamedTuple):
    """What a learner takes from a row. The loss's tangent may rise by ``widest`` across it.

    The settings in an engine's memory are these four, then the learner's number, whether there is
    a screen, and the least and the greatest forecast allowed. Room for a row's facts follows.
    """

    kind: int
    level: float
    gradient: bool
    widest: float


CODE, SCREENED, LEAST, GREATEST = range(4, 8)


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


class QuantileRows(NamedTuple):
    """The experts' own quantiles, with no levels if they gave none; notes in a ring; the result."""

    cells: Floats
    notes: Floats
    quantiles: Floats


class Sheet(NamedTuple):
    """Rows, the block that holds all their arrays but the forecasts, and their quantiles if any."""

    block: Floats
    rows: Rows
    quantile_rows: QuantileRows | None

    @classmethod
    def blank(
        cls, forecasts: Floats, ring: int, note: tuple[int, int], more: QuantileRows | None
    ) -> "Sheet":
        """With room for ``ring`` open rows, and a note of this shape for each."""
        table, each = forecasts.shape, (len(forecasts),)
        shapes = each, each, (ring, 3), table, each, (ring, *note), table, each
        block, arrays = pack(shapes, flags=(3, 4))
        return cls(block, Rows(forecasts, *arrays), more)

    def restore(self, rows: Rows, more: QuantileRows | None = None) -> None:
        """Begin with these rows, which are all open and have a place each in their rings."""
        for own, given in zip(
            (*self.rows, *(self.quantile_rows or ())), (*rows, *(more or ())), strict=True
        ):
            own[: len(given)] = given


@borrowing_kernel
def rows_in(block: Floats, forecasts: Floats) -> Rows:
    """Only for kernels that count no references: another would release ``forecasts`` twice."""
    return Rows(
        forecasts,
        vector(block, 0),
        vector(block, 1),
        matrix(block, 2),
        flag_matrix(block, 3),
        flag_vector(block, 4),
        cube(block, 5),
        matrix(block, 6),
        vector(block, 7),
    )


@borrowing_kernel
def feedback_in(memory: Floats) -> Feedback:
    given = vector(memory, SETTINGS)
    return Feedback(int(given[0]), given[1], given[2] > 0, given[3])


unsigned = cast(Callable[[int], int], np.uint64)  # an index with no check for wrapping round


@borrowing_kernel
def slot_of(t: int, ring: int) -> int:
    """Row t's place in a ring of open rows."""
    return unsigned(t) % unsigned(ring) if ring > 1 else unsigned(0)


def known_before(times: Floats, delay: int) -> Ints:
    """How many rows are learned before each is predicted.

    A row is learned once ``delay`` more are predicted and time has moved on.
    """
    rows = np.arange(len(times))
    earlier = rows.copy()
    earlier[1:] *= times[1:] > times[:-1]
    return np.maximum(np.minimum(np.maximum.accumulate(earlier), rows - delay), 0)


def known_at(times: Floats, origins: Floats, delay: int) -> Ints:
    """As ``known_before``, for forecasts of these times that were made at these sorted origins.

    A row is learned ``delay`` rows after the first origin that is no earlier than its time; but
    never ahead of a row above it, or of a forecast of its own time.
    """
    cutoffs = np.minimum(origins, np.nextafter(times, -np.inf))
    cutoffs = np.minimum.accumulate(cutoffs[::-1])[::-1]
    known = np.searchsorted(np.maximum.accumulate(times), cutoffs, "right")
    return np.maximum(known - delay, 0)


def steps_for(known: Ints) -> Ints:
    """A table's steps, if ``known`` never falls and no row is known before it is predicted."""
    rows, steps = np.arange(len(known)), np.empty(2 * len(known), np.int64)
    learning = np.ones(len(steps), bool)
    learning[rows + known] = False
    steps[rows + known], steps[learning] = rows, ~rows
    return steps


def schedule(times: Floats, delay: int) -> Ints:
    """The steps of a table with these times and this delay."""
    return steps_for(known_before(times, delay))


def most_open(steps: Ints) -> int:
    """The most rows that are predicted and not yet learned at any one moment."""
    return int(np.where(steps >= 0, 1, -1).cumsum().max(initial=0))
