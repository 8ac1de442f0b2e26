"""Pickles of the first release's ``Tuner``, which hold its classes and their private attributes."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretless._core.spaces import Finite
from regretless._decisions.records import FORGOTTEN, Ask, Distribution, OldLog, Outcome
from regretless._decisions.settings import TunerSettings
from regretless._limits import MAX_REMEMBERED_TELLS
from regretless._live.ledger import Progress
from regretless._storage.memory import MemoryStorage, report_of

if TYPE_CHECKING:
    from regretless._live.engine import Engine

# A pickle names Tuner first, so this runs before it looks for the modules that are gone.
for _module in ("exp3", "policy", "swap_bandit", "thompson", "thompson_glimpses"):
    sys.modules[f"regretless._live.{_module}"] = sys.modules[__name__]


class _Attributes:
    """Holds whatever it is given."""


class Asked(NamedTuple):
    point: tuple[float, ...]
    cell: int
    probability: float
    play: Distribution


Exp3Policy = SwapBandit = Thompson = Glimpses = _Attributes
Play = Distribution


def revive(state: dict[str, Any]) -> Engine:
    """The proved modes go on exactly. The default learns again from the outcomes that it held."""
    from regretless._live.engine import Engine
    from regretless._live.policies.exp3 import Exp3State
    from regretless._live.policies.swap_bandit import SwapState
    from regretless._live.policies.thompson.policy import Thompson as DefaultPolicy

    settings = TunerSettings.from_json(state["settings"])
    (old, (told, failed, warmed, late)), asks = state["learnt"], state["asks"]
    storage = MemoryStorage(settings)
    engine, kept = Engine(storage), storage.remembered()["asks"]
    kept.next_id = asks.next_id
    for id, (point, cell, chance, drawn) in asks.open.items():
        kept.open[id] = Ask(id, point, cell, chance, drawn, engine.scale.action(point), math.nan)
    total, unknown = 0.0, (math.nan,) * max(1, len(engine.scale.axes))
    for id, value in asks.reports().tolist():  # enough to tell a repeat from a contradiction
        outcome = Outcome(int(id), "tell", None if math.isnan(value) else value)
        kept.close(
            outcome.id, report_of(Ask(outcome.id, unknown, -1, 1, FORGOTTEN, unknown), outcome)
        )
        total += outcome.value or 0.0
    if settings.mode == "swap":
        arrays = old._totals, old._gaps, old._rows, old._tallies
        engine.policy.state = SwapState(old._play, *arrays, old._rounds)
    elif settings.mode == "internal-exp3":
        engine.policy.state = Exp3State(old._state, old._rounds)
    else:
        engine.policy = DefaultPolicy(settings.space, asks.next_id)
        if old._origin is not None:
            engine.warm(_outcomes(old, settings))
    engine.progress = Progress(asks.next_id, told, failed, 0, warmed, total, not late)
    return engine


def _outcomes(old: Any, settings: TunerSettings) -> OldLog:
    """Old outcomes were kept as each cell's count, mean and spread, which pairs of rows match."""
    counts, means, squares = old._settled[:, :3].T
    finite = isinstance(settings.space, Finite)
    centres = old._lows if finite else old._settled[:, 3:].clip(0, 1)
    thinning = min(1.0, MAX_REMEMBERED_TELLS / 2 / max(1.0, counts.sum()))
    cells = np.repeat(np.arange(len(counts)), 2 * np.ceil(thinning * counts / 2).astype(int))
    signs = np.resize([1.0, -1.0], len(cells))
    measured = means[cells] + signs * np.sqrt(squares[cells] / counts[cells])
    settled = np.column_stack([measured, np.zeros(len(cells)), centres[cells]])
    settled = np.random.default_rng(0).permutation(settled)  # or their order would look like drift
    rows = np.concatenate([settled, old._log, np.reshape(old._pending, (-1, old._log.shape[1]))])
    losses = 2 * (old._origin + old._unit * rows[:, 0])
    values = (-losses if settings.maximize else losses).clip(
        *settings.value_range or (-1e100, 1e100)
    )
    return OldLog(rows[:, 2:].copy(), values)
