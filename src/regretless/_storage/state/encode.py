"""Objects to a JSON tree, and their arrays to buffers."""

import ctypes
import json
import math
import struct
from array import array
from collections import deque
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from regretless._errors import InputError
from regretless._storage.state.classes import LEARNERS, layout, name_of
from regretless._storage.state.envelope import seal
from regretless._storage.state.migrations import MIGRATIONS

REAL_KINDS = "biuf"
_PLAIN = {type(None), bool, int, str}


class _UnsaveableError(Exception):
    """Gathers the attributes that lead to the culprit as it passes up through them."""

    def __init__(self, cause: str) -> None:
        self.cause = cause
        self.path: list[str] = []


def dumps(value: object) -> bytes:
    """The bytes that ``loads`` turns back into ``value``."""
    encoder = _Encoder()
    try:
        tree = encoder.encode(value)
    except _UnsaveableError as error:
        where = ".".join([type(value).__name__, *reversed(error.path)])
        raise InputError(f"cannot save {where}: {error.cause}") from None
    except RecursionError:
        raise InputError(f"cannot save {type(value).__name__}: it is nested too deeply") from None
    buffers, views = _gather(encoder.arrays)
    document = {"buffers": [len(buffer) for buffer in buffers], "arrays": views, "root": tree}
    return seal(json.dumps(document, separators=(",", ":")).encode(), buffers)


class _Encoder:
    def __init__(self) -> None:
        self.arrays: list[Any] = []
        self._seen: dict[int, tuple[int, object]] = {}  # holding an object keeps its id its own
        self._open_tuples: set[int] = set()

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is float:
            return value if math.isfinite(value) else ["float", struct.pack("<d", value).hex()]
        if kind is tuple:
            return ["tuple", *map(self.encode, value)]
        if kind is bytes:
            return ["bytes", self._array(np.frombuffer(value, np.uint8).copy())]
        if isinstance(value, np.generic) and value.dtype.kind in REAL_KINDS:
            return ["scalar", value.dtype.str, value.tobytes().hex()]
        if isinstance(value, type) and name_of(value) in LEARNERS:
            return ["class", name_of(value)]
        if id(value) in self._open_tuples:
            raise _UnsaveableError("a named tuple holds itself")
        if id(value) in self._seen:
            return ["ref", self._seen[id(value)][0]]
        self._seen[id(value)] = len(self._seen), value
        return self._shareable(value)

    def _shareable(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is np.ndarray and value.dtype.kind in REAL_KINDS:
            return ["array", self._array(value)]
        if kind is list:
            return ["list", *map(self.encode, value)]
        if kind is dict:
            return ["dict", *(self.encode(part) for item in value.items() for part in item)]
        if kind is deque:
            return ["deque", value.maxlen, *map(self.encode, value)]
        if kind is array and value.typecode not in "uw":
            return ["packed", value.typecode, self._array(np.array(value))]
        if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
            return ["generator", value.bit_generator.state]
        if kind is partial:
            return ["partial", *map(self.encode, (value.func, value.args, value.keywords))]
        if (name := name_of(kind)) is not None:
            return self._object(name, value)
        if callable(value):
            raise _UnsaveableError(
                f"it is the function {getattr(value, '__name__', kind.__name__)}, and saved state "
                "holds no code; give a number as a schedule, and one of regretless's learner "
                "classes, or a functools.partial of one, as a base"
            )
        raise _UnsaveableError(f"{kind.__name__} is not among the classes that regretless saves")

    def _array(self, value: Any) -> int:
        self.arrays.append(value)
        return len(self.arrays) - 1

    def _object(self, name: str, value: Any) -> list[Any]:
        known = layout(name)
        if isinstance(value, tuple):
            self._open_tuples.add(id(value))
            fields = dict(zip(known.cls._fields, value, strict=True))
        elif hasattr(value, "__setstate__"):
            fields = value.__getstate__()
        elif hasattr(value, "__dict__"):
            fields = {key: item for key, item in vars(value).items() if key not in known.cached}
        else:
            fields = {key: getattr(value, key) for key in sorted(known.needed)}
        if fault := known.mismatch(fields):
            raise _UnsaveableError(f"compared with its line in classes.py, {name} {fault}")
        for key, item in fields.items():
            try:
                fields[key] = self.encode(item)
            except _UnsaveableError as error:
                error.path.append(key)
                raise
        self._open_tuples.discard(id(value))
        return ["object", name, len(MIGRATIONS.get(name, ())), fields]


def _gather(arrays: list[Any]) -> tuple[list[bytes], list[list[Any]]]:
    """The stretches of memory under the arrays, and each array as a view of one of them.

    Arrays that overlap share a stretch, so that a write to one still shows in the other. Strides
    are kept because the order of a sum, and so its last bit, can depend on them.
    """
    starts = [each.ctypes.data for each in arrays]
    bounds = [byte_bounds(each) if each.size else (0, 0) for each in arrays]
    spans: dict[int, list[int]] = {}
    span = [0, 0]
    for k in sorted(range(len(arrays)), key=bounds.__getitem__):
        low, high = bounds[k]
        if low >= span[1]:
            span = [low, high]
        span[1] = max(span[1], high)
        spans[k] = span
    buffers: list[bytes] = []
    numbers: dict[int, int] = {}  # in order of first use, so that addresses leave no trace
    views = []
    for k, each in enumerate(arrays):
        low, high = spans[k]
        if low not in numbers:
            numbers[low] = len(buffers)
            buffers.append(bytes((ctypes.c_char * (high - low)).from_address(low)) if low else b"")
        offset, strides = (starts[k] - low, each.strides) if each.size else (0, None)
        place = [numbers[low], offset, strides]
        views.append([each.dtype.str, each.shape, *place, each.flags.writeable])
    return buffers, views
