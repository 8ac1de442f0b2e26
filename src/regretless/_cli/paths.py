"""Checking output paths before the work whose results they will hold."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from regretless._errors import InputError


def check_outputs(paths: Mapping[str, str | None], inputs: Sequence[str]) -> None:
    """Check the path of each flag that was given, and that no two name one file."""
    flags: dict[str, str] = {}
    for flag, path in paths.items():
        if path and (first := flags.setdefault(os.path.realpath(path), flag)) != flag:
            raise InputError(f"{first} and {flag} name the same file")
    for flag, path in paths.items():
        if path is not None:
            check_output(path, flag, inputs)


def check_output(path: str, flag: str, inputs: Iterable[str]) -> None:
    """Refuse a ``path`` that is unwritable, protected or among ``inputs``. Nothing is created."""
    from regretless._storage.protected import why_protected  # imports NumPy

    if cause := _obstacle(path, inputs) or why_protected(path, is_state=flag == "--state"):
        raise InputError(f"{flag}: cannot write {path or 'an empty path'}: {cause}")


def _obstacle(path: str, inputs: Iterable[str]) -> str | None:
    if path in ("", "-"):
        return "give a file's name"
    for source in inputs:
        with suppress(OSError):  # whatever cannot be found cannot be overwritten
            if os.path.samestat(os.stat(path), os.stat(0 if source == "-" else source)):
                return "it is the input file"
    if os.path.isdir(path) or not os.path.basename(path):
        return "it names a folder"
    if os.path.exists(path) and not os.access(path, os.W_OK):
        return "the file is read-only"
    if os.path.exists(path) and not os.path.isfile(path):
        return None  # a pipe or a device is written in place
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        return f"there is no folder {folder}"
    return None if os.access(folder, os.W_OK | os.X_OK) else "its folder is read-only"
