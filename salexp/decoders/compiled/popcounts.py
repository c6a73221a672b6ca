"""Counting the bits of a run of words, with a vector popcount or without."""

from typing import NamedTuple

import numpy as np

from salexp.kernels.bit_slices import Pair, add_pair, add_pairs, paired
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import LANES, VECTOR, Lanes, popcount, popcount_bytes, store_from
from salexp.kernels.processor import HAS_VECTOR_POPCOUNT
from salexp.kernels.registers import VECTORS, WIDE, gather, once, repeat_wide, ternary

ONE_LANE = -1  # all the lanes repeat it
_RUN = 28  # terms whose bits can be counted in bytes
# The same in two steps, since pairs of planes share the differences of their own words.
_fold_from_differences = ternary(lambda first, left, right: left & ~right | first & ~(left ^ right))


class Words(NamedTuple):
    """Where the wide lanes of a run of words are, as `gather` takes them. The next word is a row on."""

    start: int
    stride: int  # or ONE_LANE
    last: int


class Terms(NamedTuple):
    """What is counted of two runs of words."""

    planes: np.ndarray
    left: Words
    right: Words
    step: int  # the words from one term to the next
    is_folded: bool  # a term is `folded` from two words of each, and not the AND of one


@inline
def word_of(array: np.ndarray, words: Words, word: int) -> Lanes:
    if words.stride == ONE_LANE:
        return repeat_wide(array[np.uint64(words.start + word * LANES)])
    return gather(array, words.start + word * LANES, words.stride, words.last)


@inline
def folded(planes: np.ndarray, left: Words, right: Words, word: int) -> Lanes:
    """From the left words a, a' and the right ones b, b', the bits (a or a') + bb' - ab - a'b'.

    That is always 0 or 1. So it equals its value modulo 2, which Winograd's trick gives with one product.
    """
    a, next_a = word_of(planes, left, word), word_of(planes, left, word + 1)
    b, next_b = word_of(planes, right, word), word_of(planes, right, word + 1)
    if HAS_VECTOR_POPCOUNT:
        return _fold_from_differences(a ^ b, a ^ next_a, b ^ next_b)
    return (a ^ next_b) & (next_a ^ b) ^ once(a ^ next_a)


@inline
def count_both(
    planes: np.ndarray, left: int, lane: int, right: int, step: int, terms: int, out: np.ndarray, row: int
) -> None:
    """Write to that `row` the bits that the words from the rows `left` and `right` on share.

    `lane` is that of the left ones, as for `pick`.
    """
    for first in range(0, LANES, WIDE):
        own = Terms(
            planes=planes,
            left=Words(
                left * LANES + (first if lane < 0 else lane), VECTOR if lane < 0 else ONE_LANE, VECTORS
            ),
            right=Words(right * LANES + first, VECTOR, VECTORS),
            step=step,
            is_folded=False,
        )
        total = repeat_wide(np.uint32(0))
        if HAS_VECTOR_POPCOUNT:
            for term in range(terms):
                total += popcount(_term(own, term))
        else:
            total = count_in_bytes(own, terms, total)
        store_from(out, row * LANES + first, total)


@inline
def count_in_bytes(own: Terms, terms: int, counts: Lanes) -> Lanes:
    """The bits of that many `terms`, and the `counts` of up to 8 in each byte.

    Without a vector popcount, bits are looked up a byte at a time, so 7 terms are first added to 3.
    """
    total, term = repeat_wide(np.uint32(0)), 0
    while True:
        stop = min(term + _RUN, terms)
        while term + 7 <= stop:
            ones, carries = add_pairs(_term(own, term), _two(own, term + 1), _two(own, term + 3))
            ones, carry = add_pair(ones, _two(own, term + 5))
            twos, fours = add_pair(carry, carries)
            high = popcount_bytes(fours)
            high += high + popcount_bytes(twos)
            counts, term = counts + high + high + popcount_bytes(ones), term + 7
        for single in range(term, stop):
            counts += popcount_bytes(_term(own, single))
        pairs = (counts & 0x00FF00FF) + (counts >> 8 & 0x00FF00FF)
        total += (pairs & 0xFFFF) + (pairs >> 16)
        if stop == terms:
            return total
        counts, term = repeat_wide(np.uint32(0)), stop


@inline
def _two(own: Terms, term: int) -> Pair:
    return paired(_term(own, term), _term(own, term + 1))


@inline
def _term(own: Terms, term: int) -> Lanes:
    word = term * own.step
    if own.is_folded:
        return folded(own.planes, own.left, own.right, word)
    return word_of(own.planes, own.left, word) & word_of(own.planes, own.right, word)
