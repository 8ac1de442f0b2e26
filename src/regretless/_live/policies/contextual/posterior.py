"""Draws of a fitted model's weights, and what they say about one context."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import kernel, vector_kernel
from regretless._types import Floats, Ints, Singles

DRAWS, FEW_DRAWS = 32, 8  # of a model, and of one that is clearly behind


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

    def few(self) -> Posterior:
        weights, effects = (each[..., :FEW_DRAWS].copy() for each in (self.weights, self.effects))
        return self._replace(
            curves=self.curves[:FEW_DRAWS].copy(), weights=weights, effects=effects
        )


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
    columns: Singles,
    wiring: Ints,
    weights: Floats,
    categories: Ints,
    keys: Floats,
    effects: Floats,
) -> Floats:
    """Each head in each draw. ``columns`` are the context's encoding, with one column."""
    heads = np.zeros((effects.shape[1], effects.shape[2]))
    for p in range(len(weights)):
        size, head = columns[wiring[0, p], 0] * columns[wiring[1, p], 0], wiring[2, p]
        for s in range(heads.shape[1]):
            heads[head, s] += size * weights[p, s]
    for c in range(len(categories)):
        key = context[categories[c]]
        k = _place(keys, categories[c] + 0.5 if math.isnan(key) else key, c)
        for head in range(len(heads)):
            for s in range(heads.shape[1]):
                heads[head, s] += effects[k, head, s]
    return heads


@vector_kernel
def vote(values: Floats, worths: Floats, allowed: Floats, share: float, out: Floats) -> None:
    """Split ``share`` among the draws, each for the allowed cell of most value times worth."""
    start, stop = 0, len(allowed)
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
        out[best] += share / len(values)


@kernel
def blend(votes: Floats, allowed: Floats, explore: float) -> Floats:
    """The models' votes, a row each, with the share ``explore`` spread over the allowed cells."""
    chances, total = np.empty(len(allowed)), 0.0
    for k in range(len(allowed)):
        total += allowed[k]
    for k in range(len(allowed)):
        chances[k] = explore * allowed[k] / total
        for model in range(len(votes)):
            chances[k] += (1 - explore) * votes[model, k]
    return chances
