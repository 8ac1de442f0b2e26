"""``mix_table``: read a table, and mix each of its groups here, on local cores or on Dask."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.mixture import Mixture, Recipe, mix
from regretless._forecast.mixing.options import Options
from regretless._forecast.mixing.rows import steps_for
from regretless._forecast.mixing.summary import Source
from regretless._forecast.mixing.tables.daily import Learnt, go_on, known_for
from regretless._forecast.mixing.tables.mixtures import Group, Mixtures
from regretless._forecast.mixing.tables.reading import LEVEL_DIGITS, Cells, Columns, read_cells
from regretless._forecast.mixing.tables.rounds import Rounds, by_horizon, each_series
from regretless._forecast.mixing.tables.state import MixState, open_state, settle
from regretless._forecast.mixing.times import Timeline, read_times
from regretless._groups.names import group_name, group_names
from regretless._groups.parallel import Failure, Workers
from regretless._pages.text import counted
from regretless._tables.frame import listing, quoted
from regretless._tables.options import ReadOptions
from regretless._types import Floats
from regretless._validation import boolean, count

# Rough costs, less that of sending the rows to a worker; used only to share out the work.
_SECONDS_A_GROUP, _SECONDS_A_CELL, _SECONDS_A_LEVEL, _HINDSIGHT = 1e-4, 2e-8, 7e-7, 10


def mix_table(
    table: Any,
    outcome: str | None = None,
    *,
    time: str | None = None,
    origin: str | None = None,
    horizon: str | None = None,
    by: str | Sequence[str] = (),
    model: str | None = None,
    forecast: str | None = None,
    level: str | None = None,
    experts: str | Sequence[str] = (),
    current: str | None = None,
    loss: str = "square",
    quantile: float | None = None,
    quantiles: Iterable[float] | None = None,
    low: float | None = None,
    high: float | None = None,
    learner: str = "default",
    gradient: bool = True,
    screen: bool = True,
    delay: int = 0,
    switches: int = 5,
    hindsight: bool = False,
    state: str | os.PathLike[str] | None = None,
    save: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    day_first: bool | None = None,
    reading: Mapping[str, Any] | None = None,
) -> Mixtures:
    """Mix a table of forecasts as it is, wide or long, with a mix for each series and horizon.

    This is the command ``regretless mix``. Results are identical for any number of workers.

    Args:
        table: A file's path, a pandas or Polars frame, or a mapping of columns.
        outcome: The column of what happened. Leave it out for a table of gains or losses.
        time: The column of the time that each forecast is for.
        origin: The column of the time at which it was made. An outcome is used only by forecasts
            whose origin is at or after its time.
        horizon: The column of how many steps ahead it is. By default, the times forecast from one
            origin are horizons 1, 2 and so on.
        by: The columns that tell one series from another.
        model: In a long table, the column of the expert's name.
        forecast: In a long table, the column of its forecast.
        level: The column of each row's quantile level, if the experts give their own quantiles.
        experts: Only these columns, or models. By default, all.
        current: The expert in use today, to compare the mix with.
        loss: As in ``mix``.
        quantile: As in ``mix``.
        quantiles: The levels to forecast. With ``level``, by default all those of the table.
        low: The least that a quantile may be.
        high: The most that a quantile may be.
        learner: As in ``mix``.
        gradient: As in ``mix``.
        screen: As in ``mix``.
        delay: By how many more of its group's rounds an outcome is late.
        switches: As in ``mix``.
        hindsight: Let the workers find each group's hindsight, which ``to_dict`` needs. Otherwise
            it is found when asked for.
        state: A file to go on from if it exists, and to save to. It keeps what was learnt, and the
            forecasts that wait for an outcome.
        save: If False, the state is not written until the result's ``save_state()`` is called.
        workers: How many local processes to use. By default all cores, if the job is long enough.
        scheduler: The address of a Dask scheduler, in place of ``workers``.
        day_first: Whether 01/02/24 is the first of February.
        reading: Flags for reading, such as ``{"delimiter": ";", "skip_bad_rows": True}``.

    >>> table = {"shop": "A A B B".split(), "old": [9, 9, 1, 1], "new": [5, 5, 3, 3]}
    >>> found = mix_table(table | {"sold": [5, None, 1, None]}, "sold", by="shop")
    >>> {shop: float(mixture.predictions[-1]) for shop, mixture in found.items()}
    {'A': 5.0, 'B': 1.0}
    """
    measure, where = Loss.named(loss, quantile), Workers.checked(workers, scheduler)
    save, hindsight = boolean(save, "save"), boolean(hindsight, "hindsight")
    switches = count(switches, "switches", least=0)
    by, experts = _names(by), _names(experts)
    for col in (outcome, time, origin, horizon, model, forecast, level, current, *by, *experts):
        if not isinstance(col, str | None):
            raise TypeError(f"a column must be given by its name, as text, not {col!r:.60}")
    daily = state is not None
    columns = Columns(
        outcome, time, origin, horizon, model, forecast, level, by, experts, day_first, daily
    )
    columns.check(measure)
    wanted = [0.5] if quantiles is None and level is not None else quantiles
    options = Options.checked(measure, learner, gradient, screen, delay, wanted, low, high)
    kept = None if state is None else open_state(os.fspath(state))
    cells = read_cells(table, columns, ReadOptions(**reading or {}), measure)
    if quantiles is None and level is not None:
        levels = (kept and kept.state.settings.get("--quantiles")) or tuple(cells.levels.tolist())
        if not levels:
            raise InputError(f"{cells.table.name}: no row holds a forecast")
        options = options._replace(levels=levels)
    if kept is not None:
        settle(kept, options, columns, cells.by)
    recipe = Recipe(options, _current(cells, columns, current), switches)
    notices, lasting = cells.notices, None if kept is None else kept.state
    tasks = dict(_tasks(cells, columns, recipe, hindsight, lasting, notices))
    if tasks:
        group_names([group.key for group in tasks])
    name, headings = cells.table.name, [*cells.by, *["horizon"] * bool(origin or horizon)]
    del cells
    mixtures, failures = _mix_all(tasks, where, lasting)
    if failures and len(failures) == len(tasks):
        group, cause = next(iter(failures.items()))
        raise InputError(
            f"{name}, group {quoted(group_name(group.key))}: {cause}" if headings else cause
        )
    if kept is not None:
        notices.append(_standing(kept.path, kept.state))
        kept.check_unchanged()
        if save:
            kept.commit()
    return Mixtures(mixtures, failures, headings, name, notices, kept)


def _names(cols: str | Sequence[str] | None) -> list[str]:
    return [cols] if isinstance(cols, str) else list(() if cols is None else cols)


def _current(cells: Cells, columns: Columns, name: str | None) -> str | None:
    if name is None or name in cells.experts:
        return name
    if columns.model is None:
        for expert in cells.experts:
            if cells.table.position(expert) == cells.table.position(name):
                return expert
    if columns.daily:  # it may be asleep today
        return name
    kind = "column" if columns.model is None else "model"
    raise InputError(
        f"--current: {kind} {quoted(name)} is not among the experts, {listing(cells.experts)}"
    )


@dataclass(frozen=True)
class _Task:
    """In a daily job, ``arrived`` has today's outcome for each row that was left waiting."""

    recipe: Recipe
    rounds: Rounds | None
    source: Source
    dated: bool
    hindsight: bool
    before: Learnt | None
    arrived: Floats | None

    @property
    def seconds(self) -> float:
        rows, experts = (0, 0) if self.rounds is None else self.rounds.forecasts.shape
        points = _SECONDS_A_GROUP + _SECONDS_A_CELL * rows * experts
        quantiles = _SECONDS_A_LEVEL * rows * len(self.recipe.options.levels)
        return float(points * (_HINDSIGHT if self.hindsight else 1) + quantiles)


