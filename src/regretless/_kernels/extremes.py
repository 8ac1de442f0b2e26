"""The smaller and the larger of two doubles, in a form whose running value vectorises.

The compiler does not vectorise a loop that keeps a minimum by ``min`` or by a comparison.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _of_two(name: str) -> Callable[[float, float], float]:
    def typed(_context: Any, _a: Any, _b: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            double = ir.DoubleType()
            kind = ir.FunctionType(double, [double, double])
            function = builder.module.declare_intrinsic(name, [double], kind)
            return builder.call(function, arguments, fastmath=("nnan", "nsz"))

        return types.float64(types.float64, types.float64), generate

    return cast(Callable[[float, float], float], intrinsic(typed))


smaller, larger = _of_two("llvm.minnum"), _of_two("llvm.maxnum")
