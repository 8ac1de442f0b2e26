"""``prune``: which of a tuner's asks are old, and their export before they go."""

from __future__ import annotations

import math
import os
import time
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from regretless._decisions.log import DecisionLog
from regretless._errors import InputError
from regretless._live.export import csv_text
from regretless._storage import pruning
from regretless._storage.atomic import sync_folder, write_text
from regretless._storage.locations import Location
from regretless._storage.sql import SqlStorage
from regretless._validation import count, not_negative

if TYPE_CHECKING:
    from regretless._live.base import BaseTuner


@dataclass(frozen=True)
class Pruning:
    """How many old asks were ``removed``, and how many were kept as they are ``still_open``."""

    removed: int
    still_open: int

    def to_dict(self) -> dict[str, Any]:
        """The object that ``regretless prune`` prints with ``--json``."""
        return asdict(self)


def prune(
    tuner: BaseTuner,
    keep: int | None,
    before: int | None,
    older_than: float | None,
    export: Location | None,
) -> Pruning:
    storage = tuner._engine.storage
    if not isinstance(storage, SqlStorage):
        raise InputError("only a tuner with a store can be pruned; memory is bounded already")
    if keep is None and before is None and older_than is None:
        raise InputError("say which asks are old: give keep, before or older_than")
    keep = 0 if keep is None else count(keep, "keep", least=0)
    before = 2**63 if before is None else count(before, "before", least=0)
    age = -math.inf if older_than is None else not_negative(older_than, "older_than")
    if export is not None and os.path.isfile(export):
        raise InputError(f"{export} exists, and may be all that is left of asks pruned earlier")
    with tuner._reading():
        before = min(before, tuner._engine.progress.asks - keep)
        plan = pruning.plan(storage, before, time.time() - age, export is not None)
    if export is not None:
        write_text(export, csv_text(DecisionLog.of(storage.settings, plan.events)))
        sync_folder(export)
        plan.events.clear()
    return Pruning(pruning.carry_out(storage, plan), plan.open)
