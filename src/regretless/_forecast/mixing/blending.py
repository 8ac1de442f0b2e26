"""MLpol, and the default mixer, which strays from MLpol only as far as its budget covers.

Its *proposal* is MLpol over two MLpols and two least-squares fits on the simplex. ``notes`` is a
ring that keeps each row until it is learned: a line for each member, with its weights and then its
forecast, and a last line for the part of the budget that the row has at stake.
"""

import math
from typing import NamedTuple

import numpy as np

from regretless._forecast.mixing.packing import Shape, matrix, vector
from regretless._forecast.mixing.rows import (
    CODE,
    LEARNER,
    SETTINGS,
    Feedback,
    Rows,
    feedback_in,
    rows_in,
    slot_of,
    unsigned,
)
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
from regretless._forecast.mixing.screening import admit
from regretless._forecast.records import Record, record, record_at
from regretless._kernels.jit import borrowing_kernel
from regretless._types import Floats, Ints

TOP = 2
"""The lines of ``regrets`` and ``squares``: MLpol, the forgetful MLpol, and MLpol over members."""

TALLY = record(unit=1, rows=1, recent_rows=1, typical=1, budget=1, extreme=1, peaks=3)
"""``typical`` is the proposal's absolute error; ``peaks`` each line's largest squared regret."""

FORECAST, STAKE, EXTRAS = 0, 1, 2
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


class BlendState(NamedTuple):
    """MLpol's sums, and the two fits: first the lasting one, then the one that forgets.

    ``grams`` holds the lower triangles of both fits' Gram matrices G, in alternate columns.
    """

    regrets: Floats
    squares: Floats
    tallies: Floats
    grams: Floats
    fits: Floats
    pulls: Floats


