"""``regretless calibrate`` and ``regretless intervals``."""

from collections.abc import Sequence
from os.path import basename
from typing import TYPE_CHECKING, Annotated

from regretless._cli import output
from regretless._cli.flags import DayFirst, File, Json, Reading, Report, column, option, with_flags
from regretless._cli.paths import check_outputs
from regretless._errors import InputError
from regretless._pages.text import Grid

if TYPE_CHECKING:
    from regretless._forecast.calibration.result import Calibration
    from regretless._forecast.intervals.result import Intervals

Time = Annotated[
    str | None,
    column("--time", "Dates or numbers, oldest first. Rows of one time are forecast together."),
]
Delay = Annotated[int, option("--delay", "H", "Outcomes arrive H rows late.", 0)]


@with_flags
def calibrate(
    file: File,
    *,
    probability: Annotated[str, column("--probability", "The classifier's probability of a 1.")],
    label: Annotated[str, column("--label", "0 or 1, or no or yes. Empty if not known yet.")],
    time: Time = None,
    day_first: DayFirst = None,
    delay: Delay = 0,
    out: Annotated[
        str | None, option("--out", "FILE.csv", "Write each row's calibrated probability.")
    ] = None,
    report: Report = None,
    json: Json = False,
    reading: Reading,
) -> None:
    """Repair a classifier's probabilities, row by row, and measure their calibration."""
    _check(file, time, day_first, out, report)
    from regretless._cli.waiting import compile_notice
    from regretless._forecast.calibration.summary import lines
    from regretless._forecast.calibration.table import calibrate_file
    from regretless._forecast.pair_file import Columns

    with compile_notice():
        found = calibrate_file(file, Columns(probability, label, time, day_first), reading, delay)
        _show(found, lines(found), file, out, report, json)


@with_flags
def intervals(
    file: File,
    *,
    forecast: Annotated[str, column("--forecast", "Any point forecast.")],
    outcome: Annotated[str, column("--outcome", "What happened. Empty if not known yet.")],
    level: Annotated[
        float, option("--level", "SHARE", "The share of outcomes that the band should hold.")
    ] = 0.9,
    side: Annotated[
        str, option("--side", "NAME", "both; or upper or lower, for only that end.")
    ] = "both",
    below: Annotated[
        float | None,
        option("--below", "SHARE", "The share that may fall below. Default: half the misses."),
    ] = None,
    low: Annotated[
        float | None, option("--low", "X", "What no outcome can be below, such as 0.")
    ] = None,
    high: Annotated[float | None, option("--high", "X", "What no outcome can be above.")] = None,
    time: Time = None,
    day_first: DayFirst = None,
    delay: Delay = 0,
    out: Annotated[str | None, option("--out", "FILE.csv", "Write each row's band.")] = None,
    report: Report = None,
    json: Json = False,
    reading: Reading,
) -> None:
    """Put a band around a forecast, row by row, and measure its coverage."""
    _check(file, time, day_first, out, report)
    from regretless._cli.waiting import compile_notice
    from regretless._forecast.intervals.summary import lines
    from regretless._forecast.intervals.table import intervals_file
    from regretless._forecast.pair_file import Columns

    columns = Columns(forecast, outcome, time, day_first)
    wanted = {"level": level, "side": side, "below": below, "low": low, "high": high}
    with compile_notice():
        found = intervals_file(file, columns, reading, delay, **wanted)
        _show(found, lines(found), file, out, report, json)


def _check(
    file: str, time: str | None, day_first: bool | None, out: str | None, report: str | None
) -> None:
    if day_first is not None and time is None:
        raise InputError("--day-first and --month-first need --time")
    check_outputs({"--out": out, "--report": report}, [file])


def _show(
    found: "Calibration | Intervals",
    lines: Sequence[str | Grid],
    file: str,
    out: str | None,
    report: str | None,
    json: bool,
) -> None:
    if report is not None:
        found.report(report, source="standard input" if file == "-" else basename(file))
    if out is not None:
        found.to_csv(out)
    for notice in [*found.notices, *(f"wrote {path}" for path in (out, report) if path)]:
        output.notice(notice)
    if json:
        output.show_json(found.to_dict())
    else:
        output.show(*lines)
