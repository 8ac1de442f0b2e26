"""``Mixer``: ``mix`` one row at a time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import isnan
from operator import itemgetter
from struct import Struct
from struct import error as unpackable
from typing import Any

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing.engine import Engine
from regretless._forecast.mixing.expert_quantiles import at_levels, depth, read_quantiles
from regretless._forecast.mixing.hit_rates import QuantileScores, total
from regretless._forecast.mixing.inputs import read_forecasts, read_names, read_outcomes, read_row
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.options import Options
from regretless._forecast.mixing.rows import Rows
from regretless._forecast.mixing.scoring import combine
from regretless._forecast.mixing.times import Timeline, tick
from regretless._forecast.mixing.wild import WildCell, describe, wild_cells
from regretless._limits import MAX_ACTIONS, MAX_MAGNITUDE
from regretless._types import Floats, Ints
from regretless._validation import count, within_limit

_PREDICT, _LEARN = np.array([0]), np.array([~0])
_PLAIN = float, int
_REMEMBERED = 1000  # wild cells


class _Slot:
    """A sheet of one row, with its parts at hand. It is used again once the row is learned."""

    __slots__ = "block", "forecasts", "outcome", "sheet", "time", "weights"

    def __init__(self, engine: Engine, cells: Floats | None = None) -> None:
        self.sheet = self.block, rows, _ = engine.sheet(np.zeros((1, engine.experts)), 1, cells)
        self.forecasts, self.weights = rows.forecasts, rows.weights
        self.outcome: Any = rows.outcomes.data  # quicker to set than an array
        self.time: Any = rows.times.data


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
        quantiles: Levels that ascend. After each ``predict``, ``quantiles`` holds that row's.
        low: The least that a quantile may be.
        high: The most that a quantile may be.

    >>> mixer = Mixer(["low", "high"])
    >>> mixer.predict([100, 110])
    105.0
    >>> mixer.update(200)
    >>> mixer.predict({"high": 120, "low": 100})
    120.0
    """

    _quantiles: Floats | None = None
    _scores: QuantileScores | None = None

    def __init__(
        self,
        experts: int | Iterable[str],
        *,
        loss: str = "square",
        quantile: float | None = None,
        learner: str = "default",
        gradient: bool = True,
        screen: bool = True,
        quantiles: Iterable[float] | None = None,
        low: float | None = None,
        high: float | None = None,
    ) -> None:
        names = list(experts) if isinstance(experts, Iterable) else None
        if isinstance(experts, str):
            raise InputError(f"experts must be a number or a list of names, not {experts!r}")
        size = count(len(names or ()) if isinstance(experts, Iterable) else experts, "experts")
        within_limit(size, MAX_ACTIONS, "experts")
        self.names = read_names(names, size)
        measure = Loss.named(loss, quantile)
        options = Options.checked(measure, learner, gradient, screen, 0, quantiles, low, high)
        self._engine = options.engine(size)
        if levels := options.levels:
            self._scores = QuantileScores(np.array(levels), 0, *np.zeros((4, len(levels))))
        self._rows = 0
        self._open: dict[int, _Slot] = {}
        self._held: dict[int, _Slot] | None = None  # closed rows of the latest time, if given
        self._weights = np.full((1, size), 1 / size)
        self._clock = Timeline()
        self._prepare()

    def _prepare(self) -> None:
        """Look up once what every call needs."""
        loss = self._engine.loss
        self._spare: list[_Slot] = []
        self._step, self._memory = self._engine.kernel, self._engine.memory
        self._write: Any = Struct(f"{len(self.names)}d").pack_into
        self._by_name = itemgetter(*self.names)
        self._least = 0.0 if loss.of_probabilities else -MAX_MAGNITUDE
        self._greatest = 1.0 if loss.of_probabilities else MAX_MAGNITUDE
        if loss.name == "percentage":  # the full check takes the other outcomes
            self._least = 1 / MAX_MAGNITUDE
        self._forecasting = loss.needs_outcomes
        self._counting = False  # while True, a row's time is its number, and _clock is left behind

    def __getstate__(self) -> dict[str, Any]:
        def plain(slots: dict[int, _Slot]) -> dict[int, Any]:
            return {
                row: slot.sheet.rows if self._scores is None else tuple(slot.sheet[1:])
                for row, slot in slots.items()
            }

        return {
            "names": self.names,
            "_engine": self._engine,
            "_rows": self._rows,
            "_open": plain(self._open),
            "_held": None if self._held is None else plain(self._held),
            "_weights": self.weights,
            "_clock": self._now(),
            "_quantiles": self._quantiles,
            "_scores": self._scores,
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        def slot(rows: Any) -> _Slot:
            rows, more = (rows, None) if self._scores is None else rows
            made = _Slot(self._engine, more and more.cells)
            made.sheet.restore(rows, more)
            return made

        def slots(plain: dict[int, Any]) -> dict[int, _Slot]:
            return {row: slot(rows) for row, rows in plain.items()}

        vars(self).update(saved)
        self._prepare()
        self._open, self._weights = slots(saved["_open"]), saved["_weights"][None]
        self._held = None if saved["_held"] is None else slots(saved["_held"])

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
        return np.array(self._weights[0])

    @property
    def quantiles(self) -> Floats | None:
        """The quantiles of the latest row, if any were asked for. They never cross."""
        return None if self._quantiles is None else self._quantiles.copy()

    @property
    def hit_rates(self) -> Floats | None:
        """For each of ``quantiles``, the share of the outcomes so far that were at or below it."""
        return None if self._scores is None else self._scores.rates

    @property
    def wild(self) -> tuple[WildCell, ...]:
        """The latest 1,000 cells that the screen kept from the learner."""
        return wild_cells(self._engine.found, self.names)

    @property
    def notices(self) -> tuple[str, ...]:
        """A sentence for each column in ``wild``, and one if a hit rate is far off."""
        warning = self._scores and self._scores.warning
        return (*describe(self.wild, self._engine.loss), *([warning] if warning else []))

    def predict(self, forecasts: Any, time: Any = None) -> float:
        """Combine one row of forecasts.

        Args:
            forecasts: A list; or, by name, a mapping or one row of a frame. Those missing sleep.
                With ``quantiles``, each expert may give a list of its own quantiles.
            time: A number or a date, no earlier than the last.
        """
        if not self._forecasting:
            raise InputError("gains and losses are not known in advance: call allocate")
        if self._scores is not None:
            return self._predict_quantiles(forecasts, time, self._scores.levels)
        row, spare = self._rows, self._spare
        slot = spare.pop() if spare else _Slot(self._engine)
        if time is None and self._counting and self._copy(forecasts, slot):
            slot.time[0] = row
            prediction = self._step(self._memory, slot.block, slot.forecasts, _PREDICT, True)
            if prediction == prediction:
                self._open[row], self._weights, self._rows = slot, slot.weights, row + 1
                return prediction
        return self._begin(slot, self._read(forecasts, row), time)

    def _predict_quantiles(self, forecasts: Any, time: Any, levels: Floats) -> float:
        if depth(forecasts) < 2 or hasattr(type(forecasts), "columns"):
            points, cells = self._read(forecasts, self._rows), None
        else:
            given = self._in_order(forecasts) if isinstance(forecasts, Mapping) else forecasts
            table = [[[None] * len(levels) if each is None else each for each in given]]
            cells = read_quantiles(table, levels, self.names, self._rows)[0]
            points, cells = at_levels(cells, levels, levels)
        slot = _Slot(self._engine, cells)
        prediction = self._begin(slot, points, time)
        assert slot.sheet.quantile_rows
        self._quantiles = slot.sheet.quantile_rows.quantiles[0]
        return prediction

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
        cells = self._read(np.where(flags, 0.0, np.nan), self._rows)
        self._begin(_Slot(self._engine), cells, time)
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
        slot = self._open[row]
        if not self._forecasting:
            self._take_gains(slot.sheet.rows, outcome, row)
        elif isinstance(outcome, _PLAIN) and self._least <= outcome <= self._greatest:
            slot.outcome[0] = outcome
        else:
            slot.outcome[0] = read_outcomes([outcome], self._engine.loss, 1, row)[0]
        del self._open[row]
        if self._scores is not None:
            _, rows, more = slot.sheet
            assert more
            new = QuantileScores.of(self._scores.levels, more.quantiles, rows.outcomes)
            self._scores = total([self._scores, new])
        if self._held is not None and slot.time[0] == self._clock.elapsed:
            self._held[row] = slot
        elif self._scores is not None or isnan(
            self._step(self._memory, slot.block, slot.forecasts, _LEARN, True)
        ):
            self._look_closer(slot, _LEARN, row)
        elif self._forecasting:  # the screen has left no mark on it
            self._spare.append(slot)

    def _take_gains(self, rows: Rows, gains: Any, row: int) -> None:
        if gains is None:
            rows.outcomes[0] = np.nan
            return
        cells = self._read(gains, row)
        if (np.isnan(cells) != np.isnan(rows.forecasts)).any():
            raise InputError(f"row {row} needs a number for just those experts that were awake")
        rows.forecasts[:], rows.outcomes[0] = cells, 0.0
        rows.predictions[0] = combine(rows.weights, rows.forecasts, 0)

    def _look_closer(self, slot: _Slot, step: Ints, row: int) -> None:
        self._engine.run(slot.sheet, step, row)
        found = self._engine.found
        while len(found) > _REMEMBERED:
            del found[next(iter(found))]

    def _copy(self, cells: Any, slot: _Slot) -> bool:
        """Copy a row of plain numbers into the slot, unchecked; say whether it was one."""
        kind = type(cells)
        try:
            if kind is list or kind is tuple:
                self._write(slot.forecasts, 0, *cells)
            elif kind is dict and len(cells) == len(self.names):
                self._write(slot.forecasts, 0, *self._by_name(cells))
            elif kind is np.ndarray and cells.dtype == float and cells.shape == (len(self.names),):
                slot.forecasts[0] = cells
            else:
                return False
        except (unpackable, KeyError, TypeError, OverflowError):
            return False
        return True

    def _read(self, cells: Any, row: int) -> Floats:
        if hasattr(type(cells), "columns") and len(cells) == 1:  # one row of a data frame
            table, names = read_forecasts(cells, self._engine.loss, first=row)
            numbered = list(cells.columns) == list(range(len(names)))
            cells = table[0] if numbered else dict(zip(names, table[0], strict=True))
        if isinstance(cells, Mapping) or (
            hasattr(cells, "keys") and set(cells.keys()) != set(range(len(cells)))
        ):
            cells = self._in_order(cells)
        return read_row(cells, self._engine.loss, self.names, row)

    def _in_order(self, cells: Any) -> list[Any]:
        given = {str(name): cell for name, cell in cells.items()}
        if unknown := given.keys() - set(self.names):
            raise InputError(f"no expert is named {min(unknown)!r}")
        return [given.get(name) for name in self.names]

    def _now(self) -> Timeline:
        behind = self._counting and self._clock.latest < self._rows - 1
        return tick(self._clock, None, self._rows - 1) if behind else self._clock

    def _begin(self, slot: _Slot, forecasts: Floats, time: Any) -> float:
        """Predict a row that has been checked, at any time."""
        before = self._now()
        clock = tick(before, time, self._rows)
        if clock.elapsed > before.elapsed:
            for row, held in (self._held or {}).items():
                self._look_closer(held, _LEARN, row)
            self._held = None
        if time is not None and self._held is None:
            self._held = {}
        slot.forecasts[:], slot.time[0] = forecasts, clock.elapsed
        self._look_closer(slot, _PREDICT, self._rows)
        self._open[self._rows], self._weights = slot, slot.weights
        self._counting = self._held is None and clock.first == 0 and clock.latest == self._rows
        self._rows, self._clock = self._rows + 1, clock
        return float(slot.sheet.rows.predictions[0])

    def __repr__(self) -> str:
        return f"<Mixer of {len(self.names):,} experts after {self._rows:,} rows>"
