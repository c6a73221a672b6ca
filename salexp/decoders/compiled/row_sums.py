"""Counting pairs by adding up rows, which suits many columns and long strata.

The right-hand planes are turned, so that a vector holds one row of a *band* of planes: one bit for each of
256 or 512 columns' symbols. The rows in which the left column shows a symbol are listed, and their vectors
added with carry-save adders (the Harley-Seal method). That takes no popcount, and never touches the rows of
the left column's commonest symbol.

A band's 32 vectors of one word form a square of bits in each lane, and turning transposes it. Transposing the
digits of the sums undoes that, so the counts come out in the lanes that their columns had.
"""

from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.strata import Strata
from salexp.kernels.bit_slices import Eight, Pair, add_pair, add_pairs, paired, swap_bits, transpose_bytes
from salexp.kernels.calling import address_of
from salexp.kernels.compiling import inline, routine
from salexp.kernels.lanes import (
    LANES,
    VECTOR,
    VECTORS_IN_ROW,
    Lanes,
    eight_from,
    lane_array,
    load_vector,
    popcount,
    repeat_vector,
    store,
    store_from,
    vector_from,
)
from salexp.kernels.packed import WORD

BAND = WORD // VECTORS_IN_ROW  # planes
TURN = 16  # rows added at a time
_RUN = 240  # rows added before the sums are read, so that each fits in a byte
# For each byte, where the vectors of its set bits start.
_PLACES = np.array(
    [np.resize([bit for bit in range(8) if byte >> bit & 1] or [0], 8) * VECTOR for byte in range(256)],
    np.uint8,
).ravel()


class RowSums(NamedTuple):
    """Scratch for the turned planes, and for the left column's lists: one for each segment and symbol."""

    turned: np.ndarray  # [band, row, lane]; each band ends in a word of zeros, with which lists are padded
    places: np.ndarray  # the lists, end to end: where in a band each row's vector starts
    first_place: np.ndarray  # of each list, and one past the end
    turn: int  # the address of that routine; 0 if rows are never added
    list_rows: int  # and of this one
    add_rows: int  # and of this one


NO_ROW_SUMS = RowSums(
    turned=lane_array(0),
    places=np.zeros(0, np.uint32),
    first_place=np.zeros(0, np.int64),
    turn=0,
    list_rows=0,
    add_rows=0,
)


def row_sums_for(turned: np.ndarray, words: int, lists: int) -> RowSums:
    """For up to that many `lists`, in strata of up to that many `words`."""
    strata = Strata(planes=lane_array(0), words=0, first_word=np.zeros(0, np.int64))
    return RowSums(
        turned=turned,
        places=np.zeros(words * WORD + (lists + 1) * TURN, np.uint32),
        first_place=np.zeros(lists + 1, np.int64),
        turn=address_of(turn, NO_ROW_SUMS.turned, strata, 0, 0),
        list_rows=address_of(list_rows, NO_ROW_SUMS, strata, 0, 0, 0, 0),
        add_rows=address_of(add_rows, NO_ROW_SUMS, 0, 0, strata.planes),
    )


@inline
def band_rows(strata: Strata) -> int:
    """The vectors that one turned band takes."""
    return (strata.first_word[len(strata.first_word) - 1] + 1) * WORD


