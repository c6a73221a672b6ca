"""Numbers held one binary digit a vector, so that each bit of a vector is a counter of its own."""

import numpy as np

from salexp.kernels.compiling import inline
from salexp.kernels.lanes import Lanes, ternary_logic
from salexp.kernels.processor import HAS_TERNARY_LOGIC

_PARITY, _MAJORITY = 0b10010110, 0b11101000  # truth tables
Eight = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]


@inline
def full_add(digit: Lanes, first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    """A carry-save adder: the low digit of the sum of three bits, and the carry."""
    if HAS_TERNARY_LOGIC:
        # LLVM would not find these by itself.
        return ternary_logic(digit, first, second, _PARITY), ternary_logic(digit, first, second, _MAJORITY)
    either = first ^ second
    return digit ^ either, (first & second) | (digit & either)


@inline
def swap_bits(low: Lanes, high: Lanes, distance: int) -> tuple[Lanes, Lanes]:
    """The odd runs of `distance` bits in `low` trade places with the even ones in `high`."""
    even = np.uint32(0xFFFFFFFF // ((1 << distance) + 1))
    moving = ((low >> distance) ^ high) & even
    return low ^ (moving << distance), high ^ moving


@inline
def transpose_bytes(vectors: Eight) -> Eight:
    """Bit i of a byte of vector j becomes bit j of that byte of vector i."""
    a, b, c, d, e, f, g, h = vectors
    a, b = swap_bits(a, b, 1)
    c, d = swap_bits(c, d, 1)
    e, f = swap_bits(e, f, 1)
    g, h = swap_bits(g, h, 1)
    a, c = swap_bits(a, c, 2)
    b, d = swap_bits(b, d, 2)
    e, g = swap_bits(e, g, 2)
    f, h = swap_bits(f, h, 2)
    a, e = swap_bits(a, e, 4)
    b, f = swap_bits(b, f, 4)
    c, g = swap_bits(c, g, 4)
    d, h = swap_bits(d, h, 4)
    return a, b, c, d, e, f, g, h
