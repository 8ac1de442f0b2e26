"""A policy to evaluate, in any of its forms, as its propensity for each logged action."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regretless._core.spaces import Interval
from regretless._errors import InputError
from regretless._evaluate.decisions import distinct_actions, listed, require
from regretless._tables.columns import Features, contexts
from regretless._types import Bools, Floats
from regretless._validation import numbers, positive

NEEDS_WIDTH = (
    "the action is continuous, so the log never repeats one value exactly. Give a width (width, or "
    "--width), and the policy draws evenly from a window that wide around its choice"
)
_VALUE = "value"
_CHUNK = 100_000  # contexts made at once
_TELLING = 20  # distinct actions, from which hardly any repeat is a sign of a continuum


class Policy(Protocol):
    """Anything that can say how likely it is to draw each action, as a ``Tuner`` can."""

    def propensities(self, xs: Any) -> ArrayLike: ...


class Logged(NamedTuple):
    """Checked rounds. ``densities`` says if the propensities are such, and is None if unknown.

    With ``choices``, the actions are places among these names. ``worths`` are a bidder's values.
    """

    actions: NDArray[Any]
    outcomes: Floats
    propensities: Floats
    densities: bool | None
    space: Interval | None = None
    choices: Sequence[str] = ()
    worths: Floats | None = None


class Choices(NamedTuple):
    """A policy that picks: its ``chances`` of the logged actions, and its ``picks`` as a feature.

    ``untried`` marks the rounds in which it picks an action that the log never took.
    """

    chances: Floats
    picks: NDArray[Any]
    untried: Bools


def looks_continuous(distinct: Sequence[float], rounds: int) -> bool:
    """Whether these actions are fractions that are hardly ever repeated."""
    rare = len(distinct) > max(_TELLING, 0.9 * rounds)
    return rare and any(0 < action % 1 < 1 for action in distinct)


def a_row_each(values: NDArray[Any], name: str, rounds: int) -> None:
    if len(values) != rounds:
        raise InputError(f"there are {rounds:,} outcomes but {len(values):,} {name}")


def from_target(log: Logged, target: Any, features: Features) -> Floats:
    """The propensities that ``target`` lists, or that it gives when asked."""
    if isinstance(target, str | os.PathLike) or np.isscalar(target):
        raise InputError(
            f"target is {target!r}, but must list a probability for each row or be a tuner. For a "
            "fixed action use choose=; for a store, target=Tuner.open(path)"
        )
    if hasattr(target, "propensities"):
        target = _asked(log, target, features)
    chances = numbers(target, "target", ndim=1)
    a_row_each(chances, "entries in target", len(log.outcomes))
    require(chances >= 0, "the target's probability cannot be negative")
    if log.densities is False:
        require(chances <= 1 + 1e-9, "a probability must be at most 1; for actions, use choose=")
    return chances


def _asked(log: Logged, policy: Any, features: Features) -> ArrayLike:
    xs = log.actions
    if log.choices and getattr(policy, "choices", ()):
        xs = np.array(log.choices)[xs]
    if not needs(policy):
        return np.asarray(policy.propensities(xs))
    names, given = list(policy.features), dict(features)
    if log.worths is not None:
        given.setdefault(_VALUE, log.worths)
    if absent := [name for name in needs(policy) if name not in given]:
        raise InputError(f"the policy needs features that were not given: {listed(absent)}")
    more = [given[_VALUE] if log.worths is None else log.worths] if _bids(policy) else []
    chunks = (slice(start, start + _CHUNK) for start in range(0, len(xs), _CHUNK))
    return np.concatenate(
        [
            policy.propensities(
                xs[c], contexts(given, names, c) or None, *(each[c] for each in more)
            )
            for c in chunks
        ]
    )


def needs(policy: Any) -> list[str]:
    """The columns that a policy must be given: its features, and a ``Bidder``'s value."""
    return [*(getattr(policy, "features", None) or ()), *[_VALUE] * _bids(policy)]


def _bids(policy: Any) -> bool:
    return getattr(policy, "_trade", None) == "bid"


def from_choices(log: Logged, choose: Any, width: float | None) -> Choices:
    rounds = len(log.outcomes)
    if log.actions.ndim != 1:
        raise InputError("choose needs actions of one axis; give the policy's densities as target")
    fixed = isinstance(choose, str) or not hasattr(choose, "__iter__")
    picks, codes = distinct_actions([choose] if fixed else choose, "choose")
    codes = np.repeat(codes, rounds) if fixed else codes
    a_row_each(codes, "entries in choose", rounds)
    if width is not None:
        centres = numbers(picks, "choose")[codes]
        chances = _window(log, centres, positive(width, "width"))
        return Choices(chances, centres, np.zeros(rounds, bool))
    taken, places = distinct_actions(log.actions)
    if log.densities or (log.densities is None and looks_continuous(taken, rounds)):
        raise InputError(NEEDS_WIDTH)
    if log.choices and isinstance(picks[0], str):
        taken = [log.choices[place] for place in taken]
    if isinstance(picks[0], str) != isinstance(taken[0], str):
        raise InputError(f"choose has {picks[0]!r}, but the actions are such as {taken[0]!r}")
    if log.actions.dtype.kind == "f":  # 0.1 stands for the nearest value of the log's own type
        picks = np.array(picks, log.actions.dtype).tolist()
    known = {action: place for place, action in enumerate(taken)}
    wanted = np.array([known.get(pick, -1) for pick in picks])[codes]
    return Choices((wanted == places).astype(np.float64), codes, wanted < 0)


def _window(log: Logged, centres: Floats, width: float) -> Floats:
    """The density of an even draw around each centre, cut to the space."""
    if log.densities is False:
        raise InputError("width is for a continuous action, but this log's actions are discrete")
    lows, highs, actions = centres - width / 2, centres + width / 2, numbers(log.actions, "actions")
    if (space := log.space) is not None:
        require((space.lo <= centres) & (centres <= space.hi), f"the choice is outside {space}")
        lows, highs = np.maximum(lows, space.lo), np.minimum(highs, space.hi)
    require(lows < highs, f"a width of {width:g} is lost in rounding")
    return ((lows <= actions) & (actions <= highs)) / (highs - lows)
