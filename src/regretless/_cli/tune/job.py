"""Tune every group of a log, and print or write what was found."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from regretless._cli import output
from regretless._cli.paths import check_output
from regretless._cli.tune.logs import Log
from regretless._cli.tune.settings import Settings
from regretless._cli.tune.state import StateFile
from regretless._cli.waiting import compile_notice, progress_bar
from regretless._errors import InputError
from regretless._io.atomic import write_text
from regretless._io.frame import quoted
from regretless._jobs.tuning import tune
from regretless._learners.swap import Swap
from regretless._report.text import shortest
from regretless._report.tuning.summary import Summary, group_legend, group_table, summarize

if TYPE_CHECKING:
    from regretless._report.page import Section


@dataclass(frozen=True)
class _Results:
    """What is kept of each group once its plays are dropped."""

    objects: dict[str, dict[str, Any]] = field(default_factory=dict)
    summaries: dict[str, Summary] = field(default_factory=dict)
    charts: dict[str, list[Section]] = field(default_factory=dict)


def run(
    files: Sequence[str],
    settings: Settings,
    read: Callable[[], Log],
    rule: str,
    costs: tuple[float, ...] = (),
) -> None:
    """Do the whole command. ``rule`` tells a report's reader how a round pays.

    ``costs`` are the settings of the problem that a state must agree with. The state is written
    after the report, and printing comes last, so that a failure leaves only its own message.
    """
    _check_outputs(files, settings)
    kept = None
    with compile_notice():
        log = read()
        if settings.state is not None:
            kept = StateFile(settings.state, log, settings, costs)
            log.notices.extend(kept.notices)
            settings = kept.state.completing(settings)
        learners = None if kept is None else kept.state.learners
        _check_ranges(log, settings, learners or {})
        results = _tune_groups(log, settings, learners)
    notices = [*log.notices, *_range_notice(results.summaries, settings)]
    notices += _drift_notice(results.summaries, settings)
    page = "" if settings.report is None else _page(log, settings, results, rule)
    if kept is not None:
        kept.check_unchanged()
    if settings.report is not None:
        write_text(settings.report, page)
        notices.append(f"wrote {settings.report}")
    if kept is not None:
        kept.commit()
    for notice in notices:
        output.notice(notice)
    if settings.json:
        found = results.objects[""] if settings.by is None else {"groups": results.objects}
        output.show_json({**found, "skipped_rows": log.skipped_rows})
    elif settings.by is None:
        _show_one(results.summaries[""])
    else:
        terms = next(iter(results.summaries.values())).terms
        output.show(group_table(settings.by, results.summaries), "", group_legend(terms))


def _check_outputs(files: Sequence[str], settings: Settings) -> None:
    flags = {"--report": settings.report, "--state": settings.state}
    paths = {flag: path for flag, path in flags.items() if path is not None}
    for flag, path in paths.items():
        check_output(path, flag, files)
    if len(set(map(os.path.realpath, paths.values()))) < len(paths):
        raise InputError("--report and --state name the same file")


def _check_ranges(log: Log, settings: Settings, learners: dict[str, Swap]) -> None:
    for key, problem in log.groups.items():
        if key in learners:
            continue
        low = problem.low if settings.low is None else settings.low
        high = problem.high if settings.high is None else settings.high
        if low >= high:
            where = log.name if settings.by is None else f"{log.name}, group {quoted(key)}"
            raise InputError(
                f"{where}: the {problem.terms.parameter}'s range, {shortest(low)} to "
                f"{shortest(high)}, is empty; give both --low and --high"
            )


def _tune_groups(log: Log, settings: Settings, learners: dict[str, Swap] | None) -> _Results:
    """Empty ``log.groups`` one at a time, so that only one group's plays are ever held.

    ``learners``, if given, go on learning, and are joined by those of new groups.
    """
    results = _Results()
    sizes = {key: len(problem) for key, problem in log.groups.items()}
    charted = []
    if settings.report is not None:
        from regretless._report.tuning.charts import charts
        from regretless._report.tuning.report import CHARTED_GROUPS

        charted = sorted(sizes, key=lambda key: -sizes[key])[:CHARTED_GROUPS]
    # Charting a group takes about as long as tuning it.
    steps = sum(sizes.values()) + sum(sizes[key] for key in charted)
    with progress_bar("Learning", steps) as advance:
        for key, size in sizes.items():
            ends, learner = (settings.low, settings.high), (learners or {}).get(key)
            tuning = tune(log.groups.pop(key), *ends, learner=learner, progress=advance)
            if learners is not None:
                learners[key] = tuning.learner
            results.objects[key] = tuning.to_dict()
            results.summaries[key] = summarize(tuning)
            if key in charted:
                results.charts[key] = charts(tuning, results.summaries[key])
                advance(size)
            del tuning
    return results


def _range_notice(summaries: dict[str, Summary], settings: Settings) -> list[str]:
    first = next((each for each in summaries.values() if each.range_from_data), None)
    if first is None:
        return []
    name = first.terms.parameter
    groups = "each group's range" if settings.state is None else "each new group's range"
    subject = f"the {name}'s range, {first.span}," if settings.by is None else groups
    return [f"{subject} is taken from the data; --low and --high set it"]


def _drift_notice(summaries: dict[str, Summary], settings: Settings) -> list[str]:
    """The plain text of one log says this itself."""
    drifted = [key for key, summary in summaries.items() if summary.drifted]
    if not drifted or (settings.by is None and not settings.json):
        return []
    where = f"in {len(drifted):,} of the groups, such as {quoted(drifted[0])}, " * bool(settings.by)
    return [
        f"{where}the recommendation suits only the latest rows; if the rows are not in time "
        "order, use the best fixed value"
    ]


def _page(log: Log, settings: Settings, results: _Results, rule: str) -> str:
    from regretless._report.tuning.report import grouped_page, single_page

    notes = [rule, *log.notices]
    if settings.by is None:
        return single_page(log.name, results.summaries[""], results.charts[""], notes)
    return grouped_page(log.name, settings.by, results.summaries, results.charts, notes)


def _show_one(summary: Summary) -> None:
    output.show(
        f"Next {summary.terms.parameter}: {summary.recommendation}",
        "",
        summary.outcome,
        "",
        summary.totals(),
        "",
        summary.regret_table(),
        "",
        summary.swap,
        *summary.caveats,
    )
