"""One group's run in a daily job: it goes on from what was learnt, and adds to it.

Forecasts are made in the same steps as in one run over the whole table, but the steps stop at the
last forecast. The rows not yet learned from are kept, with the notes that the learner made of them.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from regretless._forecast.mixing.engine import Engine
from regretless._forecast.mixing.hit_rates import QuantileScores, total
from regretless._forecast.mixing.mixture import Mixture, Recipe
from regretless._forecast.mixing.rows import (
    QuantileRows,
    Rows,
    Sheet,
    known_at,
    known_before,
    steps_for,
)
from regretless._forecast.mixing.summary import Source
from regretless._forecast.mixing.tables.rounds import Rounds
from regretless._forecast.mixing.times import Timeline, read_times
from regretless._forecast.mixing.wild import describe, wild_cells
from regretless._limits import MAX_OVERDUE
from regretless._pages.text import counted
from regretless._types import Floats, Ints

_Rows = TypeVar("_Rows", Rows, QuantileRows)


class Waiting(NamedTuple):
    """The rows not learned from. The first are ``overdue``: their turn came with no outcome.

    The others have not had their turn, though some may have their outcome. Without origins,
    ``origins`` repeats ``times``. ``written`` has each row's two as they were given.
    """

    rows: Rows
    quantile_rows: QuantileRows | None
    times: Floats
    origins: Floats
    written: list[tuple[str, str]]
    overdue: int


class Learnt(NamedTuple):
    """The ``clock`` is that of the origins. The screen has ``numbered`` this many rows."""

    names: tuple[str, ...]
    engine: Engine
    clock: Timeline
    numbered: int
    waiting: Waiting
    rounds: int
    loss: float
    scores: QuantileScores | None


def go_on(
    recipe: Recipe,
    before: Learnt | None,
    new: Rounds | None,
    arrived: Floats,
    source: Source,
    dated: bool,
) -> tuple[Mixture | None, Learnt]:
    """``arrived`` has today's outcome for each waiting row, and ``dated`` rows have origins.

    The mixture holds the rows that have not been scored before, if there are any.
    """
    before = before or _start(recipe, new)
    new = _none_like(before) if new is None else new
    assert new.times is not None
    assert new.written_times is not None
    waiting, carried, first = before.waiting, len(arrived), before.numbered
    names = tuple(dict.fromkeys((*before.names, *new.names)))
    engine = before.engine.widened(len(names))
    sheet, expert_lines = _sheet(engine, before, new, [*map(names.index, new.names)])
    rows, more = sheet.rows, sheet.quantile_rows
    unscored = np.isnan(waiting.rows.outcomes)
    rows.outcomes[:carried][unscored], rows.outcomes[carried:] = arrived[unscored], new.outcomes
    times = np.r_[waiting.times, new.times]
    origins = np.r_[waiting.origins, new.times if new.origins is None else new.origins]
    spelled = new.written_times if new.written_origins is None else new.written_origins
    written = [*waiting.written, *zip(new.written_times, spelled, strict=True)]
    clock = before.clock
    if len(new.times):
        _, rows.times[carried:], clock = read_times(origins[carried:], 0, clock)
    steps, passed = _steps(recipe, waiting, rows.outcomes, times, origins if dated else None)
    engine.run(sheet, steps, first)

    overdue = np.flatnonzero(np.isnan(rows.outcomes[:passed]))
    kept = np.r_[overdue[-MAX_OVERDUE:], passed : len(times)]
    waiting = Waiting(
        rows=_take(rows, kept),
        quantile_rows=more and _take(more, kept),
        times=times[kept],
        origins=origins[kept],
        written=[written[t] for t in kept.tolist()],
        overdue=min(len(overdue), MAX_OVERDUE),
    )
    shown = np.r_[np.flatnonzero(unscored), carried : len(times)]
    places = dict(zip((first + shown).tolist(), range(len(shown)), strict=True))
    wild, engine.found = engine.found, {}
    after = before._replace(
        names=names, engine=engine, clock=clock, numbered=first + len(times), waiting=waiting
    )
    if not len(shown):
        return None, after

    earlier = wild_cells({at: cell for at, cell in wild.items() if at[0] not in places}, names)
    notices = [*describe(earlier, engine.loss, lambda _: "an earlier run", source.outcome)]
    if (lapsed := len(overdue) - MAX_OVERDUE) > 0:
        notices.append(f"the state no longer waits for the oldest {counted(lapsed, 'outcome')}")
    source = source._replace(
        lines=np.r_[np.full(carried, -1), new.lines][shown],
        times=[written[t][0] for t in shown.tolist()],
        origins=[written[t][1] for t in shown.tolist()] if dated else None,
        expert_lines=None if expert_lines is None else expert_lines[shown],
        notices=notices,
    )
    found = {(places[row], i): cell for (row, i), cell in wild.items() if row in places}
    mixture = recipe.result(
        names, _take(rows, shown), more and _take(more, shown), times[shown], source, found, None
    )
    return _add_up(mixture, after)


def _start(recipe: Recipe, new: Rounds | None) -> Learnt:
    assert new
    engine, empty = recipe.options.engine(len(new.names)), new.take(slice(0))
    _, rows, more = engine.sheet(empty.forecasts, 0, empty.cells)
    waiting = Waiting(rows, more, np.empty(0), np.empty(0), [], 0)
    return Learnt(new.names, engine, Timeline(), 0, waiting, 0, 0.0, None)


def _none_like(before: Learnt) -> Rounds:
    more, none = before.waiting.quantile_rows, np.empty(0)
    return Rounds(
        names=before.names,
        forecasts=before.waiting.rows.forecasts[:0],
        cells=None if more is None else more.cells[:0],
        outcomes=none,
        times=none,
        origins=None,
        horizons=None,
        written_times=none.astype(object),
        written_origins=None,
        lines=none.astype(np.int64),
        expert_lines=None,
    )


def _sheet(
    engine: Engine, before: Learnt, new: Rounds, columns: list[int]
) -> tuple[Sheet, Ints | None]:
    """The waiting rows and then the new, with a column for every expert; and those cells' lines."""
    rows, more, known = before.waiting.rows, before.waiting.quantile_rows, len(before.names)
    carried, length = len(rows.outcomes), len(rows.outcomes) + len(new.outcomes)

    def laid(today: Any, fill: float) -> Any:
        table = np.full((length, engine.experts, *today.shape[2:]), fill, today.dtype)
        table[carried:, columns] = today
        return table

    def widen(table: Any, fill: float, axis: int = 1) -> Any:
        joined = engine.experts - known
        return (
            np.insert(table, [known] * joined, fill, axis)
            if joined and table.shape[axis]
            else table
        )

    cells = None if new.cells is None else laid(new.cells, np.nan)
    sheet = engine.sheet(laid(new.forecasts, np.nan), length, cells)
    rows = rows._replace(
        forecasts=widen(rows.forecasts, np.nan),
        aside=widen(rows.aside, False),
        notes=widen(rows.notes, 0.0, axis=2),
        weights=widen(rows.weights, 0.0),
    )
    sheet.restore(rows, more and more._replace(cells=widen(more.cells, np.nan)))
    return sheet, None if new.expert_lines is None else laid(new.expert_lines, -1)


