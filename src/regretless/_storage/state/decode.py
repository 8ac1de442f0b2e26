"""The JSON tree and its buffers back to objects. Nothing named in the data is called."""

import json
import struct
from array import array
from collections import deque
from functools import partial
from typing import Any, TypeVar

import numpy as np

from regretless._errors import InputError
from regretless._storage.state.classes import CLASSES, LEARNERS, layout
from regretless._storage.state.encode import REAL_KINDS
from regretless._storage.state.envelope import damaged, newer, unseal
from regretless._storage.state.migrations import MIGRATIONS

Shared = TypeVar("Shared")
_MALFORMED = ValueError, TypeError, LookupError, OverflowError, RecursionError, struct.error


def loads(data: bytes) -> Any:
    """What ``dumps`` was given, with the attributes of older releases brought up to date."""
    text, numbers = unseal(data)
    try:
        document = json.loads(text)
        return _Decoder(_arrays(document, numbers)).decode(document["root"])
    except InputError:
        raise
    except _MALFORMED as error:
        raise damaged("its contents do not follow the format") from error


def _real(code: str) -> np.dtype[Any]:
    if not isinstance(code, str) or np.dtype(code).kind not in REAL_KINDS:
        raise TypeError(code)
    return np.dtype(code)


def _arrays(document: dict[str, Any], numbers: memoryview) -> list[Any]:
    buffers, start = [], 0
    for size in document["buffers"]:
        buffers.append(np.frombuffer(numbers, np.uint8, size, start).copy())
        start += size
    arrays = []
    for code, shape, buffer, offset, strides, writable in document["arrays"]:
        # NumPy refuses a view that reaches outside its buffer, unless the buffer is empty.
        if 0 not in shape and not len(buffers[buffer]):
            raise ValueError(shape)
        view: Any = np.ndarray(shape, _real(code), buffers[buffer], offset, strides)
        view.flags.writeable = writable
        arrays.append(view)
    return arrays


class _Decoder:
    """Numbers the shareable objects in the order that the encoder met them."""

    def __init__(self, arrays: list[Any]) -> None:
        self._arrays = arrays
        self._seen: list[Any] = []

    def _keep(self, value: Shared) -> Shared:
        self._seen.append(value)
        return value

    def decode(self, node: Any) -> Any:
        if type(node) is not list:
            return node
        value: Any
        match node:
            case ["array", index]:
                return self._keep(self._arrays[index])
            case ["ref", index]:
                return self._seen[index]
            case ["object", str(name), int(revision), dict(fields)]:
                return self._object(name, revision, fields)
            case ["tuple", *items]:
                return tuple(map(self.decode, items))
            case ["list", *items]:
                value = self._keep([])
                value.extend(map(self.decode, items))
            case ["deque", longest, *items]:
                value = self._keep(deque(maxlen=longest))
                value.extend(map(self.decode, items))
            case ["dict", *items]:
                value = self._keep({})
                parts = map(self.decode, items)
                value.update(zip(parts, parts, strict=True))
            case ["float", bits]:
                return struct.unpack("<d", bytes.fromhex(bits))[0]
            case ["scalar", code, bits]:
                return np.frombuffer(bytes.fromhex(bits), _real(code))[0]
            case ["bytes", index]:
                return self._arrays[index].tobytes()
            case ["packed", code, index]:
                return self._keep(array(code, self._arrays[index].astype(_real(code)).tobytes()))
            case ["generator", state]:
                value = self._keep(np.random.default_rng(0))
                value.bit_generator.state = state
            case ["class", name] if name in LEARNERS:
                return layout(name).cls
            case ["partial", maker, arguments, keywords]:
                slot = self._reserve()
                made = partial(self.decode(maker), *self.decode(arguments), **self.decode(keywords))
                value = self._seen[slot] = made
            case _:
                raise ValueError("unknown node")
        return value

    def _reserve(self) -> int:
        self._seen.append(None)
        return len(self._seen) - 1

    def _object(self, name: str, revision: int, stored: dict[str, Any]) -> Any:
        if name not in CLASSES:
            raise newer(f"it holds a {name[:40]!r}")
        known, steps = layout(name), MIGRATIONS.get(name, [])
        if revision > len(steps):
            raise newer(f"revision {revision} of {name}")
        slot, immutable = self._reserve(), issubclass(known.cls, tuple)
        if not immutable:
            self._seen[slot] = object.__new__(known.cls)
        fields = {key: self.decode(item) for key, item in stored.items()}
        for step in steps[revision:]:
            step(fields)
        if fault := known.mismatch(fields):
            raise InputError(f"the saved state does not fit this release: its {name} {fault}")
        if immutable:
            self._seen[slot] = known.cls(**fields)
        elif hasattr(known.cls, "__setstate__"):
            self._seen[slot].__setstate__(fields)
        else:
            for key, item in fields.items():
                object.__setattr__(self._seen[slot], key, item)
        return self._seen[slot]
