"""A vector of 64 numbers as a numba value.

Arithmetic on `Lanes` is LLVM's portable vector arithmetic, so it stays in registers and compiles to
AVX-512, AVX2, NEON or plain instructions. A scalar operand is cast to the lanes' type and repeated.
A comparison gives a 64-bit mask, one bit a lane. Arrays are flat, and row r is their r-th run of 64.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64
ALL_LANES = np.uint64(2**LANES - 1)
LANE_NUMBERS = np.arange(LANES, dtype=np.uint64)
_CACHE_LINE = 64
_INDEX = ir.IntType(32)

Lanes = Any


def lane_array(rows: int, dtype: type = np.uint32) -> np.ndarray:
    """Zeroed rows that start on a cache line, so that no vector load straddles two."""
    size = rows * LANES * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype)


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _as_lanes(context: Any, builder: Any, value: Any, source: Any, lanes: LanesType) -> Any:
    if source == lanes:
        return value
    empty = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, source, lanes.dtype), _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, LANES)(None))


def _define(operations: list[Any], emit: Callable[..., Any], result: Any = None) -> None:
    """Give binary `operations` a meaning on lanes: `emit(builder, is_float, left, right)`."""

    def lanes_among(operands: Any) -> Any:
        return next((operand for operand in operands if isinstance(operand, LanesType)), None)

    def typer(left: Any, right: Any) -> Any:
        lanes = lanes_among((left, right))
        return lanes and (result or lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = lanes_among(signature.args)
        operands = [
            _as_lanes(context, builder, *pair, lanes) for pair in zip(values, signature.args, strict=True)
        ]
        return emit(builder, isinstance(lanes.dtype, types.Float), *operands)

    for operation in operations:
        type_callable(operation)(lambda context: typer)
        for operands in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
            lower_builtin(operation, *operands)(lower)


def _arithmetic(name: str, on_integers: str, on_floats: str = "") -> None:
    def emit(builder: Any, is_float: bool, left: Any, right: Any) -> Any:
        if is_float:
            # Fused multiply-adds only: the other fast-math flags assume that nothing is infinite.
            return getattr(builder, on_floats)(left, right, flags=("contract",))
        return getattr(builder, on_integers)(left, right)

    _define([getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")], emit)


def _compare(builder: Any, is_float: bool, symbol: str, left: Any, right: Any) -> Any:
    return (builder.fcmp_ordered if is_float else builder.icmp_unsigned)(symbol, left, right)


def _comparison(operation: Any, symbol: str) -> None:
    def emit(builder: Any, is_float: bool, left: Any, right: Any) -> Any:
        return builder.bitcast(_compare(builder, is_float, symbol, left, right), ir.IntType(LANES))

    _define([operation], emit, types.uint64)


def _choice(operation: Any, symbol: str) -> None:
    def emit(builder: Any, is_float: bool, left: Any, right: Any) -> Any:
        return builder.select(_compare(builder, is_float, symbol, left, right), left, right)

    _define([operation], emit)


def lesser(left: Lanes, right: Lanes) -> Lanes:
    """The lane-wise minimum, in kernels."""
    return np.minimum(left, right)


def greater(left: Lanes, right: Lanes) -> Lanes:
    """The lane-wise maximum, in kernels."""
    return np.maximum(left, right)


_arithmetic("add", "add", "fadd")
_arithmetic("sub", "sub", "fsub")
_arithmetic("mul", "mul", "fmul")
_arithmetic("truediv", "udiv", "fdiv")
_arithmetic("and", "and_")
_arithmetic("or", "or_")
_arithmetic("xor", "xor")
_arithmetic("lshift", "shl")
_arithmetic("rshift", "lshr")
_comparison(operator.ge, ">=")
_comparison(operator.le, "<=")
_choice(lesser, "<")
_choice(greater, ">")


def _row_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, values[0]).data
    rows = builder.bitcast(data, context.get_value_type(LanesType(array.dtype)).as_pointer())
    return builder.gep(rows, [values[1]], inbounds=True)


def _call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, values), align=4)

    return LanesType(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = _as_lanes(context, builder, values[2], signature.args[2], LanesType(array.dtype))
        builder.store(value, _row_pointer(context, builder, signature, values), align=4)

    return types.none(array, types.intp, lanes), emit


@intrinsic
def bytes_from(_: Any, array: Any, start: Any) -> Any:
    """The 64 bytes from `start` on, as uint32 lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        loaded = builder.load(
            builder.bitcast(first, ir.VectorType(ir.IntType(8), LANES).as_pointer()), align=1
        )
        return builder.zext(loaded, context.get_value_type(signature.return_type))

    return LanesType(types.uint32)(array, types.intp), emit


@intrinsic
def repeat(_: Any, scalar: Any) -> Any:
    """`scalar` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_lanes(context, builder, values[0], scalar, signature.return_type)

    return LanesType(scalar)(scalar), emit


@intrinsic
def popcount(_: Any, value: Any) -> Any:
    """The number of set bits, of an integer or of each lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"v{LANES}i{value.dtype.bitwidth}" if isinstance(value, LanesType) else f"i{value.bitwidth}"
        return _call_llvm(builder, f"llvm.ctpop.{name}", values[0].type, values[0])

    return value(value), emit


@intrinsic
def lowest_lane(_: Any, mask: Any) -> Any:
    """The index of the lowest set bit of a mask that is not empty."""
    return types.int64(types.uint64), lambda context, builder, _, values: builder.cttz(
        values[0], cgutils.true_bit
    )


@intrinsic
def any_bit(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = values[0].type.element
        merged = _call_llvm(builder, f"llvm.vector.reduce.or.v{LANES}i{word.width}", word, values[0])
        return builder.icmp_unsigned("!=", merged, word(0))

    return types.boolean(lanes), emit


def _conversion(source: Any, target: Any, instruction: str) -> Any:
    def convert(_: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(values[0], context.get_value_type(signature.return_type))

        return LanesType(target)(LanesType(source)), emit

    return intrinsic(convert)


to_float = _conversion(types.uint32, types.float32, "sitofp")
low_half = _conversion(types.uint64, types.uint32, "trunc")
widen = _conversion(types.uint32, types.uint64, "zext")
float_bits = _conversion(types.float32, types.uint32, "bitcast")
bits_as_float = _conversion(types.uint32, types.float32, "bitcast")
