"""Counting one left column with a block of right ones.

All but the last two columns of a set split the rows into strata, so any k comes down to counting pairs inside
each stratum: by adding rows or by adding words, whichever takes fewer cycles. The right blocks are taken a
tile at a time, which stays in the cache while the left columns go by.
"""

from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.cells import Counted
from salexp.decoders.compiled.row_sums import BAND, NO_ROW_SUMS, TURN, RowSums, band_rows, row_sums_for
from salexp.decoders.compiled.singles import commonest_symbol, singles_row
from salexp.decoders.compiled.strata import Strata
from salexp.decoders.compiled.word_sums import add_words
from salexp.decoders.costs import FEWEST_COLUMNS_TURNED, MOST_WORDS_TURNED, TURNED_BYTES
from salexp.kernels.calling import call
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import ALL_LANES, LANES, SLICE, VECTOR, lane_array
from salexp.kernels.packed import EVERY_LANE, WORD, Packed, alphabet_of, lane_of
from salexp.kernels.processor import HAS_VECTOR_POPCOUNT

_WORDS_TILE_BYTES = 24 << 10  # for the first level of cache
_FEWEST_ROWS_A_STRATUM = 100  # on average, for adding rows
# Cycles: for a vector of words; for a listed row; to read one list's sums; to list a word; to turn one.
_WORD_CYCLES = 1.0 if HAS_VECTOR_POPCOUNT else 2.1
_IDLE_LANES = (LANES if HAS_VECTOR_POPCOUNT else SLICE) / 2
_ROW_CYCLES, _LIST_CYCLES, _LISTING_CYCLES, _TURNING_CYCLES = 1.9, 60, 8, 160


class Pairs(NamedTuple):
    """Scratch for counting."""

    singles: np.ndarray  # [block, symbol, segment, lane]: each column's own table
    leans: np.ndarray  # as in `Counted`
    counts: np.ndarray  # as in `Counted`
    table: np.ndarray  # [cell, class, lane]: of the sets in hand
    row_sums: RowSums


class Tile(NamedTuple):
    """Right blocks of one alphabet."""

    first_block: int
    end_block: int
    by_rows: bool
    first_plane: int  # of its first band. Its last band is whole, since the most sets end there
    end_plane: int
    ring: int  # as in `Counted`


class Left(NamedTuple):
    """The left column."""

    column: int
    alphabet: int
    first_plane: int
    lane: int
    singles: int  # the row of its own table
    omitted: int  # its symbol that is not counted


