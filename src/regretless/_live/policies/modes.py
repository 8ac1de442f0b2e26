"""The policy behind each mode."""

from __future__ import annotations

from regretless._decisions.settings import TunerSettings
from regretless._live.policies.contextual.policy import Contextual, Trade
from regretless._live.policies.exp3 import Exp3Policy
from regretless._live.policies.protocol import Policy
from regretless._live.policies.swap_bandit import SwapBandit
from regretless._live.policies.thompson.policy import Thompson


def default_policy(settings: TunerSettings, first_id: int = 0) -> Thompson | Contextual:
    if not settings.contextual:
        return Thompson(settings.space, first_id)
    trade = Trade(settings.trade == "bid", settings.cost) if settings.trade else None
    return Contextual(settings.scale, len(settings.features), trade, first_id)


def new_policy(settings: TunerSettings) -> Policy:
    space = settings.space
    if settings.mode == "default":
        return default_policy(settings)
    assert settings.value_range is not None
    low, high = settings.value_range
    losses = (-high, 0.0 - low) if settings.maximize else (low, high)
    proved = SwapBandit if settings.mode == "swap" else Exp3Policy
    return proved(space, losses, settings.cells)
