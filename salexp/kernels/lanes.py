"""A vector of 64 numbers as a numba value.

Arithmetic on `Lanes` is LLVM's portable vector arithmetic, so it stays in registers and compiles to
AVX-512, AVX2, NEON or plain instructions. A scalar operand is cast to the lanes' type and repeated.
A comparison gives a 64-bit mask, one bit a lane. Arrays are flat, and row r is their r-th run of 64.
Integer lanes are unsigned and wrap round. No row is checked against the bounds of its array.

A row of 32-bit numbers fills half of AVX2's registers, so the hottest loops take it in pieces: a *vector* is
one register, and a *slice* is two. They have the same arithmetic, and are numbered through an array as rows
are.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from salexp.kernels.processor import REGISTER_BITS

LANES = 64
VECTOR = REGISTER_BITS // 32
SLICE = 2 * VECTOR
VECTORS_IN_ROW, SLICES_IN_ROW = LANES // VECTOR, LANES // SLICE
ALL_LANES = np.uint64(2**LANES - 1)
LANE_NUMBERS = np.arange(LANES, dtype=np.uint64)
_CACHE_LINE = 64
_INDEX = ir.IntType(32)

Lanes = Any  # they exist only in compiled code, so Python has no class for them
_Values = Sequence[ir.Value]
_Emitter = Callable[[BaseContext, ir.IRBuilder, Signature, _Values], ir.Value]
_Intrinsic = tuple[Signature, _Emitter]  # an intrinsic is given types, and returns what emits its code


def lane_array(rows: int, dtype: type = np.uint32) -> np.ndarray:
    """Zeroed rows that start on a cache line, so that no vector load straddles two."""
    size = rows * LANES * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype)


class LanesType(types.Type):
    def __init__(self, dtype: types.Number, width: int = LANES) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _as_lanes(
    context: BaseContext, builder: ir.IRBuilder, value: ir.Value, source: types.Type, lanes: LanesType
) -> ir.Value:
    if source == lanes:
        return value
    empty = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, source, lanes.dtype), _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, lanes.width)(None))


def _define(
    operation: object,
    emit: Callable[..., ir.Value],
    kind: type = types.Number,
    result: types.Type | None = None,
) -> None:
    """Give a binary `operation` the meaning ``emit(builder, left, right)`` on lanes of that `kind`."""

    def lanes_among(*operands: types.Type) -> set[LanesType]:
        return {operand for operand in operands if isinstance(operand, LanesType)}

    def typer(left: types.Type, right: types.Type) -> types.Type | None:
        match list(lanes_among(left, right)):
            case [lanes] if isinstance(lanes.dtype, kind):
                return result or lanes
        return None

    def lower(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        (lanes,) = lanes_among(*signature.args)
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *operand, lanes) for operand in operands))

    type_callable(operation)(lambda context: typer)
    for pair in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(operation, *pair)(lower)


def _are_floats(lanes: ir.Value) -> bool:
    return not isinstance(lanes.type.element, ir.IntType)


def _arithmetic(name: str, instruction: str, kind: type) -> None:
    """Define Python's operator `name`, and its in-place form, as one of LLVM's instructions."""

    def emit(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
        if _are_floats(left):
            # Fused multiply-adds only: the other fast-math flags assume that nothing is infinite.
            return getattr(builder, f"f{instruction}")(left, right, flags=("contract",))
        return getattr(builder, instruction)(left, right)

    for method in (f"__{name}__", f"__i{name}__"):
        _define(getattr(operator, method), emit, kind)


def _compare(builder: ir.IRBuilder, symbol: str, left: ir.Value, right: ir.Value) -> ir.Value:
    return (builder.fcmp_ordered if _are_floats(left) else builder.icmp_unsigned)(symbol, left, right)


def _comparison(operation: object, symbol: str) -> None:
    def emit(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
        mask = builder.bitcast(_compare(builder, symbol, left, right), ir.IntType(left.type.count))
        return builder.zext(mask, ir.IntType(LANES))

    _define(operation, emit, result=types.uint64)


def _choice(operation: object, symbol: str) -> None:
    def emit(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
        return builder.select(_compare(builder, symbol, left, right), left, right)

    _define(operation, emit)


def lesser(left: Lanes, right: Lanes) -> Lanes:
    """The lane-wise minimum, in kernels."""
    return np.minimum(left, right)


def greater(left: Lanes, right: Lanes) -> Lanes:
    """The lane-wise maximum, in kernels."""
    return np.maximum(left, right)


_arithmetic("add", "add", types.Number)
_arithmetic("sub", "sub", types.Number)
_arithmetic("mul", "mul", types.Number)
_arithmetic("truediv", "div", types.Float)
_arithmetic("and", "and_", types.Integer)
_arithmetic("or", "or_", types.Integer)
_arithmetic("xor", "xor", types.Integer)
_arithmetic("lshift", "shl", types.Integer)
_arithmetic("rshift", "lshr", types.Integer)
_comparison(operator.ge, ">=")
_comparison(operator.le, "<=")
_choice(lesser, "<")
_choice(greater, ">")


def _row_pointer(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values, lanes: LanesType
) -> ir.Value:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    rows = builder.bitcast(data, context.get_value_type(lanes).as_pointer())
    return builder.gep(rows, [values[1]], inbounds=True)


def call_llvm(builder: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _loading(width: int) -> Callable[[np.ndarray, int], Lanes]:
    """What reads one row, slice or vector of an array of 32-bit or 64-bit numbers."""

    def load(_: object, array: types.Array, row: types.Integer) -> _Intrinsic:
        lanes = LanesType(array.dtype, width)

        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
        ) -> ir.Value:
            return builder.load(_row_pointer(context, builder, signature, values, lanes), align=4)

        return lanes(array, types.intp), emit

    return intrinsic(load)


def _repeating(width: int) -> Callable[[Any], Lanes]:
    """What puts a scalar in every lane."""

    def repeat(_: object, scalar: types.Number) -> _Intrinsic:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
        ) -> ir.Value:
            return _as_lanes(context, builder, values[0], scalar, signature.return_type)

        return LanesType(scalar, width)(scalar), emit

    return intrinsic(repeat)


load, load_slice, load_vector = map(_loading, (LANES, SLICE, VECTOR))
repeat, repeat_slice, repeat_vector, repeat_eight = map(_repeating, (LANES, SLICE, VECTOR, 8))


@intrinsic
def store(_: object, array: types.Array, row: types.Integer, lanes: LanesType | types.Number) -> _Intrinsic:
    """Write one row, slice or vector, whichever `lanes` is; a scalar fills a row."""
    kind = LanesType(array.dtype, getattr(lanes, "width", LANES))

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        value = _as_lanes(context, builder, values[2], signature.args[2], kind)
        builder.store(value, _row_pointer(context, builder, signature, values, kind), align=4)

    return types.none(array, types.intp, lanes), emit


def pointer_to(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values, vector: ir.Type
) -> ir.Value:
    """To the vector that starts at any element of an array."""
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]], inbounds=True), vector.as_pointer())


def _loading_from(width: int) -> Callable[[np.ndarray, int], Lanes]:
    """What reads that many bytes or 32-bit words from element `start` on, as uint32 lanes."""

    def load_from(_: object, array: types.Array, start: types.Integer) -> _Intrinsic:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
        ) -> ir.Value:
            vector = context.get_value_type(LanesType(array.dtype, width))
            loaded = builder.load(pointer_to(context, builder, signature, values, vector), align=1)
            return builder.zext(loaded, context.get_value_type(signature.return_type))

        return LanesType(types.uint32, width)(array, types.intp), emit

    return intrinsic(load_from)


row_from, vector_from, eight_from, four_from = map(_loading_from, (LANES, VECTOR, 8, 4))


@intrinsic
def store_from(_: object, array: types.Array, start: types.Integer, lanes: LanesType) -> _Intrinsic:
    """Write `lanes` to the elements from `start` on."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        builder.store(values[2], pointer_to(context, builder, signature, values, values[2].type), align=4)

    return types.none(array, types.intp, LanesType(array.dtype, lanes.width)), emit


