"""Tune every group of a log: here, on local cores or on Dask, with the same results."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from regretless._errors import InputError
from regretless._groups.names import group_name, group_names
from regretless._groups.parallel import Failure, Workers
from regretless._learners.swap import Swap
from regretless._pages.text import shortest
from regretless._tables.frame import listing, quoted
from regretless._tune.state import TuneFile
from regretless._tune.tuning import Tuning, tune
from regretless._tune.tunings import Key, Tunings, charted
from regretless._types import Progress
from regretless._validation import boolean, is_missing, number
from regretless.problems import Problem, posted_price


@dataclass(frozen=True)
class Group:
    problem: Problem
    low: float | None
    high: float | None
    current: float | None
    learner: Swap | None
    keep_learner: bool
    chart: bool


def tune_groups(
    problems: Mapping[Key, Problem],
    workers: int | None = None,
    *,
    low: float | None = None,
    high: float | None = None,
    current: float | Mapping[Key, float] | None = None,
    by: str | None = None,
    state: str | os.PathLike[str] | None = None,
    save: bool = True,
    scheduler: str | None = None,
    draw: bool = False,
    progress: Progress | None = None,
) -> Tunings[Key]:
    """Tune each of many problems on its own, in parallel.

    A group that cannot be tuned is listed in the result's ``failures``. It is an error only if no
    group can. Results are identical for any number of workers.

    Args:
        problems: A problem for each key. The key "" alone stands for a log without groups.
        workers: How many local processes to use. By default all cores, if the job is long enough.
        low: The lowest value to try. By default, each problem's own.
        high: The highest value to try. By default, each problem's own.
        current: The value in use today: one for all, or a mapping (or pandas Series) by key.
        by: What a key is, such as "product". The report uses the word, and a state checks it.
        state: A file to go on from if it exists, and to save to, as with ``--state``.
        save: If False, the state is not written until the result's ``save_state()`` is called.
        scheduler: The address of a Dask scheduler, in place of ``workers``.
        draw: Draw the report's figures while tuning. Otherwise ``report`` replays those groups.
        progress: Called with the number of rounds just played.

    >>> from regretless.problems import posted_price
    >>> found = tune_groups({"tea": posted_price([4, 4, 1]), "jam": posted_price([7, 7])})
    >>> found["tea"].recommendation, found["jam"].recommendation
    (4.0, 7.0)
    """
    named = _by_name(problems)
    where = Workers.checked(workers, scheduler)
    if not isinstance(by, str | None):
        raise TypeError(f"by must be text, not {by!r}")
    low = None if low is None else number(low, "low")
    high = None if high is None else number(high, "high")
    save, today = boolean(save, "save"), _current_values(current, named)
    drawn = charted({k: len(v) for k, v in named.items()}) if boolean(draw, "draw") else []
    if by is None and list(named) != [""]:
        by = ""
    kept = None if state is None else TuneFile(os.fspath(state), named, by, low, high)
    learners = {} if kept is None else kept.state.learners
    if kept is not None:
        low = kept.state.low if low is None else low
        high = kept.state.high if high is None else high
    groups = [
        Group(problem, low, high, today.get(name), learners.get(name), bool(kept), name in drawn)
        for name, problem in named.items()
    ]
    outcomes = dict(_outcomes(groups, where, progress))
    found: dict[Key, Tuning | Failure] = {}
    for k, (key, name, group) in enumerate(zip(problems, named, groups, strict=True)):
        found[key] = outcome = outcomes.pop(k)
        if isinstance(outcome, Tuning):
            found[key] = replace(outcome, problem=group.problem, _earlier=group.learner)
            if kept is not None:
                learners[name] = outcome.learner
    tunings, failures = gather(found, groups[0].problem._file, by)
    if kept is not None:
        kept.check_unchanged()
        if save:
            kept.commit()
    return Tunings(tunings, failures, by, kept)


def gather(
    outcomes: Mapping[Key, Tuning | Failure], file: str | None, by: str | None
) -> tuple[dict[Key, Tuning], dict[Key, str]]:
    """The tunings, of which there must be one, and the causes of the failures."""
    tunings = {key: each for key, each in outcomes.items() if isinstance(each, Tuning)}
    failures = {key: each.cause for key, each in outcomes.items() if isinstance(each, Failure)}
    if not tunings:
        key, cause = next(iter(failures.items()))
        group_named = None if by is None else f"group {quoted(group_name(key))}"
        place = ", ".join(filter(None, [file, group_named]))
        raise InputError(f"{place}: " * bool(place) + cause)
    return tunings, failures


def _by_name(problems: Mapping[Key, Problem]) -> dict[str, Problem]:
    if not isinstance(problems, Mapping):
        raise TypeError(f"expected a mapping from key to problem, not a {type(problems).__name__}")
    for key, problem in problems.items():
        if not isinstance(problem, Problem):
            kind = type(problem).__name__
            raise TypeError(f"group {key!r} is a {kind}, not a problem from regretless.problems")
    return dict(zip(group_names(problems), problems.values(), strict=True))


def _current_values(current: Any, named: Mapping[str, Problem]) -> dict[str, float]:
    """The value in use, for each group that has one."""
    if not hasattr(current, "items"):
        return {} if current is None else dict.fromkeys(named, number(current, "current"))
    given = {group_name(key): value for key, value in current.items()}
    if given and named.keys().isdisjoint(given):
        raise InputError(f"current names none of the groups; its keys are {listing(list(given))}")
    return {
        name: number(value, f"current[{quoted(name)}]")
        for name, value in given.items()
        if not is_missing(value)
    }


def _outcomes(
    groups: list[Group], workers: Workers, progress: Progress | None
) -> Iterator[tuple[int, Tuning | Failure]]:
    return workers.run(
        tune_group,
        groups,
        [seconds(each.problem._size(), each.chart) for each in groups],
        compile_first=compile_first,
        here=partial(tune_group, progress=progress),
        returned=lambda group: progress and progress(len(group.problem)),
    )


def seconds(pieces: int, chart: bool) -> float:
    """A group's rough cost, used only to share out the work."""
    return 0.008 + 1e-6 * pieces + 0.3 * chart


def compile_first() -> None:
    tune(posted_price([1, 2]))


def tune_group(group: Group, progress: Progress | None = None) -> Tuning:
    """Return a tuning without its plays and rounds, so that thousands can be sent and kept."""
    problem = group.problem._rounds(0, len(group.problem))  # a view, whose caches die with it
    low = problem.low if group.low is None else group.low
    high = problem.high if group.high is None else group.high
    if low >= high and group.learner is None:
        raise InputError(
            f"the {problem.terms.parameter}'s range, {shortest(low)} to {shortest(high)}, is "
            "empty; give both --low and --high"
        )
    learner = copy.copy(group.learner)  # the original stays as it was, for a replay
    tuning = tune(
        problem, group.low, group.high, current=group.current, learner=learner, progress=progress
    )
    tuning = replace(tuning, _summary=tuning._words())
    no_rounds = problem._rounds(0, 0)
    no_rounds._lines = no_rounds._cases = None
    vars(no_rounds).update(vars(no_rounds._detached()))  # a view would keep all rounds alive
    return replace(
        tuning,
        problem=no_rounds,
        _run=None,
        _learner=tuning.learner if group.keep_learner else None,
        _charts=tuning._figures() if group.chart else None,
    )
