"""A solve's time limit, when a search gives up, and how it ended."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from regretless._games.model.joint import Joint

Status = Literal["solved", "time limit", "interrupted", "stalled"]

_ROUNDING = 1e-15


class Found(NamedTuple):
    """A solver's best result so far. Only the checker says what its gap is."""

    joint: Joint
    status: Status


@dataclass
class Clock:
    """One solve's time limit, and its record of (seconds, gap).

    A solver works in short stretches. After each it calls ``note`` and looks at ``left``. On
    KeyboardInterrupt it sets ``interrupted``, which ends the time, and returns its best result.
    """

    limit: float = math.inf
    progress: Callable[[float], None] | None = None
    interrupted: bool = False
    history: list[tuple[float, float]] = field(default_factory=list)
    _start: float = field(default_factory=time.perf_counter)

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    @property
    def left(self) -> float:
        """Seconds that remain; 0 once it is time to stop."""
        return 0.0 if self.interrupted else max(0.0, self.limit - self.elapsed)

    @property
    def why_stopped(self) -> Status:
        """The status of a result that falls short of the request."""
        if self.interrupted:
            return "interrupted"
        return "stalled" if self.left else "time limit"

    def note(self, gap: float) -> None:
        self.history.append((self.elapsed, gap))
        if self.progress:
            self.progress(gap)


class Patience:
    """Runs out when ``steps`` steps in a row fail to cut the lowest gap by a tenth."""

    def __init__(self, steps: int) -> None:
        self._steps, self._idle, self._mark = steps, 0, math.inf

    def ran_out(self, gap: float, steps: int = 1) -> bool:
        self._idle += steps
        if gap < 0.9 * self._mark:
            self._mark, self._idle = gap, 0
        return self._idle >= self._steps or self._mark <= _ROUNDING
