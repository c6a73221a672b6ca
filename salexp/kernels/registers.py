"""Lanes taken register by register: from places apart in memory, and through x86's own instructions."""

from collections.abc import Callable, Sequence

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from salexp.kernels.lanes import (
    LANES,
    SLICE,
    VECTOR,
    Lanes,
    LanesType,
    call_llvm,
    repeat,
    repeat_slice,
)
from salexp.kernels.processor import HAS_AVX2, HAS_VECTOR_POPCOUNT

# The lanes that are counted at once. Without a vector popcount, each takes more registers.
WIDE, repeat_wide = (LANES, repeat) if HAS_VECTOR_POPCOUNT else (SLICE, repeat_slice)
VECTORS = WIDE // VECTOR
_WORD = ir.IntType(32)
_REGISTER = ir.VectorType(_WORD, VECTOR)
_WIDE_LANES = LanesType(types.uint32, WIDE)

_Values = Sequence[ir.Value]
_Intrinsic = tuple[Signature, Callable[..., ir.Value]]


def _lanes_of(builder: ir.IRBuilder, low: ir.Value, high: ir.Value, lanes: range) -> ir.Value:
    return builder.shuffle_vector(low, high, ir.VectorType(_WORD, len(lanes))(list(lanes)))


def _registers(builder: ir.IRBuilder, wide: ir.Value) -> list[ir.Value]:
    return [_lanes_of(builder, wide, wide, range(first, first + VECTOR)) for first in range(0, WIDE, VECTOR)]


def _joined(builder: ir.IRBuilder, parts: _Values) -> ir.Value:
    if len(parts) == 1:
        return parts[0]
    low, high = _joined(builder, parts[: len(parts) // 2]), _joined(builder, parts[len(parts) // 2 :])
    return _lanes_of(builder, low, high, range(2 * low.type.count))


def _pinned(builder: ir.IRBuilder, register: ir.Value) -> ir.Value:
    """It goes through an empty instruction, past which LLVM cannot see. Only AVX2 is tuned for."""
    if not HAS_AVX2:
        return register
    return builder.asm(ir.FunctionType(register.type, [register.type]), "", "=x,0", [register], True)


def _pointers(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> _Values:
    array, start, stride, last = values[:4]
    data, pointers = context.make_array(signature.args[0])(context, builder, array).data, []
    for vector in map(last.type, range(VECTORS)):
        steps = builder.select(builder.icmp_unsigned("<", vector, last), vector, last)
        place = builder.gep(data, [builder.add(start, builder.mul(steps, stride))], inbounds=True)
        pointers.append(builder.bitcast(place, _REGISTER.as_pointer()))
    return pointers


@intrinsic
def gather(
    _: object, array: types.Array, start: types.Integer, stride: types.Integer, last: types.Integer
) -> _Intrinsic:
    """Wide lanes, whose vector i starts at the element ``start + min(i, last) * stride``."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        return _joined(
            builder, [builder.load(own, align=4) for own in _pointers(context, builder, signature, values)]
        )

    return _WIDE_LANES(array, *[types.intp] * 3), emit


@intrinsic
def scatter(
    _: object,
    array: types.Array,
    start: types.Integer,
    stride: types.Integer,
    last: types.Integer,
    lanes: LanesType,
) -> _Intrinsic:
    """The reverse of `gather`."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values) -> ir.Value:
        pointers = _pointers(context, builder, signature, values)
        for register, pointer in zip(_registers(builder, values[4]), pointers, strict=True):
            builder.store(register, pointer, align=4)

    return types.none(array, *[types.intp] * 3, _WIDE_LANES), emit


@intrinsic
def once(_: object, lanes: LanesType) -> _Intrinsic:
    """Wide lanes whose registers are all alike, as one register that LLVM will not work out again."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: _Values) -> ir.Value:
        return _joined(builder, [_pinned(builder, _registers(builder, values[0])[0])] * VECTORS)

    return _WIDE_LANES(_WIDE_LANES), emit


def ternary(logic: Callable[[int, int, int], int]) -> Callable[[Lanes, Lanes, Lanes], Lanes]:
    """Bitwise `logic` on wide lanes as one instruction of AVX-512. LLVM finds only the simpler ones."""
    name, truth_table = "llvm.x86.avx512.pternlog.d.512", _WORD(logic(0xF0, 0xCC, 0xAA) & 0xFF)

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: _Values) -> ir.Value:
        operands = zip(*(_registers(builder, own) for own in values), strict=True)
        return _joined(builder, [call_llvm(builder, name, _REGISTER, *own, truth_table) for own in operands])

    def typed(_: object, a: LanesType, b: LanesType, c: LanesType) -> _Intrinsic:
        return _WIDE_LANES(*[_WIDE_LANES] * 3), emit

    return intrinsic(typed)


@intrinsic
def add_looked_up(_: object, total: LanesType, table: LanesType, indices: LanesType) -> _Intrinsic:
    """Add to each byte of 8 lanes the entry that it picks among the 16 bytes of 4 lanes. It needs AVX2."""
    eight, register = LanesType(types.uint32, 8), ir.VectorType(ir.IntType(8), 32)

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: _Values) -> ir.Value:
        operands = (builder.bitcast(own, register) for own in (_joined(builder, [values[1]] * 2), values[2]))
        found = call_llvm(builder, "llvm.x86.avx2.pshuf.b", register, *operands)
        added = builder.add(values[0], builder.bitcast(found, values[0].type))
        return _pinned(builder, added)  # or LLVM regroups the sums, and runs out of registers

    return eight(eight, LanesType(types.uint32, 4), eight), emit
