"""What a policy should gain in each round, predicted from earlier rounds alone.

Gains lie in [0, 1]. A weight is the policy's propensity over the log's, so weighted means are the
policy's. docs/internals/evaluate.md has the method.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless._types import Floats, Ints

_FIRST_FIT = 32  # rows with weight
_GROWTH = 1.25  # of those rows, from one fit to the next
_MEMORY = 50_000  # the most rows in a fit
_BINS = 32  # the most for a number
_SWEEPS = 3


def running_mean(gains: Floats, weights: Floats) -> Floats:
    """The weighted mean of the earlier gains, which starts from their plain mean."""

    def before(values: Floats) -> Floats:
        return np.concatenate([[0.0], values[:-1].cumsum()])

    plain = (0.5 + before(gains)) / np.arange(1, len(gains) + 1)
    return (plain + before(weights * gains)) / (1 + before(weights))


def predictions(gains: Floats, weights: Floats, features: Iterable[NDArray[Any]]) -> Floats:
    """A sum of an effect for each feature. The running mean serves until it can be fitted."""
    predicted = running_mean(gains, weights)
    columns = [_codes(each) if each.dtype == object else each for each in features]
    usable, size = np.flatnonzero(weights), _FIRST_FIT
    while columns and size < len(usable):
        past, size = usable[:size][-_MEMORY:], int(size * _GROWTH)
        stop = usable[size - 1] + 1 if size < len(usable) else len(gains)
        coming = slice(past[-1] + 1, stop)
        levels = [_levels(column[past], column[coming]) for column in columns]
        predicted[coming] = _additive(gains[past], weights[past], levels)
    return predicted.clip(0, 1)


def _codes(texts: NDArray[Any]) -> Ints:
    places: dict[str | None, int] = {}
    return np.array([places.setdefault(text, len(places)) for text in texts.tolist()])


def _levels(past: NDArray[Any], coming: NDArray[Any]) -> tuple[Ints, Ints]:
    """A category as it is; a number by its bin among the past ones, and 0 if it is missing."""
    if past.dtype.kind != "f":
        return past, coming
    known = np.sort(past[~np.isnan(past)])
    edges = np.unique(known)
    if len(edges) > _BINS:
        bins = min(_BINS, round(len(known) ** (1 / 3)))
        edges = known[np.arange(1, bins) * len(known) // bins]

    def binned(values: Floats) -> Ints:
        return np.where(np.isnan(values), 0, 1 + np.searchsorted(edges, values))

    return binned(past), binned(coming)


def _additive(gains: Floats, weights: Floats, levels: list[tuple[Ints, Ints]]) -> Floats:
    """Backfit the past levels' effects, each shrunk by empirical Bayes, and sum the coming ones."""
    weights = weights / weights.max()
    mean = np.average(gains, weights=weights)
    residuals = gains - mean
    masses = [np.bincount(past, weights, coming.max() + 1) + 1e-100 for past, coming in levels]
    squares = [np.bincount(past, weights**2, coming.max() + 1) for past, coming in levels]
    effects = [np.zeros(len(mass)) for mass in masses]
    for _ in range(_SWEEPS):
        for (past, _), mass, square, effect in zip(levels, masses, squares, effects, strict=True):
            residuals += effect[past]
            means = np.bincount(past, weights * residuals, len(mass)) / mass
            noise = np.average(residuals**2, weights=weights) * square / mass**2
            signal = max(np.average(means**2 - noise, weights=mass), 0.0)
            effect[:] = means * signal / (signal + noise + 1e-300)
            residuals -= effect[past]
    total = sum(effect[coming] for effect, (_, coming) in zip(effects, levels, strict=True))
    return np.asarray(mean + total)
