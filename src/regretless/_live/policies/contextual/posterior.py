"""Draws of a fitted model's weights, and what they say about one context."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import kernel, vector_kernel
from regretless._types import Floats, Ints

DRAWS = 32


class Posterior(NamedTuple):
    """Arrays whose last axis, but for ``curves``, runs over the draws.

    Weight p adds the product of the columns ``wiring[:2, p]`` to the head ``wiring[2, p]``. The
    ``effects`` are those of the levels with these ``keys``, and then those of a new level of each
    of the ``categories``.
    """

    curves: Floats
    wiring: Ints
    weights: Floats
    categories: Ints
    keys: Floats
    effects: Floats


@kernel
def _place(keys: Floats, key: float, category: int) -> int:
    low, size = 0, len(keys)
    while size > 1:
        half = size // 2
        low += half * (keys[low + half] <= key)
        size -= half
    return low if len(keys) and keys[low] == key else len(keys) + category


@kernel
def heads_of(
    context: Floats,
    columns: Floats,
    wiring: Ints,
    weights: Floats,
    categories: Ints,
    keys: Floats,
    effects: Floats,
) -> Floats:
    """Each head in each draw. ``columns`` are the context's encoding, with one column."""
    heads = np.zeros((effects.shape[1], DRAWS))
    for p in range(len(weights)):
        size, head = columns[wiring[0, p], 0] * columns[wiring[1, p], 0], wiring[2, p]
        for s in range(DRAWS):
            heads[head, s] += size * weights[p, s]
    for c in range(len(categories)):
        key = context[categories[c]]
        k = _place(keys, categories[c] + 0.5 if math.isnan(key) else key, c)
        for head in range(len(heads)):
            for s in range(DRAWS):
                heads[head, s] += effects[k, head, s]
    return heads


@vector_kernel
def votes(values: Floats, worths: Floats, allowed: Floats) -> Floats:
    """The share of draws in which each allowed cell has the highest value times its worth."""
    found, start, stop = np.zeros(len(allowed)), 0, len(allowed)
    while not allowed[start]:
        start += 1
    while not allowed[stop - 1]:
        stop -= 1
    for s in range(len(values)):
        best, most = start, values[s, start] * worths[start]
        for k in range(start + 1, stop):
            value = values[s, np.uint64(k)] * worths[np.uint64(k)]
            if value > most:
                best, most = k, value
        found[best] += 1 / len(values)
    return found
