"""``intervals`` on a file."""

from dataclasses import replace
from typing import Any

from regretless._forecast.intervals.result import Intervals, intervals
from regretless._forecast.intervals.shape import Shape
from regretless._forecast.pair_file import Columns, good_rows, open_table
from regretless._tables.options import ReadOptions


def intervals_file(
    file: str, columns: Columns, reading: ReadOptions, delay: int, **wanted: Any
) -> Intervals:
    """``wanted`` holds the arguments of ``intervals`` that give the band its shape."""
    shape = Shape.of(**wanted, prefix="--")  # before a long file is read
    table = open_table(file, columns, reading)
    points = table.numbers(columns.forecast, allow_missing=True)
    outcomes = table.numbers(columns.outcome, allow_missing=True)
    outside = (outcomes < shape.floor) | (outcomes > shape.ceiling)
    table.require(~outside, columns.outcome, shape.rule)
    points, outcomes, times, origin = good_rows(table, columns, points, outcomes)
    return replace(intervals(points, outcomes, delay=delay, times=times, **wanted), _origin=origin)
