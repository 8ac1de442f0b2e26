"""MLpol, and the default mixer, which strays from MLpol only as far as its budget covers.

Its *proposal* is MLpol over two MLpols and two least-squares fits on the simplex. ``notes`` is a
ring that keeps each row until it is learned: a line for each member, with its weights and then its
forecast, and a last line for the part of the budget that the row has at stake.
"""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from regretless._forecast.mixing.mixing_rows import Lesson, Rows
from regretless._forecast.mixing.scoring import (
    LOG,
    LOSSES,
    eased,
    exposure,
    parabola,
    severity,
    slope,
    value,
)
from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints

TOP = 2
"""The lines of ``regrets`` and ``squares``: MLpol, the forgetful MLpol, and MLpol over members."""

UNIT, ROWS, RECENT_ROWS, TYPICAL, BUDGET, EXTREME, PEAKS, TALLIES = *range(7), 9
"""Places in ``tallies``. There are three peaks."""

SAID, STAKE, EXTRAS = 0, 1, 2
"""Places after the weights in ``notes``. A member's stake is its share of the proposal."""

_ALLOWANCE = 0.009  # of MLpol's loss, which the default may lose on top of it
_AT_RISK = 0.5  # of the budget in one row, so that a record outcome finds some left
_KEEP = 0.9  # of the past, in each row, by the forgetful members
_RIDGE = 3.0  # in rows of the fit's own mean square error
_HEAD_START = 3.0  # of MLpol over the other members, in largest one-row regrets
_SHORT = 0.9  # a full step would tie its pair, and leave the next choice to rounding
_TIE = 1e-7  # of a row's spread: MLpol has no scale, so it would take rounding error for evidence
_SETTLED = 1000  # rows, after which a row barely moves the lasting fit, and it steps less often
_HUGE = 1e100
_index = cast(Callable[[int], int], np.uint64)  # unsigned, so with no check for wrapping round


@kernel
def _descend(grams: Floats, fits: Floats, pulls: Floats, k: int, ridge: float) -> None:
    """Lower w'(G + ridge)w by moving weight within the steepest pair. ``pulls`` is G w.

    Only the lower triangle of G is kept.
    """
    n = _index(fits.shape[1])
    giver = taker = _index(0)
    most, least = -math.inf, math.inf
    for i in range(n):
        pull = pulls[k, i] + ridge * fits[k, i]
        least = min(least, pull)
        most = max(most, pull - np.float64(fits[k, i] <= 0) * 1e308)
    for i in range(n):  # a second pass costs less than branches that cannot be foreseen
        pull = pulls[k, i] + ridge * fits[k, i]
        taker = max(taker, i * _index(pull == least))
        giver = max(giver, i * _index((pull == most) & (fits[k, i] > 0)))
    cross = grams[max(giver, taker), min(giver, taker), k]
    curve = grams[giver, giver, k] + grams[taker, taker, k] - 2 * cross + 2 * ridge
    moved = min(fits[k, giver], _SHORT * (most - least) / curve) if 0 < curve < math.inf else 0.0
    moved = moved if most > least else 0.0
    fits[k, giver] -= moved
    fits[k, taker] += moved
    for i in range(n):
        gained = grams[max(taker, i), min(taker, i), k]
        pulls[k, i] += moved * (gained - grams[max(giver, i), min(giver, i), k])


@kernel
def _add_errors(
    grams: Floats, fits: Floats, pulls: Floats, errors: Floats, curvature: float
) -> tuple[float, float]:
    """Add a row to both fits, and return the residual w'G w of each."""
    n = fits.shape[1]
    lasting = recent = 0.0
    for i in range(n):
        lasting += fits[0, i] * errors[i]
        recent += fits[1, i] * errors[i]
    first = second = 0.0
    for i in range(n):
        weighted = curvature * errors[i]
        for j in range(i + 1):
            product = weighted * errors[j]
            grams[i, j, 0] += product
            grams[i, j, 1] = _KEEP * grams[i, j, 1] + product
        pulls[0, i] += weighted * lasting
        pulls[1, i] = _KEEP * pulls[1, i] + weighted * recent
        first += fits[0, i] * pulls[0, i]
        second += fits[1, i] * pulls[1, i]
    return first, second


