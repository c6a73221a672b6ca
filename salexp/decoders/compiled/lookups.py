"""Counting the folded words of one data set by table look-up, where there is no vector popcount.

A *nibble* is two bits of each word of a fold. The right planes are spread out to one nibble a byte, so a byte
shuffle looks up 32 columns at once. Two left columns' nibbles pick the table, whose entries hold the count of
the one in their low half and that of the other in their high half.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.panels import COUNT, COVER, Panel, WordSums
from salexp.decoders.compiled.strata import Strata
from salexp.kernels.bit_slices import swap_bits
from salexp.kernels.compiling import inline, routine
from salexp.kernels.lanes import LANES, Lanes, eight_from, four_from, lane_array, repeat_eight, store_from
from salexp.kernels.registers import add_looked_up

FOLD_ROWS = 4  # that one fold of a plane takes when it is spread
_GROUP = 7  # look-ups whose counts, of 2 at most, fit in half a byte
_RUN = 7  # folds whose counts fit in a byte
STRIP = 4 * (16 * _RUN + 8)  # elements, for the tables of a run
_HALF = LANES // 2  # the columns in a shuffle
_NIBBLES = 0x0F0F0F0F


@cache
def lookup_tables() -> np.ndarray:
    """[high left nibble, low left nibble, right nibble], as bytes."""
    left, right = np.ogrid[:16, :16]
    overlap, cover = np.bitwise_count(right & right >> 2), np.bitwise_count((left | left >> 2) & 3)
    counts = cover + overlap - np.bitwise_count(left & right)
    tables = lane_array(16)
    tables.view(np.uint8)[:] = (16 * counts[:, None] + counts).ravel()
    return tables


@inline
def first_fold(strata: Strata, segment: int) -> int:
    """Each segment leaves room for an odd last word."""
    return strata.first_word[np.uint64(segment)] + segment >> 1


@inline
def _place_of(strata: Strata, plane: int, segment: int, word: int) -> int:
    """Of the fold that starts at that word of a segment, in that plane of a tile."""
    folds = first_fold(strata, len(strata.first_word) - 1)
    return (plane * folds + first_fold(strata, segment) + (word >> 1)) * FOLD_ROWS * LANES


@inline
def _nibbles(strata: Strata, plane: int, word: int, end: int, lane: int) -> tuple[Lanes, Lanes]:
    """All 16 of the fold from `word` on, for 8 lanes. A word past `end` is 0."""
    at = (plane * strata.words + word) * LANES + lane
    second = eight_from(strata.planes, at + LANES) if word + 1 < end else repeat_eight(np.uint32(0))
    return swap_bits(eight_from(strata.planes, at), second, 2)


@routine
def spread(nibbles: np.ndarray, strata: Strata, first_plane: int, planes: int) -> None:
    """Write ``nibbles[plane, fold, nibble, half]``. Byte j of word i of a half is its lane 8j + i."""
    segments = len(strata.first_word) - 1
    for plane in range(planes):
        for segment in range(segments):
            start, end = strata.first_word[segment], strata.first_word[segment + 1]
            at = _place_of(strata, plane, segment, 0)
            for word in range(start, end, 2):
                for half in range(2):
                    a = _nibbles(strata, first_plane + plane, word, end, half * _HALF)
                    b = _nibbles(strata, first_plane + plane, word, end, half * _HALF + 8)
                    c = _nibbles(strata, first_plane + plane, word, end, half * _HALF + 16)
                    d = _nibbles(strata, first_plane + plane, word, end, half * _HALF + 24)
                    for i in range(2):
                        (e, g), (f, h) = swap_bits(a[i], c[i], 16), swap_bits(b[i], d[i], 16)
                        for byte, both in enumerate(swap_bits(e, f, 8) + swap_bits(g, h, 8)):
                            place = at + 16 * (8 * i + byte) + 8 * half
                            store_from(nibbles, place, both & _NIBBLES)
                            store_from(nibbles, place + 16 * 4, both >> 4 & _NIBBLES)
                at += FOLD_ROWS * LANES


@routine
def look_up_words(strata: Strata, sums: WordSums, panel: Panel, out: np.ndarray) -> None:
    """Write what `add_words` does, for up to 8 left columns."""
    segments = len(strata.first_word) - 1
    counts, strips = segments * panel.lefts * LANES, (panel.columns + 1 >> 1) * panel.lefts
    _note_places(sums.places, panel, 2 * segments * LANES, counts)
    for segment in range(segments):
        start, end = strata.first_word[np.uint64(segment)], strata.first_word[np.uint64(segment + 1)]
        for word in range(start, max(end, start + 1), 2 * _RUN):
            folds = min(end - word + 1 >> 1, _RUN)
            _write_strips(strata, sums, panel, word, end, folds)
            for right in range(panel.rights):
                plane = panel.first_right + right
                at = _place_of(strata, plane - panel.first_spread, segment, word - start)
                own = _RightRun(
                    first_half=int(right < panel.width and panel.first_lane >= _HALF),
                    is_first=word == start,
                    cover=2 * segment * LANES,
                    overlap=(2 * (plane * segments + segment) + 1) * LANES,
                    counts=right * counts + segment * panel.lefts * LANES,
                )
                for strip in range(0, strips, 2):
                    # Written out twice, so that the compiler drops the half that is not wanted.
                    if own.first_half:
                        _look_up_run(sums, at, strip, folds, False)
                    else:
                        _look_up_run(sums, at, strip, folds, True)
                    for left in range(2 * strip, 2 * min(strip + 2, strips)):
                        _take_off(sums, left, own, out)


class _RightRun(NamedTuple):
    """One run of a right plane. The last three are added to the places of a left one."""

    first_half: int  # that is wanted
    is_first: bool  # of its segment
    cover: int
    overlap: int
    counts: int


@inline
def _note_places(places: np.ndarray, panel: Panel, folds: int, counts: int) -> None:
    """A strip is one plane of two columns. An odd last column goes with the one before, whose place is -1."""
    left = 0
    for slot in range(panel.lefts):
        for first in range(0, panel.columns, 2):
            second = min(first + 1, panel.columns - 1)
            for column in (second - 1, second):
                places[np.uint64(left), COVER] = (panel.first_left + slot) * folds + panel.lane + column
                places[np.uint64(left), COUNT] = (
                    column * panel.rights * counts + slot * LANES if column >= first else -1
                )
                left += 1


@inline
def _write_strips(strata: Strata, sums: WordSums, panel: Panel, word: int, end: int, folds: int) -> None:
    """Copy the tables that each strip picks in a run, and fill up the last group with zeros."""
    lane, strip = min(panel.lane, LANES - 8), 0
    for plane in range(panel.first_left, panel.first_left + panel.lefts):
        # The picks of 8 lanes, each with the one before it.
        for fold in range(folds):
            low = _nibbles(strata, plane, word + 2 * fold, end, lane - 1)
            high = _nibbles(strata, plane, word + 2 * fold, end, lane)
            for i, four in enumerate(swap_bits(low[0], high[0], 4) + swap_bits(low[1], high[1], 4)):
                store_from(sums.picks, 32 * fold + 8 * i, four)
        for first in range(0, panel.columns, 2):
            second, at = panel.lane + min(first + 1, panel.columns - 1) - lane, strip * STRIP
            for fold in range(folds):
                for nibble in range(16):
                    pick = sums.picked_bytes[
                        np.uint64(4 * (32 * fold + 8 * (nibble >> 2) + second) + (nibble & 3))
                    ]
                    store_from(sums.strips, at + 4 * nibble, four_from(sums.tables, 4 * int(np.int64(pick))))
                at += 4 * 16
            for extra in range(0, 4 * (_GROUP - 1), 8):
                store_from(sums.strips, at + extra, repeat_eight(np.uint32(0)))
            strip += 1


@inline
def _look_up_run(sums: WordSums, at: int, strip: int, folds: int, is_whole: bool) -> None:
    """Write ``sums.picks[strip, column, half]``, in bytes, for two strips: both halves, or the second."""
    zero = repeat_eight(np.uint32(0))
    a = b = c = d = zero, zero
    for first in range(0, 16 * folds, _GROUP):
        e = f = g = h = zero
        for nibble in range(_GROUP):
            table, place = strip * STRIP + 4 * (first + nibble), at + 16 * (first + nibble)
            one, other = four_from(sums.strips, table), four_from(sums.strips, table + STRIP)
            if is_whole:
                indices = eight_from(sums.nibbles, place)
                e, f = add_looked_up(e, one, indices), add_looked_up(f, other, indices)
            indices = eight_from(sums.nibbles, place + 8)
            g, h = add_looked_up(g, one, indices), add_looked_up(h, other, indices)
        a, b, c, d = _with_group(a, e), _with_group(b, f), _with_group(c, g), _with_group(d, h)
    for place, (both, high) in ((0, a), (32, b), (8, c), (40, d)):
        store_from(sums.picks, place, both - (high << 4))
        store_from(sums.picks, place + 16, high)


@inline
def _with_group(sums: tuple[Lanes, Lanes], group: Lanes) -> tuple[Lanes, Lanes]:
    """The sum of whole bytes, which may carry, and that of their high halves."""
    return sums[0] + group, sums[1] + (group >> 4 & _NIBBLES)


@inline
def _take_off(sums: WordSums, left: int, right: _RightRun, out: np.ndarray) -> None:
    """From the cover and the overlap or, after the first run of a segment, from what that left in `out`."""
    at = sums.places[np.uint64(left), COUNT]
    if at < 0:
        return
    cover = sums.folds[np.uint64(sums.places[np.uint64(left), COVER] + right.cover)]
    for half in range(right.first_half, 2):
        counts = eight_from(sums.picks, 16 * (left & 3) + 8 * half)
        for byte in range(4):
            lane = half * _HALF + 8 * byte
            if right.is_first:
                rest = eight_from(sums.folds, right.overlap + lane) + cover
            else:
                rest = eight_from(out, at + right.counts + lane)
            store_from(out, at + right.counts + lane, rest - (counts >> 8 * byte & 0xFF))