@intrinsic
def popcount(_: object, value: LanesType | types.Integer) -> _Intrinsic:
    """The number of set bits, of an integer or of each lane."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        name = (
            f"v{value.width}i{value.dtype.bitwidth}" if isinstance(value, LanesType) else f"i{value.bitwidth}"
        )
        return call_llvm(builder, f"llvm.ctpop.{name}", values[0].type, values[0])

    return value(value), emit


@intrinsic
def popcount_bytes(_: object, lanes: LanesType) -> _Intrinsic:
    """The number of set bits of each byte, in that byte."""
    count = lanes.width * lanes.dtype.bitwidth // 8

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        as_bytes = builder.bitcast(values[0], ir.VectorType(ir.IntType(8), count))
        counts = call_llvm(builder, f"llvm.ctpop.v{count}i8", as_bytes.type, as_bytes)
        return builder.bitcast(counts, values[0].type)

    return lanes(lanes), emit


@intrinsic
def highest_lane(_: object, mask: types.Integer) -> _Intrinsic:
    """The index of the highest set bit of a mask that is not empty."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        return builder.sub(values[0].type(LANES - 1), builder.ctlz(values[0], cgutils.true_bit))

    return types.int64(types.uint64), emit


@intrinsic
def lowest_lane(_: object, mask: types.Integer) -> _Intrinsic:
    """The index of the lowest set bit of a mask that is not empty."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.uint64), emit


@intrinsic
def any_bit(_: object, lanes: LanesType) -> _Intrinsic:
    """Whether any lane is not 0."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        word = values[0].type.element
        merged = call_llvm(builder, f"llvm.vector.reduce.or.v{lanes.width}i{word.width}", word, values[0])
        return builder.icmp_unsigned("!=", merged, word(0))

    return types.boolean(lanes), emit


