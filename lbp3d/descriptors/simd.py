"""Loops over explicit vectors, for kernels.

Numba's own vectoriser gives every value as many lanes as the widest one has, so bytes made from floats
would fill a quarter of a register. Here each vector has LANES numbers of any type, and LLVM spreads it over
the registers of the processor at hand: AVX2, AVX-512 or NEON.

A `vector_function` runs once, while its caller is compiled, and its operations write the machine code. So
its own `for` and `if` unroll or choose code at that time, and `steps` and `when` are those of run time.
Numba's cache does not notice a change here: delete the calling kernel's .nbi file.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 32
_CACHE_LINE = 64


def _operator(on_integers: str, on_floats: str | None = None) -> Callable[["Value", Any], "Value"]:
    def apply(left: "Value", right: Any) -> "Value":
        name = on_floats if on_floats and left.is_float else on_integers
        return left.new(getattr(left.builder, name)(left.code, left.like(right)))

    return apply


class Value:
    """A number or a vector of numbers. The right operand of an operator may be a number for all lanes."""

    def __init__(self, builder: ir.IRBuilder, code: Any) -> None:
        self.builder, self.code = builder, code
        self.is_vector = isinstance(code.type, ir.VectorType)
        self.element = code.type.element if self.is_vector else code.type
        self.is_float = not isinstance(self.element, ir.IntType)
        self.width = {"float": 32, "double": 64}[str(self.element)] if self.is_float else self.element.width

    __add__, __sub__, __mul__ = _operator("add", "fadd"), _operator("sub", "fsub"), _operator("mul", "fmul")
    __and__, __or__, __xor__ = _operator("and_"), _operator("or_"), _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("ashr")

    def __invert__(self) -> "Value":
        return self ^ -1

    def __neg__(self) -> "Value":
        return ~self + 1

    def __abs__(self) -> "Value":
        return self._call("fabs")

    def multiply_add(self, factor: Any, term: Any) -> "Value":
        """self * factor + term, in one instruction where the processor has it."""
        return self._call("fmuladd", factor, term)

    def compare(self, operator: str, other: Any) -> "Value":
        """Signed for integers, and false wherever there is a NaN."""
        compare = self.builder.fcmp_ordered if self.is_float else self.builder.icmp_signed
        return self.new(compare(operator, self.code, self.like(other)))

    def replace(self, where: "Value", other: Any) -> "Value":
        """These numbers, but `other` where a comparison holds."""
        return self.new(self.builder.select(where.code, self.like(other), self.code))

    def at_most(self, limit: Any) -> "Value":
        """NaN stays NaN."""
        return self.replace(self.compare(">", limit), limit)

    def at_least(self, limit: Any) -> "Value":
        return self.replace(self.compare("<", limit), limit)

    def excess_over(self, other: Any) -> "Value":
        """For unsigned integers: self − other, or 0 where that would be negative."""
        return self._call("usub.sat", other)

    def bits(self) -> "Value":
        """The integers that have the bit patterns of these floats."""
        return self.new(self.builder.bitcast(self.code, ir.VectorType(ir.IntType(self.width), LANES)))

    def resized(self, width: int) -> "Value":
        """Integers cut down to their last `width` bits, or widened with zeros."""
        convert = self.builder.trunc if width < self.width else self.builder.zext
        return self.new(convert(self.code, ir.VectorType(ir.IntType(width), LANES)))

    def new(self, code: Any) -> "Value":
        return Value(self.builder, code)

    def like(self, other: Any) -> Any:
        """The code of an operand, with as many lanes as this value has."""
        if not isinstance(other, Value):
            return self.code.type([other] * LANES if self.is_vector else other)
        if other.is_vector or not self.is_vector:
            return other.code
        first = self.builder.insert_element(self.code.type(None), other.code, ir.IntType(32)(0))
        return _shuffle(self.builder, first, first, [0] * LANES)

    def _call(self, name: str, *operands: Any) -> "Value":
        values = [self.code, *map(self.like, operands)]
        signature = ir.FunctionType(self.code.type, [self.code.type] * len(values))
        function = _declared(self.builder, f"llvm.{name}.v{LANES}{self.element.intrinsic_name}", signature)
        return self.new(self.builder.call(function, values))


class Array:
    """A C-contiguous array. Indices are not checked, and do not count from the end."""

    def __init__(self, context: Any, builder: ir.IRBuilder, kind: Any, code: Any) -> None:
        parts = context.make_array(kind)(context, builder, code)
        self._builder, self._data = builder, parts.data
        self.shape = [Value(builder, builder.extract_value(parts.shape, axis)) for axis in range(kind.ndim)]
        self.itemsize, self.is_float = kind.dtype.bitwidth // 8, isinstance(kind.dtype, types.Float)

    def __getitem__(self, index: Any) -> Value:
        """One number."""
        return Value(self._builder, self._builder.load(self._address(index)))

    def load(self, *index: Any) -> Value:
        """The vector that starts at an index."""
        vector = ir.VectorType(self._data.type.pointee, LANES)
        address = self._builder.bitcast(self._address(index), vector.as_pointer())
        return Value(self._builder, self._builder.load(address, align=1))

    def store(self, index: Any, vector: Value) -> None:
        address = self._builder.bitcast(self._address(index), vector.code.type.as_pointer())
        self._builder.store(vector.code, address, align=1)

    def prefetch(self, index: Value) -> None:
        """Start to bring the vector at an index into the cache. The index may be past the end."""
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = _declared(self._builder, "llvm.prefetch.p0", signature)
        for line in range(0, LANES, _CACHE_LINE // self.itemsize):
            address = self._builder.bitcast(self._address(index + line), pointer)
            # To be read, into the second-level cache, as data.
            self._builder.call(function, [address, number(0), number(2), number(1)])

    def _address(self, index: Any) -> Any:
        flat = self.shape[0] * 0
        for length, place in zip(self.shape, index if isinstance(index, tuple) else (index,), strict=True):
            flat = flat * length + place
        return self._builder.gep(self._data, [flat.code])


def interleave(vectors: Sequence[Value]) -> Value:
    """The first number of each of four vectors, then the second of each, and so on."""
    builder, (a, b, c, d) = vectors[0].builder, (vector.code for vector in vectors)
    halves = _shuffle(builder, a, b, range(2 * LANES)), _shuffle(builder, c, d, range(2 * LANES))
    order = [vector * LANES + lane for lane in range(LANES) for vector in range(4)]
    return Value(builder, _shuffle(builder, *halves, order))


def _declared(builder: ir.IRBuilder, name: str, signature: ir.FunctionType) -> ir.Function:
    return builder.module.globals.get(name) or ir.Function(builder.module, signature, name)


def _shuffle(builder: ir.IRBuilder, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(list(order)))


def steps(start: Any, stop: Value) -> Iterator[Value]:
    """A run-time loop over `range(start, stop, LANES)`, which must not be empty."""
    builder = stop.builder
    before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    index = stop.new(builder.phi(stop.code.type))
    index.code.add_incoming(stop.like(start), before)
    yield index
    following = index + LANES
    index.code.add_incoming(following.code, builder.block)
    builder.cbranch(following.compare("<", stop).code, body, after)
    builder.position_at_end(after)


def when(condition: Value) -> AbstractContextManager:
    """A run-time `if`."""
    return condition.builder.if_then(condition.code)


def vector_function(function: Callable[..., None]) -> Any:
    """Let kernels call `function` with numbers, arrays, and named tuples of those."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        def wrapped(kind: Any, code: Any) -> Any:
            if hasattr(kind, "instance_class"):  # A named tuple.
                fields = (wrapped(field, builder.extract_value(code, i)) for i, field in enumerate(kind))
                return kind.instance_class(*fields)
            if isinstance(kind, types.Array):
                return Array(context, builder, kind, code)
            return Value(builder, code)

        function(*map(wrapped, signature.args, arguments))
        return context.get_dummy_value()

    def declare(_context: Any, *kinds: Any) -> Any:
        return types.void(*kinds), generate

    # Numba reads the names of the arguments from here, after one for its own context.
    own = inspect.Parameter("context", inspect.Parameter.POSITIONAL_ONLY)
    parameters = [own, *inspect.signature(function).parameters.values()]
    declare.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return intrinsic(declare)
