"""The exponents of a greedy heuristic for a knapsack with several resources."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regretless._core.batches import WORKING_SET
from regretless._core.spaces import Box
from regretless._errors import InputError
from regretless._kernels.jit import kernel
from regretless._limits import MAX_DIMENSIONS, MAX_KNAPSACK_ITEMS
from regretless._types import Floats, Ints
from regretless._validation import numbers, within_limit
from regretless.problems._knapsack import _SLACK
from regretless.problems._problem import BoxProblem, same_length

_UNUSED = 1e-9  # the share of a resource that a score counts for an item which needs less


@kernel
def _pack(orders: Ints, values: Floats, shares: Floats) -> Floats:
    """The value packed in each order. Every capacity is 1."""
    totals, room = np.empty(len(orders)), np.empty(shares.shape[1])
    for row in range(len(orders)):
        for k in range(len(room)):
            room[k] = 1 + _SLACK
        totals[row] = 0.0
        for item in orders[row]:
            fits = True
            for k in range(len(room)):
                fits &= shares[item, k] <= room[k]
            if fits:
                totals[row] += values[item]
                for k in range(len(room)):
                    room[k] -= shares[item, k]
    return totals


@dataclass(frozen=True, eq=False)
class _Greedy:
    """One instance's loss. ``shares`` has a row an item: what it takes of each capacity."""

    values: Floats
    shares: Floats

    def __call__(self, exponents: Floats) -> Floats:
        rows = numbers(exponents, "exponents", ndim=2)
        if rows.shape[1] != self.shares.shape[1]:
            raise InputError(
                f"expected {self.shares.shape[1]} exponents a row, not {rows.shape[1]}"
            )
        logs = np.log(np.maximum(self.shares, _UNUSED))
        packed, height = np.empty(len(rows)), WORKING_SET // (1 + len(self.values))
        for start in range(0, len(rows), height):
            # Unlike a matrix product, this gives a point the same scores in any company.
            ranks = np.einsum("mk,nk->mn", rows[start : start + height], logs) - np.log(self.values)
            orders = ranks.argsort(axis=1, kind="stable")
            packed[start : start + height] = _pack(orders, self.values, self.shares)
        return 0.0 - packed


def multi_knapsack(
    instances: Iterable[tuple[ArrayLike, ArrayLike, ArrayLike]],
    *,
    low: float = 0.0,
    high: float = 3.0,
) -> BoxProblem:
    """Greedy packs by ``value / (weight1**rho1 * weight2**rho2 ...)``, skipping what does not fit.

    Each resource, such as processors or memory, has a capacity and an exponent of its own. The loss
    is minus the value packed, and jumps on the planes where two items' scores are equal. It is a
    callable on a ``Box``, so the meter searches for its best exponents.

    Of two items with equal scores the earlier goes first. A weight below 1e-9 of its capacity, 0
    included, is scored as that much.

    Args:
        instances: A (values, weights, capacities) for each round. ``weights`` has a row for each
            item and a column for each resource.
        low: The lowest exponent in the problem's ``space``.
        high: The highest.

    >>> losses = multi_knapsack([([3, 2, 2], [[4, 1], [2, 2], [2, 2]], [4, 4])])
    >>> losses[0]([[0, 1], [1, 0]]).tolist()
    [-3.0, -4.0]
    """
    if not isinstance(instances, Iterable):
        raise TypeError("give a list of (values, weights, capacities)")
    losses = [_checked(each, f"instances[{t}]: ") for t, each in enumerate(instances)]
    resources = sorted({loss.shares.shape[1] for loss in losses})
    if not resources:
        raise InputError("there are no instances: give at least one")
    if len(resources) > 1:
        raise InputError(f"every instance must have the same number of resources, not {resources}")
    return BoxProblem(Box([low] * resources[0], [high] * resources[0]), losses)


def _checked(instance: Any, where: str) -> _Greedy:
    try:
        values, weights, capacities = instance
    except (TypeError, ValueError):
        raise InputError(f"{where}an instance must be (values, weights, capacities)") from None
    try:
        values, weights = numbers(values, "values", ndim=1), numbers(weights, "weights", ndim=2)
        capacities = numbers(capacities, "capacities", ndim=1)
        same_length(values=values, weights=weights)
        same_length(capacities=capacities, resources=weights[0])
        within_limit(len(values), MAX_KNAPSACK_ITEMS, "items in one instance")
        within_limit(len(capacities), MAX_DIMENSIONS, "resources")
        for name, amounts in (("values", values), ("weights", weights)):
            if amounts.min() < 0:
                place = np.argwhere(amounts == amounts.min())[0].tolist()
                raise InputError(f"{name}{place} is {amounts.min():g}; it cannot be negative")
        if capacities.min() <= 0:
            raise InputError(f"a capacity must be above 0, not {capacities.min():g}")
    except InputError as error:
        raise type(error)(f"{where}{error}") from None
    # Worthless items come last whatever the exponents are, so they take no room from the others.
    kept = (values > 0) & (weights <= capacities * (1 + _SLACK)).all(axis=1)
    return _Greedy(values[kept], weights[kept] / capacities)
