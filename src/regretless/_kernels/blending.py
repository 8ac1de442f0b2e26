"""MLpol, and the default mixer: MLpol over two MLpols and two least-squares fits on the simplex.

Step t predicts row t, if there is one, and then learns row t - ``delay``. ``notes`` is a ring that
keeps the members' weights for each row until it is learned; its last line weighs the members.
"""

import math

import numpy as np

from regretless._kernels.jit import inline_kernel, kernel
from regretless._kernels.scoring import combine, parabola, slope, value
from regretless._types import Floats

TOP = 2
"""The lines of ``regrets`` and ``squares``: MLpol, the forgetful MLpol, and MLpol over members."""

UNIT, ROWS, TYPICAL, COUNTS, PEAKS, TALLIES = 0, 1, 2, 3, 5, 8
"""Places in ``tallies``. There are two counts, one a fit, and three peaks."""

_KEEP = 0.9  # of the past, in each row, by the forgetful members
_RIDGE = 3.0  # in rows of the fit's own mean square error
_HEAD_START = 3.0  # of MLpol over the other members, in largest one-row regrets
_STEPS = (1, 2)  # a row, for each fit: the one that forgets has further to go
_SHORT = 0.9  # a full step would tie its pair, and leave the next choice to rounding
_TIE = 1e-7  # of a row's spread: MLpol has no scale, so it would take rounding error for evidence
_HUGE = 1e100


@inline_kernel
def _keep_awake(notes: Floats, slot: int, k: int, forecasts: Floats, t: int) -> None:
    """Normalise member k over those awake. If they have no weight, use MLpol's, or equal ones."""
    n, total = forecasts.shape[1], 0.0
    for i in range(n):
        if math.isnan(forecasts[t, i]):
            notes[slot, k, i] = 0.0
        total += notes[slot, k, i]
    if total < 1e-300:
        for i in range(n):
            weight = notes[slot, 0, i] if k else 1.0 - math.isnan(forecasts[t, i])
            notes[slot, k, i] = weight
            total += weight
    scale = 1 / total
    for i in range(n):
        notes[slot, k, i] *= scale


@inline_kernel
def _descend(grams: Floats, fits: Floats, pulls: Floats, k: int, ridge: float) -> None:
    """Lower w'(G + ridge)w by moving weight between the steepest pairs. ``pulls`` is G w."""
    n = fits.shape[1]
    for _ in range(_STEPS[k]):
        giver = taker = 0
        most, least = -math.inf, math.inf
        for i in range(n):
            pull = pulls[k, i] + ridge * fits[k, i]
            taker, least = (i, pull) if pull < least else (taker, least)
            pull = pull if fits[k, i] > 0 else -math.inf
            giver, most = (i, pull) if pull > most else (giver, most)
        curve = grams[k, giver, giver] + grams[k, taker, taker] - 2 * grams[k, giver, taker]
        curve += 2 * ridge
        moved = min(fits[k, giver], _SHORT * (most - least) / curve) if curve > 0 else 0.0
        if moved == 0:
            break
        fits[k, giver] -= moved
        fits[k, taker] += moved
        for i in range(n):
            pulls[k, i] += moved * (grams[k, taker, i] - grams[k, giver, i])


@inline_kernel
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
def blend(
    state: tuple[Floats, ...],
    loss: tuple[int, float, bool],
    rows: tuple[Floats, ...],
    steps: tuple[int, int, int],
) -> None:
    """Run steps first to last. With one member this is MLpol; with two, the fits are left out."""
    regrets, squares, tallies, grams, fits, pulls = state
    kind, level, gradient = loss
    forecasts, outcomes, _, notes, weights, predictions = rows
    first, last, delay = steps
    n, members = forecasts.shape[1], notes.shape[1] - 1
    gaps, new, said = np.empty(n), np.empty(max(n, members)), np.empty(members)
    shares = np.empty(members)
    for step in range(first, last):
        if step < len(forecasts):
            t, slot, total = step, step % len(notes), 0.0
            for k in range(members):
                if k < TOP:
                    peak = tallies[PEAKS + k] + 1e-300
                    for i in range(n):
                        notes[slot, k, i] = max(regrets[k, i], 0.0) / (squares[k, i] + peak)
                else:
                    for i in range(n):
                        notes[slot, k, i] = fits[k - TOP, i]
                _keep_awake(notes, slot, k, forecasts, t)
            peak = tallies[PEAKS + TOP] + 1e-300
            for k in range(members):
                lead = regrets[TOP, k] + (0.0 if k else _HEAD_START * math.sqrt(peak))
                notes[slot, members, k] = max(lead, 0.0) / (squares[TOP, k] + peak)
                total += notes[slot, members, k]
            for k in range(members):
                shares[k] = notes[slot, members, k] / total if total > 0 else (0.0 if k else 1.0)
            for i in range(n):
                weight = 0.0
                for k in range(members):
                    weight += shares[k] * notes[slot, k, i]
                weights[t, i] = weight
            predictions[t] = combine(weights, forecasts, t)

        t = step - delay
        if t < 0 or math.isnan(outcomes[t]):
            continue
        slot, outcome, mixed, spread = t % len(notes), outcomes[t], predictions[t], 0.0
        for i in range(n):  # an expert asleep is taken to have agreed with the mix
            gaps[i] = 0.0 if math.isnan(forecasts[t, i]) else forecasts[t, i] - mixed
            spread = max(spread, abs(gaps[i]))
        for k in range(members):
            gap = 0.0
            for i in range(n):
                gap += notes[slot, k, i] * gaps[i]
            said[k] = gap if abs(gap) > _TIE * spread else 0.0

        for k in range(min(members, TOP)):
            if gradient:
                tilt = slope(kind, level, mixed + said[k], outcome)
                for i in range(n):
                    new[i] = 0.0 if math.isnan(forecasts[t, i]) else tilt * (said[k] - gaps[i])
            else:
                own = value(kind, level, mixed + said[k], outcome)
                for i in range(n):
                    regret = own - value(kind, level, forecasts[t, i], outcome)
                    new[i] = 0.0 if math.isnan(regret) else regret
            _add_regrets(regrets, squares, tallies, k, _KEEP if k else 1.0, new, n)
        if members == 1:
            continue
        tilt = slope(kind, level, mixed, outcome)
        for k in range(members):
            new[k] = -tilt * said[k]
        _add_regrets(regrets, squares, tallies, TOP, 1.0, new, members)
        if members == TOP or spread == 0:
            continue

        tallies[ROWS] += 1
        tallies[TYPICAL] += (abs(mixed - outcome) - tallies[TYPICAL]) / min(tallies[ROWS], 100)
        curvature, error = parabola(kind, level, mixed, outcome, tallies[TYPICAL])
        for i in range(n):
            gaps[i] += error
        for k in range(2):
            keep, fitted = _KEEP if k else 1.0, 0.0
            for i in range(n):
                fitted += fits[k, i] * gaps[i]
                weighted = curvature * gaps[i]
                for j in range(n):
                    grams[k, i, j] = keep * grams[k, i, j] + weighted * gaps[j]
            residual = 0.0
            for i in range(n):
                pulls[k, i] = keep * pulls[k, i] + curvature * gaps[i] * fitted
                residual += fits[k, i] * pulls[k, i]
            tallies[COUNTS + k] = keep * tallies[COUNTS + k] + 1
            ridge = _RIDGE * max(residual, 0.0) / tallies[COUNTS + k]
            _descend(grams, fits, pulls, k, ridge)
