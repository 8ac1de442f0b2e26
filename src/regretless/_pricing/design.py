"""Features as columns of numbers, each 0 in an ordinary period."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless._errors import InputError
from regretless._limits import MAX_PRICE_TERMS
from regretless._tables.columns import Features
from regretless._types import Floats
from regretless._validation import within_limit

_FARTHEST = 6  # standard deviations; a number beyond counts as that far


@dataclass(frozen=True)
class Term:
    """A number less its median, over its ``spread``; or whether a text is this ``level``."""

    feature: str
    level: str | None = None
    median: float = 0.0
    spread: float = 1.0

    def column(self, values: NDArray[Any]) -> Floats:
        if self.level is not None:
            return np.asarray(values == self.level, np.float64)
        if values.dtype == object:
            raise InputError(f"the feature {self.feature!r} held numbers, but is now text")
        scaled: Floats = np.nan_to_num((values - self.median) / self.spread)
        return scaled.clip(-_FARTHEST, _FARTHEST)


def terms_of(features: Features) -> list[Term]:
    """An ordinary period has each number's median and each text's most common value."""
    terms = []
    for name, values in features.items():
        if values.dtype == object:
            counts = Counter(values.tolist())
            levels = sorted(counts, key=lambda level: (-counts[level], str(level)))[1:]
            terms += [Term(name, level) for level in levels if level is not None]
        elif len(known := values[~np.isnan(values)]) and np.ptp(known) > 0:
            median = float(np.quantile(known, 0.5, method="lower"))
            # From the typical distance, so that a rare promotion is 1 and a typo sets no scale.
            spread = float(np.median(np.abs(known - median)[known != median]))
            terms.append(Term(name, None, median, spread))
    advice = "Each value of a text feature but one counts as a feature."
    within_limit(len(terms), MAX_PRICE_TERMS, "features", advice)
    return terms


def design(terms: list[Term], features: Features, rows: int) -> Floats:
    """One row for each term. A feature that is not given is ordinary."""
    matrix = np.zeros((len(terms), rows))
    for k, term in enumerate(terms):
        if term.feature in features:
            matrix[k] = term.column(features[term.feature])
    return matrix
