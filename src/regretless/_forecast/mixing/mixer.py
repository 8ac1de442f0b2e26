"""``Mixer``: ``mix`` one row at a time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing.engine import Engine
from regretless._forecast.mixing.inputs import read_forecasts, read_names, read_outcome, read_row
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.rows import Rows
from regretless._forecast.mixing.scoring import combine
from regretless._forecast.mixing.times import Timeline, tick
from regretless._forecast.mixing.wild import WildCell, describe, wild_cells
from regretless._limits import MAX_ACTIONS
from regretless._types import Floats, Ints
from regretless._validation import count, within_limit

_PREDICT, _LEARN = np.array([0]), np.array([~0])
_REMEMBERED = 1000  # wild cells


class Mixer:
    """``predict`` a row, and ``update`` when its outcome comes. The numbers are those of ``mix``.

    Several rows may be open at once. With loss "gains" or "losses", ``allocate`` takes the place of
    ``predict``. An outcome is held back while rows are predicted at its own row's ``time``.

    Args:
        experts: Their number, or their names.
        loss: As in ``mix``.
        quantile: The level of the pinball loss.
        learner: As in ``mix``.
        gradient: Learn from the loss's tangent, and not from each expert's own loss.
        screen: Do not learn from cells far out of line.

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
        screen: bool = True,
    ) -> None:
        names = list(experts) if isinstance(experts, Iterable) else None
        if isinstance(experts, str):
            raise InputError(f"experts must be a number or a list of names, not {experts!r}")
        size = count(len(names or ()) if isinstance(experts, Iterable) else experts, "experts")
        within_limit(size, MAX_ACTIONS, "experts")
        self.names = read_names(names, size)
        self._engine = Engine(size, Loss.named(loss, quantile), learner, gradient, screen)
        self._rows = 0
        self._open: dict[int, Rows] = {}
        self._held: dict[int, Rows] | None = None  # closed rows of the latest time, if it was given
        self._weights = np.full(size, 1 / size)
        self._clock = Timeline()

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

    @property
    def wild(self) -> tuple[WildCell, ...]:
        """The latest 1,000 cells that the screen kept from the learner."""
        return wild_cells(self._engine.found, self.names)

    @property
    def notices(self) -> tuple[str, ...]:
        """A sentence for each column in ``wild``."""
        return describe(self.wild, self._engine.loss)

    def predict(self, forecasts: Any, time: Any = None) -> float:
        """Combine one row of forecasts.

        Args:
            forecasts: A list; or, by name, a mapping or one row of a frame. Those missing sleep.
            time: A number or a date, no earlier than the last.
        """
        if not self._engine.loss.needs_outcomes:
            raise InputError("gains and losses are not known in advance: call allocate")
        return self._begin(self._read(forecasts, self._rows), time)

    def allocate(self, awake: Any = None, time: Any = None) -> Floats:
        """The weights for the next row of gains or losses.

        Args:
            awake: True or False for each expert. By default all are awake.
            time: A number or a date, no earlier than the last.
        """
        if self._engine.loss.needs_outcomes:
            raise InputError("allocate is for gains or losses: call predict with the forecasts")
        flags = np.ones(len(self.names), bool) if awake is None else np.asarray(awake)
        if flags.dtype != bool:
            raise InputError("awake must hold True or False for each expert")
        self._begin(self._read(np.where(flags, 0.0, np.nan), self._rows), time)
        return self.weights

    def update(self, outcome: Any, row: int | None = None) -> None:
        """Close a row, and learn from it.

        Args:
            outcome: What happened or, after ``allocate``, the row of gains or losses. None or NaN
                teaches nothing.
            row: The row's number. By default, the oldest that is open.
        """
        row = next(iter(self._open), None) if row is None else count(row, "row", least=0)
        if row is None or row not in self._open:
            raise InputError("no row is open" if row is None else f"row {row} is not open")
        rows, loss = self._open[row], self._engine.loss
        if loss.needs_outcomes:
            rows.outcomes[0] = read_outcome(outcome, loss, row)
        elif outcome is not None:
            cells = self._read(outcome, row)
            if (np.isnan(cells) != np.isnan(rows.forecasts)).any():
                raise InputError(f"row {row} needs a number for just those experts that were awake")
            rows.forecasts[:], rows.outcomes[0] = cells, 0.0
            rows.predictions[0] = combine(rows.weights, rows.forecasts, 0)
        if self._held is not None and rows.times[0] == self._clock.elapsed:
            self._held[row] = rows
        else:
            self._run(rows, _LEARN, row)
        del self._open[row]

    def _run(self, rows: Rows, step: Ints, row: int) -> None:
        self._engine.run(rows, step, row)
        found = self._engine.found
        while len(found) > _REMEMBERED:
            del found[next(iter(found))]

    def _read(self, cells: Any, row: int) -> Floats:
        if hasattr(type(cells), "columns") and len(cells) == 1:  # one row of a data frame
            table, names = read_forecasts(cells, self._engine.loss, first=row)
            numbered = list(cells.columns) == list(range(len(names)))
            cells = table[0] if numbered else dict(zip(names, table[0], strict=True))
        if isinstance(cells, Mapping) or (
            hasattr(cells, "keys") and set(cells.keys()) != set(range(len(cells)))
        ):
            given = {str(name): cell for name, cell in cells.items()}
            if unknown := given.keys() - set(self.names):
                raise InputError(f"no expert is named {min(unknown)!r}")
            cells = [given.get(name) for name in self.names]
        return read_row(cells, self._engine.loss, self.names, row)

    def _begin(self, forecasts: Floats, time: Any) -> float:
        clock = tick(self._clock, time, self._rows)
        if clock.elapsed > self._clock.elapsed:
            for row, held in (self._held or {}).items():
                self._run(held, _LEARN, row)
            self._held = None
        if time is not None and self._held is None:
            self._held = {}
        rows = self._engine.rows(forecasts, np.array([np.nan]), np.array([clock.elapsed]), 1)
        self._run(rows, _PREDICT, self._rows)
        self._open[self._rows], self._weights = rows, rows.weights[0].copy()
        self._rows, self._clock = self._rows + 1, clock
        return float(rows.predictions[0])

    def __repr__(self) -> str:
        return f"<Mixer of {len(self.names):,} experts after {self._rows:,} rows>"
