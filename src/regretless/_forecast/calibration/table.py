"""``calibrate`` on a file."""

from dataclasses import replace

from regretless._forecast.calibration.calibrator import PROBABILITY_RULE
from regretless._forecast.calibration.result import Calibration, calibrate
from regretless._forecast.pair_file import Columns, good_rows, open_table
from regretless._tables.options import ReadOptions


def calibrate_file(file: str, columns: Columns, reading: ReadOptions, delay: int) -> Calibration:
    table = open_table(file, columns, reading)
    given = table.numbers(columns.forecast)
    table.require((given >= 0) & (given <= 1), columns.forecast, PROBABILITY_RULE)
    labels = table.labels(columns.outcome, allow_missing=True)
    given, labels, times, origin = good_rows(table, columns, given, labels)
    return replace(calibrate(given, labels, delay, times=times), _origin=origin)