def _conversion(source: types.Number, target: types.Number, instruction: str) -> Callable[[Lanes], Lanes]:
    def convert(_: object, lanes: LanesType) -> _Intrinsic:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
        ) -> ir.Value:
            return getattr(builder, instruction)(values[0], context.get_value_type(signature.return_type))

        return LanesType(target, lanes.width)(LanesType(source, lanes.width)), emit

    return intrinsic(convert)


to_float = _conversion(types.uint32, types.float32, "sitofp")  # below 2**31; AVX2 has no unsigned form
to_double = _conversion(types.uint32, types.float64, "sitofp")
to_single = _conversion(types.float64, types.float32, "fptrunc")


@intrinsic
def halves(_: object, lanes: LanesType) -> _Intrinsic:
    """The low and the high 32 bits of uint64 lanes. Shuffling is quicker than shifting and narrowing."""
    half = LanesType(types.uint32, lanes.width)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        words = builder.bitcast(values[0], ir.VectorType(_INDEX, 2 * lanes.width))
        places = (ir.VectorType(_INDEX, lanes.width)(list(range(odd, 2 * lanes.width, 2))) for odd in (0, 1))
        picked = [builder.shuffle_vector(words, words, own) for own in places]
        return context.make_tuple(builder, signature.return_type, picked)

    return types.UniTuple(half, 2)(LanesType(types.uint64, lanes.width)), emit


low_half = _conversion(types.uint64, types.uint32, "trunc")
widen = _conversion(types.uint32, types.uint64, "zext")
float_bits = _conversion(types.float32, types.uint32, "bitcast")
bits_as_float = _conversion(types.uint32, types.float32, "bitcast")
