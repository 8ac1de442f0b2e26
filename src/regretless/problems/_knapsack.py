"""The exponent of a greedy knapsack heuristic."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.batches import PiecewiseBatch
from regretless._errors import InputError
from regretless._limits import MAX_KNAPSACK_ITEMS, MAX_PIECES
from regretless._types import Floats, Ints
from regretless._validation import number, numbers, within_limit
from regretless.problems._greedy import steps
from regretless.problems._problem import Problem, Terms, same_length

Instance = tuple[ArrayLike, ArrayLike, float]

_EPSILON = float(np.finfo(np.float64).eps)
_FULL = 2**61  # the capacity, in the whole units that make sums of weights exact
_SLACK = 1e-14  # the share by which rounding may lift a sum of weights above the capacity


def knapsack(
    instances: Iterable[Instance] | ArrayLike | None = None,
    weights: ArrayLike | None = None,
    capacity: float | None = None,
    *,
    values: ArrayLike | None = None,
    low: float = 0.0,
    high: float = 10.0,
) -> Problem:
    """Greedy packs by ``value / weight**rho``, skipping items that do not fit.

    The loss is minus the value packed, and holds for every real rho.

    Of two items with equal scores the lighter goes first, as it does just above that rho. Items
    fit if their weights exceed the capacity by no more than rounding (1 part in 1e14), and one of
    weight 0 always fits. Breakpoints that only rounding tells apart are made one.

    Args:
        instances: A (values, weights, capacity) for each round; or a single instance's values.
        weights: A single instance's weights.
        capacity: A single instance's capacity.
        values: A single instance's values, by name.
        low: The lowest rho that ``tune`` searches by default.
        high: The highest.

    >>> loss = knapsack([0.99, 0.99, 1.01], [1, 1, 1.01], 2)[0]
    >>> loss.breaks.round(5).tolist(), loss.values.tolist()
    ([2.01005], [-1.01, -1.98])
    """
    low, high = number(low, "low"), number(high, "high")
    if low >= high:
        raise InputError(f"low must be below high, but they are {low:g} and {high:g}")
    single = (instances if values is None else values, weights, capacity)
    if values is None and weights is None and capacity is None and isinstance(instances, Iterable):
        checked = [_checked(each, f"instances[{t}]: ") for t, each in enumerate(instances)]
    elif all(part is not None for part in single) and (instances is None or values is None):
        checked = [_checked(single, "")]
    else:
        raise TypeError("give a list of (values, weights, capacity), or those three arguments")
    if not checked:
        raise InputError("there are no instances: give at least one")
    losses = _losses(*_sweep(checked))
    rule = "Items are packed, while they fit, in order of value divided by weight to the power rho."
    terms = Terms("rho", "value", "instance", rule=rule)
    return Problem(losses, terms, low, high, (False, False), rounded_breaks=True)


def _checked(instance: Any, where: str) -> tuple[Floats, Floats, float]:
    try:
        values, weights, capacity = instance
    except (TypeError, ValueError):
        raise InputError(f"{where}an instance must be (values, weights, capacity)") from None
    try:
        values, weights = numbers(values, "values", ndim=1), numbers(weights, "weights", ndim=1)
        same_length(values=values, weights=weights)
        within_limit(len(values), MAX_KNAPSACK_ITEMS, "items in one instance")
        for name, amounts in (("values", values), ("weights", weights)):
            if amounts[i := amounts.argmin()] < 0:
                raise InputError(f"{name}[{i}] is {amounts[i]:g}; it cannot be negative")
        if (capacity := number(capacity, "capacity")) < 0:
            raise InputError(f"capacity is {capacity:g}; it cannot be negative")
    except InputError as error:
        raise type(error)(f"{where}{error}") from None
    return values, weights, capacity


def _sweep(instances: list[tuple[Floats, Floats, float]]) -> tuple[Ints, Floats, Floats, Floats]:
    """For every piece: its round, bounds on where it starts, and the value packed."""
    all_values, all_weights, capacities = zip(*instances, strict=True)
    count = len(instances)
    values, weights = np.concatenate(all_values), np.concatenate(all_weights)
    rounds = np.arange(count).repeat([len(each) for each in all_values])
    limits = np.array(capacities)[rounds]
    weightless = np.bincount(rounds, values * (weights == 0), count)

    # Worthless items come last whatever rho is, so they take no room from the others.
    kept = np.flatnonzero((values > 0) & (weights > 0) & (weights <= limits * (1 + _SLACK)))
    kept = kept[np.lexsort((-values[kept], -weights[kept], rounds[kept]))]
    amounts = np.column_stack([values[kept], weights[kept]])
    items = np.hstack([amounts, np.log(amounts)])
    sizes = (weights[kept] / limits[kept] * _FULL).astype(np.int64)
    room = int(_FULL * (1 + _SLACK))
    largest = np.zeros(count)
    np.maximum.at(largest, rounds[kept], np.abs(items[:, 2:]).max(axis=1))
    noises = (8 * _EPSILON * (1 + largest)).tolist()
    ends = np.searchsorted(rounds[kept], np.arange(count + 1)).tolist()

    curves, total = [], 0
    for t in range(count):
        own = slice(ends[t], ends[t + 1])
        curves.append(np.array(steps(items[own], sizes[own], room, noises[t])))
        total += len(curves[t]) // 3
        within_limit(total, MAX_PIECES, "pieces", "Give fewer instances at a time.")
    lows, highs, packed = np.concatenate(curves).reshape(-1, 3).T
    rounds = np.arange(count).repeat([len(curve) // 3 for curve in curves])
    return rounds, lows, highs, packed + weightless[rounds]


def _losses(rounds: Ints, lows: Floats, highs: Floats, packed: Floats) -> PiecewiseBatch:
    """Settle the breakpoints, then drop empty pieces and those that change nothing."""
    starts, inner = lows.copy(), np.isfinite(lows)
    starts[inner] = _common_points(lows[inner], highs[inner])
    wide = np.append((starts[1:] > starts[:-1]) | ~inner[1:], True)
    rounds, starts, packed, inner = rounds[wide], starts[wide], packed[wide], inner[wide]
    new = ~inner | (np.abs(packed - np.roll(packed, 1)) > 4 * _EPSILON * packed)
    offsets = np.searchsorted(rounds[new & inner], np.arange(rounds[-1] + 2))
    losses, right = 0.0 - packed[new], np.zeros(rounds[-1] + 1, bool)
    return PiecewiseBatch(offsets, starts[new & inner], losses, np.zeros(len(losses)), right)


def _common_points(lows: Floats, highs: Floats) -> Floats:
    """A point for each interval: the shortest decimal in the run of intervals that overlap it.

    Were one crossing rounded differently in two instances, the summed loss would have a sliver
    between the two with a total that no rho attains. Short decimals put a tie at 1 on 1 exactly.
    """
    order = np.argsort(lows)
    lows, reach = lows[order], np.maximum.accumulate(highs[order])
    opens = np.ones(len(lows), bool)
    opens[1:] = lows[1:] > reach[:-1]
    lows, highs = lows[opens], reach[np.roll(opens, -1)]
    middles = 0.5 * (lows + highs)
    points = middles.copy()
    for digits in range(15, -1, -1):
        short = middles.round(digits) + 0.0  # which turns -0.0 into 0.0
        np.copyto(points, short, where=(lows <= short) & (short <= highs))
    common = np.empty(len(order))
    common[order] = points[opens.cumsum() - 1]
    return common
