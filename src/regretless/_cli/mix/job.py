"""Read a table, mix it, judge the result, and hand it over."""

import numpy as np

from regretless._cli import output
from regretless._cli.mix.command import Settings
from regretless._cli.paths import check_outputs
from regretless._cli.waiting import compile_notice
from regretless._errors import InputError
from regretless._forecast.mixing import export, summary
from regretless._forecast.mixing.columns import leaks, open_table, read_cells, strangers
from regretless._forecast.mixing.engine import LEARNERS
from regretless._forecast.mixing.hindsight import hindsight
from regretless._forecast.mixing.inputs import RowError
from regretless._forecast.mixing.losses import Loss
from regretless._forecast.mixing.mixture import Mixture, mix
from regretless._forecast.mixing.wild import describe
from regretless._pages.text import counted
from regretless._storage.atomic import write_text
from regretless._tables.table import Table
from regretless._types import Floats, Ints


def run(file: str, settings: Settings) -> None:
    _check(file, settings)
    table, experts, notices = open_table(file, settings)
    with compile_notice():
        result, remarks = _compute(table, experts, settings)
        notices += remarks
        about_data = tuple(notices)
        texts = {}  # all are made before any is written
        if settings.out is not None:
            texts[settings.out] = export.table(result)
        if settings.report is not None:
            from regretless._forecast.mixing.report import page

            texts[settings.report] = page(result, notices)
    for path, text in texts.items():
        write_text(path, text)
        notices.append(f"wrote {path}")
    for notice in notices:
        output.notice(notice)
    if settings.json:
        output.show_json(export.to_dict(result, about_data))
    else:
        output.show(*summary.lines(result))


def _check(file: str, settings: Settings) -> None:
    """Refuse what can be refused before the file is read."""
    Loss.named(settings.loss_name, settings.quantile)
    if settings.learner not in LEARNERS:
        raise InputError(f"--learner must be one of {', '.join(LEARNERS)}: {settings.learner!r}")
    check_outputs({"--out": settings.out, "--report": settings.report}, [file])


def _compute(
    table: Table, experts: list[str], settings: Settings
) -> tuple[summary.Result, list[str]]:
    """Return the result, and notices of how the table was read."""
    forecasts, outcomes = read_cells(table, experts, settings)
    times = None if settings.time is None else table.times(settings.time, settings.day_first)
    rows = np.flatnonzero(table.good)
    times = None if times is None else times[rows]
    notices = table.notices
    if not settings.experts:
        notices += strangers(
            table.name, experts, forecasts[rows], None if outcomes is None else outcomes[rows]
        )
    if outcomes is not None:
        notices += leaks(table, rows, outcomes[rows], times)

    def mixed(rows: Ints, times: Floats | None) -> Mixture:
        try:
            return mix(
                forecasts[rows],
                None if outcomes is None else outcomes[rows],
                loss=settings.loss_name,
                quantile=settings.quantile,
                learner=settings.learner,
                gradient=not settings.no_gradient,
                delay=settings.delay,
                times=times,
                names=experts,
                screen=not settings.no_screen,
            )
        except RowError as error:
            raise table.error(rows[error.row], None, error.cause) from None

    mixture = mixed(rows, times)
    ticks = []
    if settings.time is not None:
        codes, written = table.spellings(settings.time)
        ticks = [written[code] for code in codes[rows].tolist()]
    # A row's weights do not depend on its own gains, so a copy of the last row shows the next.
    coming: Floats | None = None
    if outcomes is None:
        later = None if times is None else np.append(times, np.nextafter(times[-1], np.inf))
        coming = mixed(np.append(rows, rows[-1]), later).weights[-1]
    result = summary.Result(
        file=table.name,
        outcome=settings.outcome,
        mixture=mixture,
        found=hindsight(mixture, settings.switches) if mixture.scored.any() else None,
        lines=[table.line(row) for row in rows.tolist()],
        ticks=ticks,
        next_weights=coming,
    )
    for sentence in describe(
        mixture.wild, mixture.loss, result.lines.__getitem__, settings.outcome
    ):
        notices.append(f"{table.name}: {sentence}")
    if len(gaps := np.flatnonzero(~mixture.scored[: result.pending.start])):
        notices.append(
            f"{table.name}: nothing is learned from {counted(len(gaps), 'earlier row')} with no "
            f"outcome; the first is row {result.lines[gaps[0]]}"
        )
    return result, notices
