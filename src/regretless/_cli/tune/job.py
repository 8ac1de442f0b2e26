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
    text = [] if flags.json else tunings._text()
    # The text of a log without groups tells of a change itself.
    notices = [notice for notice in (*log.notices, *tunings.notices) if notice not in text]
    if flags.report is not None:
        tunings.report(flags.report, source=log.name, notes=log.notices)
        notices.append(f"wrote {flags.report}")
    found = (tunings[""] if flags.by is None else tunings).to_dict()
    state, failed = tunings._state, bool(tunings.failures)
    del tunings  # it holds each learner as it was before this run, and saving needs the room
    if state is not None:
        state.commit()
    for notice in notices:
        output.notice(notice)
    if flags.json:
        output.show_json({**found, "skipped_rows": log.skipped_rows})
    else:
        output.show(*text)
    if failed:
        raise typer.Exit(_SOME_GROUPS_FAILED)
