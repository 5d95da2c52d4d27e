"""Vectors of floats for compiled loops.

Numba vectorises only the simplest loops: not an exponential, a search for a maximum, or a block
of a matrix product held in registers. A `Vector` is a plain LLVM vector of a few machine registers,
so such loops can be written out, and they compile on any processor. Arithmetic is lane by lane,
and a scalar operand stands for that value in every lane. These names work only in compiled code.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import DTypeLike, NDArray

# Six vectors of sums must fit in the registers, with room to spare.
VECTOR_BYTES = 256 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 64

_INT32 = ir.IntType(32)
Emitter = Callable[..., Any]


def aligned(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Flat, uninitialised storage that starts on a cache line, which doubles the speed of loads."""
    length = size * np.dtype(dtype).itemsize
    raw = np.empty(length + 64, np.uint8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % 64
    return raw[start : start + length].view(dtype)


def padded(size: int) -> int:
    """The least length that holds `size` items in whole vectors of either precision."""
    return size + -size % (VECTOR_BYTES // 4)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.lanes = dtype, 8 * VECTOR_BYTES // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(
        blank, context.cast(builder, value, kind, vector.dtype), _INT32(0)
    )
    return builder.shuffle_vector(first, blank, ir.VectorType(_INT32, vector.lanes)(None))


def _call(builder: Any, name: str, result: Any, *args: Any, **options: Any) -> Any:
    shape = args[-1].type
    bits = 32 if shape.element == ir.FloatType() else 64
    signature = ir.FunctionType(result, [arg.type for arg in args])
    name = f"llvm.{name}.v{shape.count}f{bits}"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, args, **options)


def _lanewise(function: Any, emit: Emitter, arity: int) -> Any:
    """Teach numba `function` of vectors and scalars, given how to emit it for vectors alone."""

    def result_type(*operands: Any) -> Vector | None:
        return next((kind for kind in operands if isinstance(kind, Vector)), None)

    typers = {
        1: lambda a: result_type(a),
        2: lambda a, b: result_type(a, b),
        4: lambda a, b, c, d: result_type(a, b, c, d),
    }

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *p, signature.return_type) for p in pairs))

    type_callable(function)(lambda context: typers[arity])
    rest = [types.Any] * (arity - 1)
    lower_builtin(function, Vector, *rest)(lower)
    return function


def _named(emit: Emitter) -> Any:
    """A lane-by-lane function whose first operand is a vector."""
    return _lanewise(emit, emit, emit.__code__.co_argcount - 1)


for _operator, _instruction in [
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
]:
    _lanewise(_operator, lambda b, x, y, i=_instruction: getattr(b, i)(x, y, flags=["contract"]), 2)


@_named
def if_above(builder: Any, x: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, limit), then, otherwise)


@_named
def filled_like(builder: Any, x: Any, value: Any) -> Any:
    return value


@_named
def larger(builder: Any, x: Any, y: Any) -> Any:
    return if_above(builder, x, y, x, y)


@_named
def smaller(builder: Any, x: Any, y: Any) -> Any:
    return if_above(builder, y, x, x, y)


@_named
def square(builder: Any, x: Any) -> Any:
    return builder.fmul(x, x, flags=["contract"])


@_named
def sqrt(builder: Any, x: Any) -> Any:
    return _call(builder, "sqrt", x.type, x)


