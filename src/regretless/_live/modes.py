"""The policy behind each mode."""

from __future__ import annotations

from regretless._core.spaces import Finite, dimensions
from regretless._live.exp3 import Exp3Policy, equal_cells
from regretless._live.policy import Policy
from regretless._live.settings import Settings
from regretless._live.swap_bandit import SwapBandit
from regretless._live.thompson import Thompson


def new_policy(settings: Settings) -> Policy:
    space = settings.space
    if settings.mode == "default":
        return Thompson(space)
    assert settings.value_range is not None
    low, high = settings.value_range
    losses = (-high, 0.0 - low) if settings.maximize else (low, high)
    if settings.mode == "swap":
        return SwapBandit(space, losses, settings.cells)
    if isinstance(space, Finite):
        atoms = space._points()
        return Exp3Policy(atoms, atoms, *losses)
    return Exp3Policy(*equal_cells(dimensions(space), settings.cells), *losses)
