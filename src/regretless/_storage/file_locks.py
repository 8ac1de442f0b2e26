"""Two things that SQLite's own locks do not give: fair turns, and a hold that cannot be lost.

Both use Linux's locks on an open file description, which end with their process. Elsewhere they
do nothing, and SQLite's locks alone keep writers apart.
"""

import os
import struct
import sys
import time
from pathlib import Path

_SHARED_BYTES = 0x40000002, 510  # those that SQLite locks for as long as it has a log open
_QUEUE = 1 << 44  # a waiter locks the byte this far past the microsecond of its arrival
_END = 1 << 62
_PATIENCE = 2_000_000  # microseconds; a waiter older than this may be stopped, and is passed
_FLOCK = struct.Struct("hhqqi4x")


def ticket() -> int:
    return _QUEUE + time.monotonic_ns() // 1000


if sys.platform == "linux":
    import fcntl

    _FREE = struct.pack("h", fcntl.F_UNLCK)

    class FileLocks:
        """On a database that is open with a write-ahead log.

        A process loses its POSIX locks on a file when it closes any handle on it, as a copy or a
        look at the header does. Another process would then take itself for the last user, and
        delete the log that this one still writes to. So the shared lock is taken a second time.
        """

        def __init__(self, path: Path) -> None:
            self._file = os.open(path, os.O_RDONLY)
            self._lock(fcntl.F_OFD_SETLKW, fcntl.F_RDLCK, *_SHARED_BYTES)

        def is_first(self, place: int = _END) -> bool:
            """Whether nobody is waiting ahead of this place, or by default at all."""
            start = ticket() - _PATIENCE
            if start >= place:
                return True
            request = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, start, place - start, 0)
            return fcntl.fcntl(self._file, fcntl.F_OFD_GETLK, request)[:2] == _FREE

        def join(self, place: int) -> None:
            self._lock(fcntl.F_OFD_SETLK, fcntl.F_RDLCK, place, 1)

        def leave(self, place: int) -> None:
            self._lock(fcntl.F_OFD_SETLK, fcntl.F_UNLCK, place, 1)

        def release(self) -> None:
            """Let SQLite fold the log into the file as it closes."""
            self._lock(fcntl.F_OFD_SETLK, fcntl.F_UNLCK, 0, 0)

        def close(self) -> None:
            os.close(self._file)

        def _lock(self, command: int, kind: int, start: int, length: int) -> None:
            fcntl.fcntl(self._file, command, _FLOCK.pack(kind, os.SEEK_SET, start, length, 0))

else:

    class FileLocks:
        def __init__(self, path: Path) -> None: ...
        def is_first(self, place: int = _END) -> bool:
            return True

        def join(self, place: int) -> None: ...
        def leave(self, place: int) -> None: ...
        def release(self) -> None: ...
        def close(self) -> None: ...