@routine
def turn(turned: np.ndarray, strata: Strata, first_plane: int, bands: int) -> None:
    """Turn that many bands from `first_plane` on, which may lie before the first plane that exists."""
    rows = band_rows(strata)
    for band in range(bands):
        for word in range(rows // WORD - 1):
            square, plane = band * rows + word * WORD, first_plane + band * BAND
            for i in range(8):
                a, c = swap_bits(_piece(strata, plane, word, i), _piece(strata, plane, word, i + 16), 16)
                b, d = swap_bits(_piece(strata, plane, word, i + 8), _piece(strata, plane, word, i + 24), 16)
                for j, vector in enumerate(swap_bits(a, b, 8) + swap_bits(c, d, 8)):
                    store(turned, square + i + 8 * j, vector)
            for first in range(square, square + WORD, 8):
                for j, vector in enumerate(transpose_bytes(_eight_vectors(turned, first))):
                    store(turned, first + j, vector)
        store(turned, (band + 1) * rows - WORD, repeat_vector(np.uint32(0)))


@inline
def _piece(strata: Strata, first_plane: int, word: int, i: int) -> Lanes:
    """Vector i of one word of a band."""
    plane = max(first_plane + i // VECTORS_IN_ROW, 0)
    return load_vector(strata.planes, (plane * strata.words + word) * VECTORS_IN_ROW + i % VECTORS_IN_ROW)


@inline
def _eight_vectors(array: np.ndarray, i: int) -> Eight:
    low = (
        load_vector(array, i),
        load_vector(array, i + 1),
        load_vector(array, i + 2),
        load_vector(array, i + 3),
    )
    i += 4
    return (
        *low,
        load_vector(array, i),
        load_vector(array, i + 1),
        load_vector(array, i + 2),
        load_vector(array, i + 3),
    )


@routine
def list_rows(
    sums: RowSums, strata: Strata, first_plane: int, lane: int, alphabet: int, omitted: int
) -> None:
    """List the rows of each segment that show each symbol but `omitted`, in the column in that lane."""
    planes, stride, lists, end = strata.planes, strata.words * LANES, 0, 0
    zeros = eight_from(_PLACES, 0)
    padding = zeros + (band_rows(strata) - WORD) * VECTOR
    for segment in range(len(strata.first_word) - 1):
        for slot in range(alphabet - 1):
            symbol = slot + (slot >= omitted)
            start = strata.first_word[segment]
            offsets = zeros + start * WORD * VECTOR
            for word in range(start, strata.first_word[segment + 1]):
                at = word * LANES + lane
                if symbol < alphabet - 1:
                    rows = planes[np.uint64((first_plane + symbol) * stride + at)]
                else:
                    rows = planes[np.uint64(at)]
                    for plane in range(first_plane, first_plane + symbol):
                        rows ^= planes[np.uint64(plane * stride + at)]
                for first in range(0, WORD, 8):
                    byte = int(np.int64(rows)) >> first & 0xFF
                    store_from(sums.places, end, eight_from(_PLACES, 8 * byte) + offsets)
                    end, offsets = end + popcount(byte), offsets + 8 * VECTOR
            for extra in range(0, TURN, 8):
                store_from(sums.places, end + extra, padding)
            lists, end = lists + 1, end + -end % TURN
            sums.first_place[lists] = end


@routine
def add_rows(sums: RowSums, first_row: int, lists: int, out: np.ndarray) -> None:
    """Write ``out[plane, list, lane]``: the listed rows in each plane of the band from `first_row` on."""
    band = sums.turned[np.uint64(first_row * VECTOR) :]
    for own in range(lists):
        start, end = sums.first_place[own], sums.first_place[own + 1]
        for first in range(start, max(end, start + 1), _RUN):
            counts = transpose_bytes(_digits_of_sum(band, sums.places, first, min(first + _RUN, end)))
            if first == start:
                _write_counts(counts, out, own, lists, False)
            else:
                _write_counts(counts, out, own, lists, True)


@inline
def _write_counts(counts: Eight, out: np.ndarray, own: int, lists: int, add: bool) -> None:
    for j, four in enumerate(counts):
        for byte in range(4):
            i = 8 * byte + j
            at = (i // VECTORS_IN_ROW * lists + own) * VECTORS_IN_ROW + i % VECTORS_IN_ROW
            count = four >> 8 * byte & 0xFF
            store(out, at, count + load_vector(out, at) if add else count)


@inline
def _digits_of_sum(band: np.ndarray, places: np.ndarray, start: int, end: int) -> Eight:
    ones = twos = fours = eights = d16 = d32 = d64 = d128 = repeat_vector(np.uint32(0))
    for first in range(start, end, TURN):
        ones, twos, some = _add_eight(band, places, first, ones, twos)
        ones, twos, more = _add_eight(band, places, first + 8, ones, twos)
        fours, carries = add_pairs(fours, some, more)
        eights, carry = add_pair(eights, carries)
        d16, carry = d16 ^ carry, d16 & carry
        d32, carry = d32 ^ carry, d32 & carry
        d64, d128 = d64 ^ carry, d128 | (d64 & carry)
    return ones, twos, fours, eights, d16, d32, d64, d128


@inline
def _add_eight(
    band: np.ndarray, places: np.ndarray, first: int, ones: Lanes, twos: Lanes
) -> tuple[Lanes, Lanes, Pair]:
    ones, some = add_pairs(ones, _two_rows(band, places, first), _two_rows(band, places, first + 2))
    ones, more = add_pairs(ones, _two_rows(band, places, first + 4), _two_rows(band, places, first + 6))
    twos, carries = add_pairs(twos, some, more)
    return ones, twos, carries


@inline
def _two_rows(band: np.ndarray, places: np.ndarray, index: int) -> Pair:
    return paired(
        vector_from(band, places[np.uint64(index)]), vector_from(band, places[np.uint64(index + 1)])
    )
