"""How the attributes of older releases become today's.

When a saveable class gains, loses or renames an attribute, or changes what one means, update its
line in ``classes.py`` and append a step here. A step edits the dict of attributes in place::

    def _rename_rates(fields):
        fields["_pair_regret"] = fields.pop("_rates")

    MIGRATIONS = {"Matcher": [_rename_rates]}

An object is stored with its *revision*, the number of steps that its class had then, and is given
the later steps as it loads. So steps are never edited or removed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from regretless._storage.state.classes import layout


def _start_history(fields: dict[str, Any]) -> None:
    """The sketch's sums still speak for the earlier rounds."""
    fields["_history"] = layout("History").cls()


def _name_sketch(fields: dict[str, Any]) -> None:
    fields["_sketch"] = fields.pop("_ledger")


def _add_guard(fields: dict[str, Any]) -> None:
    """It starts at the next review, and the bound charges every earlier round in full."""
    fields["_guard"] = fields["_sketch"] and layout("Guard").cls(fields["_space"])
    if fields["_sketch"]:
        fields["_sketch"]._spread = fields["_matcher"].spread(1).largest


def _add_rows_of_plays(fields: dict[str, Any]) -> None:
    fields["_waiting"] = [(*each, np.arange(len(each[1]))) for each in fields["_waiting"]]
    fields["_spread"] = 0.0


def _add_block(fields: dict[str, Any]) -> None:
    fields["_block"] = np.zeros(len(fields["p"]) + 3)


def _part_trend_from_rates(fields: dict[str, Any]) -> None:
    fields["_rates"] = fields["_rates"] - (fields["trend"][:, None] - fields["trend"])


def _add_mix_screen(fields: dict[str, Any]) -> None:
    """The screen warms up on the rows to come."""
    n, screen = fields["experts"], None
    if fields["loss"].name != "brier":
        screen = layout("MixScreen").cls(np.zeros(9), np.zeros(n, bool), np.zeros((9, 6 + n)))
    fields.update(screen=screen, found={}, forgotten=0)


def _name_mix_state(fields: dict[str, Any]) -> None:
    if fields["members"]:
        state = layout("MixBlendState").cls(*fields["state"])
        fitted = len(state.grams)
        fields["state"] = state._replace(grams=state.grams.reshape(fitted, 2 * fitted))
    else:
        fields["state"] = layout("MixRuleState").cls(*fields["state"])


def _add_mixer_clock(fields: dict[str, Any]) -> None:
    """What the first and latest times lost in rounding is not known."""
    first, latest = fields.pop("_span")
    elapsed = latest - first if fields["_rows"] else 0.0
    fields["_clock"] = layout("MixClock").cls(first, np.nan, latest, np.nan, elapsed)


def _name_mixer_rows(fields: dict[str, Any]) -> None:
    for row, (forecasts, outcomes, times, *written) in fields["_open"].items():
        unscreened = np.full((1, 3), np.nan), np.zeros(forecasts.shape, bool), np.zeros(1, bool)
        fields["_open"][row] = layout("MixRows").cls(
            forecasts, outcomes, times, *unscreened, *written
        )
    fields["_held"] = None


def _add_request(fields: dict[str, Any]) -> None:
    fields["request"] = None


def _add_skipped(fields: dict[str, Any]) -> None:
    fields["skipped"] = 0


MIGRATIONS: dict[str, list[Callable[[dict[str, Any]], None]]] = {
    "Ask": [_add_request, _add_skipped],
    "Swap": [_name_sketch, _add_guard],
    "Ledger": [_start_history, _add_rows_of_plays],
    "Matcher": [_add_block, _part_trend_from_rates],
    "MixEngine": [_add_mix_screen, _name_mix_state],
    "Mixer": [_name_mixer_rows, _add_mixer_clock],
}
