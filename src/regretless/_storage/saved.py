"""Saved state in a file: ``save`` and ``load``."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from regretless._errors import InputError
from regretless._learners.base import Learner
from regretless._storage.atomic import write_bytes
from regretless._storage.state import dumps, loads
from regretless._storage.state.classes import LEARNERS, name_of
from regretless._storage.state.envelope import MARK

if TYPE_CHECKING:
    from regretless._forecast.calibration.calibrator import Calibrator
    from regretless._forecast.intervals.tracker import IntervalTracker
    from regretless._forecast.mixing.mixer import Mixer
    from regretless._learners.continuous import ContinuousLearner
    from regretless._live.trading import Bidder, Pricer
    from regretless._live.tuner import Tuner

    Streaming = Mixer | Calibrator | IntervalTracker
    Saveable = Learner | ContinuousLearner | Streaming | Tuner | Pricer | Bidder

Location = str | os.PathLike[str]


def save(learner: Saveable, path: Location) -> None:
    """Write a learner, a ``Mixer``, ``Calibrator`` or ``IntervalTracker``, or any kind of tuner
    with no store, to a file.

    A learner that holds a function of yours, as a schedule for example, is refused: the file holds
    no code.

    Args:
        learner: What to save.
        path: The file. It is replaced whole, or left as it was.

    >>> import tempfile
    >>> from regretless import Finite, Swap
    >>> learner = Swap(Finite(2))
    >>> learner.update([1, 0])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(learner, f"{folder}/swap.state")
    ...     load(f"{folder}/swap.state").rounds
    1
    """
    if not _is_learner(learner):
        raise TypeError(f"expected a learner, such as Swap(space), not {learner!r}")
    write_state(path, learner)


def load(path: Location) -> Saveable:
    """The learner that ``save`` wrote. It goes on exactly as the original would have.

    Args:
        path: The file.
    """
    learner = read_state(path)
    if not _is_learner(learner):
        raise InputError(f"{path} holds a {type(learner).__name__}, not one learner")
    return learner


def _is_learner(thing: object) -> TypeGuard[Saveable]:
    """Judged by stored names, so that storage imports none of the jobs above it."""
    names = {name_of(cls) for cls in type(thing).__mro__}
    return isinstance(thing, Learner) or not names.isdisjoint(
        [*LEARNERS, "Mixer", "Calibrator", "IntervalTracker", "Tuner", "Pricer", "Bidder"]
    )


def write_state(path: Location, state: object) -> None:
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"cannot write {path}: it is not a plain file")
    write_bytes(path, dumps(state), is_state=True)


def read_state(path: Location) -> object:
    try:
        with Path(path).open("rb") as file:
            data = file.read(len(MARK))
            if data == MARK:  # a foreign file may be huge
                data += file.read()
        return loads(data)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