def shapes(n: int, members: int, fitted: int) -> tuple[Shape, ...]:
    """Those of the state and then of ``_Work``, for ``n`` experts, all or none ``fitted``."""
    lines, fits = (TOP + 1, max(n, members)), (2, fitted)
    state = lines, lines, (TALLY.itemsize // 8,), (fitted, 2 * fitted), fits, fits
    return *state, (n,), (n,), (max(n, 4),), (4,)


def start(state: BlendState, n: int) -> None:
    """Make zeros the state before any row."""
    state.fits[:] = 1 / n


def welcome(state: BlendState, first: int) -> None:
    """Fit in the experts from ``first`` on, as if each had always agreed with each fit."""
    state.fits[:, first:] = 0.0
    state.pulls[:, first:] = (state.fits * state.pulls).sum(axis=1, keepdims=True)
    for i in range(first, len(state.grams)):
        state.grams[i, : 2 * i + 2] = state.pulls[:, : i + 1].T.ravel()


class _Work(NamedTuple):
    """The row in hand, with 0 for those asleep; and room for its regrets and members' shares."""

    cells: Floats
    awake: Floats
    new: Floats
    shares: Floats
    members: int


class _Row(NamedTuple):
    """Its number, its place in ``notes``, and its least and greatest forecast."""

    t: int
    slot: int
    low: float
    high: float


@borrowing_kernel
def blend(memory: Floats, block: Floats, forecasts: Floats, steps: Ints, unseen: bool) -> float:
    """Run the steps, and return the first row's prediction. With one member this is MLpol.

    An ``unseen`` step has been neither checked nor screened, and comes alone. If it needs a closer
    look, nothing is done and NaN is returned.
    """
    rows, feedback = rows_in(block, forecasts), feedback_in(memory)
    if unseen and not admit(memory, feedback.kind, rows, steps[0]):
        return math.nan
    state = BlendState(
        matrix(memory, LEARNER),
        matrix(memory, LEARNER + 1),
        vector(memory, LEARNER + 2),
        matrix(memory, LEARNER + 3),
        matrix(memory, LEARNER + 4),
        matrix(memory, LEARNER + 5),
    )
    work = _Work(
        vector(memory, LEARNER + 6),
        vector(memory, LEARNER + 7),
        vector(memory, LEARNER + 8),
        vector(memory, LEARNER + 9),
        int(vector(memory, SETTINGS)[CODE]),
    )
    tally = record_at(state.tallies, 0, TALLY)
    row = _Row(unsigned(len(forecasts)), unsigned(0), 0.0, 0.0)
    for step in steps:
        t = unsigned(step if step >= 0 else ~step)
        if t != row.t:
            row = _read(rows, t, work)
        if step >= 0:
            _weigh_experts(state, tally, rows.notes, row, work)
            move = _propose(state, tally, rows.notes, row, work)
            _predict(feedback, tally, rows, row, work, move)
        elif rows.skipped[t]:  # its stake covers what it may have cost, and is kept
            continue
        elif _learn(state, tally, feedback, rows, row, work) and work.members > TOP:
            base = rows.notes[row.slot, 0, len(work.cells) + FORECAST]
            proposal = base + _move(rows.notes, row.slot, work)
            _refit(state, tally, feedback, work, proposal, rows.outcomes[t])
    return float(rows.predictions[0])


@borrowing_kernel
def _read(rows: Rows, t: int, work: _Work) -> _Row:
    low, high = math.inf, -math.inf
    for i in range(len(work.cells)):
        cell = rows.forecasts[t, i]
        work.cells[i], work.awake[i] = (0.0, 0.0) if math.isnan(cell) else (cell, 1.0)
        low, high = cell if cell < low else low, cell if cell > high else high
    return _Row(t, slot_of(t, len(rows.notes)), low, high)


@borrowing_kernel
def _weigh_experts(state: BlendState, tally: Record, notes: Floats, row: _Row, work: _Work) -> None:
    """Note each member's weights and forecast."""
    n, slot, awake = len(work.cells), row.slot, work.awake
    for k in range(work.members):
        total, peak = 0.0, tally.peaks[min(k, TOP)] + 1e-300
        for i in range(n):
            if k < TOP:
                weight = awake[i] * max(state.regrets[k, i], 0.0) / (state.squares[k, i] + peak)
            else:
                weight = awake[i] * state.fits[k - TOP, i]
            notes[slot, k, i] = weight
            total += weight
        if total < 1e-300:  # nobody awake has weight: use MLpol's, or equal ones
            for i in range(n):
                notes[slot, k, i] = notes[slot, 0, i] if k else awake[i]
                total += notes[slot, k, i]
        _note_forecast(notes, row, k, work.cells, 1 / total)


@borrowing_kernel
def _note_forecast(notes: Floats, row: _Row, k: int, cells: Floats, scale: float) -> None:
    """Scale member k's weights, and note the mean of ``cells`` under them."""
    mean = 0.0
    for i in range(len(cells)):
        notes[row.slot, k, i] *= scale
        mean += notes[row.slot, k, i] * cells[i]
    notes[row.slot, k, len(cells) + FORECAST] = min(max(mean, row.low), row.high)


@borrowing_kernel
def _propose(state: BlendState, tally: Record, notes: Floats, row: _Row, work: _Work) -> float:
    """Share the proposal among the members, and return how far it is from MLpol's forecast."""
    n, members, shares = len(work.cells), work.members, work.shares
    peak, total = tally.peaks[TOP] + 1e-300, 0.0
    for k in range(members):
        lead = state.regrets[TOP, k] + (0.0 if k else _HEAD_START * math.sqrt(peak))
        shares[k] = max(lead, 0.0) / (state.squares[TOP, k] + peak)
        total += shares[k]
    for k in range(1, members):
        notes[row.slot, k, n + STAKE] = shares[k] = shares[k] / total if total > 0 else 0.0
    return _move(notes, row.slot, work)


@borrowing_kernel
def _move(notes: Floats, slot: int, work: _Work) -> float:
    n = len(work.cells)
    base, move = notes[slot, 0, n + FORECAST], 0.0
    for k in range(1, work.members):
        move += notes[slot, k, n + STAKE] * (notes[slot, k, n + FORECAST] - base)
    return float(move)


@borrowing_kernel
def _predict(
    feedback: Feedback, tally: Record, rows: Rows, row: _Row, work: _Work, move: float
) -> None:
    """Go as much of ``move`` as the budget covers, and write the prediction and its weights."""
    notes, slot, shares = rows.notes, row.slot, work.shares
    n, members = len(work.cells), work.members
    base, trust, rest = notes[slot, 0, n + FORECAST], 1.0, 1.0
    if members > 1 and feedback.kind < LOSSES:
        # The loss is convex, so a part of the move risks at most that part.
        risk = exposure(feedback.kind, feedback.level, base, base + move, tally.extreme)
        stake = min(risk, _AT_RISK * max(tally.budget, 0.0))
        trust = stake / risk if stake < risk else 1.0
        tally.budget -= stake
        notes[slot, members, n + STAKE] = stake
    rows.predictions[row.t] = min(max(base + trust * move, row.low), row.high)
    for k in range(1, members):
        shares[k] *= trust
        rest -= shares[k]
    rest, second = max(rest, 0.0), min(1, members - 1)
    for i in range(n):
        weight = rest * notes[slot, 0, i] + shares[1] * notes[slot, second, i]
        if members > TOP:
            weight += shares[2] * notes[slot, 2, i] + shares[3] * notes[slot, 3, i]
        rows.weights[row.t, i] = weight


@borrowing_kernel
def _learn(
    state: BlendState, tally: Record, feedback: Feedback, rows: Rows, row: _Row, work: _Work
) -> bool:
    """Teach all but the fits, and say whether the row has anything for those."""
    notes, outcome = rows.notes, rows.outcomes[row.t]
    n, members = len(work.cells), work.members
    tally.budget += notes[row.slot, members, n + STAKE]
    notes[row.slot, members, n + STAKE] = 0.0  # an overdue row comes again with its outcome
    if math.isnan(outcome):
        return False
    if feedback.kind >= LOSSES:  # a Mixer is told these cells only now
        for k in range(members):
            _note_forecast(notes, row, k, work.cells, 1.0)
    for k in range(min(members, TOP)):
        _expert_regrets(feedback, row, work, notes[row.slot, k, n + FORECAST], outcome)
        _add_regrets(state, tally, k, _KEEP if k else 1.0, work.new, n)
    if members == 1:
        return False
    base, move = notes[row.slot, 0, n + FORECAST], _move(notes, row.slot, work)
    if feedback.kind < LOSSES:
        _settle(feedback, tally, base, rows.predictions[row.t], outcome)
    rise = _tangent(feedback, row, base + move, outcome)
    tie = _TIE * (row.high - row.low) + 1e-14 * abs(base)
    for k in range(members):
        gap = notes[row.slot, k, n + FORECAST] - base - move
        work.new[k] = -rise * gap if abs(gap) > tie else 0.0
    _add_regrets(state, tally, TOP, 1.0, work.new, members)
    return row.high != row.low


@borrowing_kernel
def _tangent(feedback: Feedback, row: _Row, forecast: float, outcome: float) -> float:
    rise = slope(feedback.kind, feedback.level, forecast, outcome)
    return eased(rise, row.high - row.low, feedback.widest) if feedback.kind == LOG else rise


@borrowing_kernel
def _expert_regrets(
    feedback: Feedback, row: _Row, work: _Work, forecast: float, outcome: float
) -> None:
    """Put the regret of ``forecast`` against each expert in ``new``."""
    kind, level, cells = feedback.kind, feedback.level, work.cells
    if feedback.gradient:
        rise = _tangent(feedback, row, forecast, outcome)
        for i in range(len(cells)):
            work.new[i] = work.awake[i] * rise * (forecast - cells[i])
    else:
        own = value(kind, level, forecast, outcome)
        for i in range(len(cells)):
            work.new[i] = work.awake[i] * (own - value(kind, level, cells[i], outcome))


@borrowing_kernel
def _add_regrets(
    state: BlendState, tally: Record, k: int, keep: float, new: Floats, n: int
) -> None:
    if tally.unit == 0:  # the first regret seen is the unit, so that squares fit a double
        for i in range(n):
            tally.unit = max(tally.unit, abs(new[i]))
    scale, peak = 1 / max(tally.unit, 1e-300), keep * tally.peaks[k]
    for i in range(n):
        regret = min(max(new[i] * scale, -_HUGE), _HUGE)
        state.regrets[k, i] = keep * state.regrets[k, i] + regret
        state.squares[k, i] = keep * state.squares[k, i] + regret * regret
        peak = max(peak, regret * regret)
    tally.peaks[k] = peak


@borrowing_kernel
def _settle(feedback: Feedback, tally: Record, base: float, played: float, outcome: float) -> None:
    """Credit the budget with MLpol's loss and the allowance, and charge it the mix's own."""
    kind, level = feedback.kind, feedback.level
    allowed = (1 + _ALLOWANCE) * value(kind, level, base, outcome)
    tally.budget += allowed - value(kind, level, played, outcome)
    tally.extreme = max(tally.extreme, severity(kind, base, outcome))


@borrowing_kernel
def _refit(
    state: BlendState,
    tally: Record,
    feedback: Feedback,
    work: _Work,
    proposal: float,
    outcome: float,
) -> None:
    """Add the row to both fits, and step each towards its least squares."""
    tally.rows += 1
    tally.typical += (abs(proposal - outcome) - tally.typical) / min(tally.rows, 100)
    curvature, error = parabola(feedback.kind, feedback.level, proposal, outcome, tally.typical)
    for i in range(len(work.cells)):  # an expert asleep is taken to have agreed with the proposal
        work.new[i] = error + work.awake[i] * (work.cells[i] - proposal)
    lasting, recent = _add_errors(state, work.new, curvature)
    tally.recent_rows = _KEEP * tally.recent_rows + 1
    if tally.rows < _SETTLED or int(tally.rows) % 4 == 0:
        _descend(state, 0, _RIDGE * max(lasting, 0.0) / tally.rows)
    ridge = _RIDGE * max(recent, 0.0) / tally.recent_rows
    for _pair in range(2):  # the fit that forgets has further to go
        _descend(state, 1, ridge)


@borrowing_kernel
def _descend(state: BlendState, k: int, ridge: float) -> None:
    """Lower w'(G + ridge)w by moving weight within the steepest pair. ``pulls`` is G w."""
    grams, fits, pulls = state.grams, state.fits, state.pulls
    n = unsigned(fits.shape[1])
    most, least = -math.inf, math.inf
    for i in range(n):
        pull = pulls[k, i] + ridge * fits[k, i]
        least = min(least, pull)
        most = max(most, pull - np.float64(fits[k, i] <= 0) * 1e308)
    giver = taker = unsigned(0)
    for i in range(n):  # a second pass costs less than branches that cannot be foreseen
        pull = pulls[k, i] + ridge * fits[k, i]
        taker = max(taker, i * unsigned(pull <= least))
        giver = max(giver, i * unsigned((pull >= most) & (fits[k, i] > 0)))
    cross = _gram(grams, giver, taker, k)
    curve = _gram(grams, giver, giver, k) + _gram(grams, taker, taker, k) - 2 * cross + 2 * ridge
    moved = min(fits[k, giver], _SHORT * (most - least) / curve) if 0 < curve < math.inf else 0.0
    moved = moved if most > least else 0.0
    fits[k, giver] -= moved
    fits[k, taker] += moved
    for i in range(n):
        pulls[k, i] += moved * (_gram(grams, taker, i, k) - _gram(grams, giver, i, k))


@borrowing_kernel
def _gram(grams: Floats, i: int, j: int, k: int) -> float:
    width, two = unsigned(grams.shape[1]), unsigned(2)
    place = max(i * width + two * j, j * width + two * i)  # the later is in the lower triangle
    return float(grams.flat[place + unsigned(k)])


@borrowing_kernel
def _add_errors(state: BlendState, errors: Floats, curvature: float) -> tuple[float, float]:
    """Add a row to both fits, and return the residual w'G w of each."""
    grams, fits, pulls = state.grams, state.fits, state.pulls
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
            grams[i, unsigned(2 * j)] += product
            grams[i, unsigned(2 * j + 1)] = _KEEP * grams[i, unsigned(2 * j + 1)] + product
        pulls[0, i] += weighted * lasting
        pulls[1, i] = _KEEP * pulls[1, i] + weighted * recent
        first += fits[0, i] * pulls[0, i]
        second += fits[1, i] * pulls[1, i]
    return first, second
