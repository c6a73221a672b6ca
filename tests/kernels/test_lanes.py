"""Every intrinsic and operator on lanes, against NumPy."""

import numpy as np
import pytest
from numba.core.errors import TypingError

from salexp.kernels.bit_slices import add_pair, paired
from salexp.kernels.compiling import kernel
from salexp.kernels.lanes import (
    LANES,
    SLICE,
    SLICES_IN_ROW,
    VECTOR,
    VECTORS_IN_ROW,
    any_bit,
    bits_as_float,
    float_bits,
    greater,
    halves,
    highest_lane,
    lane_array,
    lesser,
    load,
    load_slice,
    load_vector,
    low_half,
    lowest_lane,
    popcount,
    popcount_bytes,
    repeat,
    repeat_slice,
    row_from,
    store,
    store_from,
    to_float,
    vector_from,
    widen,
)


def operands(dtype):
    """Two rows of any values, which agree in some lanes and hold the extremes in others."""
    rng = np.random.default_rng(0)
    if dtype is np.float32:
        rows = rng.normal(0, 100, (2, LANES)).astype(dtype)
        rows[0, :3] = np.inf, -np.inf, 0
    else:
        rows = rng.integers(0, np.iinfo(dtype).max, (2, LANES), dtype, endpoint=True)
        rows[0, :3] = np.iinfo(dtype).max, np.iinfo(dtype).max // 2 + 1, 0
    rows[1, 5::7] = rows[0, 5::7]
    return rows


def as_mask(flags):
    return sum(1 << lane for lane in np.flatnonzero(flags).tolist())


@kernel
def arithmetic(left, right, out, masks):
    a, b = load(left, 0), load(right, 0)
    for row, lanes in enumerate((a + b, a - b, a * b, lesser(a, b), greater(a, b), a - 3, 3 - a)):
        store(out, row, lanes)
    masks[0], masks[1], masks[2], masks[3] = a >= b, a <= b, a >= 3, 3 >= a  # noqa: SIM300
    a += b
    a *= b
    store(out, 7, a)
    b -= 3
    store(out, 8, b)


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64, np.float32])
def test_arithmetic_and_comparisons(dtype):
    (a, b), out, masks = operands(dtype), np.zeros((9, LANES), dtype), np.zeros(4, np.uint64)
    arithmetic(a, b, out.ravel(), masks)
    expected = [a + b, a - b, a * b, np.minimum(a, b), np.maximum(a, b), a - 3, 3 - a, (a + b) * b, b - 3]
    np.testing.assert_array_equal(out, expected)
    assert masks.tolist() == [as_mask(flags) for flags in (a >= b, a <= b, a >= 3, a <= 3)]


@kernel
def bitwise(left, right, shifts, out):
    a, b, shift = load(left, 0), load(right, 0), load(shifts, 0)
    for row, lanes in enumerate(
        (a & b, a | b, a ^ b, a << shift, a >> shift, a >> 31, 1 << shift, popcount(a))
    ):
        store(out, row, lanes)
    a ^= b
    a <<= 3
    a |= shift
    a >>= 1
    a &= b
    store(out, 8, a)


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
def test_bitwise_operators(dtype):
    (a, b), out = operands(dtype), np.zeros((9, LANES), dtype)
    shift = np.arange(LANES, dtype=dtype) % np.iinfo(dtype).bits
    bitwise(a, b, shift, out.ravel())
    expected = [a & b, a | b, a ^ b, a << shift, a >> shift, a >> 31, 1 << shift, np.bitwise_count(a)]
    np.testing.assert_array_equal(out, [*expected, ((a ^ b) << 3 | shift) >> 1 & b])


@kernel
def divide(left, right, out):
    a, b = load(left, 0), load(right, 0)
    store(out, 0, a / b)
    store(out, 1, 1 / a)
    a /= 0.1
    store(out, 2, a)


def test_division_is_exact_and_keeps_infinities():
    (a, b), out = operands(np.float32), np.zeros((3, LANES), np.float32)
    divide(a, b, out.ravel())
    with np.errstate(divide="ignore"):
        np.testing.assert_array_equal(out, [a / b, 1 / a, a / np.float32(0.1)])


def test_an_operator_refuses_lanes_that_it_has_no_meaning_for():
    integers, floats = lane_array(3), lane_array(3, np.float32)
    for left, right in ((integers, integers), (floats, integers)):
        with pytest.raises(TypingError, match=r"No implementation of function.*truediv"):
            divide(left, right, floats)


