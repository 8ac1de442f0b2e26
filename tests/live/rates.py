"""Rates of success over many seeds, without the runs that could not change the verdict."""

import math
from itertools import islice


def mostly(succeeds, seeds, share):
    """Whether ``succeeds(seed)`` holds for at least this share of ``range(seeds)``."""
    needed = math.ceil(share * seeds - 1e-9)
    return len(list(islice(filter(succeeds, range(seeds)), needed))) == needed
