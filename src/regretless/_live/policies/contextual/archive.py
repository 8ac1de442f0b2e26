"""A bounded sample of the rows that ``Evidence`` has released, in the order asked.

Where most outcomes are blank, every other outcome is kept, but only some of the blanks, each of
which then stands for several. So rare sales are remembered for as long as common ones.
"""

from __future__ import annotations

import numpy as np

from regretless._live.policies.evidence import ID, LOSS, WEIGHT, Evidence, Weighed
from regretless._types import Floats

ROWS = 12_288
_BLANKS = 4.0  # kept for each other outcome
_GOLDEN = (5**0.5 - 1) / 2


def with_late(archive: Floats, evidence: Evidence) -> Floats:
    """Move the late outcomes and the corrections of released asks into the archive."""
    count = int(evidence.rows[:, ID].searchsorted(evidence.first))
    if not count:
        return archive
    late, evidence.rows = evidence.rows[:count], evidence.rows[count:]
    late = late[late[:, WEIGHT] > 0][::-1]
    late = late[np.unique(late[:, ID], return_index=True)[1]]  # the last word on each
    late[:, WEIGHT] = 1.0
    rows = np.concatenate([archive[~np.isin(archive[:, ID], late[:, ID])], late])
    return rows[np.argsort(rows[:, ID], kind="stable")][-ROWS:]


def with_surplus(archive: Floats, evidence: Evidence, weighed: Weighed, count: int) -> Floats:
    """Move the first ``count`` rows of the evidence into the archive."""
    rows = evidence.rows[:count].copy()
    rows[:, WEIGHT] = weighed.counts[:count]
    rows[np.isnan(rows[:, LOSS]), LOSS] = weighed.centre
    evidence.release(count, weighed)
    if weighed.blank:
        others = np.count_nonzero(weighed.values) + 16
        kept = min(1.0, _BLANKS * others / max(1.0, weighed.counts.sum() - others))
        blank = rows[:, LOSS] == weighed.centre
        chosen = (rows[:, ID] + np.arange(count)) * _GOLDEN % 1 < kept
        rows[blank, WEIGHT] *= chosen[blank] / kept
    return np.concatenate([archive, rows[rows[:, WEIGHT] > 0][-ROWS:]])[-ROWS:]
