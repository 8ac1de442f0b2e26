"""Internal Exp3's three schedules: the rate, the exploration and the number of cells."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regretless._errors import InputError
from regretless._types import Floats
from regretless._validation import count, positive, within_limit

Schedule = float | Callable[[int], float]
"""A number, or a function of the round t = 1, 2, ..."""

LEAST_EXPLORATION = 1e-100  # estimates are divided by it


class Steps(NamedTuple):
    """The settings of consecutive rounds."""

    sizes: list[int]
    rates: Floats
    explorations: Floats

    def part(self, start: int, stop: int) -> Steps:
        return Steps(self.sizes[start:stop], self.rates[start:stop], self.explorations[start:stop])

    def runs(self, size_now: int) -> list[tuple[int, int]]:
        """Split the rounds that these steps follow into runs that are played on one size."""
        lengths = [len(list(run)) for _, run in itertools.groupby([size_now, *self.sizes[:-1]])]
        return list(itertools.pairwise([0, *itertools.accumulate(lengths)]))


@dataclass(frozen=True)
class BanditSchedule:
    size: int | Callable[[int], int]
    largest_size: int
    rate: Schedule | None
    exploration: Schedule | None

    def steps(self, first: int, rounds: int) -> Steps:
        """The checked settings of ``rounds`` rounds, from round ``first``."""
        ts = range(first, first + rounds)
        if callable(self.size):
            sizes = [count(self.size(t), f"cells({t})") for t in ts]
        else:
            sizes = [count(self.size, "cells")] * rounds
        within_limit(max(sizes), self.largest_size, "actions or cells")
        n = np.array(sizes, dtype=np.float64)
        if self.rate is None:
            rates = np.sqrt(2 * np.log(np.maximum(n, 2)) / (n * np.arange(first, first + rounds)))
        else:
            rates = _values(self.rate, "learning_rate", ts, math.inf)
        if self.exploration is None:
            explorations = np.minimum(0.5, n * rates)
        else:
            explorations = _values(self.exploration, "exploration", ts, 1.0)
        return Steps(sizes, rates, np.maximum(explorations, LEAST_EXPLORATION))


def _values(schedule: Schedule, name: str, ts: range, most: float) -> Floats:
    if callable(schedule):
        values = np.array([positive(schedule(t), f"{name}({t})") for t in ts])
    else:
        values = np.full(len(ts), positive(schedule, name))
    if values.max() > most:
        raise InputError(f"{name} must be at most {most:g}, not {values.max():g}")
    return values
