"""Contexts as numbers: a key for each text, and a few columns for each number, in any units.

A *context row* has one number for each feature: the number itself, a text's key, or NaN.
"""

from __future__ import annotations

import math
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from regretless._kernels.jit import borrowing_kernel, kernel
from regretless._types import Bools, Floats, Singles

KNOTS, WAVES = 33, 5
WIDTH = 2 + WAVES  # a number's columns: whether it is missing, its z-score, and waves of its rank
_SAMPLE = 2048  # rows that set the knots
_FURTHEST = 4.0  # z-score


@lru_cache(4096)
def key_of(feature: int, text: str) -> float:
    """A whole number that stands for one level of one feature, so that no list of them is kept."""
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=6, salt=b"%d" % feature)
    return float(int.from_bytes(digest.digest()))


class Encoding(NamedTuple):
    """Each numeric feature's columns are linear between its ``knots``, of which ``sizes`` count."""

    knots: Floats
    tables: Floats
    sizes: Floats

    @classmethod
    def of(cls, contexts: Floats, texts: Bools) -> Encoding:
        sample = np.sort(contexts[:: 1 + len(contexts) // _SAMPLE].T)
        knots, tables = np.zeros((len(texts), KNOTS)), np.zeros((len(texts), KNOTS, WIDTH - 1))
        sizes = np.zeros(len(texts))
        for j in np.flatnonzero(~texts):
            ordered = sample[j, : sample[j].searchsorted(np.nan)]
            sizes[j] = _tabulate(ordered, knots[j], tables[j]) if len(ordered) else 0
        return cls(knots, tables, sizes)

    def columns(self, contexts: Floats) -> Singles:
        """A row of ones and then ``WIDTH`` rows for each feature; a column for each context."""
        found = np.empty((1 + WIDTH * len(self.sizes), len(contexts)), np.float32)
        encode(contexts, *self, found)
        return found


@kernel
def _tabulate(ordered: Floats, knots: Floats, table: Floats) -> int:
    """Put knots at distinct quantiles, and centre each column. Return how many there are."""
    n, size, masses = len(ordered), 0, np.zeros(KNOTS)
    for k in range(KNOTS):
        x = ordered[k * (n - 1) // (KNOTS - 1)]
        if size == 0 or x > knots[size - 1]:
            knots[size], size = x, size + 1
        masses[size - 1] += (0.5 if k == 0 or k == KNOTS - 1 else 1.0) / (KNOTS - 1)
    first, last = (1, size - 2) if size > 4 else (0, size - 1)  # a wild value must not set the unit
    span, mean, variance, rank = knots[last] - knots[first], 0.0, 0.0, 0.0
    for k in range(size if span else 0):
        mean += masses[k] * (knots[min(max(k, first), last)] - knots[first]) / span
    for k in range(size if span else 0):
        place = (knots[min(max(k, first), last)] - knots[first]) / span
        variance += masses[k] * (place - mean) ** 2
    for k in range(size if span else 0):
        score = ((knots[k] - knots[first]) / span - mean) / math.sqrt(variance)
        table[k, 0] = min(max(score, -_FURTHEST), _FURTHEST)
        for wave in range(1, WAVES + 1):
            table[k, wave] = 1.4 * math.cos(math.pi * wave * (rank + masses[k] / 2)) / wave
        rank += masses[k]
    for column in range(WIDTH - 1):
        mean = 0.0
        for k in range(size):
            mean += masses[k] * table[k, column]
        for k in range(size):
            table[k, column] -= mean
    return size


@borrowing_kernel
def encode(contexts: Floats, knots: Floats, tables: Floats, sizes: Floats, found: Singles) -> None:
    for k in range(len(found)):
        for i in range(len(contexts)):
            found[k, i] = k == 0
    for j in range(len(sizes)):
        for i in range(len(contexts) if sizes[j] else 0):
            x = contexts[i, j]
            if math.isnan(x):
                found[1 + WIDTH * j, i] = 1.0
            elif sizes[j] > 1:
                low, size = 0, int(sizes[j]) - 1
                while size > 1:
                    half = size // 2
                    low += half * (knots[j, low + half] <= x)
                    size -= half
                along = (x - knots[j, low]) / (knots[j, low + 1] - knots[j, low])
                along = min(max(along, 0.0), 1.0)
                for k in range(WIDTH - 1):
                    left, right = tables[j, low, k], tables[j, low + 1, k]
                    found[2 + WIDTH * j + k, i] = left + along * (right - left)
