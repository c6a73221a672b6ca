"""Count tables of candidate sets, 64 at a time, as ``table[cell, class, lane]``.

All but the last two columns of a set split the rows into strata, so any k comes down to counting pairs
inside each stratum. Of a pair's cells only those without a last symbol are counted; the others follow from
the counts of single columns.
"""

from typing import NamedTuple

import numpy as np

from salexp.kernels.compiling import inline, spliced, step
from salexp.kernels.lanes import ALL_LANES, LANES, Lanes, load, popcount, repeat, store
from salexp.kernels.packed import WORD, Packed, alphabet_of, lane_of, pick, rows_showing


class Strata(NamedTuple):
    """Planes whose words are cut into segments: stratum s has segment 2s for P and 2s + 1 for Q."""

    planes: np.ndarray  # [plane, word, lane], flat
    words: int  # from one plane to the next
    first_word: np.ndarray  # of each segment, and one past the end


@inline
def unsplit(sample: Packed) -> Strata:
    return Strata(planes=sample.planes, words=sample.words, first_word=sample.first_word)


@inline
def lanes_from(sample: Packed, block: int, column: int) -> np.uint64:
    """The lanes of `block` that hold `column` or a later one."""
    if sample.across_trials:
        return ALL_LANES
    first, end = sample.first_column[block], sample.first_column[block + 1]
    return (ALL_LANES >> np.uint64(LANES - end + first)) & (ALL_LANES << np.uint64(max(column - first, 0)))


@inline
def singles_row(sample: Packed, strata: Strata, block: int) -> int:
    """Where a block's table starts when those of all blocks are kept together."""
    return (sample.first_plane[block] - 1 + block) * (len(strata.first_word) - 1)


@inline
def count_singles(sample: Packed, strata: Strata, block: int, table: np.ndarray, row: int) -> None:
    """The table of each column of `block`, from `row` on, with cells running [symbol, stratum]."""
    segments, last = len(strata.first_word) - 1, alphabet_of(sample, block) - 1
    for segment in range(segments):
        start, end = strata.first_word[segment], strata.first_word[segment + 1]
        rest = _count(strata.planes, start, end, sample.counted)
        for symbol in range(last):
            plane = (sample.first_plane[block] + symbol) * strata.words
            count = _count(strata.planes, plane + start, plane + end, sample.counted)
            store(table, row + symbol * segments + segment, count)
            rest -= count
        store(table, row + last * segments + segment, rest)


@inline
def _count(planes: np.ndarray, start: int, end: int, counted: bool) -> Lanes:
    if counted:
        return load(planes, start)
    total = repeat(np.uint32(0))
    for row in range(start, end):
        total += popcount(load(planes, row))
    return total


@inline
def pair_shape(sample: Packed, strata: Strata, column: int, block: int) -> tuple[int, int, int]:
    """The segments, and the two alphabets, of the table of `column` with a column of `block`."""
    return (
        len(strata.first_word) - 1,
        alphabet_of(sample, sample.block_of[column]),
        alphabet_of(sample, block),
    )


@inline
def count_pairs(
    sample: Packed,
    strata: Strata,
    singles: np.ndarray,
    column: int,
    block: int,
    shape: tuple[int, int, int],
    table: np.ndarray,
) -> int:
    """The table of `column` with each column of `block`, and its number of cells.

    Cells run [stratum, symbol of `column`, symbol in `block`]. `singles` holds both blocks' own tables.
    """
    planes, (segments, height, width) = strata.planes, shape
    own, lane = sample.block_of[np.uint64(column)], lane_of(sample, column)
    left_planes, right_planes = (
        sample.first_plane[own] * strata.words,
        sample.first_plane[block] * strata.words,
    )
    left_singles, right_singles = singles_row(sample, strata, own), singles_row(sample, strata, block)
    for segment in range(segments):
        start, end = strata.first_word[segment], strata.first_word[segment + 1]
        corner = (segment >> 1) * height * width * 2 + (segment & 1)
        bottom = corner + (height - 1) * width * 2
        for right in range(width):
            store(table, bottom + 2 * right, load(singles, right_singles + right * segments + segment))
        for left in range(height - 1):
            rest = pick(singles, left_singles + left * segments + segment, lane)
            for right in range(width):
                count = rest
                if right < width - 1:
                    left_row, right_row = (
                        left_planes + left * strata.words,
                        right_planes + right * strata.words,
                    )
                    count = _count_both(planes, left_row, lane, right_row, start, end)
                    rest -= count
                store(table, corner + 2 * (left * width + right), count)
                store(table, bottom + 2 * right, load(table, bottom + 2 * right) - count)
    return (segments >> 1) * height * width


