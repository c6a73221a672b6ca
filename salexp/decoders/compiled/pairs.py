"""The scratch for counting pairs of columns, and the ways of counting that a search may use.

All but the last two columns of a set split the rows into strata, so any k comes down to counting pairs inside
each stratum: by adding rows, or by counting folded words with popcounts or look-ups.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.lookups import (
    FOLD_ROWS,
    STRIP,
    look_up_words,
    lookup_tables,
    spread,
)
from salexp.decoders.compiled.panels import MOST_LEFTS, Panel, WordSums
from salexp.decoders.compiled.row_sums import BAND, NO_ROW_SUMS, RowSums, row_sums_for
from salexp.decoders.compiled.strata import Strata
from salexp.decoders.compiled.word_sums import LEFTS_AT_ONCE, adder
from salexp.decoders.costs import FEWEST_COLUMNS_TURNED, MOST_WORDS_TURNED, TURNED_BYTES
from salexp.kernels.calling import address_of
from salexp.kernels.lanes import LANES, VECTOR, lane_array
from salexp.kernels.packed import WORD, Packed
from salexp.kernels.processor import HAS_AVX2, HAS_VECTOR_POPCOUNT

PANEL_ROWS = 128  # of counts, for the first level of cache
# Look-ups take more, and a large tile, since they copy the left columns' tables for each panel.
_LOOKUP_PANEL_ROWS, _LOOKUP_TILE_ROWS = 512, 8192
# For each column of a set, since a left one meets about that many on its right.
FEWEST_COLUMNS_LOOKED_UP = 75 if HAS_AVX2 and not HAS_VECTOR_POPCOUNT else math.inf
FEWEST_ROWS_A_STRATUM = 100  # on average, for adding rows
# Cycles for a vector of words.
_POPCOUNT_CYCLES, _LOOKUP_CYCLES = 0.7 if HAS_VECTOR_POPCOUNT else 2.0, 1.15 * VECTOR / 8


class Pairs(NamedTuple):
    """Scratch for counting."""

    singles: np.ndarray  # [block, symbol, segment, lane]: each column's own table
    leans: np.ndarray  # as in `Counted`
    counts: np.ndarray  # as in `Counted`
    table: np.ndarray  # [cell, class, lane]: of the sets in hand
    word_sums: WordSums
    row_sums: RowSums


def pairs_for(sample: Packed, k: int, cells: int, strata: int, with_leans: bool) -> Pairs:
    """For sets of k columns, in up to that many `strata`, and tables of up to that many `cells` in all."""
    planes, blocks = int(sample.first_plane[-1]), len(sample.first_plane) - 1
    widest = int(np.diff(sample.first_plane).max())
    long_strata = min(strata, (sample.n_p + sample.n_q) // FEWEST_ROWS_A_STRATUM)
    turned, nibbles = _turned_rows(sample, long_strata, widest), _spread_rows(sample, k, strata, widest)
    tile = lane_array(max(turned, nibbles + FOLD_ROWS))  # the last group of look-ups may overrun
    word_sums, row_sums = _word_sums(sample, strata, widest, tile[: nibbles * LANES]), NO_ROW_SUMS
    # A panel has two left columns at least, or four small ones.
    counts = max(4 * cells + 8 * strata * widest, word_sums.panel_rows)
    if turned:
        lists = 2 * long_strata * widest
        row_sums = row_sums_for(tile[: turned * LANES], _words_in(sample, long_strata), lists)
        counts = max(counts, min(2 * cells * (2 + BAND), lists * 2 * (widest + BAND)))
    return Pairs(
        singles=lane_array(2 * strata * (planes + blocks + 1)),
        leans=lane_array(planes + blocks if with_leans else 0, np.float32),
        counts=lane_array(counts if strata else 0),
        table=lane_array(2 * cells),
        word_sums=word_sums,
        row_sums=row_sums,
    )


def _words_in(sample: Packed, strata: int) -> int:
    """At most, in a plane."""
    return (sample.n_p + sample.n_q) // WORD + 2 * strata


def _is_worth_a_copy(sample: Packed, strata: int) -> bool:
    """Of a tile, in another layout."""
    is_wide = len(sample.block_of) >= FEWEST_COLUMNS_TURNED and not sample.across_trials
    return is_wide and strata > 0 and _words_in(sample, strata) <= MOST_WORDS_TURNED


def _turned_rows(sample: Packed, strata: int, widest: int) -> int:
    """Of a tile for adding rows, or 0 if they are never added."""
    planes, words = int(sample.first_plane[-1]), _words_in(sample, strata)
    if not _is_worth_a_copy(sample, strata) or 2 * planes <= BAND:
        return 0
    # Two bands at least share the making of the lists, even if they overflow the cache.
    bands = min(max(TURNED_BYTES // (words * WORD * VECTOR * 4), 2), planes // BAND + 1)
    return max(bands, widest // BAND + 1) * (words + 1) * BAND


def _spread_rows(sample: Packed, k: int, strata: int, widest: int) -> int:
    """Of a tile for look-ups, or 0 if popcounts are quicker."""
    if not _is_worth_a_copy(sample, strata) or len(sample.block_of) < k * FEWEST_COLUMNS_LOOKED_UP:
        return 0
    plane_rows = (_words_in(sample, strata) // 2 + strata) * FOLD_ROWS
    return max(min(_LOOKUP_TILE_ROWS, int(sample.first_plane[-1]) * plane_rows), widest * plane_rows)


def _word_sums(sample: Packed, strata: int, widest: int, nibbles: np.ndarray) -> WordSums:
    """They are looked up if there is room for `nibbles`."""
    picks = lane_array(4)
    sums = WordSums(
        folds=lane_array(4 * strata * int(sample.first_plane[-1])),
        places=np.zeros((2 * max(widest, MOST_LEFTS) + LEFTS_AT_ONCE, 3), np.int64),
        nibbles=nibbles,
        picks=picks,
        picked_bytes=picks.view(np.uint8),
        strips=lane_array((max(widest, MOST_LEFTS) + 1) * STRIP // LANES + 1 if len(nibbles) else 0),
        tables=lookup_tables(),
        cycles=_LOOKUP_CYCLES if len(nibbles) else _POPCOUNT_CYCLES,
        panel_rows=_LOOKUP_PANEL_ROWS if len(nibbles) else PANEL_ROWS,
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
