"""The screen that keeps wild cells from a mixing learner. docs/internals/mixing.md gives its rules.

It reads the table alone, so every learner is shown the same cells. A row's *centre* is the forecast
nearest the last outcome believed, which no number of wild forecasts can drag away. A row's *miss*
is the centre's error, or in a table of gains or losses the furthest cell's distance from it.
"""

import math
from typing import NamedTuple

import numpy as np

from regretless._forecast.mixing.packing import Shape, flag_vector, matrix, vector
from regretless._forecast.mixing.rows import (
    GREATEST,
    LEAST,
    SCREEN,
    SCREENED,
    SETTINGS,
    Rows,
    feedback_in,
    rows_in,
    slot_of,
    unsigned,
)
from regretless._forecast.mixing.scoring import FLOOR, LOG, LOSSES, PERCENTAGE
from regretless._forecast.records import Record, record, record_at
from regretless._kernels.jit import borrowing_kernel
from regretless._types import Bools, Floats, Ints

WARM_UP = 9
"""Rows whose median miss is the first scale. They are judged when the last of them is in."""

TALLY = record(
    seen=1, counted=1, square=1, record=1, anchor=1, run=1, run_row=1, run_time=1, doubted=1
)
"""A *run* is of successive times at which nothing could be believed.

``anchor`` is the last outcome believed, and ``doubted`` the run's last, if that was blamed.
"""

OUTCOME, CENTRE, ROW, TIME, MISS, HINT, FACTS = range(7)
"""Places in a row's facts, which come before its cells in ``early``.

The hint of the scale is the miss, or the least other error if the centre was exact.
"""

WILD_OUTCOME, REAL = -1, -2
"""In place of a finding's column. REAL withdraws the findings from its row on."""

_FAR = 12.0  # root mean square misses
_RECORD = 2.0  # times the largest error learned from: such a row does little new harm
_BENEFIT = 10.0  # times the limit, before its outcome is in, for an expert never yet found wild
_POOR = 200.0  # times the usual miss, which an expert may err by from the start and be no dirt
_MEMORY = 100.0  # rows
_LASTING = 4  # times in a run, which make it a real change
_NEAR_ZERO = 30.0  # times smaller than every forecast, for an outcome that a percentage divides by


class Screen(NamedTuple):
    """``suspects`` are the experts found wild before."""

    tallies: Floats
    suspects: Bools
    early: Floats


