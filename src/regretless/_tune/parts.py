"""Tuning a Parquet log that need not fit in memory: each worker reads its own groups."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from regretless._errors import InputError
from regretless._groups.parallel import Failure, Workers, attempt
from regretless._tables.checked import skipped_notice
from regretless._tables.frame import OtherFileError, Part
from regretless._tables.options import ReadOptions
from regretless._tables.parts import split
from regretless._tune import logs
from regretless._tune.groups import Group, compile_first, gather, seconds, tune_group, tune_groups
from regretless._tune.logs import Log, LogFormat
from regretless._tune.tuning import Tuning
from regretless._tune.tunings import Tunings, charted
from regretless._types import Progress
from regretless._validation import boolean, number
from regretless.problems import Problem

Reader = Callable[[LogFormat], Log]
"""It is sent to the workers, so it must be a function of a module, or a ``partial`` of one."""


@dataclass(frozen=True)
class _Job:
    read: Reader
    form: LogFormat
    low: float | None
    high: float | None
    current: float | None
    drawn: Sequence[str]


_Done = tuple[Log, dict[str, Tuning | Failure]]


def tune_parquet(
    path: str | os.PathLike[str],
    problem: Callable[..., Problem],
    columns: Sequence[str],
    by: str,
    workers: int | None = None,
    *,
    low: float | None = None,
    high: float | None = None,
    current: float | None = None,
    scheduler: str | None = None,
    draw: bool = False,
    progress: Progress | None = None,
) -> Tunings[str]:
    """As ``tune_groups``, for the groups of a Parquet file that may be larger than memory.

    From two million rows on, each worker reads its own groups. A result's ``problem`` then holds
    no rounds, and its ``run``, ``learner`` and ``curve()`` read the file again.

    Args:
        path: The file, with rows in time order.
        problem: Makes a group's problem from its ``columns``, such as ``problems.posted_price``.
            Workers must be able to import it; ``functools.partial`` can fix other arguments.
        columns: The names of columns of numbers.
        by: The name of the column of groups.
        workers: As in ``tune_groups``; so are the arguments after it.
    """
    if isinstance(columns, str) or not all(isinstance(col, str) for col in (*columns, by)):
        raise TypeError(f"give a list of columns' names and one name, not {columns!r} and {by!r}")
    given = {"low": low, "high": high, "current": current}
    low, high, current = (None if v is None else number(v, k) for k, v in given.items())
    file, form = os.fspath(path), LogFormat(by, None, ReadOptions())
    read = partial(logs.numbers, file, problem, list(columns))
    where, draw = Workers.checked(workers, scheduler), boolean(draw, "draw")
    if found := tune_parts(split(file, by), read, form, where, low, high, current, draw, progress):
        return found[1]
    return tune_groups(
        read(form).groups,
        workers,
        low=low,
        high=high,
        current=current,
        by=by,
        scheduler=scheduler,
        draw=draw,
        progress=progress,
    )


def tune_parts(
    parts: Sequence[Part],
    read: Reader,
    form: LogFormat,
    workers: Workers,
    low: float | None,
    high: float | None,
    current: float | None,
    draw: bool,
    progress: Progress | None,
) -> tuple[Log, Tunings[str]] | None:
    """The log without its groups, and their tunings; None if the workers do not have the file."""
    if not parts:
        return None
    sizes = {name: rows for part in parts for name, rows in part.groups.items()}
    job = _Job(read, form, low, high, current, charted(sizes) if draw else [])
    results = workers.run(
        partial(_tune_part, job),
        parts,
        [sum(seconds(2 * rows, False) for rows in part.groups.values()) for part in parts],
        compile_first=compile_first,
        here=partial(_tune_part, job, progress=progress),
        returned=lambda part: progress and progress(part.rows),
    )
    outcomes: dict[str, Tuning | Failure] = {}
    read_logs = {}
    for k, result in results:
        if isinstance(result, OtherFileError):
            return None
        if isinstance(result, InputError):  # a fault of the file, which stops the run
            raise result
        if isinstance(result, Failure):
            outcomes |= dict.fromkeys(parts[k].groups, result)
            continue
        read_logs[k], found = result
        for name, each in found.items():
            again = partial(_read_group, read, replace(form, part=parts[k]), name)
            outcomes[name] = each if isinstance(each, Failure) else replace(each, _reread=again)
    in_order = [log for _, log in sorted(read_logs.items())]
    file = in_order[0].name if in_order else parts[0].path
    outcomes = {name: outcomes[name] for name in sizes if name in outcomes} | outcomes
    tunings = Tunings(*gather(outcomes, file, form.by), form.by, None)
    return _joined(file, in_order, sum(part.rows for part in parts)), tunings


def _tune_part(
    job: _Job, part: Part, progress: Progress | None = None
) -> _Done | InputError | OtherFileError:
    try:
        log = job.read(replace(job.form, part=part))
    except (InputError, OtherFileError) as error:
        return error
    found = {}
    for name, problem in log.groups.items():
        today = log.current.get(name, job.current)
        group = Group(problem, job.low, job.high, today, None, False, name in job.drawn)
        found[name] = attempt(partial(tune_group, progress=progress), group)
    return replace(log, groups={}), found


def _read_group(read: Reader, form: LogFormat, name: str) -> Problem:
    return read(form).groups[name]


def _joined(file: str, parts: Sequence[Log], rows: int) -> Log:
    notices = list(dict.fromkeys(notice for log in parts for notice in log.notices))
    skipped = sum(log.skipped_rows for log in parts)
    if skipped:
        _, first = min(log.first_skipped for log in parts if log.first_skipped)
        notices.append(f"{file}: {skipped_notice(skipped, rows, first)}")
    return Log(file, {}, skipped, notices, {})
