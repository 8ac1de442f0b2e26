"""A round's one compiled step: from a context to each draw's vote, and so each cell's chance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from regretless._kernels.jit import borrowing_kernel
from regretless._live.policies.contextual.encoding import WIDTH, Encoding, encode
from regretless._live.policies.contextual.posterior import DRAWS, Posterior, sum_heads
from regretless._live.policies.contextual.shapes import Shape
from regretless._live.policies.contextual.values import CELLS, fill
from regretless._types import Floats, Singles

Margin = tuple[float, float]
"""A model's value in a cell is worth the first number, plus the second times the cell's price."""

_INDEX = 2**12 - 1  # the low bits of a key, which hold its cell; there are far fewer cells
_MAGNITUDE = 2**63 - 1


class Ballot:
    """One fit's draws, with the room that a step needs. ``votes`` are those of the last step.

    Each model has one of the ``shares`` of the votes, and ``explore`` is spread evenly.
    """

    def __init__(
        self,
        shapes: Sequence[Shape],
        posteriors: Sequence[Posterior],
        encoding: Encoding,
        period: float,
        prices: Floats,
        shares: Sequence[float],
        explore: float,
    ) -> None:
        features, self._cells = len(encoding.sizes), len(prices)
        self._row = np.full((1, features), period)
        self.votes = np.zeros((len(shapes), len(prices)))
        models = tuple(
            (shape.kind, share, shape.table, np.empty(posterior.effects.shape[1:]), *posterior)
            for shape, posterior, share in zip(shapes, posteriors, shares, strict=True)
        )
        columns = np.empty((1 + WIDTH * features, 1), np.float32)
        room = columns, np.empty(CELLS, np.uint32), np.empty((DRAWS, len(prices))), self.votes
        self._fixed: tuple[Any, ...]
        self._fixed = self._row, *encoding, models, prices, explore, *room

    def chances(self, context: list[float], margin: Margin, allowed: Floats) -> Floats:
        self._row[0, :-1] = context
        chances = np.empty(self._cells)
        _step(chances, allowed, *margin, *self._fixed)
        return chances


@borrowing_kernel
def _step(
    chances: Floats,
    allowed: Floats,
    base: float,
    slope: float,
    row: Floats,
    knots: Floats,
    tables: Floats,
    sizes: Floats,
    models: tuple[Any, ...],
    prices: Floats,
    explore: float,
    columns: Singles,
    places: np.ndarray,
    values: Floats,
    votes: Floats,
) -> None:
    """Each draw votes for the first allowed cell in which its value is worth most."""
    encode(row, knots, tables, sizes, columns)
    total = 0.0
    for k in range(len(allowed)):
        total += allowed[k]
    for k in range(len(allowed)):
        chances[k] = explore * allowed[k] / total
    for model in range(len(models)):
        kind, share, table, heads, curves, wiring, weights, features, keys, effects = models[model]
        sum_heads(row, columns, np.int64(0), wiring, weights, features, keys, effects, heads)
        fill(kind, heads, curves, table, places, values)
        for k in range(len(allowed)):
            votes[model, k] = 0.0
        for s in range(len(curves)):
            # A search for a place does not vectorise, but one for the greatest whole number does.
            # So a key is a gain's bits, made to sort as the gain does, with the cell at their end.
            most: int | np.int64 = -_MAGNITUDE
            for k in range(len(allowed)):
                bits = np.float64(values[s, k] * (base + slope * prices[k])).view(np.int64)
                key = (bits ^ (bits >> 63 & _MAGNITUDE) | _INDEX) - k
                most = max(most, key if allowed[k] > 0 else -_MAGNITUDE)
            votes[model, _INDEX - (most & _INDEX)] += share / len(curves)
        for k in range(len(allowed)):
            chances[k] += (1 - explore) * votes[model, k]
