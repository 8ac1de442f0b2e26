"""``Mixer``: ``mix`` one row at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from regretless._errors import InputError
from regretless._jobs.mixing.engine import Engine
from regretless._jobs.mixing.inputs import read_forecasts, read_names, read_outcomes, read_times
from regretless._jobs.mixing.losses import Loss
from regretless._kernels.scoring import combine
from regretless._limits import MAX_ACTIONS
from regretless._types import Floats
from regretless._validation import count, within_limit


class Mixer:
    """``predict`` a row, and ``update`` when its outcome comes. The numbers are those of ``mix``.

    ``experts`` is their number or their names, and the options are as in ``mix``. Several rows may
    be open at once. With loss "gains" or "losses", ``allocate`` takes the place of ``predict``.

    >>> mixer = Mixer(["low", "high"])
    >>> mixer.predict([100, 110])
    105.0
    >>> mixer.update(200)
    >>> mixer.predict({"high": 120, "low": 100})
    120.0
    """

    def __init__(
        self,
        experts: int | Iterable[str],
        *,
        loss: str = "square",
        quantile: float | None = None,
        learner: str = "default",
        gradient: bool = True,
    ) -> None:
        names = list(experts) if isinstance(experts, Iterable) else None
        if isinstance(experts, str):
            raise InputError(f"experts must be a number or a list of names, not {experts!r}")
        size = count(len(names or ()) if isinstance(experts, Iterable) else experts, "experts")
        within_limit(size, MAX_ACTIONS, "experts")
        self.names = read_names(names, size)
        self._engine = Engine(size, Loss.named(loss, quantile), learner, gradient)
        self._rows = 0
        self._open: dict[int, tuple[Floats, ...]] = {}
        self._weights = np.full(size, 1 / size)
        self._span = (-math.inf, -math.inf)  # the first time and the latest

    @property
    def rows(self) -> int:
        """How many rows it has predicted, which is the number of the next."""
        return self._rows

    @property
    def open(self) -> tuple[int, ...]:
        """The rows that wait for an outcome, oldest first."""
        return tuple(self._open)

    @property
    def weights(self) -> Floats:
        """The weights of the latest row."""
        return self._weights.copy()

    def predict(self, forecasts: Any, time: Any = None) -> float:
        """Combine one row: a list, or a mapping by name. Those missing are asleep."""
        if not self._engine.loss.needs_outcomes:
            raise InputError("gains and losses are not known in advance: call allocate")
        return self._begin(self._read(forecasts, self._rows), time)

    def allocate(self, awake: Any = None, time: Any = None) -> Floats:
        """The weights for the next row of gains or losses. ``awake`` has a flag for each expert."""
        if self._engine.loss.needs_outcomes:
            raise InputError("allocate is for gains or losses: call predict with the forecasts")
        flags = np.ones(len(self.names), bool) if awake is None else np.asarray(awake)
        if flags.dtype != bool:
            raise InputError("awake must hold True or False for each expert")
        self._begin(self._read(np.where(flags, 0.0, np.nan), self._rows), time)
        return self.weights

    def update(self, outcome: Any, row: int | None = None) -> None:
        """Close ``row``, or else the oldest open one. None or NaN closes it and teaches nothing.

        After ``allocate``, the outcome is the row of gains or losses.
        """
        row = next(iter(self._open), None) if row is None else count(row, "row", least=0)
        if row is None or row not in self._open:
            raise InputError("no row is open" if row is None else f"row {row} is not open")
        forecasts, outcomes, *_, weights, predictions = rows = self._open[row]
        if self._engine.loss.needs_outcomes:
            outcomes[:] = read_outcomes([outcome], self._engine.loss, 1, row)
        elif outcome is not None:
            cells = self._read(outcome, row)
            if (np.isnan(cells) != np.isnan(forecasts)).any():
                raise InputError(f"row {row} needs a number for just those experts that were awake")
            forecasts[:], outcomes[0] = cells, 0.0
            predictions[0] = combine(weights, forecasts, 0)
        self._engine.run(rows, 1, 2, 1)
        del self._open[row]

    def _read(self, cells: Any, row: int) -> Floats:
        if isinstance(cells, Mapping) or (
            hasattr(cells, "keys") and set(cells.keys()) != set(range(len(cells)))
        ):
            given = {str(name): cell for name, cell in cells.items()}
            if unknown := given.keys() - set(self.names):
                raise InputError(f"no expert is named {min(unknown)!r}")
            cells = [given.get(name) for name in self.names]
        table = cells[None] if isinstance(cells, np.ndarray) else [cells]
        return read_forecasts(table, self._engine.loss, self.names, row)[0]

    def _begin(self, forecasts: Floats, time: Any) -> float:
        now = read_times(None if time is None else [time], 1, self._rows, self._span[1])
        start = self._span[0] if self._rows else float(now[0])
        rows = self._engine.rows(forecasts, np.full(1, np.nan), now - start, 0)
        self._engine.run(rows, 0, 1, 1)
        self._open[self._rows], self._weights = rows, rows[-2][0].copy()
        self._rows, self._span = self._rows + 1, (start, float(now[0]))
        return float(rows[-1][0])

    def __repr__(self) -> str:
        return f"<Mixer of {len(self.names):,} experts after {self._rows:,} rows>"
