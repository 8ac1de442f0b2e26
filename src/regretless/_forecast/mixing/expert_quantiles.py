"""The experts' own quantiles: reading them, filling their gaps, and taking each one's median."""

from __future__ import annotations

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np

from regretless._errors import InputError
from regretless._forecast.mixing.inputs import as_array, doubles, read_names, refuse
from regretless._kernels.jit import borrowing_kernel
from regretless._types import Floats


def depth(cells: Any) -> int:
    """How many axes some nested lists, mappings or arrays have, judged by their first cells."""
    if isinstance(cells, Mapping | list | tuple):
        values = cells.values() if isinstance(cells, Mapping) else cells
        return 1 + depth(next((each for each in values if each is not None), None))
    return len(getattr(cells, "shape", ()))


def read_quantiles(
    forecasts: Any, levels: Floats, names: Any, first: int = 0
) -> tuple[Floats, tuple[str, ...]]:
    """From an array of rows, experts and levels, or a table for each expert by name."""
    if isinstance(forecasts, Mapping):
        tables = [as_array(each, "forecasts") for each in forecasts.values()]
        if len({each.shape for each in tables}) > 1:
            raise InputError("the experts' tables of quantiles differ in shape")
        names, array = list(forecasts) if names is None else names, np.stack(tables, 1)
    else:
        array = as_array(forecasts, "forecasts")
    if array.ndim != 3 or array.shape[2] != len(levels) or not array.size:
        raise InputError(
            f"the experts' quantiles must have shape (rows, experts, {len(levels)}), with a cell "
            f"for each level, not {array.shape}"
        )
    labels = read_names(names, array.shape[1])
    columns = tuple(name for name in labels for _ in levels)
    cells = doubles(array.reshape(len(array), -1), columns, first)
    asleep = np.asarray(np.isnan(cells).all(axis=1))
    refuse(asleep, "no expert is awake: every cell is missing", first)
    return cells.reshape(array.shape), labels


def at_levels(cells: Floats, given: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """Each expert's median, and its quantiles at the ``wanted`` levels.

    A level between two that an expert gave is interpolated, linearly in the normal score. One
    beyond them all is NaN, but for the median, which is then the nearest quantile given.
    """
    scores, targets = (np.array([*map(NormalDist().inv_cdf, each)]) for each in (given, wanted))
    flat = cells.reshape(-1, len(given))
    medians, found = np.empty((len(flat), 1)), np.empty((len(flat), len(wanted)))
    _interpolate(flat, scores, np.zeros(1), True, medians)
    _interpolate(flat, scores, targets, False, found)
    return medians.reshape(cells.shape[:2]), found.reshape(*cells.shape[:2], len(wanted))


@borrowing_kernel
def _interpolate(cells: Floats, given: Floats, wanted: Floats, nearest: bool, out: Floats) -> None:
    for t in range(len(cells)):
        below, above = -1, 0
        for k in range(len(wanted)):
            while above < len(given) and (given[above] < wanted[k] or math.isnan(cells[t, above])):
                below, above = below if math.isnan(cells[t, above]) else above, above + 1
            low = cells[t, below] if below >= 0 else math.nan
            if above == len(given):
                out[t, k] = low if nearest else math.nan
            elif given[above] == wanted[k] or (nearest and below < 0):
                out[t, k] = cells[t, above]
            else:
                share = (wanted[k] - given[below]) / (given[above] - given[below])
                out[t, k] = low + share * (cells[t, above] - low)
