"""The policy behind each mode."""

from __future__ import annotations

from regretless._live.exp3 import Exp3Policy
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
    proved = SwapBandit if settings.mode == "swap" else Exp3Policy
    return proved(space, losses, settings.cells)
