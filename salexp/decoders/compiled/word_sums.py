"""Counting pairs by the popcounts of their words, which suits few columns, short strata and trials."""

from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.strata import Strata
from salexp.kernels.bit_slices import Pair, add_pair, add_pairs, paired
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import (
    ALL_LANES,
    SLICES_IN_ROW,
    Lanes,
    load,
    load_slice,
    popcount,
    popcount_bytes,
    repeat,
    repeat_slice,
    store,
)
from salexp.kernels.packed import EVERY_LANE, pick, pick_slice, slices_of
from salexp.kernels.processor import HAS_VECTOR_POPCOUNT

_RUN = 28  # words whose bits can be counted in bytes


class _Words(NamedTuple):
    """One segment of a left and a right plane."""

    planes: np.ndarray
    left: int  # the row of its first word
    lane: int  # of the left column
    right: int  # the row of its first word
    length: int


@inline
def add_words(
    strata: Strata,
    left: int,
    lefts: int,
    lane: int,
    right: int,
    rights: int,
    lanes: np.uint64,
    out: np.ndarray,
) -> None:
    """Write ``out[right plane, segment, left plane, lane]``: the rows that lie in both planes.

    There are `lefts` planes from `left` on, and `rights` from `right` on.
    """
    segments, words = len(strata.first_word) - 1, strata.words
    # With a vector popcount, loading is the slowest step, so planes go two at a time where they can.
    right_step = 2 if HAS_VECTOR_POPCOUNT and not rights & 1 else 1
    left_step = right_step if not lefts & 1 else 1
    for segment in range(segments):
        start, end = strata.first_word[np.uint64(segment)], strata.first_word[np.uint64(segment + 1)]
        for i in range(0, lefts, left_step):
            for j in range(0, rights, right_step):
                own = _Words(
                    strata.planes, (left + i) * words + start, lane, (right + j) * words + start, end - start
                )
                row = (j * segments + segment) * lefts + i
                if not HAS_VECTOR_POPCOUNT:
                    _count_in_bytes(own, lanes, out, row)
                elif left_step == 2:
                    _count_in_lanes(own, words, 2, 2, out, row, segments * lefts)
                elif right_step == 2:
                    _count_in_lanes(own, words, 1, 2, out, row, segments * lefts)
                else:
                    _count_in_lanes(own, words, 1, 1, out, row, 0)


@inline
def count_bits(planes: np.ndarray, start: int, end: int, out: np.ndarray, row: int) -> None:
    """Write the bits of those words to that row."""
    own = _Words(planes=planes, left=start, lane=int(EVERY_LANE), right=start, length=end - start)
    if HAS_VECTOR_POPCOUNT:
        _count_in_lanes(own, 0, 1, 1, out, row, 0)
    else:
        _count_in_bytes(own, ALL_LANES, out, row)


@inline
def _count_in_lanes(
    own: _Words, words: int, lefts: int, rights: int, out: np.ndarray, row: int, stride: int
) -> None:
    """For one or two planes on each side. The compiler drops the counts that are not written."""
    a = b = c = d = repeat(np.uint32(0))
    for word in range(own.length):
        left, next_left = (
            pick(own.planes, own.left + word, own.lane),
            pick(own.planes, own.left + words + word, own.lane),
        )
        right, next_right = load(own.planes, own.right + word), load(own.planes, own.right + words + word)
        a, b = a + popcount(left & right), b + popcount(left & next_right)
        c, d = c + popcount(next_left & right), d + popcount(next_left & next_right)
    store(out, row, a)
    if rights == 2:
        store(out, row + stride, b)
    if lefts == 2:
        store(out, row + 1, c)
        store(out, row + stride + 1, d)


@inline
def _count_in_bytes(own: _Words, lanes: np.uint64, out: np.ndarray, row: int) -> None:
    """Without a vector popcount, bits are looked up a byte at a time, so 7 words are first added to 3."""
    for part in slices_of(lanes):
        total, word = repeat_slice(np.uint32(0)), 0
        while word < own.length:
            stop, counts = min(word + _RUN, own.length), repeat_slice(np.uint32(0))
            while word + 7 <= stop:
                ones, carries = add_pairs(
                    _both(own, word, part), _two(own, word + 1, part), _two(own, word + 3, part)
                )
                ones, carry = add_pair(ones, _two(own, word + 5, part))
                twos, fours = add_pair(carry, carries)
                high = popcount_bytes(fours)
                high += high + popcount_bytes(twos)
                counts, word = counts + high + high + popcount_bytes(ones), word + 7
            for single in range(word, stop):
                counts += popcount_bytes(_both(own, single, part))
            pairs = (counts & 0x00FF00FF) + (counts >> 8 & 0x00FF00FF)
            total, word = total + (pairs & 0xFFFF) + (pairs >> 16), stop
        store(out, row * SLICES_IN_ROW + part, total)


@inline
def _two(own: _Words, word: int, part: int) -> Pair:
    return paired(_both(own, word, part), _both(own, word + 1, part))


@inline
def _both(own: _Words, word: int, part: int) -> Lanes:
    right = load_slice(own.planes, (own.right + word) * SLICES_IN_ROW + part)
    return pick_slice(own.planes, own.left + word, part, own.lane) & right
