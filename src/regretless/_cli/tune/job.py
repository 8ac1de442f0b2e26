"""The whole command: check, tune, then write and print what was found."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import typer

from regretless._cli import output
from regretless._cli.paths import check_outputs
from regretless._cli.tune.settings import Settings
from regretless._cli.waiting import compile_notice
from regretless._storage.atomic import write_text
from regretless._tables.frame import quoted
from regretless._tune.groups import Results, tune_groups
from regretless._tune.logs import Log
from regretless._tune.state import StateFile
from regretless._tune.summary import Summary, group_legend, group_table

_SOME_GROUPS_FAILED = 3
_GROUPS_NAMED = 10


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
    check_outputs({"--report": settings.report, "--state": settings.state}, files)
    kept = None
    with compile_notice():
        log = read()
        if settings.state is not None:
            kept = StateFile(settings.state, log, settings, costs)
            log.notices.extend(kept.notices)
            settings = kept.state.completing(settings)
        learners = None if kept is None else kept.state.learners
        results = tune_groups(log, settings, learners)
    summaries = results.summaries
    failures = {key: f"was not tuned: {cause}" for key, cause in results.failures.items()}
    log.notices.extend(_findings(failures, settings, " "))
    log.notices.extend(_findings({key: each.outliers for key, each in summaries.items()}, settings))
    notices = [*log.notices, *_range_notice(summaries, settings)]
    if settings.by is not None or settings.json:  # the text of one log says this itself
        notices += _findings({key: each.change for key, each in summaries.items()}, settings)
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
        grouped = {"groups": results.objects, "failed_groups": results.failures}
        found = results.objects[""] if settings.by is None else grouped
        output.show_json({**found, "skipped_rows": log.skipped_rows})
    elif settings.by is None:
        _show_one(results.summaries[""])
    else:
        terms = next(iter(results.summaries.values())).terms
        output.show(group_table(settings.by, results.summaries), "", group_legend(terms))
    if results.failures:
        raise typer.Exit(_SOME_GROUPS_FAILED)


def _range_notice(summaries: dict[str, Summary], settings: Settings) -> list[str]:
    first = next((each for each in summaries.values() if each.range_from_data), None)
    if first is None:
        return []
    name = first.terms.parameter
    groups = "each group's range" if settings.state is None else "each new group's range"
    subject = f"the {name}'s range, {first.span}," if settings.by is None else groups
    return [f"{subject} is taken from the data; --low and --high set it"]


def _findings(found: dict[str, str], settings: Settings, joint: str = ": ") -> list[str]:
    """A sentence for each of the first few groups that have one."""
    lines = [
        text if settings.by is None else f"group {quoted(key)}{joint}{text}"
        for key, text in found.items()
        if text
    ]
    if (more := len(lines) - _GROUPS_NAMED) > 0:
        lines[_GROUPS_NAMED:] = [f"the same holds in {more:,} more groups; --json lists them all"]
    return lines


def _page(log: Log, settings: Settings, results: Results, rule: str) -> str:
    from regretless._tune.report import grouped_page, single_page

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
