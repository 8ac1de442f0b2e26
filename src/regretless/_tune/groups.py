"""Tune every group of a log: here, on local cores or on Dask, with the same results."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from regretless._cli.tune.settings import Settings
from regretless._cli.waiting import progress_bar
from regretless._errors import InputError
from regretless._learners.swap import Swap
from regretless._pages.text import shortest
from regretless._tables.frame import quoted
from regretless._tune.logs import Log
from regretless._tune.parallel import Failure, attempt, local_workers, spread
from regretless._tune.summary import Summary, summarize
from regretless._tune.tuning import tune
from regretless._types import Progress
from regretless.problems import Problem, posted_price

if TYPE_CHECKING:
    from regretless._pages.page import Section

# Rough costs, used only to share out the work.
_SECONDS_A_GROUP, _SECONDS_A_PIECE, _SECONDS_A_CHART = 0.012, 2e-6, 0.3


@dataclass(frozen=True)
class Results:
    """What is kept of each group once its plays are dropped, in the order of the log."""

    objects: dict[str, dict[str, Any]] = field(default_factory=dict)
    summaries: dict[str, Summary] = field(default_factory=dict)
    charts: dict[str, list[Section]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Group:
    problem: Problem
    low: float | None
    high: float | None
    learner: Swap | None
    keep_learner: bool
    chart: bool


@dataclass(frozen=True)
class _Tuned:
    object: dict[str, Any]
    summary: Summary
    charts: list[Section] | None
    learner: Swap | None


def tune_groups(log: Log, settings: Settings, learners: dict[str, Swap] | None) -> Results:
    """``learners``, if given, go on learning, and are joined by those of new groups.

    A group that cannot be tuned is listed with its cause. It is an error only if no group can.
    """
    keys, charted = list(log.groups), []
    if settings.report is not None:
        from regretless._tune.report import CHARTED_GROUPS

        charted = sorted(keys, key=lambda key: -len(log.groups[key]))[:CHARTED_GROUPS]
    ends, keep = (settings.low, settings.high), learners is not None
    groups = [
        _Group(log.groups[key], *ends, (learners or {}).get(key), keep, key in charted)
        for key in keys
    ]
    with progress_bar("Learning", sum(len(group.problem) for group in groups)) as advance:
        outcomes = dict(_outcomes(groups, settings, advance))
    results = Results()
    for k, key in enumerate(keys):
        tuned = outcomes[k]
        if isinstance(tuned, Failure):
            results.failures[key] = tuned.cause
            continue
        results.objects[key], results.summaries[key] = tuned.object, tuned.summary
        if tuned.charts is not None:
            results.charts[key] = tuned.charts
        if learners is not None and tuned.learner is not None:
            learners[key] = tuned.learner
    if not results.objects:
        where = log.name if settings.by is None else f"{log.name}, group {quoted(keys[0])}"
        raise InputError(f"{where}: {results.failures[keys[0]]}")
    return results


def _outcomes(
    groups: list[_Group], settings: Settings, advance: Progress
) -> Iterator[tuple[int, _Tuned | Failure]]:
    seconds = [
        _SECONDS_A_GROUP + _SECONDS_A_PIECE * each.problem._size() + _SECONDS_A_CHART * each.chart
        for each in groups
    ]
    where = settings.scheduler or local_workers(seconds, settings.workers)
    if where == 1:
        yield from enumerate(attempt(partial(_tune, progress=advance), each) for each in groups)
        return
    if settings.scheduler is None:
        tune(posted_price([1, 2]))  # compile once here, not in every process
    for k, outcome in spread(_tune, groups, seconds, where):
        advance(len(groups[k].problem))
        yield k, outcome


def _tune(group: _Group, progress: Progress | None = None) -> _Tuned:
    problem = group.problem._rounds(0, len(group.problem))  # a view, whose caches die with it
    low = problem.low if group.low is None else group.low
    high = problem.high if group.high is None else group.high
    if low >= high and group.learner is None:
        raise InputError(
            f"the {problem.terms.parameter}'s range, {shortest(low)} to {shortest(high)}, is "
            "empty; give both --low and --high"
        )
    tuning = tune(problem, group.low, group.high, learner=group.learner, progress=progress)
    summary, drawn = summarize(tuning), None
    if group.chart:
        from regretless._tune.charts import charts

        drawn = charts(tuning, summary)
    return _Tuned(tuning.to_dict(), summary, drawn, tuning.learner if group.keep_learner else None)
