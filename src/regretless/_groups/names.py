"""What groups are called, and how a notice speaks of many."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping

from regretless._errors import InputError
from regretless._limits import MAX_GROUPS
from regretless._tables.frame import quoted
from regretless._validation import within_limit

_GROUPS_NAMED = 10


def group_name(key: Hashable) -> str:
    """What JSON, pages and states call a group. Data frames give tuples as keys."""
    return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def group_names(keys: Collection[Hashable]) -> list[str]:
    """The names of one or more groups, which must differ."""
    if not keys:
        raise InputError("there are no groups: give at least one")
    within_limit(len(keys), MAX_GROUPS, "groups")
    names: dict[str, None] = {}
    for name in map(group_name, keys):
        if name in names:
            raise InputError(f"two keys are both written {quoted(name)}; give them distinct names")
        names[name] = None
    return list(names)


def first_few(found: Mapping[str, str], joint: str = ": ") -> list[str]:
    """A sentence for each of the first few groups that have one."""
    lines = [f"group {quoted(name)}{joint}{text}" for name, text in found.items() if text]
    if (more := len(lines) - _GROUPS_NAMED) > 0:
        lines[_GROUPS_NAMED:] = [f"the same holds in {more:,} more groups; --json lists them all"]
    return lines
