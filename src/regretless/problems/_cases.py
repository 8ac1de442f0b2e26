"""A classifier's scores and labels, and the limits that its threshold must keep."""

from __future__ import annotations

from typing import NamedTuple

from regretless._types import Floats


class Cases(NamedTuple):
    """A label is 1, 0, or NaN while it is pending. ``limits`` are by the name of their argument."""

    scores: Floats
    labels: Floats
    limits: dict[str, float]
    delay: int
