"""Cutting a long Parquet log into parts of whole groups, without holding its rows."""

from pathlib import Path

import numpy as np

from regretless._limits import MAX_GROUPS
from regretless._tables.distinct import factorize
from regretless._tables.frame import Part, Request
from regretless._tables.options import ReadOptions
from regretless._tables.source import is_parquet
from regretless._validation import within_limit

# Each part costs a scan of the file, so there are few, unless they would be too large for a worker.
SMALLEST_PART, _USUAL_PARTS, _LARGEST_PART = 500_000, 32, 4_000_000
_FEWEST_PARTS = 4


def split(file: str, by: str) -> list[Part]:
    """The parts, in the order in which their groups first appear; none if it is best read whole."""
    if not is_parquet(file):
        return []
    from regretless._tables.parquet import census

    path, request = Path(file).resolve(), Request(file, [by], ReadOptions(), False)
    found = census(path, request, _FEWEST_PARTS * SMALLEST_PART, 2 * MAX_GROUPS)
    if found is None:
        return []
    codes, names = factorize(found.cells)
    within_limit(len(names), MAX_GROUPS, "groups", f"Is {by} the right column?")
    if not names:
        return []
    named = codes >= 0
    sizes = np.bincount(codes[named], found.rows[named]).astype(np.int64)
    wanted = np.clip(sizes.sum() / _USUAL_PARTS, SMALLEST_PART, _LARGEST_PART)
    part_of = (sizes.cumsum() - sizes) // wanted
    parts, size = [], path.stat().st_size
    for number in np.unique(part_of):
        own = part_of[codes.clip(0)] == number  # rows with no name are a fault of the first part
        groups = {names[k]: int(sizes[k]) for k in np.flatnonzero(part_of == number)}
        span = int(found.first[own].min()), int(found.last[own].max())
        hashes, rows = found.hashes[own].tolist(), int(found.rows[own].sum())
        parts.append(Part(str(path), size, by, hashes, span, rows, groups))
    return parts
