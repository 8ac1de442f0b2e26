"""Draws of a fitted model's weights, and what they say about one context."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import borrowing_kernel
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

    def heads(self, contexts: Floats, columns: Singles) -> Floats:
        """For each context, each head in each draw."""
        found = np.empty((len(contexts), *self.effects.shape[1:]))
        for i, heads in enumerate(found):
            sum_heads(contexts, columns, i, *self[1:], heads)
        return found


@borrowing_kernel
def sum_heads(
    contexts: Floats,
    columns: Singles,
    i: int | np.int64,
    wiring: Ints,
    weights: Floats,
    categories: Ints,
    keys: Floats,
    effects: Floats,
    heads: Floats,
) -> None:
    """Set each head in each draw, for context i. ``columns`` are the contexts' encoding."""
    for head in range(len(heads)):
        for s in range(heads.shape[1]):
            heads[head, s] = 0.0
    for p in range(len(weights)):
        size, head = columns[wiring[0, p], i] * columns[wiring[1, p], i], wiring[2, p]
        for s in range(heads.shape[1]):
            heads[head, s] += size * weights[p, s]
    for c in range(len(categories)):
        key = contexts[i, categories[c]]
        key = categories[c] + 0.5 if math.isnan(key) else key
        k, count = 0, len(keys)
        while count > 1:
            half = count // 2
            k += half * (keys[k + half] <= key)
            count -= half
        if not (len(keys) and keys[k] == key):
            k = len(keys) + c
        for head in range(len(heads)):
            for s in range(heads.shape[1]):
                heads[head, s] += effects[k, head, s]
