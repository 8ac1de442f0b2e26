"""The file that carries a job's state from one run to the next."""

from __future__ import annotations

import os
from typing import Generic, TypeVar

from regretless._errors import InputError
from regretless._storage.saved import read_state, write_state

State = TypeVar("State")


class StateFile(Generic[State]):
    """Holds the file's state, or ``fresh`` if there is no file. Only ``commit`` writes it back."""

    def __init__(self, path: str, fresh: State, command: str) -> None:
        self.path, self._stamp = path, _stamp(path)
        found = fresh if self._stamp is None else read_state(path)
        if not isinstance(found, type(fresh)):
            raise InputError(f"{path} was not written by {command} --state")
        self.state: State = found

    def refuse(self, clash: str | None) -> None:
        """Stop, if today's run differs from the first in the way that ``clash`` says."""
        if clash:
            raise InputError(
                f"{self.path} was made {clash}; keep to that, or name a new --state file"
            )

    def check_unchanged(self) -> None:
        if _stamp(self.path) != self._stamp:
            raise InputError(f"{self.path} was changed by another run meanwhile; run this again")

    def commit(self) -> None:
        self.check_unchanged()
        write_state(self.path, self.state)
        self._stamp = _stamp(self.path)


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return status.st_ino, status.st_mtime_ns
