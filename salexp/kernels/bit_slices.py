"""Numbers held one binary digit a vector, so that each bit of a vector is a counter of its own."""

import numpy as np

from salexp.kernels.compiling import inline
from salexp.kernels.lanes import Lanes

Pair = tuple[Lanes, Lanes]  # two bits, as the first and whether the second differs from it
Eight = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]


@inline
def paired(first: Lanes, second: Lanes) -> Pair:
    return first, first ^ second


@inline
def add_pair(digit: Lanes, pair: Pair) -> tuple[Lanes, Lanes]:
    """A carry-save adder: the low digit of the sum of three bits, and the carry."""
    first, differs = pair
    after = digit ^ differs
    return after, ((first ^ digit) | differs) ^ after


@inline
def add_pairs(digit: Lanes, some: Pair, more: Pair) -> tuple[Lanes, Pair]:
    """Two such adders, whose carries come out paired. That saves a step (Demenkov and others, 2010)."""
    between, mixed = digit ^ some[1], (some[0] ^ digit) | some[1]
    return between ^ more[1], (mixed ^ between, mixed ^ ((more[0] ^ between) & (more[1] ^ 0xFFFFFFFF)))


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