def _steps(
    recipe: Recipe, waiting: Waiting, outcomes: Floats, times: Floats, origins: Floats | None
) -> tuple[Ints, int]:
    """The steps up to the last forecast, and how many rows have then had their turn."""
    overdue, tail = waiting.overdue, len(waiting.times) - waiting.overdue
    late = ~np.flatnonzero(~np.isnan(outcomes[:overdue]))
    if len(times) == len(waiting.times):
        return late, overdue
    known = known_for(recipe, times[overdue:], None if origins is None else origins[overdue:])
    known[:tail] = 0
    steps = steps_for(known)[tail : len(known) + known[-1]]
    return np.r_[late, steps + np.where(steps < 0, -overdue, overdue)], overdue + int(known[-1])


def known_for(recipe: Recipe, times: Floats, origins: Floats | None) -> Ints:
    """How many rounds are learned before each is forecast."""
    delay = min(recipe.options.delay, len(times))
    return known_before(times, delay) if origins is None else known_at(times, origins, delay)


def _take(rows: _Rows, chosen: Ints) -> _Rows:
    arrays: list[Any] = [each[chosen] for each in rows]
    return type(rows)(*arrays)


def _add_up(mixture: Mixture, learnt: Learnt) -> tuple[Mixture, Learnt]:
    rounds, loss = learnt.rounds + int(mixture.scored.sum()), learnt.loss + mixture.total_loss
    scores = mixture._scores and total([mixture._scores, *filter(None, [learnt.scores])])
    source = mixture._source._replace(all_runs=(rounds, loss))
    return (
        replace(mixture, _scores=scores, _source=source),
        learnt._replace(rounds=rounds, loss=loss, scores=scores),
    )
