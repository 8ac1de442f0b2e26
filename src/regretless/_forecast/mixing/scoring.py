"""The losses of a forecast: value, slope and a local parabola. Each is convex in the forecast."""

import math

from regretless._kernels.jit import borrowing_kernel
from regretless._types import Floats

SQUARE, ABSOLUTE, PERCENTAGE, PINBALL, LOG, LOSSES, GAINS = range(7)

FLOOR = 1e-9  # below this chance of what happened, the log loss goes on along its tangent
WORST_SURPRISE = 1 - math.log(FLOOR)
_TINY = 1e-100


@borrowing_kernel
def value(kind: int, level: float, forecast: float, outcome: float) -> float:
    """The loss. ``level`` is the pinball's quantile."""
    error = forecast - outcome
    if kind == SQUARE:
        return error * error
    if kind == ABSOLUTE:
        return abs(error)
    if kind == PERCENTAGE:
        return abs(error / outcome)
    if kind == PINBALL:
        return (1 - level) * error if error > 0 else -level * error
    if kind == LOG:
        return outcome * _surprise(forecast) + (1 - outcome) * _surprise(1 - forecast)
    return forecast if kind == LOSSES else -forecast


@borrowing_kernel
def _surprise(chance: float) -> float:
    return 1 - chance / FLOOR - math.log(FLOOR) if chance < FLOOR else -math.log(chance)


@borrowing_kernel
def slope(kind: int, level: float, forecast: float, outcome: float) -> float:
    """The loss's derivative in the forecast; 0 at a kink."""
    error = forecast - outcome
    if kind == SQUARE:
        return 2 * error
    if kind == LOG:
        return (1 - outcome) / max(1 - forecast, FLOOR) - outcome / max(forecast, FLOOR)
    if kind >= LOSSES:
        return 1.0 if kind == LOSSES else -1.0
    if error == 0:
        return 0.0
    if kind == PINBALL:
        return 1 - level if error > 0 else -level
    return math.copysign(1.0 if kind == ABSOLUTE else 1 / outcome, error)


@borrowing_kernel
def eased(rise: float, spread: float, widest: float) -> float:
    """The slope, lessened until its tangent rises at most ``widest`` over the forecasts' spread."""
    return math.copysign(widest / spread, rise) if abs(rise) * spread > widest else rise


@borrowing_kernel
def parabola(
    kind: int, level: float, forecast: float, outcome: float, typical: float
) -> tuple[float, float]:
    """(c, e) such that c (e + d)^2 stands for the loss of ``forecast`` + d, up to scale and shift.

    A kinked loss is curved only on average, by about the inverse of the ``typical`` absolute error.
    """
    if kind == SQUARE:
        return 1.0, forecast - outcome
    if kind == LOG:
        return 1 / max(forecast * (1 - forecast), 1e-3), forecast - outcome
    if kind == PINBALL:
        return 1.0, slope(kind, level, forecast, outcome) * typical / (2 * level * (1 - level))
    curvature = 1.0 if kind == ABSOLUTE else 1 / abs(outcome)
    return curvature, slope(ABSOLUTE, level, forecast, outcome) * typical


@borrowing_kernel
def exposure(kind: int, level: float, base: float, forecast: float, extreme: float) -> float:
    """The most that ``forecast`` can lose beyond ``base``, whatever the outcome.

    Two losses have no such limit, so their outcome is taken to have ``severity`` <= ``extreme``.
    """
    move = abs(forecast - base)
    if kind == SQUARE:
        return move * (move + 2 * extreme)
    if kind == PERCENTAGE:
        return move * extreme / max(abs(base), _TINY)
    if kind == PINBALL:
        return move * (1 - level if forecast > base else level)
    if kind == LOG:
        return move / max(1 - forecast if forecast > base else forecast, FLOOR)
    return move


@borrowing_kernel
def severity(kind: int, base: float, outcome: float) -> float:
    """How hard an outcome can punish a move away from ``base``: see ``exposure``."""
    if kind != PERCENTAGE:
        return abs(base - outcome)
    ratio = base / outcome  # an outcome across 0 from the forecast might as well have been at 0
    return min(ratio, 1 / _TINY) if ratio > 0 else 1 / _TINY


@borrowing_kernel
def score(
    kind: int, level: float, slopes: bool, forecasts: Floats, outcomes: Floats, out: Floats
) -> None:
    """The value or the slope of each cell, against its row's outcome; NaN if either is missing."""
    for t in range(len(forecasts)):
        for i in range(forecasts.shape[1]):
            forecast, outcome = forecasts[t, i], outcomes[t]
            if math.isnan(forecast + outcome):
                out[t, i] = math.nan
            elif slopes:
                out[t, i] = slope(kind, level, forecast, outcome)
            else:
                out[t, i] = value(kind, level, forecast, outcome)


@borrowing_kernel
def combine(weights: Floats, forecasts: Floats, t: int) -> float:
    """Row t's weighted mean over the experts awake, which rounding cannot push outside them."""
    total, low, high = 0.0, math.inf, -math.inf
    for i in range(forecasts.shape[1]):
        forecast = forecasts[t, i]
        if not math.isnan(forecast):
            total += weights[t, i] * forecast
            low, high = min(low, forecast), max(high, forecast)
    return min(max(total, low), high)
