"""Cutting the rows of a sample into strata, by the symbols of some of its columns."""

from typing import NamedTuple

import numpy as np

from salexp.kernels.compiling import inline, spliced, step
from salexp.kernels.lanes import LANES, Lanes, load, popcount, repeat, store
from salexp.kernels.packed import WORD, Packed, alphabet_of, lane_of, rows_showing


class Strata(NamedTuple):
    """Planes whose words are cut into segments: stratum s has segment 2s for P and 2s + 1 for Q."""

    planes: np.ndarray  # [plane, word, lane], flat
    words: int  # from one plane to the next
    first_word: np.ndarray  # of each segment, and one past the end


@inline
def unsplit(sample: Packed) -> Strata:
    return Strata(planes=sample.planes, words=sample.words, first_word=sample.first_word)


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
