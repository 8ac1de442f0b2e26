"""The terms that numeric features may add to a model, and the choice among them.

A term is a few columns, each the product of two rows of ``Encoding.columns``.
"""

from __future__ import annotations

from functools import cache
from itertools import combinations

import numpy as np

from regretless._live.policies.contextual.encoding import WAVES, WIDTH, Encoding
from regretless._types import Floats, Ints, Singles

Term = tuple[int, int, int]
"""A kind, and its feature twice or its two features."""

MISSING, LINE, CURVE, PAIR = range(4)
SHARES = (1.0, 1.0, 0.2, 0.1)  # each kind's prior variance, beside a line's
_FIRST_ROWS = (0, 0, 60, 150)  # before which a kind is not tried
_PAIR_WAVES = 4
_LEADERS, _GUESTS = 3, 2  # features whose pairs are tried: the most relevant, and others in turn


@cache
def factors(term: Term) -> Ints:
    """The two rows behind each column."""
    kind, j, k = term
    if kind == PAIR:
        first, second = np.indices((_PAIR_WAVES, _PAIR_WAVES)).reshape(2, -1)
        return np.array([3 + WIDTH * j + first, 3 + WIDTH * k + second])
    rows = 1 + WIDTH * j + kind + np.arange(WAVES if kind == CURVE else 1)
    return np.array([rows, np.zeros_like(rows)])


@cache
def wires(term: Term, first: int, stop: int) -> Ints:
    """For each of the term's weights on these heads, its two rows and its head."""
    columns = factors(term)
    heads = np.arange(first, stop).repeat(columns.shape[1])
    return np.vstack([np.tile(columns, stop - first), heads])


def candidates(encoding: Encoding, columns: Singles, relevance: Floats, turn: int) -> list[Term]:
    sizes, varied = encoding.sizes, np.flatnonzero(encoding.sizes > 1)
    gaps = np.flatnonzero(columns[1::WIDTH].any(axis=1))
    ranked = varied[np.argsort(-relevance[varied], kind="stable")]
    guests = np.roll(np.sort(ranked[_LEADERS:]), -_GUESTS * turn)[:_GUESTS]
    paired = sorted([*ranked[:_LEADERS].tolist(), *guests.tolist()])
    terms = [
        *((MISSING, j, j) for j in gaps.tolist()),
        *((LINE, j, j) for j in varied.tolist()),
        *((CURVE, j, j) for j in np.flatnonzero(sizes > 2).tolist()),
        *((PAIR, j, k) for j, k in combinations(paired, 2)),
    ]
    return [term for term in terms if columns.shape[1] >= _FIRST_ROWS[term[0]]]


class Columns:
    """The ``values`` of some terms on all rows. A term's are the rows ``spans[term]``."""

    def __init__(self, terms: list[Term], encoded: Singles) -> None:
        self.terms = terms
        sizes = np.array([factors(term).shape[1] for term in terms], np.int64)
        self.starts, self.sizes = np.cumsum(sizes) - sizes, sizes
        self.values = np.empty((sizes.sum(), encoded.shape[1]), np.float32)
        self.spans: dict[Term, slice] = {}
        for term, start, size in zip(terms, self.starts.tolist(), sizes.tolist(), strict=True):
            (first, *_), (second, *_) = factors(term).tolist()
            span = self.spans[term] = slice(start, start + size)
            if term[0] == PAIR:
                left, right = (encoded[row : row + _PAIR_WAVES] for row in (first, second))
                block = self.values[span].reshape(_PAIR_WAVES, _PAIR_WAVES, -1)
                np.multiply(left[:, None], right, out=block)
            else:
                self.values[span] = encoded[first : first + size]
        self.squares = self.values**2
