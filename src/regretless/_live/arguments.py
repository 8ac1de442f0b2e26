"""A caller's actions, limits, lines and old logs, checked against a tuner's space."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from regretless._core.spaces import Finite, Interval, dimensions
from regretless._decisions.records import Line, Point
from regretless._decisions.scale import Scale
from regretless._decisions.settings import TunerSettings
from regretless._errors import InputError
from regretless._limits import MAX_KEY_LENGTH, MAX_MAGNITUDE
from regretless._live.draws import Window
from regretless._types import Action, Floats
from regretless._validation import number, numbers, within_limit

_NARROWEST = 1e-15  # share of an axis; limits closer than this fix the action


def actions(settings: TunerSettings, xs: Any, name: str) -> Floats:
    """A list of actions, a row each. A name that is not among the choices becomes -1."""
    if settings.choices and (isinstance(xs, list | tuple) or np.ndim(xs) == 1):
        places = {choice: place for place, choice in enumerate(settings.choices)}
        xs = [places.get(x, -1) if isinstance(x, str) else x for x in xs]
    rows, width = numbers(xs, name), dimensions(settings.space)
    if rows.ndim == 1 and (width == 1 or not len(rows)):
        rows = rows.reshape(-1, width)
    if rows.ndim != 2 or rows.shape[1] != width:
        raise InputError(f"{name} must list actions of {settings.space}, not shape {rows.shape}")
    return rows


def action(settings: TunerSettings, x: Any, name: str) -> Point:
    """One action, which need not lie in the space."""
    if isinstance(x, str) and settings.choices:
        if x not in settings.choices:
            raise InputError(f"{name} is {x!r}, which is not among the choices")
        x = settings.choices.index(x)
    found, width = numbers(x, name), dimensions(settings.space)
    if found.ndim > 1 or found.size != width:
        raise InputError(f"{name} must be one action of {settings.space}, not {x!r}")
    return tuple(found.ravel().tolist())


def used(settings: TunerSettings, scale: Scale, x: Any, name: str) -> Point:
    found = action(settings, x, name)
    if not scale.holds(np.array([found]))[0]:
        raise InputError(f"{name} is {x}, which is not in {settings.space}")
    return found


def key(given: Any) -> str:
    if isinstance(given, str):
        within_limit(len(given), MAX_KEY_LENGTH, "characters in a key")
    if not (isinstance(given, str) and given and given.isprintable()):
        raise InputError(f"a key must be printable text, and not empty: {given!r:.60}")
    return str.__str__(given)


def window(settings: TunerSettings, scale: Scale, low: Any, high: Any) -> Window:
    """The part of the space from ``low`` to ``high``. None, also on one axis, is no limit."""
    space = settings.space
    whole = np.array([[0.0], [space.n - 1]] if isinstance(space, Finite) else space._corners())
    lows = np.maximum(whole[0], _limit(settings, low, "low", whole[0], -np.inf))
    highs = np.minimum(whole[1], _limit(settings, high, "high", whole[1], np.inf))
    if isinstance(space, Finite):
        lows, highs = np.ceil(lows), np.floor(highs)
    if (lows > highs).any():
        raise InputError(f"no action of {space} is at least low={low} and at most high={high}")
    first, last = scale.points(np.array([lows, highs]))
    last = np.where(last - first < _NARROWEST, first, last)
    limits = tuple(first.tolist()), tuple(last.tolist())
    return Window(limits, tuple(lows.tolist()), tuple(highs.tolist()))


def below(
    settings: TunerSettings, scale: Scale, given: Window | None, most: float
) -> Window | None:
    """The part of a window on an interval, or of all of it, that is at most ``most``."""
    if most >= (given.high[0] if given else scale.axes[0][1]):
        return given
    return window(settings, scale, given and given.low[0], most)


def _limit(settings: TunerSettings, given: Any, name: str, ends: Floats, endless: float) -> Point:
    if given is None:
        given = ends
    elif not isinstance(given, str):
        parts = np.array(given, dtype=object, ndmin=1)
        if parts.shape == ends.shape:
            pairs = zip(parts, ends, strict=True)
            given = [end if np.ndim(x) == 0 and x in (None, endless) else x for x, end in pairs]
    return action(settings, given, name)


def line(settings: TunerSettings, holds: Any, slope: float) -> Line:
    space = settings.space
    if holds is None:
        raise InputError("a slope needs the interval on which it holds")
    if settings.features:
        raise InputError(
            "a tuner with features takes no holds; for prices or bids, use a Pricer or a Bidder"
        )
    if not isinstance(space, Interval):
        raise InputError(f"an outcome can hold on an interval only in an Interval, not {space}")
    try:
        low, high = holds
    except (TypeError, ValueError):
        raise InputError(f"holds must be a low and a high end, not {holds!r}") from None
    slope = number(slope, "slope")
    if abs(slope) * max(abs(space.lo), abs(space.hi)) > MAX_MAGNITUDE:
        raise InputError(f"a slope of size {abs(slope):g} implies outcomes past {MAX_MAGNITUDE:g}")
    return Line(
        space.lo if low is None or low == -np.inf else number(low, "the low end"),
        space.hi if high is None or high == np.inf else number(high, "the high end"),
        slope,
    )


def named(choices: Sequence[str], action: Action) -> Any:
    """An action for JSON: a choice's name, a number or a list of numbers."""
    return choices[int(action)] if choices else np.asarray(action).tolist()
