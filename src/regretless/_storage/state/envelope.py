"""The frame around saved state: a mark, a version, two lengths and a checksum."""

import hashlib
import struct

from regretless._errors import InputError

MARK = b"\x89regretless\n"
VERSION = 1
_HEAD = struct.Struct(f"<{len(MARK)}sIQQ")
_DIGEST = hashlib.sha256().digest_size


def damaged(cause: str) -> InputError:
    return InputError(f"the saved state is damaged: {cause}")


def newer(cause: str) -> InputError:
    return InputError(f"the state was saved by a newer regretless ({cause}); upgrade to open it")


def seal(text: bytes, buffers: list[bytes]) -> bytes:
    parts = [_HEAD.pack(MARK, VERSION, len(text), sum(map(len, buffers))), text, *buffers]
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return b"".join([*parts, digest.digest()])


def unseal(data: bytes) -> tuple[bytes, memoryview]:
    """The text, and the buffers end to end."""
    if not data or not MARK.startswith(data[: len(MARK)]):
        raise InputError("this is not a state saved by regretless" + ": it is empty" * (not data))
    if len(data) < _HEAD.size + _DIGEST:
        raise damaged("it is cut short")
    _, version, text, numbers = _HEAD.unpack_from(data)
    body = memoryview(data)[:-_DIGEST]
    # Every version ends in this checksum, so damage is never mistaken for a newer version.
    if hashlib.sha256(body).digest() != data[-_DIGEST:]:
        short = len(body) < _HEAD.size + text + numbers
        raise damaged("it is cut short" if short else "its checksum does not match")
    if version > VERSION:
        raise newer(f"format {version}, not {VERSION}")
    return bytes(body[_HEAD.size : _HEAD.size + text]), body[_HEAD.size + text :]