def _tasks(
    cells: Cells,
    columns: Columns,
    recipe: Recipe,
    hindsight: bool,
    state: MixState | None,
    notices: list[str],
) -> Iterator[tuple[Group, _Task]]:
    """Adds to ``notices`` what a state makes of the table."""
    source, dated = Source(columns.outcome or "outcome", (), None), columns.origin is not None
    levels = np.round(recipe.options.levels, LEVEL_DIGITS).clip(1e-300, 1 - 1e-16)
    repeated, latest, joined = 0, (-np.inf, ""), dict[str, None]()
    for key, rounds, outcomes in each_series(cells, columns, levels):
        learnt = {} if state is None else state.series.get(key, {})
        parts = {} if rounds is None else _new_rounds(rounds, learnt)
        if rounds and (old := len(rounds.lines) - sum(len(each.lines) for each in parts.values())):
            ends = ((each.clock.latest, each.waiting.written[-1][1]) for each in learnt.values())
            repeated, latest = repeated + old, max(latest, *ends)
        for horizon in sorted({*parts, *learnt}, key=lambda each: each or 0):
            part, before, own = parts.get(horizon), learnt.get(horizon), recipe
            if horizon is not None and not dated:
                delay = recipe.options.delay + horizon - 1
                own = replace(recipe, options=recipe.options._replace(delay=delay))
            arrived = None
            if state is not None:
                arrived = outcomes.at(before.waiting.times) if before else np.empty(0)
            if part and before:
                joined |= dict.fromkeys(name for name in part.names if name not in before.names)
            yield Group(key, horizon), _Task(own, part, source, dated, hindsight, before, arrived)
    if repeated:
        advice = "" if dated else "; for forecasts that are made again each day, give --origin"
        notices.append(
            f"{cells.table.name}: in {counted(repeated, 'round')} no later than those that the "
            f"state has mixed (up to {quoted(latest[1])}), only an awaited outcome is read{advice}"
        )
    if joined:
        notices.append(f"{cells.table.name}: new experts have joined: {listing(list(joined))}")


