"""Writing a file so that a reader sees either the old content or all of the new."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from regretless._errors import InputError
from regretless._signals import tidy_exit
from regretless._storage.protected import why_protected


def write_text(path: str | os.PathLike[str], text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))


def write_bytes(path: str | os.PathLike[str], data: bytes, is_state: bool = False) -> None:
    """An existing file keeps its permissions; a link keeps its target."""
    if cause := why_protected(path, is_state):
        raise InputError(f"cannot write {path}: {cause}")
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a pipe or a device must not be replaced
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def sync_folder(path: str | os.PathLike[str]) -> None:
    """Have the file's name reach the disk too, where a folder can be synced."""
    with suppress(OSError):
        folder = os.open(os.path.dirname(os.path.realpath(path)), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@tidy_exit()
def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
