"""The effects of one category's levels on a model's heads.

Given all else, each level is a small fit of its own, so thousands of them cost no more than a pass.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import kernel
from regretless._types import Floats, Ints

MOST_LEVELS, MOST_EFFECTS = 2048, 2**14  # of one category; rarer levels count as new ones
MOST_JOINT = 12  # heads


class Category(NamedTuple):
    """The ``keys`` of a feature's levels, sorted, with their ``counts``; and each row's level."""

    feature: int
    keys: Floats
    counts: Ints
    rows: Ints

    @classmethod
    def of(cls, feature: int, column: Floats, heads: int) -> Category:
        """A missing text is a level too. A row whose level has no effect gets ``len(keys)``."""
        keys, rows, counts = np.unique(
            np.where(np.isnan(column), feature + 0.5, column),
            return_inverse=True,
            return_counts=True,
        )
        most = min(MOST_LEVELS, MOST_EFFECTS // heads)
        kept = np.sort(np.argsort(-counts, kind="stable")[:most])
        places = np.full(len(keys), len(kept))
        places[kept] = np.arange(len(kept))
        return cls(feature, keys[kept], counts[kept], places[rows])

    def carried(self, keys: Floats, effects: Floats) -> Floats:
        """Earlier ``effects`` on these levels, with a last row of zeros for all others."""
        found = np.zeros((len(self.keys) + 1, effects.shape[1]))
        _, new, old = np.intersect1d(self.keys, keys, assume_unique=True, return_indices=True)
        found[new] = effects[old]
        return found


@kernel
def sums(
    size: int, levels: Ints, by_head: Floats, slopes: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The information matrix and the gradient of each block of effects.

    A block is one level's effects on all heads. Many heads are arms, whose rows are apart: then
    each effect is a block of its own, and those on the first head, which all arms share, stay 0.
    """
    heads = len(by_head)
    width = heads if heads <= MOST_JOINT else 1
    parts = heads // width
    information, gradient = np.zeros((size * parts, width, width)), np.zeros((size * parts, width))
    for a in range(1 if parts > 1 else 0, heads):
        part, place = a // width, a % width
        for i in range(len(levels)):
            if levels[i] < size and by_head[a, i]:
                k = levels[i] * parts + part
                gradient[k, place] += by_head[a, i] * slopes[i]
                for b in range(width):
                    information[k, place, b] += (
                        by_head[a, i] * weights[i] * by_head[a - place + b, i]
                    )
    return information, gradient


@kernel
def roots(information: Floats, variances: Floats) -> Floats:
    """For each block, a lower triangle R such that R.T @ R is the posterior covariance."""
    size, heads = variances.shape
    found, factor = np.zeros((size, heads, heads)), np.empty((heads, heads))
    for k in range(size):
        for a in range(heads):
            for b in range(a + 1):
                rest = information[k, a, b]
                for c in range(b):
                    rest -= factor[a, c] * factor[b, c]
                factor[a, b] = (
                    rest / factor[b, b] if b < a else (abs(rest) + 1 / variances[k, a]) ** 0.5
                )
            found[k, a, a] = 1.0
            for b in range(a):
                for c in range(b + 1):
                    found[k, a, c] -= factor[a, b] * found[k, b, c]
            for c in range(a + 1):
                found[k, a, c] /= factor[a, a]
    return found
