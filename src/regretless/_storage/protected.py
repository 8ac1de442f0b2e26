"""Files that hold what was learnt, which no other output may replace."""

import os
import re
from contextlib import suppress

from regretless._storage.state.envelope import MARK

_SQLITE = b"SQLite format 3\0"
_SIDE_FILE = re.compile(r"-(?:journal|wal|shm)\Z")


def why_protected(path: str | os.PathLike[str], is_state: bool) -> str | None:
    """Say why ``path`` must not be written, if so. Only a new state may replace a saved one."""
    target = os.path.realpath(path)
    if _starts_with(target, _SQLITE):
        return "it is a tuner's store, or another SQLite database"
    # Even if there is no such file yet: SQLite would take it for its own, and delete it.
    if _starts_with(database := _SIDE_FILE.sub("", target), _SQLITE):
        return f"SQLite keeps that name for a part of {os.path.basename(database)}"
    if not is_state and _starts_with(target, MARK):
        return "it is a saved state"
    return None


def _starts_with(path: str, mark: bytes) -> bool:
    if os.path.isfile(path):  # opening a pipe would wait for a writer
        with suppress(OSError), open(path, "rb") as file:
            return file.read(len(mark)) == mark
    return False
