"""The whole command: check, read, tune, then write and print what was found."""

from collections.abc import Callable, Sequence

import typer

from regretless._cli import output
from regretless._cli.flags import number_or_column
from regretless._cli.paths import check_outputs
from regretless._cli.tune.flags import TuneFlags
from regretless._cli.waiting import compile_notice, progress_bar
from regretless._tune.groups import tune_groups
from regretless._tune.logs import Log, LogFormat

_SOME_GROUPS_FAILED = 3


def run(files: Sequence[str], flags: TuneFlags, read: Callable[[LogFormat], Log]) -> None:
    """The state is saved after the report, and printing comes last: a failure leaves one line."""
    check_outputs({"--report": flags.report, "--state": flags.state}, files)
    current = None if flags.current is None else number_or_column(flags.current, "--current")
    column = current if isinstance(current, str) else None
    with compile_notice():
        log = read(LogFormat(flags.by, column, flags.reading))
        with progress_bar("Learning", sum(map(len, log.groups.values()))) as advance:
            tunings = tune_groups(
                log.groups,
                flags.workers,
                low=flags.low,
                high=flags.high,
                current=log.current if isinstance(current, str) else current,
                by=flags.by,
                state=flags.state,
                save=False,
                scheduler=flags.scheduler,
                draw=flags.report is not None,
                progress=advance,
            )
    notices = [*log.notices, *tunings.notices]
    if flags.by is None and not flags.json:  # the text of one log tells of a change itself
        notices = [notice for notice in notices if notice not in tunings._text()]
    if flags.report is not None:
        tunings.report(flags.report, source=log.name, notes=log.notices)
        notices.append(f"wrote {flags.report}")
    if flags.state is not None:
        tunings.save_state()
    for notice in notices:
        output.notice(notice)
    if flags.json:
        found = tunings[""] if flags.by is None else tunings
        output.show_json({**found.to_dict(), "skipped_rows": log.skipped_rows})
    else:
        output.show(*tunings._text())
    if tunings.failures:
        raise typer.Exit(_SOME_GROUPS_FAILED)