@_named
def exp(builder: Any, x: Any) -> Any:
    """exp(x) for x ≤ 0, to about one rounding. Results that would soon be subnormal are zero."""
    single = x.type.element == ir.FloatType()
    bits, fraction, degree, floor = (32, 23, 4, -60.0) if single else (64, 52, 9, -650.0)
    whole = ir.VectorType(ir.IntType(bits), x.type.count)

    def fused(a: Any, b: Any, c: Any) -> Any:
        operands = (x.type(v) if isinstance(v, float) else v for v in (a, b, c))
        return _call(builder, "fmuladd", x.type, *operands)

    # x = n·log 2 + r. Adding `shift` rounds n and leaves it in the low bits. The first part of
    # log 2 is short enough for its product with n to be exact.
    shift = 1.5 * 2.0**fraction
    shifted = fused(x, 1 / math.log(2), shift)
    n = builder.fsub(shifted, x.type(shift))
    r = fused(n, 2.1219444005469058e-4, fused(n, -0.693359375, x))
    # exp(r) = 1 + r + r²·tail(r). In Estrin's scheme, few steps wait on each other.
    taylor = Polynomial([1 / math.factorial(k) for k in range(2, 18)])
    tail = taylor.convert([-0.35, 0.35], Chebyshev).cutdeg(degree).convert(kind=Polynomial)
    terms, power = tail.coef.tolist(), r
    while len(terms) > 1:
        pairs = [
            fused(high, power, low) for low, high in zip(terms[::2], terms[1::2], strict=False)
        ]
        terms, power = pairs + terms[2 * len(pairs) :], builder.fmul(power, power)
    series = builder.fadd(fused(terms[0], builder.fmul(r, r), r), x.type(1.0))
    exponent = builder.shl(builder.bitcast(shifted, whole), whole(fraction))
    value = builder.bitcast(builder.add(builder.bitcast(series, whole), exponent), x.type)
    return if_above(builder, x, x.type(floor), value, x.type(0.0))


def _address(context: Any, builder: Any, array: Any, values: Any, shape: Any) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), shape.as_pointer())


def _typed(definition: Any) -> Any:
    return intrinsic(definition)


@_typed
def lanes(typing: Any, array: Any) -> Any:
    """How many of the array's items make one vector."""
    count = Vector(array.dtype).lanes
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@_typed
def filled(typing: Any, array: Any, value: Any) -> Any:
    """A vector of the array's precision, with `value` in every lane."""
    vector = Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[1], signature.args[1], vector)

    return vector(array, types.unliteral(value)), emit


@_typed
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The vector that starts `offset` items into a contiguous array. Bounds are not checked."""
    vector = Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = context.get_value_type(vector)
        return builder.load(_address(context, builder, array, values, shape), align=4)

    return vector(array, types.intp), emit


@_typed
def spread(typing: Any, array: Any, offset: Any) -> Any:
    """A vector with the item at `offset` in every lane. Bounds are not checked."""
    vector = Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lane = context.get_value_type(array.dtype)
        item = builder.load(_address(context, builder, array, values, lane))
        return _spread(context, builder, item, array.dtype, vector)

    return vector(array, types.intp), emit


@_typed
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, values[2].type), align=4)

    return (types.void(array, types.intp, vector), emit) if array.dtype == vector.dtype else None


@_typed
def add_to(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Add a vector of either precision to an array of doubles."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        shape = ir.VectorType(ir.DoubleType(), vector.lanes)
        address = _address(context, builder, array, values, shape)
        total = builder.fadd(builder.load(address, align=4), builder.fpext(values[2], shape))
        builder.store(total, address, align=4)

    return (types.void(array, types.intp, vector), emit) if array.dtype == types.float64 else None


@_typed
def largest(typing: Any, vector: Any) -> Any:
    """The largest lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lane = values[0].type.element
        return _call(builder, "vector.reduce.fmax", lane, values[0], fastmath=["nnan", "nsz"])

    return vector.dtype(vector), emit


@_typed
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, in double precision."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        double = ir.DoubleType()
        wide = builder.fpext(values[0], ir.VectorType(double, vector.lanes))
        return _call(
            builder, "vector.reduce.fadd", double, double(-0.0), wide, fastmath=["reassoc"]
        )

    return types.float64(vector), emit


@_typed
def count_up(typing: Any, counter: Any) -> Any:
    """Add 1 to `counter[0]` and return its old value, in a step that no other thread can split."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", address, address.type.pointee(1), "monotonic")

    return counter.dtype(counter), emit


@_typed
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Ask for the memory at `offset` to be brought near. It may lie beyond the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, array, values, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(2), _INT32(1)])

    return types.void(array, types.intp), emit
