"""Flat arrays of doubles, which can be saved and are cheap to pass, seen as named records."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import intrinsic

Record = Any
"""A view that names some of the doubles in a state or a note."""


def record(**fields: int | tuple[int, int] | np.dtype[np.void]) -> np.dtype[np.void]:
    """A layout of doubles. Each field is given as 1, as an array's shape, or as a layout."""
    return np.dtype(
        [
            (name, form) if isinstance(form, np.dtype) else (name, "f8", () if form == 1 else form)
            for name, form in fields.items()
        ]
    )


def _record_at(_: Any, doubles: Any, offset: Any, layout: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(doubles)(context, builder, arguments[0]).data
        place = builder.gep(data, [arguments[1]])
        return builder.bitcast(place, context.get_value_type(signature.return_type))

    return (layout.dtype(doubles, offset, layout), build) if doubles.layout == "C" else None


record_at: Callable[[Any, int, np.dtype[np.void]], Record] = intrinsic(_record_at)
"""In a kernel, ``doubles[offset:].view(layout)[0]``, which takes Numba seconds to compile."""
