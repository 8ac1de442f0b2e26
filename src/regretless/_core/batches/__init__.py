"""Losses of many rounds, and the one door through which users' losses come in."""

from collections.abc import Iterable

import numpy as np

from regretless._core.batches.base import WORKING_SET, Batch, Loss
from regretless._core.batches.callables import CallableBatch, Function, evaluate
from regretless._core.batches.piecewise import PiecewiseBatch
from regretless._core.batches.table import TableBatch
from regretless._core.piecewise import Piecewise
from regretless._core.spaces import Continuum, Finite, Interval, Region, Space
from regretless._errors import InputError
from regretless._kernels.scans import all_within
from regretless._limits import MAX_MAGNITUDE
from regretless._types import Floats
from regretless._validation import numbers

__all__ = [
    "WORKING_SET",
    "Batch",
    "Loss",
    "Losses",
    "PiecewiseBatch",
    "TableBatch",
    "as_batch",
    "one_round",
    "one_row",
]

Losses = Batch | Iterable[Loss]
"""A (rounds, n) array, an iterable of losses, or a problem's batch."""


_DOUBLE = np.dtype(np.float64)
_NEAR_ZERO = np.geomspace(1e-9, 0.02, 16)
_PROBES = np.concatenate([_NEAR_ZERO, np.linspace(0, 1, 48), 1 - _NEAR_ZERO])[:, None]


def one_round(space: Space, loss: Loss) -> Batch:
    """Check one round's loss."""
    if isinstance(space, Finite):
        return TableBatch(one_row(space, loss))
    if isinstance(loss, Piecewise) and isinstance(space, Interval):
        return PiecewiseBatch._of([loss])
    return CallableBatch(space, [_function(space, loss)])


def one_row(space: Finite, loss: Loss) -> Floats:
    """Check one round's loss, and return it as a new (1, n) table."""
    if type(loss) is np.ndarray and loss.dtype == _DOUBLE and loss.shape == (space.n,):
        table = loss[None].copy()
        if all_within(table, MAX_MAGNITUDE):
            return table
    return _row(space, loss)[None]


def as_batch(space: Space, losses: Losses) -> Batch:
    """Check the losses of one or more rounds."""
    if callable(losses) or not isinstance(losses, Iterable):
        raise TypeError(f"expected the losses of many rounds, such as a list, not {losses!r}")
    batch: Batch
    if isinstance(losses, PiecewiseBatch) and isinstance(space, Interval):
        batch = losses
    elif isinstance(space, Finite):
        batch = _table(space, losses)
    else:
        batch = _functions(space, losses)
    if not len(batch):
        raise InputError("there are no rounds: give at least one loss")
    return batch


def _row(space: Finite, loss: Loss) -> Floats:
    row = evaluate(loss, np.arange(space.n)) if callable(loss) else numbers(loss, "loss", ndim=1)  # type: ignore[arg-type]
    if len(row) != space.n:
        raise InputError(f"a loss on {space} needs {space.n} numbers, not {len(row)}")
    return row


def _table(space: Finite, losses: Losses) -> TableBatch:
    if not hasattr(losses, "__array__"):
        return TableBatch(np.array([_row(space, loss) for loss in losses]).reshape(-1, space.n))
    table = numbers(np.asanyarray(losses), "losses", ndim=2)
    if table.shape[1] != space.n:
        raise InputError(f"losses on {space} need shape (rounds, {space.n}), not {table.shape}")
    return TableBatch(table)


def _function(space: Continuum, loss: Loss) -> Function:
    if isinstance(loss, Piecewise) and isinstance(space, Region):
        raise InputError(f"a Piecewise loss needs an Interval; on {space}, give a callable")
    if not callable(loss):
        raise InputError(
            f"a loss on {space} must be a callable or a Piecewise, not {type(loss).__name__}"
        )
    return loss


def _functions(space: Continuum, losses: Losses) -> Batch:
    """Collect losses on a continuum, making sure that each still is what it was when it came."""
    low, high = space._corners()
    probes = space._project(low + _PROBES * (high - low))
    probes = probes if isinstance(space, Region) else probes[:, 0]
    functions, seen = [], {}
    for t, loss in enumerate(losses):
        functions.append(_function(space, loss))
        if not isinstance(loss, Piecewise):
            seen[t] = evaluate(functions[t], probes)
    if functions and not seen:
        return PiecewiseBatch._of([loss for loss in functions if isinstance(loss, Piecewise)])
    for t, before in seen.items():
        if np.abs(evaluate(functions[t], probes) - before).max() > 1e-12 * np.abs(before).max():
            raise InputError(
                f"losses[{t}] gave different values when called again, and the meter must call it "
                "again. Draw any noise outside it, and bind loop variables: lambda x, c=c: ..."
            )
    return CallableBatch(space, functions)