@inline
def _count_both(planes: np.ndarray, left: int, lane: int, right: int, start: int, end: int) -> Lanes:
    total = repeat(np.uint32(0))
    for word in range(start, end):
        total += popcount(pick(planes, left + word, lane) & load(planes, right + word))
    return total


@step
def split(
    sample: Packed, strata: Strata, column: int, first_block: int, keep_empty: bool, out: Strata
) -> Strata:
    """Split every stratum by the symbols of `column`, for the blocks from `first_block` on, into `out`.

    In one data set the rows of a new stratum are squeezed together, so strata add no words to count.
    Across trials each lane has other rows, so they are only masked.
    """
    segments = out.first_word[0] = 0
    for stratum in range(len(strata.first_word) // 2):
        for symbol in range(alphabet_of(sample, sample.block_of[column])):
            append_stratum(sample, strata, stratum, column, symbol, first_block, out, segments)
            if keep_empty or out.first_word[segments + 2] > out.first_word[segments]:
                segments += 2
    return Strata(planes=out.planes, words=out.words, first_word=out.first_word[: segments + 1])


@spliced
def append_stratum(
    sample: Packed,
    strata: Strata,
    stratum: int,
    column: int,
    symbol: int,
    first_block: int,
    out: Strata,
    segments: int,
) -> None:
    """Copy the rows of `stratum` in which `column` shows `symbol` to `out`, after that many `segments`."""
    block, lane = sample.block_of[column], lane_of(sample, column)
    alphabet, first = alphabet_of(sample, block), sample.first_plane[block]
    for label in range(2):
        filled, segment = out.first_word[segments + label] * WORD, 2 * stratum + label
        for word in range(strata.first_word[segment], strata.first_word[segment + 1]):
            rows = rows_showing(strata.planes, strata.words, first, alphabet, symbol, word)
            filled += _copy_rows(sample, strata, word, rows, lane, first_block, out, filled)
        out.first_word[segments + label + 1] = (filled + WORD - 1) // WORD


@inline
def _copy_rows(
    sample: Packed,
    strata: Strata,
    word: int,
    rows: Lanes,
    lane: int,
    first_block: int,
    out: Strata,
    filled: int,
) -> int:
    """Append `rows` of one word to each plane of `out`, and return how many bits that took."""
    target, shift = filled // WORD, filled % WORD
    moves, taken = (0, 0, 0, 0, 0), WORD
    if lane >= 0:
        # A single lane can be read only from memory; the last word of plane 0 is spare.
        store(out.planes, out.words - 1, rows)
        kept = np.int64(out.planes[(out.words - 1) * LANES + lane])
        rows, moves, taken = repeat(np.uint32(kept)), _squeeze_moves(kept), popcount(kept)
    first = sample.first_plane[first_block]
    for index in range(first - 1, sample.first_plane[-1]):
        plane = index if index >= first else 0  # plane 0, then those from `first` on
        bits = load(strata.planes, plane * strata.words + word) & rows
        if lane >= 0:
            for power in range(5):
                moving = bits & moves[power]
                bits = (bits ^ moving) | (moving >> (1 << power))
        row = plane * out.words + target
        store(out.planes, row, (bits << shift) | load(out.planes, row) if shift else bits)
        if shift + taken > WORD:
            store(out.planes, row + 1, bits >> (WORD - shift))
    return taken


@inline
def _squeeze_moves(kept: int) -> tuple[int, int, int, int, int]:
    """The bits that move right by 1, 2, 4, 8 and 16 in turn to close the gaps between those in `kept`.

    This is the parallel-suffix method for `compress`, or bit extraction, which no processor has for vectors.
    """
    one, kept, gaps = _next_move(kept, ~kept << 1, 1)
    two, kept, gaps = _next_move(kept, gaps, 2)
    four, kept, gaps = _next_move(kept, gaps, 4)
    eight, kept, gaps = _next_move(kept, gaps, 8)
    return one, two, four, eight, _next_move(kept, gaps, 16)[0]


@inline
def _next_move(kept: int, gaps: int, distance: int) -> tuple[int, int, int]:
    """A bit moves if an odd number of gaps lie below it; every second gap is then used up."""
    odd = gaps
    for power in range(5):
        odd ^= odd << (1 << power)
    moving = kept & odd
    return moving, (kept ^ moving) | (moving >> distance), gaps & ~odd
