"""The whole command: check, read, tune, then write and print what was found."""

from collections.abc import Sequence

import typer

from regretless._cli import output
from regretless._cli.flags import number_or_column
from regretless._cli.paths import check_outputs
from regretless._cli.tune.flags import TuneFlags
from regretless._cli.waiting import compile_notice, progress_bar
from regretless._groups.parallel import Workers
from regretless._tables.parts import split
from regretless._tune.groups import tune_groups
from regretless._tune.logs import Log, LogFormat
from regretless._tune.parts import Reader, tune_parts
from regretless._tune.tunings import Tunings

_SOME_GROUPS_FAILED = 3


def run(files: Sequence[str], flags: TuneFlags, read: Reader, in_parts: bool = True) -> None:
    """The state is saved after the report, and printing comes last: a failure leaves one line."""
    check_outputs({"--report": flags.report, "--state": flags.state}, files)
    with compile_notice():
        log, tunings = _tune(files[0] if in_parts else None, flags, read)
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


def _tune(file: str | None, flags: TuneFlags, read: Reader) -> tuple[Log, Tunings[str]]:
    current = None if flags.current is None else number_or_column(flags.current, "--current")
    column, today = (current, None) if isinstance(current, str) else (None, current)
    form, draw = LogFormat(flags.by, column, flags.reading), flags.report is not None
    # A state holds every group's learner here, so it would gain nothing from parts.
    if file and flags.by and flags.state is None and (parts := split(file, flags.by)):
        workers = Workers.checked(flags.workers, flags.scheduler)
        with progress_bar("Learning", sum(part.rows for part in parts)) as advance:
            ends = flags.low, flags.high
            if found := tune_parts(parts, read, form, workers, *ends, today, draw, advance):
                return found
        output.notice(f"the workers do not have {parts[0].path}, so it is read here, whole")
    log = read(form)
    with progress_bar("Learning", sum(map(len, log.groups.values()))) as advance:
        return log, tune_groups(
            log.groups,
            flags.workers,
            low=flags.low,
            high=flags.high,
            current=log.current if column else today,
            by=flags.by,
            state=flags.state,
            save=False,
            scheduler=flags.scheduler,
            draw=draw,
            progress=advance,
        )
