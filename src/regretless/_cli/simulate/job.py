"""Play each learner on the same gains, and print or write what was found."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from regretless._cli import output
from regretless._cli.paths import check_output
from regretless._cli.simulate.command import Rule
from regretless._cli.waiting import compile_notice, progress_bar
from regretless._errors import InputError
from regretless._learners.continuous import ContinuousHedge, ContinuousLearner, ContinuousQuantile
from regretless._research.simulate import summary
from regretless._research.simulate.sources import Source
from regretless._storage.atomic import write_text


def run(
    read: Callable[[], Source],
    inputs: Sequence[str],
    rules: Sequence[Rule] | None,
    report: str | None,
    json: bool,
) -> None:
    """Do the whole command. Only one learner's paths are held at a time."""
    if report is not None:
        check_output(report, "--report", inputs)
        from regretless._research.simulate import charts
    source = read()
    usual = [rule for rule in Rule if rule is not Rule.FIXED_HEDGE or source.horizon]
    learners = {rule.value: _learner(rule, source) for rule in rules or usual}
    found, sections = {}, []
    with compile_notice(), progress_bar("Simulating", source.steps * len(learners)) as advance:
        for name, learner in learners.items():
            paths = source.play(learner, advance)
            found[name] = paths.to_dict()
            if report is not None:
                sections.append(charts.section(name, paths))
            del paths
    notices = list(source.notices)
    if report is not None:
        write_text(report, charts.page(source.description, found, sections))
        notices.append(f"wrote {report}")
    for notice in notices:
        output.notice(notice)
    if json:
        output.show_json({"experts": source.experts, "learners": found})
    else:
        output.show(source.description, "", summary.table(found), "", *summary.notes(found))


def _learner(rule: Rule, source: Source) -> ContinuousLearner:
    if rule in (Rule.QUANTILE, Rule.INDEPENDENT):
        independent = rule is Rule.INDEPENDENT
        return ContinuousQuantile(source.experts, independent, volatility=source.volatility)
    if rule is Rule.FIXED_HEDGE and source.horizon is None:
        raise InputError(
            "fixed-hedge needs a known horizon: give --volatility, and times that rise"
        )
    horizon = source.horizon if rule is Rule.FIXED_HEDGE else None
    return ContinuousHedge(source.experts, horizon, volatility=source.volatility)