def _new_rounds(rounds: Rounds, learnt: Mapping[int | None, Learnt]) -> dict[int | None, Rounds]:
    """For each horizon, the rounds after the last that it has forecast."""

    def after(rounds: Rounds, latest: float) -> Rounds:
        clock = rounds.times if rounds.origins is None else rounds.origins
        assert clock is not None
        return rounds.take(slice(np.searchsorted(clock, latest, "right"), None))

    if learnt and rounds.horizons is None:  # a part of an old origin's rows would be miscounted
        rounds = after(rounds, max(each.clock.latest for each in learnt.values()))
    parts = {
        horizon: after(part, learnt[horizon].clock.latest) if horizon in learnt else part
        for horizon, part in by_horizon(rounds).items()
    }
    return {horizon: part for horizon, part in parts.items() if len(part.lines)}


def _mix_all(
    tasks: dict[Group, _Task], where: Workers, state: MixState | None
) -> tuple[dict[Group, Mixture], dict[Group, str]]:
    mixtures, failures, work = {}, {}, list(tasks.values())
    seconds = [task.seconds for task in work]
    done = where.run(_mix, work, seconds, compile_first=lambda: _compile(work[0])) if work else ()
    results = dict(done)
    for k, group in enumerate(tasks):
        if isinstance(result := results[k], Failure):
            failures[group] = result.cause
            continue
        mixture, learnt = result
        if mixture is not None:
            mixtures[group] = mixture
        if state is not None and learnt is not None:
            state.series.setdefault(group.series, {})[group.horizon] = learnt
    return mixtures, failures


def _compile(task: _Task) -> None:
    options = task.recipe.options
    mix([[0, 1]], [1], learner=options.learner, quantiles=options.levels or None, times=[0])


def _mix(task: _Task) -> tuple[Mixture | None, Learnt | None]:
    recipe, rounds, learnt = task.recipe, task.rounds, None
    if task.arrived is not None:
        mixture, learnt = go_on(recipe, task.before, rounds, task.arrived, task.source, task.dated)
    else:
        assert rounds
        mixture = _whole(recipe, rounds, task.source)
    if mixture is not None and task.hindsight:
        with suppress(InputError):  # past a limit; whoever asks for it again is told
            _ = mixture._summary.found
    return mixture, learnt


def _whole(recipe: Recipe, rounds: Rounds, source: Source) -> Mixture:
    times, origins, elapsed = rounds.times, rounds.origins, np.arange(float(len(rounds.lines)))
    if times is not None:
        elapsed = read_times(times if origins is None else origins, 0, Timeline())[1]
    steps = steps_for(known_for(recipe, elapsed if times is None else times, origins))
    engine, (_, rows, more) = recipe.run(
        rounds.forecasts, rounds.cells, rounds.outcomes, elapsed, steps
    )
    source = source._replace(
        lines=rounds.lines,
        times=rounds.written_times,
        origins=rounds.written_origins,
        expert_lines=rounds.expert_lines,
    )
    prover = engine if origins is None else None
    return recipe.result(rounds.names, rows, more, times, source, engine.found, prover)


def _standing(path: str, state: MixState) -> str:
    groups = [learnt for horizons in state.series.values() for learnt in horizons.values()]
    waiting = sum(int(np.isnan(each.waiting.rows.outcomes).sum()) for each in groups)
    rounds = counted(sum(each.rounds for each in groups), "round")
    return f"{path} now holds {rounds}, and {counted(waiting, 'forecast')} with no outcome yet"