def shapes(n: int) -> tuple[Shape, ...]:
    """Those of a ``Screen``, and of room for a column of ``early``."""
    return (TALLY.itemsize // 8,), (n,), (WARM_UP, FACTS + n), (WARM_UP, 1)


def room_for_findings(n: int) -> Floats:
    """A line for each finding, with its row, column and value. The first line counts the others."""
    return np.empty((4 * WARM_UP * (n + 2), 3))


@borrowing_kernel
def _find(found: Floats, row: float, column: int, value: float) -> None:
    found[0, 0] = line = int(found[0, 0]) + 1
    found[line, 0], found[line, 1], found[line, 2] = row, column, value


@borrowing_kernel
def _limit(tally: Record) -> float:
    return max(_FAR * math.sqrt(tally.square), _RECORD * tally.record)


@borrowing_kernel
def _span(forecasts: Floats, t: int, anchor: float) -> tuple[float, float, float]:
    """Row t's forecast nearest the anchor, its least and its greatest."""
    centre, nearest, low, high = math.nan, math.inf, math.inf, -math.inf
    for i in range(forecasts.shape[1]):
        cell = forecasts[t, i]
        gap = abs(cell - anchor)
        centre, nearest = cell if gap < nearest else centre, gap if gap < nearest else nearest
        low, high = cell if cell < low else low, cell if cell > high else high
    return centre, low, high


@borrowing_kernel
def _count(tally: Record, miss: float) -> None:
    if miss > 0:  # else a spell of exact forecasts would make any error wild
        tally.counted = min(tally.counted + 1, _MEMORY)
        tally.square += (miss * miss - tally.square) / tally.counted


@borrowing_kernel
def _believe(tally: Record, outcome: float, miss: float, worst: float) -> None:
    _count(tally, miss)
    tally.record, tally.anchor, tally.run = max(tally.record, worst), outcome, 0


@borrowing_kernel
def _near_zero(kind: int, outcome: float, low: float, high: float) -> bool:
    return kind == PERCENTAGE and _NEAR_ZERO * abs(outcome) < max(low, -high)


@borrowing_kernel
def _set_aside(
    screen: Screen, cells: Floats, centre: float, aside: Bools, row: float, found: Floats
) -> None:
    """Hide the forecasts far from the centre. If most experts leap at once, they may be right."""
    limit, lead = _limit(record_at(screen.tallies, 0, TALLY)), 0
    for i in range(len(cells)):
        if not (screen.suspects[i] or math.isnan(cells[i])):
            lead += 1 if abs(cells[i] - centre) > limit else -1
    doubt = math.inf if lead > 0 else _BENEFIT * limit
    for i in range(len(cells)):
        if abs(cells[i] - centre) > (limit if screen.suspects[i] else doubt):
            aside[i] = True
            _find(found, row, i, cells[i])


@borrowing_kernel
def _accuse(
    screen: Screen, cells: Floats, facts: Floats, aside: Bools, limit: float, found: Floats
) -> tuple[bool, float]:
    """Name the cells beyond the limit. Return whether any was used, and the rest's worst error."""
    used, worst = False, 0.0
    for i in range(len(cells)):
        error = abs(cells[i] - facts[OUTCOME])
        if error > limit:
            screen.suspects[i], used = True, used or not (len(aside) and aside[i])
            _find(found, facts[ROW], i, cells[i])
        elif error > worst:
            worst = error
    return used, worst


@borrowing_kernel
def _judge(
    screen: Screen, kind: int, cells: Floats, facts: Floats, aside: Bools, found: Floats
) -> bool:
    """Take in a row that may hold a wild cell, and say whether the learner must skip it."""
    tally = record_at(screen.tallies, 0, TALLY)
    outcome, centre, miss = facts[OUTCOME], facts[CENTRE], facts[MISS]
    limit, nearest, low, high = _limit(tally), math.inf, math.inf, -math.inf
    for cell in cells:
        if not math.isnan(cell):
            nearest, low, high = min(nearest, abs(cell - outcome)), min(low, cell), max(high, cell)
    near_zero = _near_zero(kind, outcome, low, high)
    if miss <= limit and not near_zero:
        if tally.run and 2 * abs(outcome - tally.doubted) < abs(outcome - tally.anchor):
            _find(found, tally.run_row, REAL, 0.0)  # the forecasts have caught up
        used, worst = _accuse(screen, cells, facts, aside, limit, found)
        _believe(tally, outcome, miss, worst)
        return used

    if tally.run == 0:
        tally.run_row = facts[ROW]
    if tally.run == 0 or facts[TIME] != tally.run_time:
        tally.run, tally.run_time = tally.run + 1, facts[TIME]
    tally.doubted = math.nan
    foreseen = kind < LOSSES and 2 * nearest < miss and not near_zero
    if foreseen or tally.run >= _LASTING:
        _find(found, tally.run_row, REAL, 0.0)
        used = _accuse(screen, cells, facts, aside, max(limit, _RECORD * miss), found)[0]
        run = tally.run
        _believe(tally, outcome, min(miss, limit), miss)
        if near_zero:  # no record makes room for the next such outcome, so the run goes on
            tally.run, tally.run_row = run, facts[ROW] + 1
        return used

    if kind >= LOSSES:
        _accuse(screen, cells, facts, aside, limit, found)
    elif not near_zero and 2 * abs(outcome - tally.anchor) < abs(centre - tally.anchor):
        _accuse(screen, cells, facts, aside, limit, found)  # it is the forecasts that leapt
        return True
    else:
        _find(found, facts[ROW], WILD_OUTCOME, outcome)
        tally.doubted = outcome
    _count(tally, min(miss, limit))  # so that spikes which keep coming are soon believed
    return True


@borrowing_kernel
def _warm_up(screen: Screen, cells: Floats, facts: Floats, errors: Floats) -> bool:
    """Keep an early row. Say whether it is the last, which sets the scale to judge them all by."""
    tally, early = record_at(screen.tallies, 0, TALLY), screen.early
    tally.anchor, least = facts[OUTCOME], math.inf
    for cell in cells:
        error = abs(cell - facts[OUTCOME])
        least = error if 0 < error < least else least
    if least == math.inf:  # every forecast was exact, which shows no scale
        return False
    facts[HINT], seen = max(facts[MISS], least), int(tally.seen)
    for k in range(early.shape[1]):
        early[seen, k] = facts[k] if k < FACTS else cells[k - FACTS]
    tally.seen += 1
    if tally.seen < WARM_UP:
        return False
    usual = 2 * early[_median_row(early, HINT), HINT]  # a median of so few may well be low
    tally.square, tally.counted = usual * usual, WARM_UP
    tally.record = _poorest(early, _POOR * usual, errors)
    tally.anchor = early[_median_row(early, OUTCOME), OUTCOME]
    return True


@borrowing_kernel
def _poorest(early: Floats, most: float, errors: Floats) -> float:
    """A large error for the poorest expert that is not stuck and usually errs under ``most``."""
    poorest = 0.0
    for i in range(FACTS, early.shape[1]):
        low, high = math.inf, -math.inf
        for t in range(len(early)):
            cell = early[t, i]
            errors[t, 0] = 0.0 if math.isnan(cell) else abs(cell - early[t, OUTCOME])
            low, high = cell if cell < low else low, cell if cell > high else high
        usual = errors[_median_row(errors, 0), 0]
        if low < high and usual < most:
            poorest = max(poorest, 4 * usual)
    return poorest


@borrowing_kernel
def _median_row(table: Floats, column: int) -> int:
    median = 0
    for t in range(len(table)):
        below = above = 0
        for other in range(len(table)):
            below += table[other, column] < table[t, column]
            above += table[other, column] > table[t, column]
        median = t if 2 * max(below, above) < len(table) else median
    return median


@borrowing_kernel
def sift(
    memory: Floats, block: Floats, forecasts: Floats, steps: Ints, first: int, found: Floats
) -> tuple[int, int]:
    """Fill in ``aside``, ``skipped`` and ``found``, for rows numbered from ``first``.

    Returns how many steps it took before ``found`` was near full; and, if the warm-up ends and held
    a wild cell, how many of the steps the learner must forget.
    """
    rows, kind = rows_in(block, forecasts), feedback_in(memory).kind
    early, errors = matrix(memory, SCREEN + 2), matrix(memory, SCREEN + 3)
    screen = Screen(vector(memory, SCREEN), flag_vector(memory, SCREEN + 1), early)
    tally, facts, forget = record_at(screen.tallies, 0, TALLY), vector(memory, SETTINGS)[-FACTS:], 0
    found[0, 0] = 0
    for k in range(len(steps)):
        if 2 * found[0, 0] > len(found):
            return k, forget
        if _pass_calm(tally, kind, rows, steps[k], facts):
            continue
        t = steps[k] if steps[k] >= 0 else ~steps[k]
        cells, aside, warm = forecasts[t], rows.aside[t], tally.seen == WARM_UP
        facts[ROW], facts[TIME] = first + t, rows.times[t]
        if steps[k] >= 0:
            _set_aside(screen, cells, facts[CENTRE], aside, facts[ROW], found)
        elif kind == LOG:  # a rare event is no dirt: cells are only named, and the tangent is eased
            for i in range(len(cells)):
                if abs(cells[i] - rows.outcomes[t]) > 1 - FLOOR:
                    _find(found, facts[ROW], i, cells[i])
        elif warm or _warm_up(screen, cells, facts, errors):
            for j in range(1 if warm else WARM_UP):  # one call, so that one copy is compiled
                row = (cells, facts) if warm else (early[j, FACTS:], early[j, :FACTS])
                if _judge(screen, kind, row[0], row[1], aside if warm else aside[:0], found):
                    rows.skipped[t], forget = warm, forget if warm else k + 1
    return len(steps), forget


@borrowing_kernel
def admit(memory: Floats, kind: int, rows: Rows, step: int) -> bool:
    """Check and screen a step of a table of one row, if that is a quick matter; say if it was."""
    settings, awake = vector(memory, SETTINGS), False
    for i in range(rows.forecasts.shape[1]):
        cell = rows.forecasts[0, i]
        if cell < settings[LEAST] or cell > settings[GREATEST] or rows.aside[0, i]:
            return False
        awake |= not math.isnan(cell)
    if not (awake and settings[SCREENED]):
        return awake
    return _pass_calm(
        record_at(vector(memory, SCREEN), 0, TALLY), kind, rows, step, settings[-FACTS:]
    )


@borrowing_kernel
def _pass_calm(tally: Record, kind: int, rows: Rows, step: int, facts: Floats) -> bool:
    """Take a step and return True; or, if it needs a closer look, only leave its facts."""
    forecasts, spans, warm = rows.forecasts, rows.spans, tally.seen == WARM_UP
    t = unsigned(step if step >= 0 else ~step)
    slot = slot_of(t, len(spans))
    if step >= 0:
        spans[slot, 0] = math.nan
        if kind >= LOSSES or tally.seen == 0:
            return True
        centre, low, high = _span(forecasts, t, tally.anchor)
        spans[slot, 0], spans[slot, 1], spans[slot, 2], facts[CENTRE] = centre, low, high, centre
        return not (warm and high - low > _limit(tally))

    outcome, centre, low, high = rows.outcomes[t], spans[slot, 0], spans[slot, 1], spans[slot, 2]
    if math.isnan(outcome):
        return True
    if math.isnan(centre):  # there was no outcome to go by, or the cells were not yet known
        centre, low, high = _span(forecasts, t, outcome if kind < LOSSES else tally.anchor)
    outcome = outcome if kind < LOSSES else centre
    worst = max(high - outcome, outcome - low)
    if kind == LOG and worst <= 1 - FLOOR:
        return True
    miss = abs(centre - outcome) if kind < LOSSES else worst
    calm = warm and tally.run == 0 and kind != LOG
    if not calm or worst > _limit(tally) or _near_zero(kind, outcome, low, high):
        facts[OUTCOME], facts[CENTRE], facts[MISS] = outcome, centre, miss
        return False
    _believe(tally, outcome, miss, worst)
    return True