def pairs_for(
    sample: Packed, cells: int, strata: int, *, with_leans: bool = False, by_rows: bool = True
) -> Pairs:
    """For up to that many `strata`, and tables of up to that many `cells` in all."""
    planes, blocks = int(sample.first_plane[-1]), len(sample.first_plane) - 1
    counts, row_sums = 2 * cells, NO_ROW_SUMS
    long_strata = min(strata, (sample.n_p + sample.n_q) // _FEWEST_ROWS_A_STRATUM)
    words = (sample.n_p + sample.n_q) // WORD + 2 * long_strata
    is_wide = len(sample.block_of) >= FEWEST_COLUMNS_TURNED and 2 * planes > BAND
    if by_rows and is_wide and not sample.across_trials and long_strata and words <= MOST_WORDS_TURNED:
        widest = int(np.diff(sample.first_plane).max())
        # Two bands at least share the making of the lists, even if they overflow the cache.
        bands = min(max(TURNED_BYTES // (words * WORD * VECTOR * 4), 2), planes // BAND + 1)
        lists = 2 * long_strata * widest
        row_sums = row_sums_for(max(bands, widest // BAND + 1), words, lists)
        counts = max(counts, min(counts * (2 + BAND), lists * 2 * (widest + BAND)))
    return Pairs(
        singles=lane_array(2 * strata * (planes + blocks + 1)),
        leans=lane_array(planes + blocks if with_leans else 0, np.float32),
        counts=lane_array(counts if strata else 0),
        table=lane_array(2 * cells),
        row_sums=row_sums,
    )


@inline
def rows_are_quicker(
    singles: np.ndarray,
    sample: Packed,
    strata: Strata,
    start: int,
    stop: int,
    first_block: int,
    end_block: int,
) -> bool:
    """For the left columns `start` to `stop` and those right blocks."""
    segments, words = len(strata.first_word) - 1, band_rows(strata) // WORD - 1
    if segments // 2 * _FEWEST_ROWS_A_STRATUM > sample.n_p + sample.n_q:
        return False
    lefts = listed = 0.0
    for quarter in range(4):
        column = start + (stop - start) * quarter // 4
        lefts += (alphabet_of(sample, sample.block_of[column]) - 1) / 4
        listed += commonest_symbol(singles, sample, strata, column)[1] / 4
    rights = alphabet_of(sample, end_block - 1) - 1
    columns = sample.first_column[end_block] - max(sample.first_column[first_block], (start + stop) // 2)
    by_words = (columns + _IDLE_LANES) / VECTOR * rights * lefts * words * _WORD_CYCLES
    bands = max(columns * rights / (BAND * LANES) + 0.5, 1.0)
    adding = listed * _ROW_CYCLES + lefts * segments * (_LIST_CYCLES + TURN / 2 * _ROW_CYCLES)
    turning = words * _TURNING_CYCLES / (stop - start)
    return bands * (adding + turning) + lefts * words * _LISTING_CYCLES < by_words


@inline
def last_tile(
    sums: RowSums, sample: Packed, strata: Strata, first_block: int, end_block: int, by_rows: bool
) -> Tile:
    """As many of those blocks as fit, from the end, ready for counting."""
    planes, rows = alphabet_of(sample, end_block - 1) - 1, band_rows(strata)
    room = len(sums.turned) // (rows * VECTOR) * BAND if by_rows else _WORDS_TILE_BYTES // (rows * 8)
    # Across trials the left plane is as large as a right one, so two share it even if they do not fit.
    room = max(room - room % 2, 2 if sample.across_trials else 0)
    first, end_plane = end_block - 1, sample.first_plane[end_block]
    while (
        first > first_block
        and alphabet_of(sample, first - 1) == planes + 1
        and end_plane - sample.first_plane[first - 1] <= room
    ):
        first -= 1
    first_plane, ring = sample.first_plane[first], BAND if by_rows else 2
    if by_rows:
        first_plane -= (first_plane - end_plane) % BAND
        call(sums.turn, (sums.turned, strata, first_plane, (end_plane - first_plane) // BAND))
    # The ring holds a block, and the rest of the bands that it lies in.
    while ring < planes + (BAND - 1 if by_rows else 0) and ring % max(planes, 1):
        ring *= 2
    return Tile(
        first_block=first,
        end_block=end_block,
        by_rows=by_rows,
        first_plane=first_plane,
        end_plane=end_plane,
        ring=ring,
    )


@inline
def take_left(pairs: Pairs, sample: Packed, strata: Strata, by_rows: bool, column: int) -> Left:
    """Make `column` the left one."""
    block = sample.block_of[np.uint64(column)]
    plane, lane = sample.first_plane[np.uint64(block)], lane_of(sample, column)
    alphabet = alphabet_of(sample, block)
    omitted = commonest_symbol(pairs.singles, sample, strata, column)[0] if by_rows else alphabet - 1
    if by_rows:
        call(pairs.row_sums.list_rows, (pairs.row_sums, strata, plane, lane, alphabet, omitted))
    singles = singles_row(sample, strata, block)
    return Left(
        column=column, alphabet=alphabet, first_plane=plane, lane=lane, singles=singles, omitted=omitted
    )


@inline
def count_pairs(
    pairs: Pairs,
    strata: Strata,
    tile: Tile,
    left: Left,
    block: int,
    plane: int,
    height: int,
    width: int,
    lanes: np.uint64,
    reached: int,
) -> tuple[Counted, int]:
    """Count the left column with those `lanes` of `block`, whose planes start at `plane`.

    Blocks come in order. The planes before `reached` lie behind us, and the new such plane is returned.
    """
    segments, end = len(strata.first_word) - 1, plane + width - 1
    lists, first = segments * (height - 1), plane - tile.first_plane
    if tile.by_rows:
        reached = max(reached, plane - first % BAND)
        while reached < end:
            at = reached - tile.first_plane
            out = pairs.counts[np.uint64((at & tile.ring - 1) * lists * LANES) :]
            call(pairs.row_sums.add_rows, (pairs.row_sums, at // BAND * band_rows(strata), lists, out))
            reached += BAND
    elif reached > plane:
        first = 1  # it was counted along with the block before
    else:
        # Two whole blocks of one plane each share the loading of the left one.
        first, reached = 0, end + (width == 2 and lanes == ALL_LANES and end < tile.end_plane)
        lefts, rights = height - 1, reached - plane
        # Written out twice, so that the compiler makes a loop for each layout.
        if left.lane == EVERY_LANE:
            add_words(strata, left.first_plane, lefts, EVERY_LANE, plane, rights, ALL_LANES, pairs.counts)
        else:
            add_words(strata, left.first_plane, lefts, max(left.lane, 0), plane, rights, lanes, pairs.counts)
    counted = Counted(
        segments=segments,
        height=height,
        width=width,
        singles=pairs.singles,
        leans=pairs.leans,
        left=left.singles,
        lane=left.lane,
        right=(plane - 1 + block) * segments,
        counts=pairs.counts,
        omitted=left.omitted,
        first_plane=first,
        ring=tile.ring,
    )
    return counted, reached
