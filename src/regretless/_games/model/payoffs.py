"""A user's payoffs, as an array or a callable, turned into checked numbers."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from regretless._core.spaces import Finite, Region, Space
from regretless._errors import InputError
from regretless._games.model.joint import BLOCK
from regretless._limits import MAX_MAGNITUDE, MAX_PAYOFFS, MAX_PLAYERS
from regretless._types import Floats
from regretless._validation import numbers, within_limit

Formula = Callable[..., Any]
"""Takes one array of actions per player."""


def check_size(counts: Sequence[int], advice: str = "") -> None:
    """Refuse a table for players with these numbers of actions, if it is too large."""
    within_limit(len(counts), MAX_PLAYERS, "players", advice)
    size = len(counts) * math.prod(counts)
    if not advice:
        advice = "Use fewer players or actions."
        if size < 10**15:
            actions = " x ".join(map(str, counts))
            advice = f"The table for {actions} actions takes {size * 8 / 1e9:,.1f} GB. {advice}"
    within_limit(size, MAX_PAYOFFS, "payoffs", advice)


def payoff_array(payoffs: Any) -> Floats:
    """A checked copy of a (players, n1, ..., nm) array, whose size is known before the copy."""
    shape: list[int] = []
    first = payoffs
    while isinstance(first, list | tuple) and first and len(shape) <= MAX_PLAYERS:
        shape.append(len(first))
        first = first[0]
    shape += getattr(first, "shape", ())
    if len(shape) < 2 or shape[0] != len(shape) - 1 or 0 in shape:
        raise InputError(
            "payoffs must have shape (players, n1, ..., nm): one table for each player, with one "
            f"axis for each player and at least one action on it. These have shape {tuple(shape)}"
        )
    check_size(shape[1:])
    return numbers(payoffs, "payoffs")


def shown(space: Space, points: Floats) -> Any:
    """A copy of (..., dimensions) points as users see them: indices, numbers or vectors."""
    if isinstance(space, Region):
        return points.copy()
    return points[..., 0].astype(np.int64 if isinstance(space, Finite) else np.float64)


def evaluate(
    formula: Formula,
    spaces: Sequence[Space],
    points: Sequence[Floats],
    outputs: int,
    name: str,
    inputs: str = "actions",
) -> Floats:
    """``formula``'s (outputs, ...) results on each player's (..., dimensions) points.

    The points broadcast. The formula sees them flat and of equal length, a block at a time, so
    that one which stacks its arguments works too.
    """
    shape = np.broadcast_shapes(*(each.shape[:-1] for each in points))
    full = [np.broadcast_to(each, (*shape, each.shape[-1])) for each in points]
    size = math.prod(shape)
    if size * len(points) > BLOCK and size > 1:
        axis = int(np.argmax(shape))
        halves = zip(*(np.array_split(each, 2, axis) for each in full), strict=True)
        parts = [evaluate(formula, spaces, half, outputs, name, inputs) for half in halves]
        return np.concatenate(parts, axis + 1)

    flat = [each.reshape(size, -1) for each in full]
    try:
        returned = formula(*map(shown, spaces, flat))
    except (TypeError, ValueError) as error:
        error.add_note(
            f"The {name} got {len(flat)} arrays, each of {size} {inputs} of one player. It must "
            "work on arrays: use np.where for if, np.maximum for max, and np.exp for math.exp."
        )
        raise
    results = _stacked(returned, outputs, size, name)
    if not -MAX_MAGNITUDE <= results.min() <= results.max() <= MAX_MAGNITUDE:
        output, row = np.argwhere(~(np.abs(results) <= MAX_MAGNITUDE))[0]
        actions = [shown(s, each[row]).tolist() for s, each in zip(spaces, flat, strict=True)]
        raise InputError(
            f"the {name} returned {results[output, row]} as result {output} at the {inputs} "
            f"{actions}; it must be finite, and at most {MAX_MAGNITUDE:g} in size"
        )
    return results.reshape(outputs, *shape)


def _stacked(returned: Any, outputs: int, size: int, name: str) -> Floats:
    if outputs == 1 and not isinstance(returned, list | tuple) and np.ndim(returned) < 2:
        returned = [returned]
    several = isinstance(returned, list | tuple) or np.ndim(returned) == 2
    if not several or len(returned) != outputs:
        got = len(returned) if several else f"one {type(returned).__name__}"
        raise InputError(f"the {name} must return {outputs} array(s), but returned {got}")
    results = np.empty((outputs, size))
    for row, each in zip(results, map(np.asarray, returned), strict=True):
        if each.shape not in ((), (size,)) or each.dtype.kind not in "biuf":
            raise InputError(
                f"the {name} must return one real number per joint action: for {size} of them it "
                f"returned shape {each.shape} and type {each.dtype}"
            )
        row[:] = each
    return results


def crossed(actions: Sequence[Floats]) -> list[Floats]:
    """Each player's (count, dimensions) actions on an axis of their own, to broadcast."""
    axes = range(len(actions))
    return [
        each.reshape(*(len(each) if axis == player else 1 for axis in axes), -1)
        for player, each in enumerate(actions)
    ]
