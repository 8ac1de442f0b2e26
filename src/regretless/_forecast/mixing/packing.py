"""Many arrays in one block of doubles, because a kernel's call pays for each array that it takes.

A block starts with each array's offset and shape. Python and the kernels see the same memory.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from regretless._types import Floats

Shape = tuple[int, ...]
_ENTRY = 4  # an offset and up to three lengths


@lru_cache(64)
def _plan(shapes: tuple[Shape, ...], flags: tuple[int, ...]) -> tuple[Floats, list[slice]]:
    head, places, start = np.ones((len(shapes), _ENTRY)), [], _ENTRY * len(shapes)
    for k, shape in enumerate(shapes):
        head[k, : 1 + len(shape)] = start, *shape
        size = math.prod(shape)
        places.append(slice(start, start := start + (-(-size // 8) if k in flags else size)))
    return head.ravel(), places


def pack(shapes: tuple[Shape, ...], flags: tuple[int, ...]) -> tuple[Floats, list[Any]]:
    """A block of zeros, and its arrays. Those numbered in ``flags`` hold booleans."""
    head, places = _plan(shapes, flags)
    block = np.zeros(places[-1].stop)
    block[: len(head)] = head
    arrays = [
        np.ndarray(shape, np.bool_ if k in flags else np.float64, block, 8 * place.start)
        for k, (shape, place) in enumerate(zip(shapes, places, strict=True))
    ]
    return block, arrays


def _viewer(element: Any, dimensions: int) -> Callable[[Floats, int], Any]:
    """For kernels, a block's array number k. Slicing and reshaping would cost a row's work."""
    kind = types.Array(element, dimensions, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        index = context.get_value_type(types.intp)
        entry = builder.gep(block, [builder.mul(arguments[1], index(_ENTRY))])
        start, *shape = (
            builder.fptosi(builder.load(builder.gep(entry, [index(place)])), index)
            for place in range(1 + dimensions)
        )
        strides = [size := index(context.get_abi_sizeof(context.get_data_type(element)))]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
        view = context.make_array(kind)(context, builder)
        data = builder.bitcast(builder.gep(block, [start]), view.data.type)
        context.populate_array(
            view, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
        )
        return view._getvalue()

    def view(_: Any, block: Any, k: Any) -> Any:
        return kind(block, types.intp), generate

    return intrinsic(view)  # type: ignore[no-any-return]


vector, matrix, cube = (_viewer(types.float64, dimensions) for dimensions in (1, 2, 3))
flag_vector, flag_matrix = (_viewer(types.boolean, dimensions) for dimensions in (1, 2))