@kernel
def _add_regrets(
    regrets: Floats, squares: Floats, tallies: Floats, k: int, keep: float, new: Floats, n: int
) -> None:
    if tallies[UNIT] == 0:  # the first regret seen is the unit, so that squares fit a double
        for i in range(n):
            tallies[UNIT] = max(tallies[UNIT], abs(new[i]))
    scale, peak = 1 / max(tallies[UNIT], 1e-300), keep * tallies[PEAKS + k]
    for i in range(n):
        regret = min(max(new[i] * scale, -_HUGE), _HUGE)
        regrets[k, i] = keep * regrets[k, i] + regret
        squares[k, i] = keep * squares[k, i] + regret * regret
        peak = max(peak, regret * regret)
    tallies[PEAKS + k] = peak


@kernel
def _read(forecasts: Floats, t: int, cells: Floats, awake: Floats) -> tuple[float, float]:
    """Copy row t with 0 for those asleep, and return its least and greatest forecast."""
    low, high = math.inf, -math.inf
    for i in range(len(cells)):
        cell = forecasts[t, i]
        cells[i], awake[i] = (0.0, 0.0) if math.isnan(cell) else (cell, 1.0)
        low, high = cell if cell < low else low, cell if cell > high else high
    return low, high


@kernel
def blend(
    state: tuple[Floats, ...],
    lesson: Lesson,
    rows: Rows,
    steps: Ints,
) -> None:
    """Run the steps. With one member this is MLpol; with two, the fits are left out."""
    regrets, squares, tallies, grams, fits, pulls = state
    kind, level, gradient, widest = lesson
    forecasts, outcomes, skipped = rows.forecasts, rows.outcomes, rows.skipped
    notes, weights, predictions = rows.notes, rows.weights, rows.predictions
    n, members = forecasts.shape[1], notes.shape[1] - 1
    cells, awake, new, shares = np.empty(n), np.empty(n), np.empty(max(n, 4)), np.zeros(4)
    guarded, low, high = members > 1 and kind < LOSSES, 0.0, 0.0
    read = _index(len(forecasts))
    for step in steps:
        t = _index(step if step >= 0 else ~step)
        slot = t % _index(len(notes)) if len(notes) > 1 else _index(0)
        if t != read:
            low, high = _read(forecasts, t, cells, awake)
            read = t
        if step >= 0:
            for k in range(members):
                total = said = 0.0
                peak = tallies[PEAKS + min(k, TOP)] + 1e-300
                for i in range(n):
                    if k < TOP:
                        weight = awake[i] * max(regrets[k, i], 0.0) / (squares[k, i] + peak)
                    else:
                        weight = awake[i] * fits[k - TOP, i]
                    notes[slot, k, i] = weight
                    total += weight
                if total < 1e-300:  # nobody awake has weight: use MLpol's, or equal ones
                    for i in range(n):
                        notes[slot, k, i] = notes[slot, 0, i] if k else awake[i]
                        total += notes[slot, k, i]
                scale = 1 / total
                for i in range(n):
                    notes[slot, k, i] *= scale
                    said += notes[slot, k, i] * cells[i]
                notes[slot, k, n + SAID] = min(max(said, low), high)

            peak, total = tallies[PEAKS + TOP] + 1e-300, 0.0
            for k in range(members):
                lead = regrets[TOP, k] + (0.0 if k else _HEAD_START * math.sqrt(peak))
                shares[k] = max(lead, 0.0) / (squares[TOP, k] + peak)
                total += shares[k]
            base, move = notes[slot, 0, n + SAID], 0.0
            for k in range(1, members):
                shares[k] = shares[k] / total if total > 0 else 0.0
                notes[slot, k, n + STAKE] = shares[k]
                move += shares[k] * (notes[slot, k, n + SAID] - base)
            trust = 1.0
            if guarded:  # the loss is convex, so a part of the move risks at most that part
                risk = exposure(kind, level, base, base + move, tallies[EXTREME])
                stake = min(risk, _AT_RISK * max(tallies[BUDGET], 0.0))
                trust = stake / risk if stake < risk else 1.0
                tallies[BUDGET] -= stake
                notes[slot, members, n + STAKE] = stake
            predictions[t] = min(max(base + trust * move, low), high)
            rest = 1.0
            for k in range(1, members):
                shares[k] *= trust
                rest -= shares[k]
            rest, most = max(rest, 0.0), members - 1
            for i in range(n):
                weight = rest * notes[slot, 0, i] + shares[1] * notes[slot, min(1, most), i]
                if members > TOP:
                    weight += shares[2] * notes[slot, 2, i] + shares[3] * notes[slot, 3, i]
                weights[t, i] = weight
            continue

        if skipped[t]:  # its stake covers what it may have cost, and is not given back
            continue
        outcome = outcomes[t]
        tallies[BUDGET] += notes[slot, members, n + STAKE]
        if math.isnan(outcome):
            continue
        if kind >= LOSSES:  # a Mixer is told these cells only now
            for k in range(members):
                said = 0.0
                for i in range(n):
                    said += notes[slot, k, i] * cells[i]
                notes[slot, k, n + SAID] = min(max(said, low), high)

        for k in range(min(members, TOP)):
            said = notes[slot, k, n + SAID]
            if gradient:
                tilt = slope(kind, level, said, outcome)
                if kind == LOG:
                    tilt = eased(tilt, high - low, widest)
                for i in range(n):
                    new[i] = awake[i] * tilt * (said - cells[i])
            else:
                own = value(kind, level, said, outcome)
                for i in range(n):
                    new[i] = awake[i] * (own - value(kind, level, cells[i], outcome))
            _add_regrets(regrets, squares, tallies, k, _KEEP if k else 1.0, new, n)
        if members == 1:
            continue
        base, move = notes[slot, 0, n + SAID], 0.0
        if guarded:
            allowed = (1 + _ALLOWANCE) * value(kind, level, base, outcome)
            tallies[BUDGET] += allowed - value(kind, level, predictions[t], outcome)
            tallies[EXTREME] = max(tallies[EXTREME], severity(kind, base, outcome))
        for k in range(1, members):
            move += notes[slot, k, n + STAKE] * (notes[slot, k, n + SAID] - base)
        proposal = base + move
        tilt = slope(kind, level, proposal, outcome)
        if kind == LOG:
            tilt = eased(tilt, high - low, widest)
        tie = _TIE * (high - low) + 1e-14 * abs(base)
        for k in range(members):
            gap = notes[slot, k, n + SAID] - base - move
            new[k] = -tilt * gap if abs(gap) > tie else 0.0
        _add_regrets(regrets, squares, tallies, TOP, 1.0, new, members)
        if members == TOP or high == low:
            continue

        tallies[ROWS] += 1
        tallies[TYPICAL] += (abs(proposal - outcome) - tallies[TYPICAL]) / min(tallies[ROWS], 100)
        curvature, error = parabola(kind, level, proposal, outcome, tallies[TYPICAL])
        for i in range(n):  # an expert asleep is taken to have agreed with the proposal
            new[i] = error + awake[i] * (cells[i] - proposal)
        lasting, recent = _add_errors(grams, fits, pulls, new, curvature)
        tallies[RECENT_ROWS] = _KEEP * tallies[RECENT_ROWS] + 1
        if tallies[ROWS] < _SETTLED or int(tallies[ROWS]) % 4 == 0:
            _descend(grams, fits, pulls, 0, _RIDGE * max(lasting, 0.0) / tallies[ROWS])
        for _pair in range(2):  # the fit that forgets has further to go
            _descend(grams, fits, pulls, 1, _RIDGE * max(recent, 0.0) / tallies[RECENT_ROWS])
