"""The rows' times. A count of nanoseconds has more digits than a double, so each is kept as two."""

from __future__ import annotations

import datetime
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from regretless._forecast.mixing.inputs import RowError, column, doubles, refuse
from regretless._kernels.jit import kernel
from regretless._types import Floats

_SECOND = np.timedelta64(1, "s")
_EPOCH = datetime.datetime(1970, 1, 1)


class Timeline(NamedTuple):
    """The first time and the latest, each with what its double lost; and the time between them."""

    first: float = -math.inf
    first_lost: float = 0.0
    latest: float = -math.inf
    latest_lost: float = 0.0
    elapsed: float = 0.0


def time_column(times: Any, rows: int) -> Any:
    """A fresh array of the times, with all their digits."""
    times = list(times) if isinstance(times, Iterator) else times
    array = column(times, "times", rows)[:, 0]
    if array.dtype.kind == "f" and isinstance(times, list | tuple) and (abs(array) >= 2**53).any():
        return np.array(times, dtype=object).ravel()  # NumPy may have made doubles of integers
    return array.copy()


def read_times(array: Any, first: int, clock: Timeline) -> tuple[Floats, Floats, Timeline]:
    """Each time as a number or seconds since 1970, how long after the first it is, and the clock.

    Errors count rows from ``first``.
    """
    rounded, lost = _split(array, first)
    rounded = doubles(rounded[:, None], ("time",), first)[:, 0]
    refuse(np.isnan(rounded), "its time is missing", first)
    if clock.first == -math.inf:
        clock = Timeline(*(float(rounded[0]), float(lost[0])) * 2)
    elapsed = np.empty(len(array))
    if (row := _elapse(clock, rounded, lost, elapsed)) < len(array):
        cause = "times must be sorted, but this one is earlier than the one before"
        raise RowError(first + row, cause)
    latest = float(rounded[-1]), float(lost[-1]), float(elapsed[-1])
    return rounded, elapsed, Timeline(clock.first, clock.first_lost, *latest)


def tick(clock: Timeline, time: Any, row: int) -> Timeline:
    """The clock after one more row, whose time is its number if none is given."""
    if time is None and clock.first == 0 and clock.latest < row:
        return Timeline(0.0, clock.first_lost, float(row), 0.0, float(row))
    return read_times(time_column([row if time is None else time], 1), row, clock)[2]


def _split(times: Any, first: int) -> tuple[Any, Floats]:
    """The nearest doubles, and what each lost. What is no time is left for the caller to refuse."""
    if times.dtype.kind == "O":
        text = np.array([isinstance(time, str) for time in times])
        refuse(text, "a time must be a number or a date, not text; parse it first", first)
        rounded, lost = np.frompyfunc(_split_one, 1, 2)(times)
        return rounded, lost.astype(np.float64)
    if times.dtype.kind in "Mm":
        since = times - np.datetime64(0, "s") if times.dtype.kind == "M" else times
        with np.errstate(invalid="ignore"):  # NaT
            whole, part = (since // _SECOND).astype(np.float64), since % _SECOND / _SECOND
    elif times.dtype.kind in "iu" and times.itemsize == 8:
        whole, part = (times >> 32) * 2.0**32, (times & (2**32 - 1)).astype(np.float64)
    else:
        return times, np.zeros(len(times))
    rounded = whole + part
    return rounded, whole - rounded + part


def _split_one(time: Any) -> tuple[Any, float]:
    if isinstance(time, datetime.date):
        if time != time:  # pandas' NaT
            return None, 0.0
        if not isinstance(time, datetime.datetime):
            time = datetime.datetime.combine(time, datetime.time())
        time = time - _EPOCH.replace(tzinfo=time.tzinfo and datetime.UTC)
    if isinstance(time, datetime.timedelta):
        whole = time.days * 86_400 + time.seconds
        part = (time.microseconds * 1000 + getattr(time, "nanoseconds", 0)) / 1e9  # pandas has them
        return whole + part, whole - (whole + part) + part
    if isinstance(time, np.generic):
        rounded, lost = _split(np.array([time]), 0)
        return rounded[0], lost[0]
    if isinstance(time, int | Decimal) and math.isfinite(near := float(Decimal(time))):
        return time, float(Decimal(time) - Decimal(near))
    return time, 0.0


@kernel
def _elapse(clock: Timeline, rounded: Floats, lost: Floats, elapsed: Floats) -> int:
    """Fill in ``elapsed``, which rises just where the times do. Return how many are in order.

    A Mixer saved by a release that kept one double a time has NaN for what that lost.
    """
    latest, latest_lost, since = clock.latest, clock.latest_lost, clock.elapsed
    for t in range(len(rounded)):
        step = rounded[t] - latest if rounded[t] != latest else lost[t] - latest_lost
        if step < 0:
            return t
        if step > 0:
            extra = 0.0 if math.isnan(clock.first_lost) else lost[t] - clock.first_lost
            exact = rounded[t] - clock.first + extra
            since = exact if exact > since else np.nextafter(since, math.inf)
        latest, latest_lost, elapsed[t] = rounded[t], lost[t], since
    return len(rounded)
