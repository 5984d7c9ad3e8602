"""Two machine operations that Numba has no name for. Both vectorise, for float32 and float64."""

from typing import Any

from llvmlite import ir
from numba import extending, types

# Numba supplies each function's first argument, which its type hints do not say.
intrinsic: Any = extending.intrinsic


@intrinsic
def multiply_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        function = builder.module.declare_intrinsic("llvm.fmuladd", [kind], ir.FunctionType(kind, [kind] * 3))
        return builder.call(function, values)

    return a(a, a, a), build


@intrinsic
def low_bits(context: Any, number: Any) -> Any:
    """The last 32 bits of a floating-point number."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.trunc(builder.bitcast(values[0], ir.IntType(number.bitwidth)), ir.IntType(32))

    return types.uint32(number), build
