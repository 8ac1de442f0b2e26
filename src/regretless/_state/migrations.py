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

from regretless._state.classes import layout


def _start_history(fields: dict[str, Any]) -> None:
    """The ledger's sums still speak for the earlier rounds."""
    fields["_history"] = layout("History").cls()


MIGRATIONS: dict[str, list[Callable[[dict[str, Any]], None]]] = {"Ledger": [_start_history]}
