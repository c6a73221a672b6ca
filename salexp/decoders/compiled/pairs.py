"""Counting a few left columns with a run of right blocks.

All but the last two columns of a set split the rows into strata, so any k comes down to counting pairs inside
each stratum: by adding rows or by adding words, whichever takes fewer cycles. The right blocks are taken a
tile at a time, which stays in the cache while the left columns go by.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.cells import Counted
from salexp.decoders.compiled.lookups import (
    FOLD_ROWS,
    STRIP,
    first_fold,
    look_up_words,
    lookup_tables,
    spread,
)
from salexp.decoders.compiled.panels import MOST_LEFTS, Panel, WordSums
from salexp.decoders.compiled.row_sums import BAND, NO_ROW_SUMS, TURN, RowSums, band_rows, row_sums_for
from salexp.decoders.compiled.singles import commonest_symbol, singles_row
from salexp.decoders.compiled.strata import Strata
from salexp.decoders.compiled.word_sums import LEFTS_AT_ONCE, adder
from salexp.decoders.costs import FEWEST_COLUMNS_TURNED, MOST_WORDS_TURNED, TURNED_BYTES
from salexp.kernels.calling import address_of, call
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import LANES, VECTOR, lane_array
from salexp.kernels.packed import EVERY_LANE, WORD, Packed, alphabet_of, lane_of
from salexp.kernels.processor import HAS_AVX2, HAS_VECTOR_POPCOUNT
from salexp.kernels.registers import WIDE

_WORDS_TILE_BYTES = 256 << 10  # for the second level of cache
_PANEL_ROWS = 128  # of counts, for the first
# Look-ups take more of both, since they copy the left columns' tables for each panel.
_LOOKUP_TILE_BYTES, _LOOKUP_PANEL_ROWS = 2 << 20, 512
# For each column of a set, since a left one meets about that many on its right.
FEWEST_COLUMNS_LOOKED_UP = 75 if HAS_AVX2 and not HAS_VECTOR_POPCOUNT else math.inf
_FEWEST_ROWS_A_STRATUM = 100  # on average, for adding rows
# Cycles for a vector of words.
_WORD_CYCLES, _LOOKUP_CYCLES = 0.7 if HAS_VECTOR_POPCOUNT else 2.0, 1.15 * VECTOR / 8
# Cycles for a listed row; to read one list's sums; to list a word; to turn one.
_ROW_CYCLES, _LIST_CYCLES, _LISTING_CYCLES, _TURNING_CYCLES = 1.7, 60, 8, 160


class Pairs(NamedTuple):
    """Scratch for counting."""

    singles: np.ndarray  # [block, symbol, segment, lane]: each column's own table
    leans: np.ndarray  # as in `Counted`
    counts: np.ndarray  # as in `Counted`
    table: np.ndarray  # [cell, class, lane]: of the sets in hand
    word_sums: WordSums
    row_sums: RowSums


class Tile(NamedTuple):
    """Right blocks of one alphabet."""

    first_block: int
    end_block: int
    by_rows: bool
    first_plane: int  # of its first band. Its last band is whole, since the most sets end there
    end_plane: int
    ring: int  # as in `Counted`, for rows


class Lefts(NamedTuple):
    """Left columns in a row, with one alphabet. Rows are added for one at a time."""

    first: int
    columns: int
    alphabet: int
    first_plane: int  # of the first
    lane: int  # of the first
    singles: int  # the row of the first one's own table
    omitted: int  # their symbol that is not counted
    blocks: int  # the right ones whose words are counted at a time


def pairs_for(sample: Packed, k: int, cells: int, strata: int, with_leans: bool) -> Pairs:
    """For sets of k columns, in up to that many `strata`, and tables of up to that many `cells` in all."""
    planes, blocks = int(sample.first_plane[-1]), len(sample.first_plane) - 1
    widest, all_words = int(np.diff(sample.first_plane).max()), (sample.n_p + sample.n_q) // WORD + 2 * strata
    long_strata = min(strata, (sample.n_p + sample.n_q) // _FEWEST_ROWS_A_STRATUM)
    words = all_words - 2 * (strata - long_strata)
    is_wide = strata > 0 and len(sample.block_of) >= FEWEST_COLUMNS_TURNED and not sample.across_trials
    adds_rows = is_wide and 2 * planes > BAND and long_strata > 0 and words <= MOST_WORDS_TURNED
    looks_up = (
        is_wide and len(sample.block_of) >= k * FEWEST_COLUMNS_LOOKED_UP and all_words <= MOST_WORDS_TURNED
    )
    counts, lists, turned_rows, spread_rows = (
        max(4 * cells + 8 * strata * widest, _PANEL_ROWS),
        2 * long_strata * widest,
        0,
        0,
    )
    if adds_rows:
        # Two bands at least share the making of the lists, even if they overflow the cache.
        bands = min(max(TURNED_BYTES // (words * WORD * VECTOR * 4), 2), planes // BAND + 1)
        turned_rows = max(bands, widest // BAND + 1) * (words + 1) * BAND
        counts = max(counts, min(2 * cells * (2 + BAND), lists * 2 * (widest + BAND)))
    if looks_up:
        counts = max(counts, _LOOKUP_PANEL_ROWS)
        plane_rows = (all_words // 2 + strata) * FOLD_ROWS
        spread_rows = max(min(_LOOKUP_TILE_BYTES // (LANES * 4), planes * plane_rows), widest * plane_rows)
    tile = lane_array(max(turned_rows, spread_rows + FOLD_ROWS))  # the last group of look-ups may overrun
    return Pairs(
        singles=lane_array(2 * strata * (planes + blocks + 1)),
        leans=lane_array(planes + blocks if with_leans else 0, np.float32),
        counts=lane_array(counts if strata else 0),
        table=lane_array(2 * cells),
        word_sums=_word_sums(sample, strata, widest, tile[: spread_rows * LANES]),
        row_sums=row_sums_for(tile[: turned_rows * LANES], words, lists) if adds_rows else NO_ROW_SUMS,
    )


def _word_sums(sample: Packed, strata: int, widest: int, nibbles: np.ndarray) -> WordSums:
    """They are looked up if there is room for `nibbles`."""
    sums = WordSums(
        folds=lane_array(4 * strata * int(sample.first_plane[-1])),
        places=np.zeros((2 * max(widest, MOST_LEFTS) + LEFTS_AT_ONCE, 3), np.int64),
        nibbles=nibbles,
        picks=(picks := lane_array(4)),
        picked_bytes=picks.view(np.uint8),
        strips=lane_array((max(widest, MOST_LEFTS) + 1) * STRIP // LANES + 1 if len(nibbles) else 0),
        tables=lookup_tables(),
        cycles=_LOOKUP_CYCLES if len(nibbles) else _WORD_CYCLES,
        count_panel=0,
        spread=0,
    )
    if not strata:
        return sums
    whole = Strata(planes=nibbles, words=0, first_word=sample.first_word)
    counter = look_up_words if len(nibbles) else adder(int(sample.across_trials))
    return sums._replace(
        count_panel=address_of(counter, whole, sums, Panel(*[0] * len(Panel._fields)), nibbles),
        spread=len(nibbles) and address_of(spread, nibbles, whole, 0, 0),
    )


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
    if segments // 2 * _FEWEST_ROWS_A_STRATUM > sample.n_p + sample.n_q:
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
        end_plane=end_plane,
        ring=ring,
    )


@inline
def take_lefts(pairs: Pairs, sample: Packed, strata: Strata, tile: Tile, column: int, stop: int) -> Lefts:
    """As many as go together, from `column` to `stop`."""
    block = sample.block_of[np.uint64(column)]
    plane, lane = sample.first_plane[np.uint64(block)], lane_of(sample, column)
    alphabet = alphabet_of(sample, block)
    omitted, columns, blocks = alphabet - 1, 1, 1
    if tile.by_rows:
        omitted = commonest_symbol(pairs.singles, sample, strata, column)[0]
        call(pairs.row_sums.list_rows, (pairs.row_sums, strata, plane, lane, alphabet, omitted))
    else:
        lefts = alphabet - 1
        rows = max(lefts * (len(strata.first_word) - 1) * (alphabet_of(sample, tile.first_block) - 1), 1)
        # An odd number of planes takes four columns to fill up those that are counted at once.
        columns = 4 if lefts == 1 or lefts == 3 else 2
        if 2 * columns * lefts <= MOST_LEFTS and 2 * columns * rows <= _PANEL_ROWS:
            columns *= 2
        blocks = max((_LOOKUP_PANEL_ROWS if pairs.word_sums.spread else _PANEL_ROWS) // (columns * rows), 1)
        end = stop if sample.across_trials else min(stop, sample.first_column[np.uint64(block + 1)])
        columns = min(columns, end - column)
    return Lefts(
        first=column,
        columns=columns,
        alphabet=alphabet,
        first_plane=plane,
        lane=lane,
        singles=singles_row(sample, strata, block),
        omitted=omitted,
        blocks=blocks,
    )


class Run(NamedTuple):
    """Right blocks that have been counted."""

    first_block: int
    end_block: int
    first_plane: int
    ring: int  # as in `Counted`
    origin: int  # the plane that comes first in the counts
    reached: int  # the first that has not been counted


@inline
def count_run(
    pairs: Pairs, sample: Packed, strata: Strata, tile: Tile, lefts: Lefts, block: int, reached: int
) -> Run:
    """Count `block` at least. Blocks come in order, and the planes before `reached` lie behind us."""
    plane, width = sample.first_plane[np.uint64(block)], alphabet_of(sample, block) - 1
    if not tile.by_rows:
        end = min(block + lefts.blocks, tile.end_block)
        is_own = not sample.across_trials and plane == lefts.first_plane
        panel = Panel(
            columns=lefts.columns,
            first_left=lefts.first_plane,
            lefts=lefts.alphabet - 1,
            lane=lefts.lane,
            first_right=plane,
            rights=(end - block) * width,
            width=width,
            first_lane=lefts.lane + 1 if is_own else 0,
            first_spread=tile.first_plane,
        )
        call(pairs.word_sums.count_panel, (strata, pairs.word_sums, panel, pairs.counts))
        return Run(
            first_block=block,
            end_block=end,
            first_plane=plane,
            ring=0,
            origin=plane,
            reached=plane + panel.rights,
        )
    lists, end = (len(strata.first_word) - 1) * (lefts.alphabet - 1), block + 1
    reached = max(reached, plane - (plane - tile.first_plane) % BAND)
    while reached < plane + width:
        at = reached - tile.first_plane
        out = pairs.counts[np.uint64((at & tile.ring - 1) * lists * LANES) :]
        call(pairs.row_sums.add_rows, (pairs.row_sums, at // BAND * band_rows(strata), lists, out))
        reached += BAND
    while end < tile.end_block and sample.first_plane[np.uint64(end + 1)] <= reached:
        end += 1
    return Run(
        first_block=block,
        end_block=end,
        first_plane=plane,
        ring=tile.ring,
        origin=tile.first_plane,
        reached=reached,
    )


class Shape(NamedTuple):
    """Of the tables of a run. What is constant here is compiled in."""

    across_trials: int
    segments: int
    height: int
    width: int


@inline
def counted_in(pairs: Pairs, lefts: Lefts, run: Run, member: int, block: int, shape: Shape) -> Counted:
    """Of one of the `lefts` with one `block` of a run."""
    across_trials, segments, height, width = shape
    plane = run.first_plane + (block - run.first_block) * (width - 1)
    return Counted(
        segments=segments,
        height=height,
        width=width,
        singles=pairs.singles,
        leans=pairs.leans,
        left=lefts.singles + (member * height * segments if across_trials else 0),
        lane=EVERY_LANE if across_trials else max(lefts.lane + member, 0),
        right=(plane - 1 + block) * segments,
        counts=pairs.counts,
        omitted=height - 1 if across_trials else lefts.omitted,
        first_plane=plane - run.origin + member * (run.reached - run.origin),
        ring=0 if across_trials else run.ring,
    )
