"""Choosing between rows and words, and the tile of right blocks that stays in the cache."""

from typing import NamedTuple

from salexp.decoders.compiled.lookups import FOLD_ROWS, first_fold
from salexp.decoders.compiled.pairs import FEWEST_ROWS_A_STRATUM, Pairs
from salexp.decoders.compiled.row_sums import BAND, TURN, band_rows
from salexp.decoders.compiled.singles import commonest_symbol
from salexp.decoders.compiled.strata import Strata
from salexp.decoders.costs import TURNED_BYTES
from salexp.kernels.calling import call
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import LANES, VECTOR
from salexp.kernels.packed import WORD, Packed, alphabet_of
from salexp.kernels.registers import WIDE

_WORDS_TILE_BYTES = 256 << 10  # for the second level of cache
# Cycles for a listed row; to read one list's sums; to list a word; to turn one.
_ROW_CYCLES, _LIST_CYCLES, _LISTING_CYCLES, _TURNING_CYCLES = 1.7, 60, 8, 160


class Tile(NamedTuple):
    """Right blocks of one alphabet."""

    first_block: int
    end_block: int
    by_rows: bool
    first_plane: int  # of its first band. Its last band is whole, since the most sets end there
    ring: int  # as in `Counted`, for rows


@inline
def rows_are_quicker(
    pairs: Pairs,
    sample: Packed,
    strata: Strata,
    start: int,
    stop: int,
    first_block: int,
    end_block: int,
) -> bool:
    """For the left columns `start` to `stop` and those right blocks."""
    segments, words = len(strata.first_word) - 1, band_rows(strata) // WORD - 1
    if segments // 2 * FEWEST_ROWS_A_STRATUM > sample.n_p + sample.n_q:
        return False
    lefts = listed = 0.0
    for quarter in range(4):
        column = start + (stop - start) * quarter // 4
        lefts += (alphabet_of(sample, sample.block_of[column]) - 1) / 4
        listed += commonest_symbol(pairs.singles, sample, strata, column)[1] / 4
    rights = alphabet_of(sample, end_block - 1) - 1
    columns = sample.first_column[end_block] - max(sample.first_column[first_block], (start + stop) // 2)
    by_words = (columns + WIDE / 2) / VECTOR * rights * lefts * words * pairs.word_sums.cycles
    bands = max(columns * rights / (BAND * LANES) + 0.5, 1.0)
    # The longer a band, the more of its rows come from far down the cache.
    adding = listed * _ROW_CYCLES * (1 + min(2 * words * WORD * VECTOR * 4 / TURNED_BYTES, 1.0))
    adding += lefts * segments * (_LIST_CYCLES + TURN / 2 * _ROW_CYCLES)
    turning = words * _TURNING_CYCLES / (stop - start)
    return bands * (adding + turning) + lefts * words * _LISTING_CYCLES < by_words


@inline
def last_tile(
    pairs: Pairs, sample: Packed, strata: Strata, first_block: int, end_block: int, by_rows: bool
) -> Tile:
    """As many of those blocks as fit, from the end, ready for counting."""
    planes, rows = alphabet_of(sample, end_block - 1) - 1, band_rows(strata)
    sums, nibbles, room = pairs.row_sums, pairs.word_sums.nibbles, _WORDS_TILE_BYTES // (rows * 8)
    if by_rows:
        room = len(sums.turned) // (rows * VECTOR) * BAND
    elif len(nibbles):
        room = len(nibbles) // (first_fold(strata, len(strata.first_word) - 1) * FOLD_ROWS * LANES)
    first, end_plane = end_block - 1, sample.first_plane[end_block]
    while (
        first > first_block
        and alphabet_of(sample, first - 1) == planes + 1
        and end_plane - sample.first_plane[first - 1] <= room
    ):
        first -= 1
    first_plane, ring = sample.first_plane[first], BAND
    if by_rows:
        first_plane -= (first_plane - end_plane) % BAND
        call(sums.turn, (sums.turned, strata, first_plane, (end_plane - first_plane) // BAND))
    elif len(nibbles):
        call(pairs.word_sums.spread, (nibbles, strata, first_plane, end_plane - first_plane))
    # The ring holds a block, and the rest of the bands that it lies in.
    while ring < planes + BAND - 1 and ring % max(planes, 1):
        ring *= 2
    return Tile(
        first_block=first,
        end_block=end_block,
        by_rows=by_rows,
        first_plane=first_plane,
        ring=ring,
    )
