"""The constraints of an equilibrium, as products with the payoffs and never as a matrix.

A constraint says that a *player* gains nothing by playing a *target* whenever told a *source*. In a
correlated equilibrium each action is a source. In a coarse one a player has a single source,
number 0, which stands for all actions. A *cell* is the flat index of a joint action.
"""

from __future__ import annotations

import numpy as np

from regretless._games.finite import Joint
from regretless._types import Floats, Ints


def unfold(array: Floats, player: int) -> Floats:
    """A row for each of the player's actions, and a column for each choice of the others."""
    return np.ascontiguousarray(np.moveaxis(array, player, 0)).reshape(array.shape[player], -1)


def joint_of(shape: tuple[int, ...], cells: Ints, weights: Floats, dust: float) -> Joint:
    """The distribution on the cells whose weight is above ``dust``."""
    kept = weights > dust
    profiles = np.column_stack(np.unravel_index(cells[kept], shape)).astype(np.int64)
    return Joint(profiles, weights[kept] / weights[kept].sum())