@kernel
def convert(wide, narrow, floats):
    store(narrow, 1, low_half(load(wide, 0)))
    store(wide, 1, widen(load(narrow, 0)))
    store(narrow, 2, float_bits(load(floats, 0)))
    store(floats, 1, bits_as_float(load(narrow, 2)))
    store(floats, 2, to_float(load(narrow, 0) >> 1))


def test_conversions():
    wide, narrow, floats = (np.tile(operands(dtype), (2, 1)) for dtype in (np.uint64, np.uint32, np.float32))
    convert(wide.ravel(), narrow.ravel(), floats.ravel())
    np.testing.assert_array_equal(narrow[1], wide[0].astype(np.uint32))
    np.testing.assert_array_equal(wide[1], narrow[0])
    np.testing.assert_array_equal(narrow[2], floats[0].view(np.uint32))
    np.testing.assert_array_equal(floats[1], floats[0])
    np.testing.assert_array_equal(floats[2], (narrow[0] >> 1).astype(np.float32))


@kernel
def in_pieces(words, wide, out):
    for part in range(SLICES_IN_ROW):
        store(out, part, popcount_bytes(load_slice(words, part)))
        store(
            out, SLICES_IN_ROW + part, load_slice(words, SLICES_IN_ROW + part) + repeat_slice(np.uint32(part))
        )
        pair = paired(load_slice(words, part), load_slice(words, SLICES_IN_ROW + part))
        for row, digit in enumerate(add_pair(repeat_slice(np.uint32(0xF0F0)), pair)):
            store(out, (2 + row) * SLICES_IN_ROW + part, digit)
    for part in range(VECTORS_IN_ROW):
        for row, half in enumerate(halves(load_vector(wide, part))):
            store(out, (4 + row) * VECTORS_IN_ROW + part, half)
    store_from(out, 6 * LANES + 3, vector_from(words, 5))
    return load_slice(words, 0) >= load_slice(words, SLICES_IN_ROW)


def test_slices_and_vectors():
    (a, b), wide, out = operands(np.uint32), operands(np.uint64)[0], np.zeros((7, LANES), np.uint32)
    mask = in_pieces(np.append(a, b), wide, out.ravel())
    in_bytes, moved = np.bitwise_count(a.view(np.uint8)).view(np.uint32), np.zeros(LANES)
    moved[3 : 3 + VECTOR] = a[5 : 5 + VECTOR]
    added = [a ^ b ^ 0xF0F0, a & b | a & 0xF0F0 | b & 0xF0F0]
    parts = np.arange(LANES, dtype=np.uint32) // SLICE
    np.testing.assert_array_equal(out, [in_bytes, b + parts, *added, wide % 2**32, wide >> 32, moved])
    assert mask == as_mask((a >= b)[:SLICE])


@kernel
def move(source, codes, start, out):
    store(out, 1, load(source, 1))
    store(out, 2, row_from(codes, start))
    store(out, 3, repeat(np.uint32(start)))
    store(out, 4, start + 1)


@pytest.mark.parametrize("start", [0, 1, 37])
def test_loads_and_stores_need_no_alignment_and_keep_to_their_row(start):
    source, codes = np.arange(3 * LANES, dtype=np.uint32)[start:], np.arange(100, 256, dtype=np.uint8)
    out = lane_array(7)[start:][: 6 * LANES]
    move(source, codes, start, out)
    rows = np.broadcast_arrays(0, source[LANES : 2 * LANES], codes[start:][:LANES], start, start + 1, 0)
    np.testing.assert_array_equal(out.reshape(6, LANES), rows)


@kernel
def has_a_bit(row):
    return any_bit(load(row, 0))


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
def test_any_bit_sees_every_lane(dtype):
    assert not has_a_bit(np.zeros(LANES, dtype))
    for bit in (0, np.iinfo(dtype).bits - 1):
        assert all(has_a_bit(row) for row in np.eye(LANES, dtype=dtype) << bit)


@kernel
def read_mask(mask):
    return lowest_lane(mask), highest_lane(mask), popcount(mask)


def test_a_masks_ends_and_count():
    for lane, bits in enumerate(operands(np.uint64)[1].tolist()):
        mask = ((bits | 1) << lane) % 2**64
        assert read_mask(np.uint64(mask)) == (lane, mask.bit_length() - 1, mask.bit_count())


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64, np.float32])
def test_lane_arrays_are_zeroed_and_aligned(dtype):
    for rows in range(1, 9):
        array = lane_array(rows, dtype)
        assert (array.dtype, array.tolist(), array.ctypes.data % 64) == (dtype, [0] * rows * LANES, 0)
